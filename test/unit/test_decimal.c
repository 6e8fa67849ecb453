/*
 * test_decimal.c
 *		Decimal conversion against the C library, in the C locale.
 */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/decimal.h"
#include "unit.h"

#define ROUNDS 20000
#define TEXT_BYTES 512

static float
random_float(void)
{
	uint64_t draw = unit_random();
	uint32_t bits = (uint32_t) (draw % 0x7f800000 | draw >> 63 << 31);
	float value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

static bool
same(float a, float b)
{
	return a == b && !signbit(a) == !signbit(b);
}

/* The copy has no terminator, so AddressSanitizer sees any read past the end. */
static void
check_read(const char *text)
{
	size_t length = strlen(text);
	char *copy = malloc(length > 0 ? length : 1);
	char *expected_end;
	float expected = strtof(text, &expected_end);
	float value = NAN;
	const char *end;

	for (size_t i = 0; i < length; i++)
		copy[i] = text[i];
	end = sm_decimal_read(copy, copy + length, &value);
	if (expected_end == text)
		CHECK(end == NULL, "read a non-number: %s", text);
	else
		CHECK(end == copy + (expected_end - text) && same(value, expected), "read: %s", text);
	free(copy);
}

static void
check_read_printed(double value, int digits)
{
	char text[TEXT_BYTES];

	(void) snprintf(text, sizeof(text), "%.*e", digits, value);
	check_read(text);
	(void) snprintf(text, sizeof(text), "%.*f", digits, value);
	check_read(text);
}

/* The exact midpoint between two floats, and numbers ever so slightly off it. */
static void
check_read_midpoint(float value)
{
	double midpoint = ((double) value + nextafterf(value, 0)) / 2;
	char text[TEXT_BYTES];

	check_read_printed(midpoint, 200);
	check_read_printed(midpoint, 8 + (int) (unit_random() % 40));
	check_read_printed(nextafter(midpoint, 0), 30);
	check_read_printed(nextafter(midpoint, 2 * midpoint), 30);
	(void) snprintf(text, sizeof(text), "%.300f1", midpoint);
	check_read(text);
}

static void
check_read_scrambled(void)
{
	static const char alphabet[] = "00001234567899..eE+-/:";
	char text[32] = "";

	for (uint64_t i = unit_random() % sizeof(text); i > 0; i--)
		text[i - 1] = alphabet[unit_random() % (sizeof(alphabet) - 1)];
	check_read(text);
}

/* Returns whether the value was written.  No fewer digits may read back the same. */
static bool
check_write(float value)
{
	char room[SM_DECIMAL_BYTES];
	char text[SM_DECIMAL_BYTES] = "";
	char shortest[TEXT_BYTES];
	int length = sm_decimal_write(value, room);
	int digits = 0;

	if (length == 0)
		return false;
	memcpy(text, room, length);
	do
		(void) snprintf(shortest, sizeof(shortest), "%.*e", digits++, value);
	while (strtof(shortest, NULL) != value);
	CHECK(same(strtof(text, NULL), value), "round trip: %s", text);
	CHECK(strtod(text, NULL) == strtod(shortest, NULL), "shortest: %s", text);
	return true;
}

int
main(void)
{
	static const char *const edges[] = {"",
										"-",
										"+",
										".",
										"-.",
										"e5",
										".e5",
										"1e",
										"1e+",
										"1.",
										".5",
										"+1",
										"-0",
										"-0.0e999",
										"16777217",
										"3.4028235e38",
										"3.4028236e38",
										"1e39",
										"1e-45",
										"7e-46",
										"7.1e-46",
										"1.1754943e-38",
										"340282356779733661637539395458142568447",
										"340282356779733661637539395458142568448",
										"1e99999999999999999999999",
										"1e-99999999999999999999999"};
	int written = 0;

	unit_seed(1);
	for (size_t i = 0; i < sizeof(edges) / sizeof(edges[0]); i++)
		check_read(edges[i]);
	for (int power = -149; power <= 127; power++)
	{
		check_read_midpoint(ldexpf(1, power));
		check_write(ldexpf(1, power));
	}
	for (int i = 0; i < ROUNDS; i++)
	{
		float value = random_float();

		check_read_printed(value, (int) (unit_random() % 45));
		check_read_midpoint(value);
		check_read_scrambled();
		written += check_write(value);
		check_write((float) i / 100);
		check_write((float) (unit_random() % 2000000) - 500000);
	}
	CHECK(written > ROUNDS * 9 / 10, "only %d values written", written);
	return 0;
}
