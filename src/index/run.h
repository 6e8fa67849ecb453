/*
 * run.h
 *		Chooses a new row's partition.
 */
#ifndef SM_RUN_H
#define SM_RUN_H

#include "storage/directory.h"

/* The directory is sm_directory_near() of this unit vector, and is not empty. */
extern const SmChain *sm_choose_partition(const SmIndex *index, const SmDirectory *directory,
										  const float *unit);

#endif
