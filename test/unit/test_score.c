/*
 * test_score.c
 *		The basis and the score, in memory of exactly the size that they ask for.
 *
 * The controls are mixtures of the first few axes, so their span, and with it
 * the true score, is known without orthogonalising anything.
 */
#include <math.h>

#include "core/score.h"
#include "unit.h"

/* The documented accuracy, for unit weights. */
#define TOLERANCE 1e-5

static float *
random_vector(int dim, int axes, double scale, double scale_beyond_axes)
{
	float *x = unit_fenced(dim * sizeof(float), 0);

	for (int i = 0; i < dim; i++)
		x[i] = (float) (unit_uniform() * scale * (i < axes ? 1 : scale_beyond_axes));
	return x;
}

static double
dot_from(int first, int dim, const float *a, const float *b)
{
	double sum = 0;

	for (int i = first; i < dim; i++)
		sum += (double) a[i] * b[i];
	return sum;
}

static void
build_basis(SmBasis *basis, int dim, int axes)
{
	int count = axes + 2;
	float *control = unit_fenced(dim * sizeof(float), 0);

	sm_basis_init(basis, unit_fenced(sm_basis_bytes(dim, count), 0), dim, count);
	for (int j = 0; j < count; j++)
	{
		for (int i = 0; i < dim; i++)
			control[i] = i < axes ? (float) unit_uniform() : 0;
		sm_basis_add(basis, control);
	}
	while (sm_basis_step(basis))
		continue;
	CHECK(basis->rank == axes, "rank %d for %d axes of %d", basis->rank, axes, dim);
}

static void
check_case(int dim, int axes, double scale, double residual)
{
	const float *query = random_vector(dim, axes, 1, 1);
	const float *target = random_vector(dim, axes, 1, 1);
	const float *e = random_vector(dim, axes, scale, residual);
	double whole = dot_from(0, dim, e, e);
	double left = dot_from(axes, dim, e, e);
	double similarity =
		dot_from(axes, dim, query, e) / sqrt(left * dot_from(axes, dim, query, query));
	double selection = dot_from(axes, dim, target, e) / sqrt(dot_from(0, dim, target, target));
	SmBasis basis;
	SmScorer scorer;
	SmScoreParts parts;

	build_basis(&basis, dim, axes);
	sm_scorer_init(&scorer, unit_fenced(sm_scorer_bytes(&basis), dim % 8 * sizeof(double)), &basis);
	sm_scorer_set_query(&scorer, query);
	sm_scorer_add_target(&scorer, target, 1);
	sm_scorer_finish_target(&scorer);
	parts = sm_scorer_score(&scorer, e);

	if (left < SM_NEGLIGIBLE * SM_NEGLIGIBLE * whole)
		similarity = 0;
	CHECK(fabs(parts.similarity - similarity) <= TOLERANCE &&
			  fabs(parts.selection - selection) <= TOLERANCE * sqrt(whole) &&
			  fabs(parts.removed - (1 - left / whole)) <= TOLERANCE,
		  "%s, %d axes of %d, scale %g, residual %g", sm_kernels->name, axes, dim, scale, residual);
	unit_record(&parts, sizeof(parts));
	unit_release();
}

static void
check_all_cases(void)
{
	static const int dims[] = {1, 2, 15, 16, 17, 47, 130, 384};
	static const double scales[] = {1e-25, 1, 1e30};
	static const double residuals[] = {1, 0.1, 1e-4, 1e-9};

	for (int d = 0; d < 8; d++)
		for (int axes = 0; axes < dims[d] && axes < 20; axes += 1 + axes / 3)
			for (int s = 0; s < 3; s++)
				for (int r = 0; r < 4; r++)
					check_case(dims[d], axes, scales[s], residuals[r]);
}

int
main(void)
{
	unit_each_kernel("score", check_all_cases);
	return 0;
}
