/*
 * unit.c
 *		What every C unit test shares.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "unit.h"

#define FENCED_SLOTS 16
#define FENCED_BYTES (4 << 20)

static uint64_t random_state;
static uint64_t digest;
static char *fences[FENCED_SLOTS];
static int fences_in_use;

void
unit_seed(uint64_t seed)
{
	random_state = seed;
}

/* SplitMix64 */
uint64_t
unit_random(void)
{
	uint64_t z = random_state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

double
unit_uniform(void)
{
	return (double) (unit_random() >> 11) * 0x1p-52 - 1;
}

void *
unit_fenced(size_t bytes, size_t slack)
{
	char **fence = &fences[fences_in_use++];

	CHECK(fences_in_use <= FENCED_SLOTS && bytes + slack <= FENCED_BYTES, "%zu bytes", bytes);
	if (*fence == NULL)
	{
		char *start = mmap(NULL, FENCED_BYTES + (size_t) getpagesize(), PROT_NONE,
						   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		CHECK(start != MAP_FAILED && mprotect(start, FENCED_BYTES, PROT_READ | PROT_WRITE) == 0,
			  "out of memory");
		*fence = start + FENCED_BYTES;
	}
	return memset(*fence - slack - bytes, 0xff, bytes + slack);
}

void
unit_release(void)
{
	fences_in_use = 0;
}

/* FNV-1a */
void
unit_record(const void *results, size_t bytes)
{
	for (size_t i = 0; i < bytes; i++)
		digest = (digest ^ ((const uint8_t *) results)[i]) * 0x100000001b3;
}

void
unit_each_kernel(const char *name, void (*test)(void))
{
	uint64_t portable = 0;

	for (SmKernelId id = SM_KERNEL_PORTABLE; id < SM_KERNEL_COUNT; id++)
	{
		if (sm_kernels_get(id) == NULL)
			continue;
		sm_kernels = sm_kernels_get(id);
		digest = 0xcbf29ce484222325;
		unit_seed(1);
		test();
		unit_release();
		if (id == SM_KERNEL_PORTABLE)
			portable = digest;
		CHECK(digest == portable, "%s on %s", name, sm_kernels->name);
	}
	printf("%s %016" PRIx64 "\n", name, portable);
}

void
unit_each_length(void (*check)(int length))
{
	static const int longer[] = {255, 256, 257, 271, 384, 511, 513, 768, 1535, 4099, 16000};

	for (int i = 0; i < 130 + (int) (sizeof(longer) / sizeof(longer[0])); i++)
	{
		check(i < 130 ? i + 1 : longer[i - 130]);
		unit_release();
	}
}
