/*
 * recall.c
 *		Estimates, part way through a search, how much of the answer it has found.
 *
 * The model is that the scores in a partition are normally distributed about its
 * promise.  A row's chance of being among the best then falls with each level of
 * promise, at a rate that slowly rises.  The rate is fitted to where this query's
 * leaders were found, so it needs no training and follows the data, the weights
 * and the partitions as they are.  Extending it to the rows not read gives the
 * share of the best that they hold.
 */
#include "core/recall.h"

#include <math.h>

#define LANES 8

/* The range in which the rate is sought, to about 3%. */
#define SLOWEST_RATE 2e-3
#define FASTEST_RATE 4.0
#define BISECTIONS 8

/*
 * Fit as if the leaders lay this many standard errors lower than they did.  Real
 * tails are heavier than the model's, so a search that may miss less than FAR_TAIL
 * of the answer doubts more, and counts less on the rate to rise.
 */
#define DOUBT 0.5
#define FAR_TAIL 0.05

/* A search that has read under this share of the rows aims higher: more cost it little. */
#define COSTLY_SHARE 0.1

/* The chance at level n is in proportion to exp(-rate * n - bend * (rate * n)^2 / 2). */
typedef struct Decay
{
	double rate;
	double bend;
} Decay;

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

/* The sum of the rows' chances, and the mean level under those weights. */
static double
weigh(const float *rows, int levels, Decay decay, double *mean)
{
	double step = exp(-decay.rate);
	double steepening = exp(-decay.bend * decay.rate * decay.rate);
	double chance = 1;
	double total = 0;
	double moment = 0;

	for (int level = 0; level < levels && chance > 1e-100; level++)
	{
		total += rows[level] * chance;
		moment += rows[level] * chance * level;
		chance *= step;
		step *= steepening;
	}
	*mean = moment / total;
	return total;
}

/* The likeliest decay is that under which the rows read give the leaders' mean level. */
static Decay
fit_decay(const SmRecall *recall, const SmHeap *leaders, double miss)
{
	double trust = fmin(1, miss / FAR_TAIL);
	double doubt = DOUBT - log(trust);
	double count = leaders->count;

	/* 1 / z^2, if the leaders are the rows over z standard deviations up. */
	double bend = trust / fmax(2 * log(recall->rows_read / count), 4);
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
	observed = sum / count + doubt * sqrt(fmax(squares - sum * sum / count, 0)) / count;

	for (int step = 0; step < BISECTIONS; step++)
	{
		double middle = sqrt(slow * fast);
		double mean;

		weigh(recall->read, recall->level + 1, (Decay){middle, bend}, &mean);
		if (mean <= observed)
			fast = middle;
		else
			slow = middle;
	}
	return (Decay){slow, bend};
}

bool
sm_recall_reached(const SmRecall *recall, const SmHeap *leaders, double wanted)
{
	double miss = 1 - wanted;
	Decay decay = fit_decay(recall, leaders, miss);
	double unused;
	double found = weigh(recall->read, recall->level + 1, decay, &unused) /
				   weigh(recall->all, SM_RECALL_LEVELS, decay, &unused);
	double share = recall->rows_read / recall->rows_in_all;

	return 1 - found <= miss * fmin(1, pow(share / COSTLY_SHARE, 0.75));
}

/* A code's error points in no particular direction, so little of it lies along the query. */
float
sm_recall_caution(double wanted, int dim)
{
	double deviations = sqrt(-2 * log(1 - wanted));

	return (float) fmin(1, deviations / sqrt(dim));
}
