/*
 * hooks.h
 *		Joins the planner.
 */
#ifndef SM_HOOKS_H
#define SM_HOOKS_H

extern void sm_install_planner(void);

#endif
