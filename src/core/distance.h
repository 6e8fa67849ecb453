/*
 * distance.h
 *		Distances between float4 vectors, right at any finite scale.
 */
#ifndef SM_DISTANCE_H
#define SM_DISTANCE_H

#include <float.h>
#include <math.h>
#include <stdbool.h>

extern double sm_dot(const float *a, const float *b, int n);
extern double sm_norm(const float *a, int n);
extern double sm_l2(const float *a, const float *b, int n);
extern double sm_l1(const float *a, const float *b, int n);

/* In [-1, 1], or NaN if either vector is zero. */
extern double sm_cosine(const float *a, const float *b, int n);

/* Whether a sum of float4 products is clear of overflow, and of losses to underflow. */
static inline bool
sm_sum_is_sound(double sum)
{
	return fabs(sum) >= 0x1p-100 && fabs(sum) <= DBL_MAX;
}

static inline double
sm_clamp_cosine(double cosine)
{
	return cosine > 1 ? 1 : cosine < -1 ? -1 : cosine;
}

#endif
