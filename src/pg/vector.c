/*
 * vector.c
 *		A vector in memory.
 */
#include "pg/vector.h"

#include <float.h>
#include <math.h>

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/float.h"
#include "utils/lsyscache.h"

StaticAssertDecl(SM_VECTOR_SIZE(0) == 8, "disk format changed");

SmVector *
sm_vector_new(int dim)
{
	SmVector *vector;

	if (dim < 1)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION), errmsg("a vector must not be empty"));
	if (dim > SM_MAX_DIM)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("vector has %d dimensions, but the limit is %d", dim, SM_MAX_DIM));

	vector = palloc(SM_VECTOR_SIZE(dim));
	SET_VARSIZE(vector, SM_VECTOR_SIZE(dim));
	vector->dim = (int16) dim;
	vector->unused = 0;
	return vector;
}

SmVector *
sm_vector_copy(const float *x, int dim)
{
	SmVector *vector = sm_vector_new(dim);

	memcpy(vector->x, x, sizeof(float) * dim);
	return vector;
}

SmVector *
sm_vector_narrow(const double *x, double divisor, int dim)
{
	SmVector *vector = sm_vector_new(dim);

	for (int i = 0; i < dim; i++)
		vector->x[i] = (float) (x[i] / divisor) + 0.0F; /* never -0 */
	return sm_vector_check_result(vector);
}

/* With no early exit, so that the compiler vectorises the loop. */
static bool
all_finite(const SmVector *vector)
{
	int faults = 0;

	for (int i = 0; i < vector->dim; i++)
		faults |= !(fabsf(vector->x[i]) <= FLT_MAX);
	return faults == 0;
}

void
sm_vector_check_input(const SmVector *vector)
{
	int i = 0;

	if (all_finite(vector))
		return;
	while (isfinite(vector->x[i]))
		i++;
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("vector element %d is %s", i + 1,
				   isnan(vector->x[i]) ? "NaN" : "infinite or too large for type real"));
}

SmVector *
sm_vector_check_result(SmVector *vector)
{
	if (!all_finite(vector))
		float_overflow_error();
	return vector;
}

void
sm_vector_check_typmod(int dim, int32 typmod)
{
	if (typmod >= 0 && dim != typmod)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("a value with %d dimensions does not fit type vector(%d)", dim, typmod));
}

Datum
sm_vector_array_result(FunctionCallInfo fcinfo, Datum *vectors, int count)
{
	/* Not found by name: the type may be in any schema, and may be pgvector's. */
	Oid type = get_element_type(get_func_rettype(fcinfo->flinfo->fn_oid));

	return PointerGetDatum(construct_array(vectors, count, type, -1, false, TYPALIGN_INT));
}

void
sm_report_dimensions(const char *name, int dim, const char *other_name, int other_dim)
{
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("%s has %d dimensions, but %s has %d", name, dim, other_name, other_dim));
}
