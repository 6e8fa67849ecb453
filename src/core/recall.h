/*
 * recall.h
 *		Estimates, part way through a search, how much of the answer it has found.
 */
#ifndef SM_RECALL_H
#define SM_RECALL_H

#include "core/heap.h"

/* A search that reads partitions in the order of their promise. */
typedef struct SmProgress
{
	int total;
	int visited;
	int depth; /* the rows wanted */

	/* The best rows so far, the worst first.  A value is its partition's place in the order. */
	const SmItem *leaders;
	int leader_count;
} SmProgress;

/* How many leaders the estimate needs. */
extern double sm_recall_leaders(double depth);

/* How many partitions to read before estimating again. */
extern int sm_recall_next_batch(int visited);

extern double sm_recall_expected(const SmProgress *progress);

/* The share of a code's worst-case error to allow for, at this recall. */
extern float sm_recall_caution(double recall, int dim);

#endif
