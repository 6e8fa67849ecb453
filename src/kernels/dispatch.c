/*
 * dispatch.c
 *		Which kernels this CPU can run.
 */
#include "kernels/targets.h"

const SmKernels *sm_kernels = &sm_kernels_portable;

#ifdef SM_SIMDE
#define avx512_supports(feature) true
#else
#define avx512_supports(feature) __builtin_cpu_supports(feature)
#endif

const SmKernels *
sm_kernels_get(SmKernelId id)
{
	if (id == SM_KERNEL_PORTABLE)
		return &sm_kernels_portable;

#ifdef SM_HAVE_NEON
	if (id == SM_KERNEL_NEON)
		return &sm_kernels_neon;
#endif

#ifdef SM_HAVE_X86
	/* The built-in also checks that the operating system saves the wide registers. */
	if (id == SM_KERNEL_AVX2 && __builtin_cpu_supports("avx2"))
		return &sm_kernels_avx2;
	if (id == SM_KERNEL_AVX512 && avx512_supports("avx512f") && avx512_supports("avx512bw"))
		return avx512_supports("avx512vnni") ? &sm_kernels_avx512_vnni : &sm_kernels_avx512;
#endif

	return NULL;
}

SmKernelId
sm_kernels_best(void)
{
	SmKernelId id = SM_KERNEL_COUNT - 1;

	while (sm_kernels_get(id) == NULL)
		id--;
	return id;
}
