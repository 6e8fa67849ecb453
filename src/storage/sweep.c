/*
 * sweep.c
 *		VACUUM's pass over the file, in block order.
 *
 * Under the change lock no row moves between pages, and a page that an insert
 * adds is born with its chain's stamp.  So the stamp alone says whether a page
 * is in use, and no links need following.
 */
#include "storage/sweep.h"

#include "catalog/storage.h"
#include "commands/vacuum.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/lmgr.h"
#include "utils/wait_event.h"

#include "storage/write.h"

/* Truncation needs a strong lock, so do it only to regain this share of the file. */
#define TRUNCATE_SHARE 8
#define TRUNCATE_MIN_PAGES 16
#define TRUNCATE_TRIES 20
#define TRUNCATE_PAUSE_MS 10

static SmCensus
begin_census(SmIndex *index)
{
	SmCensus census = {.chains = sm_directory_read(index, NULL)};
	SmDirectory *chains = &census.chains;

	chains->chains = repalloc(chains->chains, sizeof(SmChain) * (chains->count + SM_ROOTS));
	for (int kind = 0; kind < SM_ROOTS; kind++)
		chains->chains[chains->count++] = index->meta.roots[kind];
	sm_directory_sort(chains);

	census.uses = palloc(sizeof(SmChainUse) * chains->count);
	for (int i = 0; i < chains->count; i++)
		census.uses[i] = (SmChainUse){.kind = SM_KIND_PARTITION};
	for (int kind = 0; kind < SM_ROOTS; kind++)
		census.uses[sm_directory_find(chains, index->meta.roots[kind].stamp)].kind = kind;

	/* Pages added after this hold only rows too new to be dead. */
	census.blocks = RelationGetNumberOfBlocks(index->rel);
	return census;
}

SmCensus
sm_sweep(SmIndex *index, SmPayloadTest is_dead, void *arg)
{
	SmCensus census = begin_census(index);
	SmRowLayout layouts[SM_KIND_FREE];

	for (int kind = 0; kind < SM_KIND_FREE; kind++)
		layouts[kind] = sm_page_layout(index, kind);

	for (BlockNumber block = SM_META_BLOCK + 1; block < census.blocks; block++)
	{
		Buffer buffer;
		SmPageHead *head;
		SmChainUse *use;
		int chain;

		sm_vacuum_pause();
		buffer = sm_page_lock(index, block, BUFFER_LOCK_EXCLUSIVE);
		head = sm_page_head(BufferGetPage(buffer));
		chain = sm_directory_find(&census.chains, head->stamp);
		if (chain < 0)
		{
			sm_page_free(index, buffer);
			census.free_pages++;
			continue;
		}

		use = &census.uses[chain];
		if (head->kind != use->kind)
			sm_report_damage(index, "block %u is of the wrong kind", block);
		if (use->kind < SM_TID_ROOTS || use->kind == SM_KIND_PARTITION)
		{
			int removed =
				is_dead ? sm_page_remove(index, buffer, &layouts[use->kind], is_dead, arg) : 0;

			use->has_gaps |= removed > 0;
			census.removed += removed;
			census.rows += head->count;
		}
		use->rows += head->count;
		use->pages++;
		use->last_block = block;
		UnlockReleaseBuffer(buffer);
	}

	for (int i = 0; i < census.chains.count; i++)
		if (census.uses[i].has_gaps)
		{
			sm_vacuum_pause();
			sm_chain_reopen(index, census.uses[i].kind, &census.chains.chains[i]);
		}
	return census;
}

/* The length of the file less its free tail, looking no further back than floor. */
static BlockNumber
used_length(const SmIndex *index, BlockNumber floor)
{
	BlockNumber length = RelationGetNumberOfBlocks(index->rel);

	for (; length > floor; length--)
	{
		Buffer buffer = sm_page_lock(index, length - 1, BUFFER_LOCK_SHARE);
		bool is_free = sm_page_is_free(BufferGetPage(buffer));

		UnlockReleaseBuffer(buffer);
		if (!is_free)
			break;
		CHECK_FOR_INTERRUPTS();
	}
	return length;
}

/* Like the heap's truncation, this never queues for the lock, which would stall other queries. */
static bool
lock_alone(Relation rel)
{
	for (int tries = 0; !ConditionalLockRelation(rel, AccessExclusiveLock); tries++)
	{
		if (tries == TRUNCATE_TRIES)
			return false;
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 TRUNCATE_PAUSE_MS, WAIT_EVENT_VACUUM_TRUNCATE);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

void
sm_truncate(SmIndex *index)
{
	BlockNumber blocks = RelationGetNumberOfBlocks(index->rel);
	BlockNumber length = used_length(index, SM_META_BLOCK + 1);

	if (blocks < length + Max(blocks / TRUNCATE_SHARE, TRUNCATE_MIN_PAGES) ||
		!lock_alone(index->rel))
		return;

	/* An insert may have taken one of those pages before we had the lock. */
	length = used_length(index, length);
	RelationTruncate(index->rel, length);
	UnlockRelation(index->rel, AccessExclusiveLock);
}
