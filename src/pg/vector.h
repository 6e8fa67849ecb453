/*
 * vector.h
 *		A vector in memory.  The layout is also pgvector's.
 */
#ifndef SM_VECTOR_H
#define SM_VECTOR_H

#include "pg/compat.h"

#include "pg/prefetch.h"

#define SM_MAX_DIM 16000

typedef struct SmVector
{
	int32 vl_len_;
	int16 dim;
	int16 unused; /* zero */
	float x[FLEXIBLE_ARRAY_MEMBER];
} SmVector;

#define SM_VECTOR_SIZE(dim) (offsetof(SmVector, x) + sizeof(float) * (dim))

/* The values are left for the caller to fill.  It is an error if dim is out of range. */
extern SmVector *sm_vector_new(int dim);
extern SmVector *sm_vector_copy(const float *x, int dim);

/* x / divisor, rounded to float4.  It is an error if that overflows. */
extern SmVector *sm_vector_narrow(const double *x, double divisor, int dim);

/* Raises an error unless all the values of an input are finite. */
extern void sm_vector_check_input(const SmVector *vector);

/* The same for a result, where only overflow can be the cause.  Returns its argument. */
extern SmVector *sm_vector_check_result(SmVector *vector);

/* Raises an error unless a vector of this size fits the type modifier. */
extern void sm_vector_check_typmod(int dim, int32 typmod);

/* A vector[] of count vectors, for a function whose result has that type. */
extern Datum sm_vector_array_result(FunctionCallInfo fcinfo, Datum *vectors, int count);

static inline const SmVector *
sm_vector_from_datum(Datum datum)
{
	struct varlena *raw = (struct varlena *) DatumGetPointer(datum);

	if (unlikely(!VARATT_IS_4B_U(raw)))
		return (const SmVector *) pg_detoast_datum(raw);
	sm_prefetch_after(raw);
	return (const SmVector *) raw;
}

/* Raises an error that names both arguments and their sizes. */
extern void sm_report_dimensions(const char *name, int dim, const char *other_name, int other_dim)
	__attribute__((noreturn));

static inline void
sm_check_dimensions(const char *name, int dim, const char *other_name, int other_dim)
{
	if (unlikely(dim != other_dim))
		sm_report_dimensions(name, dim, other_name, other_dim);
}

#endif
