/*
 * cost.c
 *		Tells the planner that a score costs more when its arguments may change.
 *
 * An argument that is not a constant is compared with its last value for every
 * row, which can take longer than scoring the row.  Knowing this, a prepared
 * statement that scores many rows keeps to custom plans, where its parameters
 * are constants.  One that scores few still settles on a generic plan.
 */
#include "pg/compat.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"

#include "match/arguments.h"

SM_FUNCTION(sm_structured_match_support)
{
	SupportRequestCost *request = (SupportRequestCost *) PG_GETARG_POINTER(0);
	ListCell *cell;

	if (!IsA(request, SupportRequestCost) || request->node == NULL || !IsA(request->node, FuncExpr))
		PG_RETURN_POINTER(NULL);

	request->startup = 0;
	request->per_tuple = cpu_operator_cost;
	foreach (cell, ((FuncExpr *) request->node)->args)
		if (foreach_current_index(cell) != sm_match_signature.candidate &&
			!IsA(lfirst(cell), Const) && exprType(lfirst(cell)) != FLOAT8OID)
			request->per_tuple += cpu_operator_cost;
	PG_RETURN_POINTER(request);
}
