/*
 * arithmetic.c
 *		Arithmetic and slices.
 */
#include "type/operand.h"

#include "utils/float.h"

#include "core/distance.h"

typedef enum Operation
{
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE
} Operation;

static pg_attribute_always_inline SmVector *
combine(const float *a, Operation operation, const float *b, int dim)
{
	SmVector *result = sm_vector_new(dim);

	for (int i = 0; i < dim; i++)
		result->x[i] = operation == ADD		   ? a[i] + b[i]
					   : operation == SUBTRACT ? a[i] - b[i]
											   : a[i] * b[i];
	return result;
}

/* In float8, since the scalar may be beyond float4's range while the result is not. */
static pg_attribute_always_inline SmVector *
scale(const float *a, Operation operation, double scalar, int dim)
{
	SmVector *result = sm_vector_new(dim);

	for (int i = 0; i < dim; i++)
		result->x[i] = (float) (operation == MULTIPLY ? a[i] * scalar : a[i] / scalar);
	return result;
}

static pg_attribute_always_inline Datum
with_vector(FunctionCallInfo fcinfo, Operation operation)
{
	SmOperand a;
	SmOperand b;

	sm_operand_get_pair(&a, &b, fcinfo);
	PG_RETURN_POINTER(sm_vector_check_result(combine(a.x, operation, b.x, a.dim)));
}

static pg_attribute_always_inline Datum
with_scalar(FunctionCallInfo fcinfo, int vector_argno, Operation operation)
{
	double scalar = PG_GETARG_FLOAT8(1 - vector_argno);
	SmOperand a;

	if (!isfinite(scalar))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot scale a vector by NaN or infinity"));
	if (operation == DIVIDE && scalar == 0)
		float_zero_divide_error();
	sm_operand_get(&a, fcinfo, vector_argno);
	PG_RETURN_POINTER(sm_vector_check_result(scale(a.x, operation, scalar, a.dim)));
}

SM_FUNCTION(sm_vector_add)
{
	return with_vector(fcinfo, ADD);
}

SM_FUNCTION(sm_vector_subtract)
{
	return with_vector(fcinfo, SUBTRACT);
}

SM_FUNCTION(sm_vector_multiply)
{
	return with_vector(fcinfo, MULTIPLY);
}

SM_FUNCTION(sm_vector_times_scalar)
{
	return with_scalar(fcinfo, 0, MULTIPLY);
}

SM_FUNCTION(sm_scalar_times_vector)
{
	return with_scalar(fcinfo, 1, MULTIPLY);
}

SM_FUNCTION(sm_vector_over_scalar)
{
	return with_scalar(fcinfo, 0, DIVIDE);
}

SM_FUNCTION(sm_vector_dims)
{
	PG_RETURN_INT32(sm_operand_dim(PG_GETARG_DATUM(0)));
}

/* A zero vector stays as it is. */
SM_FUNCTION(sm_vector_normalize)
{
	SmOperand a;
	double length;

	sm_operand_get(&a, fcinfo, 0);
	length = sm_norm(a.x, a.dim);
	PG_RETURN_POINTER(scale(a.x, MULTIPLY, length > 0 ? 1 / length : 1, a.dim));
}

SM_FUNCTION(sm_vector_concat)
{
	SmOperand a;
	SmOperand b;
	SmVector *result;

	sm_operand_get(&a, fcinfo, 0);
	sm_operand_get(&b, fcinfo, 1);
	result = sm_vector_new(a.dim + b.dim);
	memcpy(result->x, a.x, sizeof(float) * a.dim);
	memcpy(result->x + a.dim, b.x, sizeof(float) * b.dim);
	PG_RETURN_POINTER(result);
}

/* As with substring(), the part of the range outside the vector is ignored. */
SM_FUNCTION(sm_vector_slice)
{
	int64 start = (int64) PG_GETARG_INT32(1) - 1;
	int64 end = start + PG_GETARG_INT32(2);
	SmOperand a;

	sm_operand_get(&a, fcinfo, 0);
	start = Max(start, 0);
	end = Min(end, a.dim);
	if (start >= end)
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("start %d and count %d select none of the vector's %d elements",
					   PG_GETARG_INT32(1), PG_GETARG_INT32(2), a.dim));
	PG_RETURN_POINTER(sm_vector_copy(a.x + start, (int) (end - start)));
}
