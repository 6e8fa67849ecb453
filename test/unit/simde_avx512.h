/*
 * simde_avx512.h
 *		AVX-512 on any CPU: SIMDe's emulation, and the intrinsics that it lacks.
 */
#ifndef SM_SIMDE_AVX512_H
#define SM_SIMDE_AVX512_H

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#ifndef _mm512_maskz_loadu_ps
#define _mm512_maskz_loadu_ps emulate_maskz_loadu_ps

static inline simde__m512
emulate_maskz_loadu_ps(unsigned mask, const float *p)
{
	simde__m512 v = {0};

	for (int i = 0; i < 16; i++)
		if (mask >> i & 1)
			v[i] = p[i];
	return v;
}
#endif

#ifndef _mm512_cvtepu8_epi32
typedef uint8_t SixteenBytes __attribute__((vector_size(16)));
typedef int32_t SixteenInts __attribute__((vector_size(64)));
#define _mm512_cvtepu8_epi32(v) __builtin_convertvector((SixteenBytes) (v), SixteenInts)
#endif

#ifndef _mm512_cvtps_pd
#define _mm512_cvtps_pd(v) __builtin_convertvector(v, simde__m512d)
#endif

#endif
