/*
 * rotate.c
 *		A fixed rotation that spreads a vector's length evenly over its coordinates.
 *
 * After it, coordinates are close to normally distributed whatever the data, so
 * one uniform quantiser suits every model.  Each round flips signs, mixes the
 * two halves, and applies a Hadamard transform to the largest power of two
 * coordinates at one end.  That serves any dimension with no padding.
 */
#include "core/rotate.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#define ROUNDS 3

static void
flip_signs(float *x, int dim, uint32_t round)
{
	for (int i = 0; i < dim; i++)
	{
		uint32_t hash = ((uint32_t) i + (round << 16) + 1) * 0x9E3779B1U;
		uint32_t bits;

		hash = (hash ^ (hash >> 15)) * 0x85EBCA6BU;
		memcpy(&bits, x + i, sizeof(bits));
		bits ^= hash & 0x80000000U;
		memcpy(x + i, &bits, sizeof(bits));
	}
}

static inline void
butterflies(float *restrict a, float *restrict b, int n, float scale)
{
	for (int i = 0; i < n; i++)
	{
		float sum = (a[i] + b[i]) * scale;

		b[i] = (a[i] - b[i]) * scale;
		a[i] = sum;
	}
}

/* n is a power of two, and at least 4. */
static void
hadamard(float *x, int n)
{
	float scale = 1 / sqrtf((float) n);

	/* The first two levels together, since alone they are too narrow for vectors. */
	for (int i = 0; i < n; i += 4)
	{
		float a = x[i] + x[i + 1];
		float b = x[i] - x[i + 1];
		float c = x[i + 2] + x[i + 3];
		float d = x[i + 2] - x[i + 3];

		x[i] = (a + c) * scale;
		x[i + 1] = (b + d) * scale;
		x[i + 2] = (a - c) * scale;
		x[i + 3] = (b - d) * scale;
	}
	for (int gap = 4; gap < n; gap *= 2)
		for (int start = 0; start < n; start += 2 * gap)
			for (int i = start; i < start + gap; i += 4)
				butterflies(x + i, x + i + gap, 4, 1);
}

void
sm_rotate(float *x, int dim)
{
	int n = 4;

	if (dim < n)
		return;
	while (2 * n <= dim)
		n *= 2;

	for (uint32_t round = 0; round < ROUNDS; round++)
	{
		flip_signs(x, dim, round);
		if (n < dim)
			butterflies(x, x + dim - dim / 2, dim / 2, (float) M_SQRT1_2);
		hadamard(round % 2 == 0 ? x : x + dim - n, n);
	}
}
