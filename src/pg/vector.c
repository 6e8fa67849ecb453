/*
 * vector.c
 *		A vector in memory.
 */
#include "pg/vector.h"

SmVector *
sm_vector_new(int dim)
{
	SmVector *vector = palloc(SM_VECTOR_SIZE(dim));

	SET_VARSIZE(vector, SM_VECTOR_SIZE(dim));
	vector->dim = (int16) dim;
	vector->unused = 0;
	return vector;
}

void
sm_report_dimensions(const char *name, int dim, const char *other_name, int other_dim)
{
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("%s has %d dimensions, but %s has %d", name, dim, other_name, other_dim));
}
