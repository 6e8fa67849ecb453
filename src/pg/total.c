/*
 * total.c
 *		A running float8 sum of vectors.
 */
#include "pg/total.h"

SmTotal *
sm_total_new(MemoryContext context, int dim)
{
	SmTotal *total = MemoryContextAllocZero(context, SM_TOTAL_SIZE(dim));

	SET_VARSIZE(total, SM_TOTAL_SIZE(dim));
	total->dim = dim;
	return total;
}

void
sm_total_merge(SmTotal *total, const SmTotal *other)
{
	sm_kernels->wide_axpy(total->sum, 1, other->sum, total->dim);
	total->count += other->count;
}

MemoryContext
sm_aggregate_context(FunctionCallInfo fcinfo)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "aggregate function called in non-aggregate context");
	return context;
}
