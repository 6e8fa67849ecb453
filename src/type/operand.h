/*
 * operand.h
 *		Reads a vector argument with as little copying as its stored form allows.
 */
#ifndef SM_OPERAND_H
#define SM_OPERAND_H

#include "pg/vector.h"

typedef struct SmOperand
{
	int dim;
	const float *x;

	/* Tables keep small values unaligned, behind a one-byte header. */
	float aligned[VARATT_SHORT_MAX / sizeof(float)];
} SmOperand;

/* False if the value is compressed or out of line. */
static inline bool
sm_operand_view(SmOperand *operand, const void *value)
{
	const size_t skipped = SM_VECTOR_SIZE(0) - VARHDRSZ + VARHDRSZ_SHORT;

	if (VARATT_IS_4B_U(value))
	{
		operand->dim = ((const SmVector *) value)->dim;
		operand->x = ((const SmVector *) value)->x;
		return true;
	}
	if (VARATT_IS_EXTERNAL(value) || !VARATT_IS_SHORT(value))
		return false;

	operand->dim = (int) ((VARSIZE_SHORT(value) - skipped) / sizeof(float));
	operand->x = operand->aligned;
	for (int i = 0; i < operand->dim; i++)
		memcpy(&operand->aligned[i], (const char *) value + skipped + sizeof(float) * i,
			   sizeof(float));
	return true;
}

/* The slow path of sm_operand_get(). */
extern void sm_operand_detoast(SmOperand *operand, FunctionCallInfo fcinfo, int argno);

/*
 * Argument 0 or 1.  Uses fn_extra to detoast just once a value that arrives
 * with every row, as a query vector from a sub-select does.
 */
static inline void
sm_operand_get(SmOperand *operand, FunctionCallInfo fcinfo, int argno)
{
	const void *value = PG_GETARG_POINTER(argno);

	if (VARATT_IS_4B_U(value))
		sm_prefetch_after(value);
	if (!sm_operand_view(operand, value))
		sm_operand_detoast(operand, fcinfo, argno);
}

/* Both arguments, which must be of one size. */
static inline void
sm_operand_get_pair(SmOperand *a, SmOperand *b, FunctionCallInfo fcinfo)
{
	sm_operand_get(a, fcinfo, 0);
	sm_operand_get(b, fcinfo, 1);
	sm_check_dimensions("the first vector", a->dim, "the second", b->dim);
}

/* The size of a vector in any stored form, without fetching or decompressing it. */
extern int sm_operand_dim(Datum datum);

#endif
