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

#define SM_RECALL_LEVELS 128

/* The partitions and their rows by promise, in even steps down from the highest. */
typedef struct SmRecall
{
	int level; /* of the partition last taken */
	double rows_read;
	double rows_in_all;
	float all[SM_RECALL_LEVELS];
	float read[SM_RECALL_LEVELS];
	int32_t first[SM_RECALL_LEVELS]; /* the level's next partition to take, or -1 */
	int32_t *next;					 /* for each partition, the one after it in its level */
	const float *rows;
} SmRecall;

/* Each array has an element for each partition.  rows and next must outlive the search. */
extern void sm_recall_begin(SmRecall *recall, int count, const float *promise, const float *rows,
							int32_t *next);

/* Returns the partition to read next.  There must be one. */
extern int sm_recall_take(SmRecall *recall);

/* Whether the search may stop.  Each leader's value is the level of its partition. */
extern bool sm_recall_reached(const SmRecall *recall, const SmHeap *leaders, double wanted);

/* The share of a code's worst-case error to allow for, at this recall. */
extern float sm_recall_caution(double wanted, int dim);

#endif
