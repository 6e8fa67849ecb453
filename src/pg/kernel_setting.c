/*
 * kernel_setting.c
 *		The structmatch.kernel setting.
 */
#include "pg/compat.h"

#include "utils/guc.h"

#include "kernels/kernels.h"
#include "pg/kernel_setting.h"

#define KERNEL_AUTO SM_KERNEL_COUNT

static const struct config_enum_entry kernel_names[] = {
	{"auto", KERNEL_AUTO, false},		 {"portable", SM_KERNEL_PORTABLE, false},
	{"neon", SM_KERNEL_NEON, false},	 {"avx2", SM_KERNEL_AVX2, false},
	{"avx512", SM_KERNEL_AVX512, false}, {NULL, 0, false},
};

static int kernel_setting = KERNEL_AUTO;

static bool
check_kernel(int *value, void **extra, GucSource source)
{
	if (*value == KERNEL_AUTO || sm_kernels_get(*value) != NULL)
		return true;
	GUC_check_errdetail("This CPU cannot run that kernel. The best that it can run is \"%s\".",
						sm_kernels_get(sm_kernels_best())->name);
	return false;
}

static void
assign_kernel(int value, void *extra)
{
	sm_kernels = sm_kernels_get(value == KERNEL_AUTO ? sm_kernels_best() : (SmKernelId) value);
}

static const char *
show_kernel(void)
{
	return sm_kernels->name;
}

void
sm_define_kernel_setting(void)
{
	DefineCustomEnumVariable("structmatch.kernel", "Selects the instruction set for vector math.",
							 "Every choice gives the same results.", &kernel_setting, KERNEL_AUTO,
							 kernel_names, PGC_USERSET, 0, check_kernel, assign_kernel,
							 show_kernel);
}
