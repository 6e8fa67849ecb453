/*
 * prefetch.c
 *		Brings the vectors that a sequential scan will reach next into the CPU's cache.
 *
 * A heap page fills from its end, so a scan reads each row forwards and then
 * jumps back.  That defeats the CPU's own prefetcher, and waiting for memory
 * then takes most of a scan's time.  So we watch where in shared buffers the
 * values lie, and guess where the next ones do.  A prefetch is only a hint: it
 * needs no pin or lock, and cannot fault.
 */
#include "pg/prefetch.h"

#include "miscadmin.h"
#include "storage/bufmgr.h"

/* Room for a row's header and a few small columns before the vector. */
#define ROW_OVERHEAD 64

void
sm_prefetch_ahead(const char *value, size_t size)
{
	static size_t last;		 /* the previous value's offset in shared buffers */
	static ptrdiff_t stride; /* bytes between the last two pages */
	static bool steady;		 /* the two before them were as far apart */
	size_t offset = (uintptr_t) value - (uintptr_t) BufferBlocks;
	size_t row = ROW_OVERHEAD + size;
	ptrdiff_t step = (ptrdiff_t) (offset / BLCKSZ - last / BLCKSZ) * BLCKSZ;

	if (offset >= (size_t) NBuffers * BLCKSZ || offset == last)
		return;
	if (step != 0)
	{
		steady = step == stride;
		stride = step;
	}

	if (steady)
	{
		/* Pages read in order often lie in order, with their rows at the same places. */
		sm_prefetch(value - offset % BLCKSZ + stride, SM_CACHE_LINE);
		sm_prefetch(value - ROW_OVERHEAD + stride, row);
	}
	else if (step == 0 && offset < last && offset % BLCKSZ >= row)
		sm_prefetch(value - row, row);
	last = offset;
}
