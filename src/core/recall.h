/*
 * recall.h
 *		Estimates, part way through a search, how much of the answer it has found.
 *
 * The search reads partitions in the order of their promise, the score of their
 * centres, and keeps its leaders: the best rows so far, a few more than it wants.
 */
#ifndef SM_RECALL_H
#define SM_RECALL_H

#include <stdbool.h>

#include "core/heap.h"

#define SM_RECALL_LEVELS 256

/* Rows by their partition's promise, in even steps down from the highest. */
typedef struct SmRecall
{
	float highest;
	float per_level;
	int levels_read;
	float all[SM_RECALL_LEVELS];
	float read[SM_RECALL_LEVELS];
} SmRecall;

extern void sm_recall_begin(SmRecall *recall, float lowest_promise, float highest_promise);

static inline int
sm_recall_level(const SmRecall *recall, float promise)
{
	float level = (recall->highest - promise) * recall->per_level;

	/* Written so that NaN, from a damaged centre, is in range too. */
	return level < SM_RECALL_LEVELS - 1 ? (level > 0 ? (int) level : 0) : SM_RECALL_LEVELS - 1;
}

/* Call for every partition, and then again as each is read. */
static inline void
sm_recall_add(SmRecall *recall, float promise, uint32_t rows)
{
	recall->all[sm_recall_level(recall, promise)] += (float) rows;
}

extern int sm_recall_mark_read(SmRecall *recall, float promise, uint32_t rows);

/* Whether the search may stop.  Each leader's value is the level of its partition. */
extern bool sm_recall_reached(const SmRecall *recall, const SmHeap *leaders, double wanted);

/* The share of a code's worst-case error to allow for, at this recall. */
extern float sm_recall_caution(double wanted, int dim);

#endif
