/*
 * recent.h
 *		Remembers which shared buffers held the blocks that this backend has read.
 */
#ifndef SM_RECENT_H
#define SM_RECENT_H

#include "pg/compat.h"

#include "storage/bufmgr.h"
#include "utils/rel.h"

/* Where a block was last seen.  It may be out of date, or about another block. */
typedef struct SmRecent
{
	Buffer buffer;
	uint32 bytes; /* how much of the page was worth prefetching; the reader keeps this */
} SmRecent;

/* Also starts to bring what sm_recent_pin() will touch into the CPU's cache. */
extern SmRecent *sm_recent_find(Relation rel, BlockNumber block);

/*
 * If the block has moved or is new to us, looks it up or begins its read from disk.
 * It waits for memory, so find several blocks before confirming any.
 */
extern void sm_recent_confirm(SmRecent *recent, Relation rel, BlockNumber block);

/* As ReadBufferExtended() on the main fork. */
extern Buffer sm_recent_pin(SmRecent *recent, Relation rel, BlockNumber block,
							BufferAccessStrategy strategy);

/* For prefetching only.  recent->buffer must be valid. */
static inline const char *
sm_recent_page(const SmRecent *recent)
{
	return BufferBlocks + (size_t) (recent->buffer - 1) * BLCKSZ;
}

#endif
