/*
 * avx2.c
 *		Kernels for x86-64 with AVX2.
 */
#include "kernels/targets.h"

#ifdef SM_HAVE_X86

#include <immintrin.h>

#define TARGET __attribute__((target("avx2")))
#define WIDTH 8
#define GROUP 6

#include "kernels/lanes.h"

INLINE Floats
load_partial(const float *p, int n)
{
	return _mm256_maskload_ps(p, (__m256i) ((Ints){0, 1, 2, 3, 4, 5, 6, 7} < n));
}

INLINE Doubles
widen(HalfFloats v)
{
	return _mm256_cvtps_pd(v);
}

#include "kernels/float_loops.h"

const SmKernels sm_kernels_avx2 = {.name = "avx2", FLOAT_KERNELS};

#endif
