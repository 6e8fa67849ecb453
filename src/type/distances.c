/*
 * distances.c
 *		Distances, similarities and length.
 */
#include "type/operand.h"

#include "core/distance.h"

/* Below this size a float8 loop ends before a kernel has added up its lanes. */
#define FEW 8

typedef enum Measure
{
	L2,
	L1,
	COSINE,
	DOT
} Measure;

/* The compiler keeps only the sums that the measure needs. */
static pg_attribute_always_inline double
measure_few(Measure kind, const float *a, const float *b, int n)
{
	double ab = 0;
	double aa = 0;
	double bb = 0;
	double gaps = 0;

#pragma GCC unroll 8
	for (int i = 0; i < FEW && i < n; i++)
	{
		double x = a[i];
		double y = b[i];

		ab += x * y;
		aa += x * x;
		bb += y * y;
		gaps += kind == L1 ? fabs(x - y) : (x - y) * (x - y);
	}
	if (kind == COSINE)
		return aa * bb > 0 ? sm_clamp_cosine(ab / sqrt(aa * bb)) : NAN;
	return kind == DOT ? ab : kind == L1 ? gaps : sqrt(gaps);
}

static pg_attribute_always_inline double
measure(FunctionCallInfo fcinfo, Measure kind)
{
	static double (*const functions[])(const float *, const float *, int) = {
		[L2] = sm_l2, [L1] = sm_l1, [COSINE] = sm_cosine, [DOT] = sm_dot};
	const SmVector *first = (const SmVector *) PG_GETARG_POINTER(0);
	const SmVector *second = (const SmVector *) PG_GETARG_POINTER(1);
	SmOperand a;
	SmOperand b;

	/* For so few values, even filling in the operands would show. */
	if (VARATT_IS_4B_U(first) && VARATT_IS_4B_U(second) && first->dim < FEW &&
		first->dim == second->dim)
		return measure_few(kind, first->x, second->x, first->dim);

	sm_operand_get_pair(&a, &b, fcinfo);
	if (a.dim < FEW)
		return measure_few(kind, a.x, b.x, a.dim);
	return functions[kind](a.x, b.x, a.dim);
}

SM_FUNCTION(sm_vector_l2_distance)
{
	PG_RETURN_FLOAT8(measure(fcinfo, L2));
}

SM_FUNCTION(sm_vector_l1_distance)
{
	PG_RETURN_FLOAT8(measure(fcinfo, L1));
}

SM_FUNCTION(sm_vector_cosine_distance)
{
	PG_RETURN_FLOAT8(1 - measure(fcinfo, COSINE));
}

SM_FUNCTION(sm_vector_cosine_similarity)
{
	PG_RETURN_FLOAT8(measure(fcinfo, COSINE));
}

SM_FUNCTION(sm_vector_inner_product)
{
	PG_RETURN_FLOAT8(measure(fcinfo, DOT));
}

SM_FUNCTION(sm_vector_negative_inner_product)
{
	PG_RETURN_FLOAT8(-measure(fcinfo, DOT));
}

SM_FUNCTION(sm_vector_norm)
{
	SmOperand a;

	sm_operand_get(&a, fcinfo, 0);
	PG_RETURN_FLOAT8(a.dim < FEW ? sqrt(measure_few(DOT, a.x, a.x, a.dim)) : sm_norm(a.x, a.dim));
}
