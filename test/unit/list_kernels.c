/*
 * list_kernels.c
 *		Names the kernels that this CPU can run, so that a run shows what it covered.
 */
#include "unit.h"

int
main(void)
{
	for (SmKernelId id = SM_KERNEL_PORTABLE; id < SM_KERNEL_COUNT; id++)
		if (sm_kernels_get(id) != NULL)
			printf("%s%c", sm_kernels_get(id)->name, id == sm_kernels_best() ? '\n' : ' ');
	return 0;
}
