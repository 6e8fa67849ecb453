/*
 * vacuum.c
 *		Removes dead rows in one pass, then mends the index's shape if it needs it.
 */
#include "index/am.h"

#include "access/table.h"
#include "access/xact.h"
#include "commands/vacuum.h"
#include "utils/memutils.h"

#include "index/regroup.h"
#include "storage/sweep.h"

/* The first pass frees pages near the start of the file, for the second to fill. */
#define COMPACT_PASSES 2

typedef struct Vacuum
{
	SmIndex index;
	SmCensus census;
	MemoryContext context;
	MemoryContext caller;
	MemoryContext step_context;
} Vacuum;

typedef struct DeadTest
{
	IndexBulkDeleteCallback is_dead;
	void *arg;
} DeadTest;

static void
begin_vacuum(Vacuum *vacuum, const IndexVacuumInfo *info)
{
	vacuum->context =
		AllocSetContextCreate(CurrentMemoryContext, "structmatch vacuum", ALLOCSET_DEFAULT_SIZES);
	vacuum->step_context =
		AllocSetContextCreate(vacuum->context, "structmatch vacuum step", ALLOCSET_DEFAULT_SIZES);
	vacuum->caller = MemoryContextSwitchTo(vacuum->context);
	sm_index_open(&vacuum->index, info->index);
	vacuum->index.strategy = info->strategy;
	sm_change_lock(&vacuum->index, true);
}

static IndexBulkDeleteResult *
end_vacuum(Vacuum *vacuum, IndexBulkDeleteResult *stats)
{
	sm_change_unlock(&vacuum->index);
	MemoryContextSwitchTo(vacuum->caller);
	MemoryContextDelete(vacuum->context);

	if (stats == NULL)
		stats = palloc0(sizeof(IndexBulkDeleteResult));
	stats->num_pages = vacuum->census.blocks;
	stats->num_index_tuples = (double) vacuum->census.rows;
	stats->tuples_removed += (double) vacuum->census.removed;
	stats->pages_deleted = stats->pages_free = vacuum->census.free_pages;
	stats->estimated_count = false;
	return stats;
}

static int
partition_target(const Vacuum *vacuum)
{
	double rows = 0;

	for (int i = 0; i < vacuum->census.chains.count; i++)
		if (vacuum->census.uses[i].kind == SM_KIND_PARTITION)
			rows += (double) vacuum->census.uses[i].rows;
	return sm_partition_target(&vacuum->index, rows);
}

/* Too large means that inserts could not get the change lock. */
static bool
is_misshapen(const Vacuum *vacuum, const SmChainUse *use, int target)
{
	return use->kind == SM_KIND_PARTITION &&
		   (use->rows == 0 || use->rows > (int64) (SM_SPLIT_FACTOR + 1) * target ||
			(use->rows < target / (SM_MERGE_DIVISOR + 1) && vacuum->index.meta.partitions > 1));
}

static uint32
pages_needed(const Vacuum *vacuum, const SmChainUse *use)
{
	int capacity = sm_page_layout(&vacuum->index, use->kind).capacity;

	return (uint32) Max(1, (use->rows + capacity - 1) / capacity);
}

/* The length that the file could have, with a little to spare. */
static BlockNumber
compact_length(const Vacuum *vacuum)
{
	uint64 pages = 0;

	for (int i = 0; i < vacuum->census.chains.count; i++)
		pages += pages_needed(vacuum, &vacuum->census.uses[i]);
	return (BlockNumber) Min(pages + pages / 32 + 8, MaxBlockNumber);
}

/* Smaller gaps are left for inserts to fill. */
static bool
is_bloated(const Vacuum *vacuum)
{
	return vacuum->census.blocks > compact_length(vacuum) * 1.25;
}

static bool
needs_mending(const Vacuum *vacuum)
{
	int target = partition_target(vacuum);

	for (int i = 0; i < vacuum->census.chains.count; i++)
		if (is_misshapen(vacuum, &vacuum->census.uses[i], target))
			return true;
	return is_bloated(vacuum);
}

static void
next_step(Vacuum *vacuum)
{
	MemoryContextReset(vacuum->step_context);
	MemoryContextSwitchTo(vacuum->step_context);
	sm_vacuum_pause();
}

static void
recount(Vacuum *vacuum)
{
	MemoryContextSwitchTo(vacuum->context);
	vacuum->census = sm_sweep(&vacuum->index, NULL, NULL);
}

