/*
 * unit.h
 *		What every C unit test shares.
 *
 * A test is a program, test/unit/test_NAME.c, linked with src/kernels and
 * src/core.  It runs on several real and emulated CPUs, and whatever it writes
 * to standard output must be the same on all of them.
 */
#ifndef SM_UNIT_H
#define SM_UNIT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/kernels.h"

/* Ends the test, with a printf-style account of the case, unless the condition holds. */
#define CHECK(condition, ...) \
	((condition) ? (void) 0 \
				 : (fprintf(stderr, "%s:%d: not %s: ", __FILE__, __LINE__, #condition), \
					fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), abort()))

/* A seeded stream that is the same on every platform. */
extern void unit_seed(uint64_t seed);
extern uint64_t unit_random(void);

/* In [-1, 1). */
extern double unit_uniform(void);

/*
 * Memory that ends "slack" bytes short of an inaccessible page, which catches
 * the masked and emulated loads that AddressSanitizer does not see.  The slack
 * sets the alignment, and holds NaNs.  unit_release() frees all such memory.
 */
extern void *unit_fenced(size_t bytes, size_t slack);
extern void unit_release(void);

/* Adds results to those that unit_each_kernel() compares. */
extern void unit_record(const void *results, size_t bytes);

/*
 * Runs a test from one seed with each table that this CPU can run, as
 * sm_kernels.  Every table must record the same bits as the portable one.
 */
extern void unit_each_kernel(const char *name, void (*test)(void));

/* Runs a check at every length to 130 and at some long ones, releasing memory after each. */
extern void unit_each_length(void (*check)(int length));

#endif
