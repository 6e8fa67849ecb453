/*
 * change.h
 *		Replaces some chains by new ones, all at once.
 */
#ifndef SM_CHANGE_H
#define SM_CHANGE_H

#include "storage/write.h"

typedef struct SmChange
{
	SmIndex *index;
	SmMeta meta; /* what the commit will publish */
	uint32 serial;
	int old_count;
	SmChain old_chains[SM_ROOTS + SM_MAX_RETIRED];
	SmKind old_kinds[SM_ROOTS + SM_MAX_RETIRED];
} SmChange;

/* The change lock: while it is held, no one else moves rows.  Refreshes index->meta. */
extern bool sm_change_lock(SmIndex *index, bool wait);
extern void sm_change_unlock(SmIndex *index);

/* The rest need the change lock.  An error before the commit leaves the index as it was. */
extern void sm_change_begin(SmChange *change, SmIndex *index);
extern void sm_change_write(SmChange *change, SmWriter *writer, SmKind kind);

/* Stops appends to a chain, which the commit will drop.  Read it only after this. */
extern void sm_change_retire(SmChange *change, SmKind kind, const SmChain *chain);

/* entry holds one directory row. */
extern void sm_change_add_partition(SmChange *change, const SmCodes *entry);
extern void sm_change_commit(SmChange *change);

/* A whole change: rewrites a root of TIDs, or the directory, on as few pages as it needs. */
extern void sm_root_rewrite(SmIndex *index, SmKind kind);

/* Fixes the dimensions of an index that has none yet. */
extern void sm_index_set_dim(SmIndex *index, int dim);

#endif
