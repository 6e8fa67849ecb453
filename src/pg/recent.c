/*
 * recent.c
 *		Remembers which shared buffers held the blocks that this backend has read.
 *
 * Looking a block up in the buffer table is a chain of cache misses, which takes
 * longer than scoring the page.  A remembered buffer needs no lookup, and can be
 * prefetched before it is pinned.  ReadRecentBuffer() checks that it still holds
 * the block, so nothing here ever has to be invalidated.
 */
#include "pg/recent.h"

#include "common/hashfn.h"
#include "pgstat.h"
#include "storage/buf_internals.h"

/* Enough for 4 GB of blocks.  Only the slots that are used take memory. */
#define SLOTS (1 << 19)

/* The CPU translates addresses in units of this size at the least. */
#define MEMORY_PAGE 4096

static SmRecent slots[SLOTS];

/* GCC drops a call to a function that does nothing but prefetch. */
static pg_attribute_always_inline void
prefetch(const SmRecent *recent)
{
	if (recent->buffer == InvalidBuffer)
		return;
	__builtin_prefetch(GetBufferDescriptor(recent->buffer - 1), 1);
	for (int at = 0; at < BLCKSZ; at += MEMORY_PAGE)
		__builtin_prefetch(sm_recent_page(recent) + at);
}

SmRecent *
sm_recent_find(Relation rel, BlockNumber block)
{
	SmRecent *recent = &slots[(murmurhash32(RelationGetRelid(rel)) + block) % SLOTS];

	prefetch(recent);
	return recent;
}

void
sm_recent_confirm(SmRecent *recent, Relation rel, BlockNumber block)
{
	/* Read without the header's lock, since it only steers prefetching. */
	if (RelationUsesLocalBuffers(rel) ||
		(recent->buffer != InvalidBuffer &&
		 GetBufferDescriptor(recent->buffer - 1)->tag.blockNum == block))
		return;
	*recent = (SmRecent){PrefetchBuffer(rel, MAIN_FORKNUM, block).recent_buffer, BLCKSZ};
	prefetch(recent);
}

/* ReadRecentBuffer() does not raise the usage count, so busy pages would look idle. */
static bool
is_hot(Buffer buffer)
{
	uint32 state = pg_atomic_read_u32(&GetBufferDescriptor(buffer - 1)->state);

	return BUF_STATE_GET_USAGECOUNT(state) == BM_MAX_USAGE_COUNT;
}

Buffer
sm_recent_pin(SmRecent *recent, Relation rel, BlockNumber block, BufferAccessStrategy strategy)
{
	if (RelationUsesLocalBuffers(rel))
		return ReadBufferExtended(rel, MAIN_FORKNUM, block, RBM_NORMAL, strategy);

	if (recent->buffer != InvalidBuffer && is_hot(recent->buffer) &&
		ReadRecentBuffer(sm_relation_locator(rel), MAIN_FORKNUM, block, recent->buffer))
	{
		pgstat_count_buffer_read(rel);
		pgstat_count_buffer_hit(rel);
	}
	else
		recent->buffer = ReadBufferExtended(rel, MAIN_FORKNUM, block, RBM_NORMAL, strategy);
	return recent->buffer;
}
