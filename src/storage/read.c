/*
 * read.c
 *		Reads chains with no lock but a page's own, on a primary or a standby.
 *
 * A scan is bound by memory latency unless the next page is on its way while
 * this one is scored.  One chain cannot say what comes after its next page, so
 * we walk several at once and keep a queue of pages, one from each.
 */
#include "storage/read.h"

#include "miscadmin.h"

#include "pg/recent.h"

/* Chains are begun in bursts, so that the CPU looks up their addresses side by side. */
#define QUEUE_SIZE 16
#define QUEUE_LOW 4

typedef struct Pending
{
	BlockNumber block;
	SmRecent *recent;
	int chain;
	uint32 position;
} Pending;

typedef struct Queue
{
	Pending items[QUEUE_SIZE];
	unsigned first;
	unsigned end;
} Queue;

void
sm_check_progress(const SmIndex *index, uint64 pages)
{
	CHECK_FOR_INTERRUPTS();
	if (unlikely(pages % 1024 == 1023) && pages > RelationGetNumberOfBlocks(index->rel))
		sm_report_damage(index, "a chain of pages loops");
}

static void
report_stray(const SmIndex *index, BlockNumber block)
{
	sm_report_damage(index, "block %u is not in the chain that links to it", block);
}

Buffer
sm_member_lock(const SmIndex *index, SmKind kind, const SmChain *chain, BlockNumber block, int mode)
{
	Buffer buffer = sm_page_lock(index, block, mode);

	if (!sm_page_is_in(BufferGetPage(buffer), kind, chain))
		report_stray(index, block);
	return buffer;
}

/* Releases a locked page, and shows the visitor a copy of it. */
static pg_noinline void
visit_copy(Buffer buffer, const SmRowLayout *layout, SmVisit visit, SmVisitor visitor, void *arg)
{
	PGAlignedBlock copy;

	memcpy(copy.data, BufferGetPage(buffer), BLCKSZ);
	UnlockReleaseBuffer(buffer);
	visit.rows = sm_rows_at(layout, copy.data, visit.rows.count);
	visitor(&visit, arg);
}

void
sm_chain_drain(const SmIndex *index, SmKind kind, const SmChain *chain, SmVisitor visitor,
			   void *arg)
{
	SmRowLayout layout = sm_page_layout(index, kind);
	uint64 steps = 0;

	for (BlockNumber block = chain->head; block != InvalidBlockNumber;)
	{
		Buffer buffer = sm_member_lock(index, kind, chain, block, BUFFER_LOCK_SHARE);
		SmVisit visit = {.rows = sm_page_rows(index, buffer, &layout), .chain = chain};

		block = sm_page_head(BufferGetPage(buffer))->next;
		visit_copy(buffer, &layout, visit, visitor, arg);
		sm_check_progress(index, steps++);
	}
}

static void
enqueue(Queue *queue, const SmIndex *index, BlockNumber block, int chain, uint32 position)
{
	sm_check_link(index, block);
	queue->items[queue->end++ % QUEUE_SIZE] =
		(Pending){block, sm_recent_find(index->rel, block), chain, position};
}

static SmAhead
peek(const Queue *queue)
{
	const SmRecent *recent = queue->items[queue->first % QUEUE_SIZE].recent;

	if (queue->first == queue->end || recent->buffer == InvalidBuffer)
		return (SmAhead){0};
	return (SmAhead){sm_recent_page(recent), sm_recent_page(recent) + recent->bytes};
}

bool
sm_chains_read(SmIndex *index, SmKind kind, const SmChain *chains, int count, bool *done,
			   SmVisitor visitor, void *arg)
{
	SmRowLayout layout = sm_page_layout(index, kind);
	BlockNumber stray = InvalidBlockNumber;
	Queue queue = {0};
	int started = 0;

	for (;;)
	{
		BlockNumber next = InvalidBlockNumber;
		Pending pending;
		Buffer buffer;
		Page page;

		if (queue.end - queue.first < QUEUE_LOW)
			for (; started < count && queue.end - queue.first < QUEUE_SIZE; started++)
				enqueue(&queue, index, chains[started].head, started, 0);
		if (queue.first == queue.end)
			break;

		pending = queue.items[queue.first++ % QUEUE_SIZE];
		buffer = sm_recent_pin(pending.recent, index->rel, pending.block, index->strategy);
		page = BufferGetPage(buffer);
		LockBuffer(buffer, BUFFER_LOCK_SHARE);
		if (sm_page_is_in(page, kind, &chains[pending.chain]))
		{
			SmVisit visit = {sm_page_rows(index, buffer, &layout), &chains[pending.chain],
							 peek(&queue)};

			pending.recent->bytes = Min(((PageHeader) page)->pd_lower, BLCKSZ);
			next = sm_page_head(page)->next;
			if (next == InvalidBlockNumber && done != NULL)
				done[pending.chain] = true;
			if (visit.rows.count == 0)
				UnlockReleaseBuffer(buffer);
			else if (unlikely(index->visit_copies))
				visit_copy(buffer, &layout, visit, visitor, arg);
			else
			{
				visitor(&visit, arg);
				UnlockReleaseBuffer(buffer);
			}
		}
		else
		{
			stray = pending.block;
			UnlockReleaseBuffer(buffer);
		}

		sm_check_progress(index, pending.position);
		if (next != InvalidBlockNumber)
			enqueue(&queue, index, next, pending.chain, pending.position + 1);
	}

	/* A chain loses its pages only after a change has committed. */
	if (stray != InvalidBlockNumber && !sm_meta_refresh(index))
		report_stray(index, stray);
	return stray == InvalidBlockNumber;
}

void
sm_count_rows(const SmVisit *visit, void *count)
{
	*(int64 *) count += visit->rows.count;
}

SmChain
sm_root_read(SmIndex *index, SmKind kind, SmVisitor visitor, void *arg)
{
	SmChain root;

	do
		root = index->meta.roots[kind];
	while (!sm_chains_read(index, kind, &root, 1, NULL, visitor, arg));
	return root;
}
