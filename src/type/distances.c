/*
 * distances.c
 *		Distances and similarities.
 */
#include "type/operand.h"

#include "core/distance.h"

static inline double
measure(FunctionCallInfo fcinfo, double (*function)(const float *, const float *, int))
{
	SmOperand a;
	SmOperand b;

	sm_operand_get_pair(&a, &b, fcinfo);
	return function(a.x, b.x, a.dim);
}

SM_FUNCTION(sm_vector_l2_distance)
{
	PG_RETURN_FLOAT8(measure(fcinfo, sm_l2));
}

SM_FUNCTION(sm_vector_l1_distance)
{
	PG_RETURN_FLOAT8(measure(fcinfo, sm_l1));
}

SM_FUNCTION(sm_vector_cosine_distance)
{
	PG_RETURN_FLOAT8(1 - measure(fcinfo, sm_cosine));
}

SM_FUNCTION(sm_vector_cosine_similarity)
{
	PG_RETURN_FLOAT8(measure(fcinfo, sm_cosine));
}

SM_FUNCTION(sm_vector_inner_product)
{
	PG_RETURN_FLOAT8(measure(fcinfo, sm_dot));
}

SM_FUNCTION(sm_vector_negative_inner_product)
{
	PG_RETURN_FLOAT8(-measure(fcinfo, sm_dot));
}
