/*
 * recall.c
 *		Estimates, part way through a search, how much of the answer it has found.
 *
 * The model is that a row's chance of being among the best falls by a constant
 * factor, the decay, with each level of promise.  The decay is fitted to where
 * this query's leaders were found, so it needs no training and follows the data,
 * the weights and the partitions as they are.  Extending it to the rows not read
 * gives the share of the best that they hold.
 */
#include "core/recall.h"

#include <math.h>

#define BISECTIONS 12

/* Fit as if the leaders lay this many standard errors lower than they did. */
#define DOUBT 0.5

void
sm_recall_begin(SmRecall *recall, float lowest_promise, float highest_promise)
{
	float range = highest_promise - lowest_promise;

	*recall = (SmRecall){.highest = highest_promise,
						 .per_level = range > 0 ? SM_RECALL_LEVELS / range : 0};
}

int
sm_recall_mark_read(SmRecall *recall, float promise, uint32_t rows)
{
	int level = sm_recall_level(recall, promise);

	recall->read[level] += (float) rows;
	if (level >= recall->levels_read)
		recall->levels_read = level + 1;
	return level;
}

/* The sum of rows[level] * decay^level, and the mean level under those weights. */
static double
weigh(const float *rows, int levels, double decay, double *mean)
{
	double weight = 1;
	double total = 0;
	double moment = 0;

	for (int level = 0; level < levels && weight > 1e-200; level++, weight *= decay)
	{
		total += rows[level] * weight;
		moment += rows[level] * weight * level;
	}
	*mean = moment / total;
	return total;
}

/* The likeliest decay is that under which the rows read give the leaders' mean level. */
static double
fit_decay(const SmRecall *recall, const SmHeap *leaders)
{
	double count = leaders->count;
	double sum = 0;
	double squares = 0;
	double observed;
	double low = 0;
	double high = 1;

	for (int i = 0; i < leaders->count; i++)
	{
		double level = (double) leaders->items[i].value;

		sum += level;
		squares += level * level;
	}
	observed = sum / count + DOUBT * sqrt(fmax(squares - sum * sum / count, 0)) / count;

	for (int step = 0; step < BISECTIONS; step++)
	{
		double middle = (low + high) / 2;
		double mean;

		weigh(recall->read, recall->levels_read, middle, &mean);
		if (mean <= observed)
			low = middle;
		else
			high = middle;
	}
	return high;
}

bool
sm_recall_reached(const SmRecall *recall, const SmHeap *leaders, double wanted)
{
	double decay = fit_decay(recall, leaders);
	double unused;

	return weigh(recall->read, recall->levels_read, decay, &unused) >=
		   wanted * weigh(recall->all, SM_RECALL_LEVELS, decay, &unused);
}

/* A code's error points in no particular direction, so little of it lies along the query. */
float
sm_recall_caution(double wanted, int dim)
{
	double deviations = sqrt(-2 * log(1 - wanted));

	return (float) fmin(1, deviations / sqrt(dim));
}
