/*
 * run.c
 *		Chooses a new row's partition.
 *
 * That is the nearest, unless the row continues a run of like rows.  Rows on a new
 * topic are about as far from every centre, so noise would strew them over many
 * partitions and fill none.  Kept together, they split one and gain a centre.
 */
#include "index/run.h"

#include <math.h>

#include "pg/vector.h"

/* A row joins the run if its cosine distance is under this share of the nearest centre's. */
#define CLOSER 0.75

/* This backend's last few rows.  Only a hint: any partition is a right place for any row. */
static struct
{
	uint64 stamp;
	Oid index;
	uint32 dim;
	float sum[SM_MAX_DIM];
} run;

static int
nearest_partition(const SmDirectory *directory)
{
	float highest = -2;
	int nearest = 0;

	for (int i = 0; i < directory->count; i++)
		if (unlikely(directory->promise[i] > highest))
		{
			highest = directory->promise[i];
			nearest = i;
		}
	return nearest;
}

static bool
continues_run(const SmIndex *index, const float *unit, float promise)
{
	double sums[3];

	if (run.index != RelationGetRelid(index->rel) || run.dim != index->meta.dim)
		return false;
	sm_kernels->cosine_sums(unit, run.sum, (int) run.dim, sums);
	return 1 - sums[0] / sqrt(sums[2]) < CLOSER * (1 - promise);
}

const SmChain *
sm_choose_partition(const SmIndex *index, const SmDirectory *directory, const float *unit)
{
	int nearest = nearest_partition(directory);

	if (continues_run(index, unit, directory->promise[nearest]))
		for (int i = 0; i < directory->count; i++)
			if (directory->chains[i].stamp == run.stamp)
			{
				for (uint32 k = 0; k < run.dim; k++)
					run.sum[k] += unit[k];
				return &directory->chains[i];
			}

	run.stamp = directory->chains[nearest].stamp;
	run.index = RelationGetRelid(index->rel);
	run.dim = index->meta.dim;
	memcpy(run.sum, unit, sizeof(float) * run.dim);
	return &directory->chains[nearest];
}
