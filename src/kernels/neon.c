/*
 * neon.c
 *		Kernels for 64-bit Arm.
 */
#include "kernels/targets.h"

#ifdef SM_HAVE_NEON

#include <arm_neon.h>

#define TARGET
#define WIDTH 4
#define GROUP 4

#include "kernels/lanes.h"

#include "kernels/float_loops.h"

const SmKernels sm_kernels_neon = {.name = "neon", FLOAT_KERNELS};

#endif
