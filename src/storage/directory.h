/*
 * directory.h
 *		The list of partitions, and reading every one of them.
 */
#ifndef SM_DIRECTORY_H
#define SM_DIRECTORY_H

#include "storage/read.h"

#include "core/heap.h"

/* The partitions as of one version of the index. */
typedef struct SmDirectory
{
	int count;
	SmChain *chains;
	float *promise; /* the form's value at each centre, if one was given */
} SmDirectory;

/* Whether a directory entry counts at this version. */
extern bool sm_entry_is_live(const SmMeta *meta, const SmChain *entry);

/* Leaves index->meta at the version that it read.  form may be NULL. */
extern SmDirectory sm_directory_read(SmIndex *index, const SmBoundForm *form);

/*
 * Visits every row that was in a partition when the call began, at least once.
 * Returns a directory whose chains were each read whole, once.
 */
extern SmDirectory sm_partitions_read(SmIndex *index, SmVisitor visitor, void *arg);

/* The partitions' positions, the most promising first. */
extern SmHeap sm_directory_rank(const SmDirectory *directory);

/* How many rows the partitions held when each was written. */
extern double sm_directory_rows(const SmDirectory *directory);

extern void sm_directory_sort(SmDirectory *directory);

/* The position of a stamp in a sorted directory, or -1. */
extern int sm_directory_find(const SmDirectory *directory, uint64 stamp);

/* Room for the kernels to evaluate a form on any page. */
typedef struct SmPageValues
{
	int32 *dots;
	float *estimates;
	float *bounds;
} SmPageValues;

extern SmPageValues sm_page_values(const SmIndex *index, const SmBoundForm *form);

/* Returns the highest bound. */
static inline float
sm_page_evaluate(const SmPageValues *values, const SmVisit *visit, const SmBoundForm *form)
{
	sm_kernels->code_dots(&visit->rows, &form->directions, values->dots, visit->ahead);
	return sm_kernels->code_bounds(&visit->rows, form, values->dots, values->estimates,
								   values->bounds);
}

#endif
