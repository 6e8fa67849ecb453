/*
 * sieve.c
 *		The TIDs that another index finds for a filter, as one bit for each.
 *
 * Both indexes list a row under the root of its HOT chain, so their TIDs agree.
 * A TIDBitmap would not do: it cannot be probed, and takes longer to sort than
 * an approximate search takes in all.
 */
#include "index/sieve.h"

#include "miscadmin.h"
#include "utils/memutils.h"

static SmSieve *
make_sieve(const ItemPointerData *tids, int64 count, size_t most_bytes, MemoryContext context)
{
	BlockNumber last_block = 0;
	uint64 stride = 1;
	SmSieve *sieve;
	size_t bytes;

	for (int64 i = 0; i < count; i++)
	{
		last_block = Max(ItemPointerGetBlockNumber(&tids[i]), last_block);
		stride = Max(tids[i].ip_posid + 1U, stride);
	}
	bytes = ((last_block + 1) * stride / 64 + 1) * sizeof(uint64);
	if (bytes > most_bytes)
		return NULL;

	sieve = MemoryContextAlloc(context, sizeof(SmSieve));
	*sieve =
		(SmSieve){count, stride, (last_block + 1) * stride, MemoryContextAllocZero(context, bytes)};
	for (int64 i = 0; i < count; i++)
	{
		uint64 position = sm_sieve_position(sieve, &tids[i]);

		sieve->bits[position / 64] |= UINT64CONST(1) << position % 64;
	}
	return sieve;
}

SmSieve *
sm_sieve_fill(IndexScanDesc scan, double most, MemoryContext context)
{
	size_t budget = Min((size_t) work_mem * 1024, MaxAllocSize) / 4;
	int64 room = 1024;
	int64 count = 0;
	ItemPointerData *tids = palloc(sizeof(ItemPointerData) * room);
	ItemPointer tid;
	SmSieve *sieve;

	most = Min(most, (double) budget / sizeof(ItemPointerData));
	while ((tid = index_getnext_tid(scan, ForwardScanDirection)) != NULL && (double) count < most)
	{
		if (count == room)
		{
			room *= 2;
			tids = repalloc(tids, sizeof(ItemPointerData) * room);
		}
		tids[count++] = *tid;
		CHECK_FOR_INTERRUPTS();
	}
	sieve = tid == NULL ? make_sieve(tids, count, budget, context) : NULL;
	pfree(tids);
	return sieve;
}