static bool
reshape(Vacuum *vacuum)
{
	int target = partition_target(vacuum);
	bool changed = false;

	for (int i = 0; i < vacuum->census.chains.count; i++)
		if (is_misshapen(vacuum, &vacuum->census.uses[i], target))
		{
			next_step(vacuum);
			sm_rebalance(&vacuum->index, &vacuum->census.chains.chains[i], target);
			changed = true;
		}
	return changed;
}

static bool
is_in_the_way(const Vacuum *vacuum, const SmChainUse *use)
{
	return use->pages > pages_needed(vacuum, use) || use->last_block >= vacuum->index.reuse_below;
}

/* Rewrites as many partitions from *next on as one change can. */
static void
rewrite_partitions(Vacuum *vacuum, int *next)
{
	SmCensus *census = &vacuum->census;
	SmCodebook book = sm_codebook_read(&vacuum->index);
	SmChange change;
	SmRegroup regroup;

	sm_change_begin(&change, &vacuum->index);
	sm_regroup_begin(&regroup, &change, &book, partition_target(vacuum));
	for (; *next < census->chains.count && change.meta.retired_count < SM_MAX_RETIRED; (*next)++)
		if (census->uses[*next].kind == SM_KIND_PARTITION &&
			is_in_the_way(vacuum, &census->uses[*next]))
		{
			sm_regroup_take(&regroup, &census->chains.chains[*next]);
			sm_regroup_flush(&regroup);
		}
	sm_change_commit(&change);
}

static void
rewrite_axes(SmIndex *index)
{
	SmCodebook book = sm_codebook_read(index);
	SmChange change;

	sm_change_begin(&change, index);
	sm_codebook_write(&change, &book);
	sm_change_commit(&change);
}

/* Rewrites the chains that have pages to spare, or pages past where the file should end. */
static void
compact(Vacuum *vacuum)
{
	SmCensus *census = &vacuum->census;

	for (int next = 0; next < census->chains.count && vacuum->index.meta.partitions > 0;)
	{
		next_step(vacuum);
		rewrite_partitions(vacuum, &next);
	}
	for (int i = 0; i < census->chains.count; i++)
	{
		SmKind kind = census->uses[i].kind;

		/* The directory has changed since the census. */
		if (kind == SM_KIND_PARTITION ||
			(kind != SM_KIND_DIRECTORY && !is_in_the_way(vacuum, &census->uses[i])))
			continue;
		next_step(vacuum);
		if (kind == SM_KIND_AXES)
			rewrite_axes(&vacuum->index);
		else
			sm_root_rewrite(&vacuum->index, kind);
	}
}

/* The lock that truncation logs for standbys needs an XID, which parallel mode forbids. */
static bool
may_truncate(Relation rel)
{
	Relation heap = table_open(rel->rd_index->indrelid, NoLock);
	bool allowed = sm_table_allows_truncation(heap);

	table_close(heap, NoLock);
	return allowed && !IsInParallelMode();
}

static void
shrink(Vacuum *vacuum)
{
	SmIndex *index = &vacuum->index;

	index->reuse_below = compact_length(vacuum);
	for (int pass = 0; pass < COMPACT_PASSES; pass++)
	{
		recount(vacuum);
		compact(vacuum);
	}
	if (may_truncate(index->rel))
		sm_truncate(index);
	index->reuse_below = InvalidBlockNumber;
	recount(vacuum);
}

static bool
tid_is_dead(void *tid, void *arg)
{
	DeadTest *test = arg;

	return test->is_dead(tid, test->arg);
}

IndexBulkDeleteResult *
sm_bulk_delete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats, IndexBulkDeleteCallback is_dead,
			   void *arg)
{
	DeadTest test = {is_dead, arg};
	Vacuum vacuum;
	bool unfinished;

	begin_vacuum(&vacuum, info);
	vacuum.census = sm_sweep(&vacuum.index, tid_is_dead, &test);
	unfinished = needs_mending(&vacuum);
	stats = end_vacuum(&vacuum, stats);

	/* These figures stand only if the cleanup has nothing to do. */
	stats->estimated_count = unfinished;
	return stats;
}

IndexBulkDeleteResult *
sm_vacuum_cleanup(IndexVacuumInfo *info, IndexBulkDeleteResult *stats)
{
	Vacuum vacuum;

	if (info->analyze_only || (stats != NULL && !stats->estimated_count))
		return stats;

	begin_vacuum(&vacuum, info);
	recount(&vacuum);

	/* Mending reads the directory again and again, so it must not be in a ring of buffers. */
	vacuum.index.strategy = NULL;
	if (reshape(&vacuum))
		recount(&vacuum);
	if (is_bloated(&vacuum))
		shrink(&vacuum);
	return end_vacuum(&vacuum, stats);
}
