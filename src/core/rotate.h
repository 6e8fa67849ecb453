/*
 * rotate.h
 *		A fixed rotation that spreads a vector's length evenly over its coordinates.
 */
#ifndef SM_ROTATE_H
#define SM_ROTATE_H

/* Stored codes depend on this rotation: to change it is to change the disk format. */
extern void sm_rotate(float *x, int dim);

#endif
