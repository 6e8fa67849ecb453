/*
 * recall.c
 *		Estimates, part way through a search, how much of the answer it has found.
 */
#include "core/recall.h"

#include <math.h>

double
sm_recall_leaders(double depth)
{
	return 1.5 * depth + 40;
}

int
sm_recall_next_batch(int visited)
{
	return visited < 32 ? 8 : visited / 4;
}

double
sm_recall_expected(const SmProgress *progress)
{
	double late = 1;

	for (int i = 0; i < progress->leader_count; i++)
		late += progress->leaders[i].value >= progress->visited / 2;
	return 1 - late / progress->leader_count;
}

/* A code's error points in no particular direction, so little of it lies along the query. */
float
sm_recall_caution(double recall, int dim)
{
	double deviations = sqrt(-2 * log(1 - recall));

	return (float) fmin(1, deviations / sqrt(dim));
}
