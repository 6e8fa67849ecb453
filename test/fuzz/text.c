/*
 * text.c
 *		Fuzzes the text parser.  What it accepts must be what strtof reads.
 */
#include <math.h>
#include <string.h>

#include "core/decimal.h"
#include "core/parse.h"
#include "unit.h"

/* Small, so that the limit is often reached. */
#define CAPACITY 16

#define PUNCTUATION "[]{},\" \t\n\v\f\r"

static void
check_round_trip(float value)
{
	char text[SM_DECIMAL_BYTES];
	int length = sm_decimal_write(value, text);
	float back;

	if (length > 0)
		CHECK(sm_decimal_read(text, text + length, &back) == text + length && back == value, "%a",
			  value);
}

static void
check_values(const char *data, size_t size, const float *values, int count)
{
	char *text = strndup(data, size);
	char *at = text;

	for (int i = 0; i < count; i++)
	{
		float expected = strtof(at + strspn(at, PUNCTUATION), &at);

		CHECK(isfinite(expected) && values[i] == expected &&
				  !signbit(values[i]) == !signbit(expected),
			  "element %d", i);
		check_round_trip(values[i]);
	}
	CHECK(at + strspn(at, PUNCTUATION) == text + size, "some text was ignored");
	free(text);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	float values[CAPACITY];
	SmParseResult result = sm_parse_vector((const char *) data, size, values, CAPACITY);

	CHECK(result.offset <= size, "offset %zu", result.offset);
	for (size_t i = 0; i < result.offset; i++)
		CHECK(data[i] < 0x80, "the offset must also count characters");
	if (result.status == SM_PARSE_OK)
	{
		CHECK(result.count >= 1, "an empty vector");
		check_values((const char *) data, size, values, result.count);
	}
	return 0;
}
