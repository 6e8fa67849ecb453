/*
 * avx512.c
 *		Kernels for x86-64 with AVX-512.
 */
#include "kernels/targets.h"

#ifdef SM_HAVE_X86

#ifdef SM_SIMDE
#include "simde_avx512.h"
#define TARGET
#else
#include <immintrin.h>
#define TARGET __attribute__((target("avx512f,avx512bw")))
#endif

#define WIDTH 16
#define GROUP 8

#include "kernels/lanes.h"

INLINE Floats
load_partial(const float *p, int n)
{
	return _mm512_maskz_loadu_ps((1U << n) - 1, p);
}

INLINE Doubles
widen(HalfFloats v)
{
	return _mm512_cvtps_pd(v);
}

#include "kernels/float_loops.h"

const SmKernels sm_kernels_avx512 = {.name = "avx512", FLOAT_KERNELS};

#endif
