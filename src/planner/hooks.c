/*
 * hooks.c
 *		Joins the planner.
 *
 * Nothing needs preloading: the planner opens a table's indexes, which loads this
 * library, before it calls either hook for that table.
 */
#include "planner/approximate.h"

#include "optimizer/paths.h"
#include "optimizer/planner.h"

#include "planner/hooks.h"
#include "planner/paths.h"

static set_rel_pathlist_hook_type previous_rel_hook;
static create_upper_paths_hook_type previous_upper_hook;

static void
rel_hook(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	if (previous_rel_hook != NULL)
		previous_rel_hook(root, rel, rti, rte);
	sm_add_paths(root, rel, rte);
}

static void
upper_hook(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
		   void *extra)
{
	if (previous_upper_hook != NULL)
		previous_upper_hook(root, stage, input, output, extra);
	if (stage == UPPERREL_FINAL)
		sm_approximate_limits(root, output);
}

void
sm_install_planner(void)
{
	sm_define_recall_setting();
	RegisterCustomScanMethods(&sm_scan_methods);
	previous_rel_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = rel_hook;
	previous_upper_hook = create_upper_paths_hook;
	create_upper_paths_hook = upper_hook;
}
