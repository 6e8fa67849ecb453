/*
 * sweep.h
 *		VACUUM's pass over the file, in block order.
 */
#ifndef SM_SWEEP_H
#define SM_SWEEP_H

#include "storage/directory.h"

typedef struct SmChainUse
{
	SmKind kind;
	int64 rows;
	uint32 pages;
	BlockNumber last_block;
	bool has_gaps; /* this sweep removed rows */
} SmChainUse;

typedef struct SmCensus
{
	SmDirectory chains; /* the partitions and the roots, sorted */
	SmChainUse *uses;	/* for each of them */
	BlockNumber blocks;
	BlockNumber free_pages;
	int64 rows;
	int64 removed;
} SmCensus;

/*
 * Removes the TIDs that is_dead picks, if it is given, and frees every page that
 * no live chain owns.  Needs the change lock.
 */
extern SmCensus sm_sweep(SmIndex *index, SmPayloadTest is_dead, void *arg);

/* Cuts free pages off the end of the file, if they are many and no one is using the index. */
extern void sm_truncate(SmIndex *index);

#endif
