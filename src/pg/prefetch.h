/*
 * prefetch.h
 *		Brings the vectors that a sequential scan will reach next into the CPU's cache.
 */
#ifndef SM_PREFETCH_H
#define SM_PREFETCH_H

#include "pg/compat.h"

/* Smaller rows gain less than the call costs. */
#define SM_PREFETCH_MIN_BYTES 256

extern void sm_prefetch_ahead(const char *value, size_t size);

/* Call with an uncompressed value, wherever it lies, before reading all of it. */
static inline void
sm_prefetch_after(const void *value)
{
	size_t size = VARSIZE_4B(value);

	if (size >= SM_PREFETCH_MIN_BYTES)
		sm_prefetch_ahead(value, size);
}

#endif
