/*
 * axes.h
 *		Stores the codebook.
 */
#ifndef SM_AXES_H
#define SM_AXES_H

#include "storage/change.h"

#include "core/quantize.h"

/* A codebook with axis 0 alone, and room for the rest. */
extern SmCodebook sm_codebook_new(int dim);

/* A private copy, with at least the axes of index->meta.  The index must have its dimensions. */
extern SmCodebook sm_codebook_read(SmIndex *index);

/* At most once in a change. */
extern void sm_codebook_write(SmChange *change, const SmCodebook *book);

/* Call when the index is about to be built again in the same relation. */
extern void sm_codebook_forget(Relation rel);

#endif
