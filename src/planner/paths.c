/*
 * paths.c
 *		Offers the planner a scan of a structmatch index.
 */
#include "planner/paths.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "utils/fmgroids.h"

#include "planner/cost.h"
#include "planner/sift.h"

/* A path's custom_private holds the plan's custom_private and custom_exprs. */
static Plan *
make_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets, List *clauses,
		  List *children)
{
	CustomScan *plan = makeNode(CustomScan);

	plan->scan.plan.targetlist = targets;
	plan->scan.plan.qual = extract_actual_clauses(clauses, false);
	plan->scan.scanrelid = rel->relid;
	plan->flags = path->flags;
	plan->methods = &sm_scan_methods;
	plan->custom_plans = children != NIL ? list_make1(sm_sift_plan(linitial(children))) : NIL;
	plan->custom_private = linitial(path->custom_private);
	plan->custom_exprs = lsecond(path->custom_private);
	return &plan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = SM_NODE_NAME,
											   .PlanCustomPath = make_plan};

Path *
sm_approximate_path(Path *path)
{
	CustomPath *copy;
	List *values;

	if (!IsA(path, CustomPath) || ((CustomPath *) path)->methods != &path_methods)
		return NULL;
	copy = memcpy(palloc(sizeof(CustomPath)), path, sizeof(CustomPath));
	values = list_copy(linitial(copy->custom_private));
	list_nth_cell(values, SM_PRIVATE_MAY_APPROXIMATE)->int_value = true;
	copy->custom_private = list_make2(values, lsecond(copy->custom_private));
	return &copy->path;
}

static Node *
int8_const(int64 value)
{
	return (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(value), false,
							  FLOAT8PASSBYVAL);
}

/* LEAST and GREATEST pass over a NULL. */
static Node *
extreme_of(MinMaxOp op, Node *node, int64 value)
{
	MinMaxExpr *extreme = makeNode(MinMaxExpr);

	extreme->minmaxtype = INT8OID;
	extreme->op = op;
	extreme->args = list_make2(node, int8_const(value));
	extreme->location = -1;
	return (Node *) extreme;
}

Expr *
sm_limit_expression(PlannerInfo *root)
{
	Query *query = root->parse;
	Node *count;
	Node *offset;

	if (query->limitCount == NULL || query->limitOption != LIMIT_OPTION_COUNT ||
		root->sort_pathkeys == NIL || query->groupClause != NIL || query->groupingSets != NIL ||
		query->distinctClause != NIL || query->hasAggs || query->hasWindowFuncs ||
		query->hasTargetSRFs || !sm_is_fixed(root, query->limitCount) ||
		!sm_is_fixed(root, query->limitOffset))
		return NULL;
	if (query->limitOffset == NULL)
		return (Expr *) copyObject(query->limitCount);

	/* A NULL count means all rows and a NULL offset none, and the sum must not overflow. */
	count = extreme_of(IS_LEAST, copyObject(query->limitCount), PG_INT64_MAX / 2);
	offset = extreme_of(IS_LEAST, extreme_of(IS_GREATEST, copyObject(query->limitOffset), 0),
						PG_INT64_MAX / 2);
	return (Expr *) makeFuncExpr(F_INT8PL, INT8OID, list_make2(count, offset), InvalidOid,
								 InvalidOid, COERCE_EXPLICIT_CALL);
}

bool
sm_may_approximate(PlannerInfo *root)
{
	ListCell *cell;

	/* WHERE CURRENT OF means the row last locked, which under a Sort is not the one fetched. */
	if (root->parse->rowMarks != NIL)
		return false;

	/* PostgreSQL promises to call the likes of nextval() in the order of the output. */
	foreach (cell, root->processed_tlist)
	{
		TargetEntry *target = lfirst(cell);

		if (target->ressortgroupref == 0 && contain_volatile_functions((Node *) target->expr))
			return false;
	}
	return true;
}

static CustomPath *
make_path(PlannerInfo *root, RelOptInfo *rel, IndexOptInfo *index, const SmOrdering *ordering,
		  const SmTableShape *shape, IndexPath *sifter)
{
	CustomPath *path = makeNode(CustomPath);
	Expr *limit = sm_limit_expression(root);
	List *filters = NIL;
	List *floors = NIL;
	List *values;
	List *exprs;
	double selectivity;
	double sifted;
	ListCell *cell;

	/* The index holds only rows that pass its predicate, and a floor only ends the scan. */
	foreach (cell, rel->baserestrictinfo)
	{
		RestrictInfo *info = lfirst(cell);
		List *floor = sm_match_floor(root, ordering, info->clause);

		floors = list_concat(floors, floor);
		if (floor == NIL)
			filters = lappend(filters, info);
	}
	selectivity = clauselist_selectivity(root, filters, 0, JOIN_INNER, NULL) * rel->tuples /
				  Max(index->tuples, 1);
	selectivity = Min(Max(selectivity, 1e-9), 1);
	sifted =
		sifter != NULL ? Min(selectivity / Max(sifter->indexselectivity, 1e-9), 1) : selectivity;

	path->path.pathtype = T_CustomScan;
	path->path.parent = rel;
	path->path.pathtarget = rel->reltarget;
	path->path.param_info = get_baserel_parampathinfo(root, rel, rel->lateral_relids);
	path->path.rows = path->path.param_info ? path->path.param_info->ppi_rows : rel->rows;
	path->path.pathkeys = list_make1(linitial(root->query_pathkeys));
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->methods = &path_methods;
	path->custom_paths = sifter != NULL ? list_make1(sifter) : NIL;
	sm_cost_scan(root, path, index, ordering, shape, sifted,
				 limit != NULL && sm_may_approximate(root) ? sm_recall : 1, floors != NIL);

	values = list_make5_int((int) index->indexoid, ordering->function, ordering->candidate,
							ordering->sign, ordering->descending);
	values = lappend_int(lappend_int(values, ordering->nulls_first), false);
	exprs = list_make5(ordering->expression, ordering->call,
					   limit != NULL ? limit : (Expr *) makeNullConst(INT8OID, -1, InvalidOid),
					   sm_float8_const(selectivity), sm_float8_const(sifted));
	path->custom_private = list_make2(values, list_concat(exprs, floors));
	return path;
}

void
sm_add_paths(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *rte)
{
	bool first = true;
	IndexPath *sifter = NULL;
	ListCell *cell;

	if (root->query_pathkeys == NIL || rte->rtekind != RTE_RELATION || rte->inh ||
		rte->tablesample != NULL || IS_DUMMY_REL(rel) || !enable_indexscan)
		return;

	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);
		SmOrdering ordering;
		SmTableShape shape;

		if (!sm_is_our_index_info(index) || index->hypothetical ||
			(index->indpred != NIL && !index->predOK) ||
			!sm_match_ordering(root, rel, index, linitial(root->query_pathkeys), &ordering))
			continue;

		shape = sm_table_shape(rel, index);
		if (first)
		{
			sm_charge_detoasting(rel, &shape);
			sifter = sm_sift_path(root, rel);
			first = false;
		}
		add_path(rel, &make_path(root, rel, index, &ordering, &shape, NULL)->path);
		if (sifter != NULL)
			add_path(rel, &make_path(root, rel, index, &ordering, &shape, sifter)->path);
	}
}
