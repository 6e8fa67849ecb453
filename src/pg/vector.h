/*
 * vector.h
 *		A vector in memory.  The layout is also pgvector's.
 */
#ifndef SM_VECTOR_H
#define SM_VECTOR_H

#include "pg/compat.h"

#define SM_MAX_DIM 16000

typedef struct SmVector
{
	int32 vl_len_;
	int16 dim;
	int16 unused; /* zero */
	float x[FLEXIBLE_ARRAY_MEMBER];
} SmVector;

#define SM_VECTOR_SIZE(dim) (offsetof(SmVector, x) + sizeof(float) * (dim))

/* The values are left for the caller to fill. */
extern SmVector *sm_vector_new(int dim);

static inline const SmVector *
sm_vector_from_datum(Datum datum)
{
	struct varlena *raw = (struct varlena *) DatumGetPointer(datum);

	return (const SmVector *) (likely(VARATT_IS_4B_U(raw)) ? raw : pg_detoast_datum(raw));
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
