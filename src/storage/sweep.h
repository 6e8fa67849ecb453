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
	int64 removed;
} SmCensus;

/*
 * Removes the TIDs that is_dead picks, if it is given, and frees every page that
 * no live chain owns.  is_dead sees each TID at least once.  These two take the
 * change lock themselves.
 */
extern SmCensus sm_sweep(SmIndex *index, SmPayloadTest is_dead, void *arg);

/* Forgets the chains that have been replaced, and counts those that are new. */
extern void sm_census_update(SmIndex *index, SmCensus *census);

/* Between these two, free pages from length on are not reused. */
extern void sm_tail_withhold(SmIndex *index, BlockNumber length);
extern void sm_tail_release(SmIndex *index);

/*
 * Cuts free pages off the end of the file, if they are many and no one is using
 * the index.  Returns how many.
 */
extern BlockNumber sm_truncate(SmIndex *index);

#endif
