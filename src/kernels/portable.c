/*
 * portable.c
 *		Kernels for any CPU, with no intrinsics.
 */
#include "kernels/targets.h"

#define TARGET
#define WIDTH 4
#define GROUP 3

#include "kernels/lanes.h"

#include "kernels/float_loops.h"

const SmKernels sm_kernels_portable = {.name = "portable", FLOAT_KERNELS};
