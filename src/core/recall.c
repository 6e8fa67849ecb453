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

#define LANES 8

/* The range in which the decay's logarithm is sought, to about 3%. */
#define SLOWEST_RATE 2e-3
#define FASTEST_RATE 4.0
#define BISECTIONS 8

/* Fit as if the leaders lay this many standard errors lower than they did. */
#define DOUBT 0.5

/*
 * A search that has read less than this share of the rows aims higher than it was
 * asked to.  The next rows cost it little, and the model knows least about the tail.
 */
#define COSTLY_SHARE 0.1

/* Several running extremes, so that the comparisons need not wait for each other. */
static void
find_range(const float *promise, int count, float *lowest, float *highest)
{
	float low[LANES];
	float high[LANES];

	for (int lane = 0; lane < LANES; lane++)
		low[lane] = high[lane] = promise[lane < count ? count - 1 - lane : 0];
	for (int i = 0; i + LANES <= count; i += LANES)
		for (int lane = 0; lane < LANES; lane++)
		{
			low[lane] = promise[i + lane] < low[lane] ? promise[i + lane] : low[lane];
			high[lane] = promise[i + lane] > high[lane] ? promise[i + lane] : high[lane];
		}
	*lowest = low[0];
	*highest = high[0];
	for (int lane = 1; lane < LANES; lane++)
	{
		*lowest = fminf(low[lane], *lowest);
		*highest = fmaxf(high[lane], *highest);
	}
}

/* A bucket sort: the order within a level matters little, and this runs for every query. */
void
sm_recall_begin(SmRecall *recall, int count, const float *promise, const float *rows, int32_t *next)
{
	float lowest = 0;
	float highest = 0;
	float per_level;

	*recall = (SmRecall){.next = next, .rows = rows};
	memset(recall->first, -1, sizeof(recall->first));
	if (count > 0)
		find_range(promise, count, &lowest, &highest);
	per_level = highest > lowest ? SM_RECALL_LEVELS / (highest - lowest) : 0;

	for (int i = 0; i < count; i++)
	{
		float depth = (highest - promise[i]) * per_level;

		/* Written so that NaN, from a damaged centre, is in range too. */
		depth = depth < SM_RECALL_LEVELS - 1 ? depth : SM_RECALL_LEVELS - 1;
		next[i] = (int32_t) (depth > 0 ? depth : 0);
	}
	for (int i = count - 1; i >= 0; i--)
	{
		int level = next[i];

		recall->all[level] += rows[i];
		next[i] = recall->first[level];
		recall->first[level] = i;
	}
	for (int level = 0; level < SM_RECALL_LEVELS; level++)
		recall->rows_in_all += recall->all[level];
}

int
sm_recall_take(SmRecall *recall)
{
	int taken;

	while (recall->first[recall->level] < 0)
		recall->level++;
	taken = recall->first[recall->level];
	recall->first[recall->level] = recall->next[taken];
	recall->read[recall->level] += recall->rows[taken];
	recall->rows_read += recall->rows[taken];
	return taken;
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
	double slow = SLOWEST_RATE;
	double fast = FASTEST_RATE;

	for (int i = 0; i < leaders->count; i++)
	{
		double level = (double) leaders->items[i].value;

		sum += level;
		squares += level * level;
	}
	observed = sum / count + DOUBT * sqrt(fmax(squares - sum * sum / count, 0)) / count;

	for (int step = 0; step < BISECTIONS; step++)
	{
		double middle = sqrt(slow * fast);
		double mean;

		weigh(recall->read, recall->level + 1, exp(-middle), &mean);
		if (mean <= observed)
			fast = middle;
		else
			slow = middle;
	}
	return exp(-slow);
}

bool
sm_recall_reached(const SmRecall *recall, const SmHeap *leaders, double wanted)
{
	double decay = fit_decay(recall, leaders);
	double unused;
	double found = weigh(recall->read, recall->level + 1, decay, &unused) /
				   weigh(recall->all, SM_RECALL_LEVELS, decay, &unused);
	double share = recall->rows_read / recall->rows_in_all;

	return 1 - found <= (1 - wanted) * fmin(1, pow(share / COSTLY_SHARE, 0.75));
}

/* A code's error points in no particular direction, so little of it lies along the query. */
float
sm_recall_caution(double wanted, int dim)
{
	double deviations = sqrt(-2 * log(1 - wanted));

	return (float) fmin(1, deviations / sqrt(dim));
}
