/*
 * sieve.h
 *		The TIDs that another index finds for a filter, as one bit for each.
 */
#ifndef SM_SIEVE_H
#define SM_SIEVE_H

#include "pg/compat.h"

#include "access/genam.h"

typedef struct SmSieve
{
	int64 count;
	uint64 stride; /* bits for each block */
	uint64 size;   /* bits in all */
	uint64 *bits;
} SmSieve;

/* Whether work_mem has room for a sieve of that many TIDs and bits. */
extern bool sm_sieve_fits(double count, double bits);

/* The scan's TIDs, in context.  NULL if there are more than most, or too many for work_mem. */
extern SmSieve *sm_sieve_fill(IndexScanDesc scan, double most, MemoryContext context);

static inline uint64
sm_sieve_position(const SmSieve *sieve, const ItemPointerData *tid)
{
	return ItemPointerGetBlockNumberNoCheck(tid) * sieve->stride + tid->ip_posid;
}

static inline bool
sm_sieve_passes(const SmSieve *sieve, const ItemPointerData *tid)
{
	/* The bit just past the end is clear. */
	uint64 position = Min(sm_sieve_position(sieve, tid), sieve->size);

	return (sieve->bits[position / 64] >> position % 64 & 1) && tid->ip_posid < sieve->stride;
}

#endif
