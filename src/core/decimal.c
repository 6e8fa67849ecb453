/*
 * decimal.c
 *		Conversion between float4 and decimal text.
 *
 * A double has 29 more bits than a float.  So a few double operations, each
 * slightly off, still settle every rounding decision in either direction,
 * unless the number lies next to a tie.  Those few are left to exact routines.
 */
#include "core/decimal.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With this many digits the estimate takes fewer than 60 roundings... */
#define ESTIMATE_DIGITS 40
/* ...which move it by fewer units in its last place than this. */
#define ESTIMATE_ERROR 64

#define SPARE_BITS (DBL_MANT_DIG - FLT_MANT_DIG)

/* No midpoint of two floats has more than 113 significant digits. */
#define DECISIVE_DIGITS 120

/* An exponent beyond the length of any text decides the result by itself. */
#define EXPONENT_CAP INT64_C(100000000000)

/* Ten times the most by which a nine-digit double, rounded three times, is off. */
#define TIE_MARGIN 1e-6

#define MIN_POWER (-80)
#define MAX_POWER 47

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static const double small_powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};

/* Ten to a power from MIN_POWER to MAX_POWER, within two roundings. */
static inline double
power_of_ten(int power)
{
	static const double eighths[] = {1e-80, 1e-72, 1e-64, 1e-56, 1e-48, 1e-40, 1e-32, 1e-24,
									 1e-16, 1e-8,  1e0,	  1e8,	 1e16,	1e24,  1e32,  1e40};
	unsigned index = (unsigned) (power - MIN_POWER);

	return eighths[index / 8] * small_powers[index % 8];
}

static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline uint64_t
little_endian(uint64_t bytes)
{
	return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? bytes : __builtin_bswap64(bytes);
}

/* The next eight bytes, the first one lowest, with zeros from end onwards. */
static inline uint64_t
load_bytes(const char *at, const char *end)
{
	uint64_t bytes = 0;

	if (end - at < 8)
	{
		while (end > at)
			bytes = bytes << 8 | (unsigned char) *--end;
		return bytes;
	}
	memcpy(&bytes, at, 8);
	return little_endian(bytes);
}

static inline void
store_bytes(char *at, uint64_t bytes)
{
	bytes = little_endian(bytes);
	memcpy(at, &bytes, 8);
}

/*
 * Append a run of digits to *number.  Taking eight at a time spares the branch
 * on the run's length, which no CPU can predict.
 */
static inline const char *
read_digits(const char *at, const char *end, double *number)
{
	int count;

	do
	{
		uint64_t digits = load_bytes(at, end) ^ EACH_BYTE('0');
		uint64_t others = (digits | (digits + EACH_BYTE(0x80 - 10))) & EACH_BYTE(0x80);

		count = others != 0 ? __builtin_ctzll(others) / 8 : 8;

		/* Shift the other bytes out (in two steps, as all may go), then merge neighbours. */
		digits = digits << (32 - 4 * count) << (32 - 4 * count);
		digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
		digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000ffff0000ffff);
		digits = (digits * 10000 + (digits >> 32)) & UINT64_C(0xffffffff);

		*number = *number * small_powers[count] + (double) (int64_t) digits;
		at += count;
	} while (count == 8);
	return at;
}

/* Read "e-12" or the like, if it comes next, and add it to *power. */
static inline const char *
read_exponent(const char *start, const char *end, int64_t *power)
{
	const char *at;
	int64_t exponent = 0;
	bool negative;

	if (end - start < 2 || (*start != 'e' && *start != 'E'))
		return start;
	negative = start[1] == '-';
	at = start + (negative || start[1] == '+' ? 2 : 1);
	if (at == end || !is_digit(*at))
		return start;
	for (; at < end && is_digit(*at); at++)
		if (exponent < EXPONENT_CAP)
			exponent = exponent * 10 + (*at - '0');
	*power += negative ? -exponent : exponent;
	return at;
}

/* Whether every double within ESTIMATE_ERROR of this one rounds to the same float. */
static inline bool
rounds_safely(double estimate)
{
	const uint64_t unit = UINT64_C(1) << SPARE_BITS;
	uint64_t bits;

	/* Subnormal floats have their midpoints at other bits. */
	if (estimate < FLT_MIN)
		return estimate == 0;
	memcpy(&bits, &estimate, sizeof(bits));
	return (bits + unit / 2 + ESTIMATE_ERROR) % unit > 2 * (uint64_t) ESTIMATE_ERROR;
}

/*
 * The digits from at to end, as an integer, times ten to the power.  Leaving
 * the decimal point out keeps the locale away from strtof.
 */
static float
round_exactly(const char *at, const char *end, int64_t power)
{
	char text[DECISIVE_DIGITS + 32] = "0";
	size_t length = 1;
	bool more = false;

	for (; at < end; at++)
	{
		if (*at == '.' || (*at == '0' && length == 1))
			continue;
		if (length <= DECISIVE_DIGITS)
			text[length++] = *at;
		else
		{
			more |= *at != '0';
			power++;
		}
	}

	/* One last digit stands for all those dropped, and breaks a tie as they would. */
	(void) snprintf(text + length, sizeof(text) - length, "%de%lld", more, (long long) power - 1);
	return strtof(text, NULL);
}

const char *
sm_decimal_read(const char *text, const char *end, float *value)
{
	static const float signs[] = {1, -1};
	const char *start;
	const char *at;
	const char *digits_end;
	int64_t digits;
	int64_t power = 0;
	double number = 0;
	bool negative;
	bool settled;

	if (text == end)
		return NULL;

	/* Signs are random, so no branch may depend on one. */
	negative = *text == '-';
	start = text + (negative | (*text == '+'));

	for (at = start; at < end && is_digit(*at); at++)
		number = number * 10 + (*at - '0');
	digits = at - start;
	if (at < end && *at == '.')
	{
		const char *fraction = at + 1;

		at = read_digits(fraction, end, &number);
		power = fraction - at;
		digits -= power;
	}
	if (digits == 0)
		return NULL;
	digits_end = at;
	at = read_exponent(at, end, &power);

	settled = digits <= ESTIMATE_DIGITS && power >= MIN_POWER && power <= MAX_POWER;
	if (settled)
	{
		number *= power_of_ten((int) power);
		settled = rounds_safely(number);
	}
	*value = signs[negative] * (settled ? (float) number : round_exactly(start, digits_end, power));
	return at;
}

/* The eight digits of a number, one to a byte, the first one lowest. */
static inline uint64_t
split_digits(uint32_t number)
{
	uint64_t fours = number / 10000 | (uint64_t) (number % 10000) << 32;
	uint64_t high = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f); /* each over 100 */
	uint64_t twos = high | (fours - high * 100) << 16;

	high = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f); /* each over 10 */
	return high | (twos - high * 10) << 8;
}

/* The same for a number under 1,000, as pixels and quantised values are, in half the steps. */
static inline uint64_t
split_three_digits(uint32_t number)
{
	uint64_t hundreds = number * 41 >> 12;
	uint64_t tens = number * 205 >> 11;

	return (hundreds | (tens - hundreds * 10) << 8 | (number - tens * 10) << 16) << 40;
}

/* Write a number of up to eight digits.  Returns the end. */
static inline char *
write_integer(char *at, uint32_t number)
{
	uint64_t digits = number < 1000 ? split_three_digits(number) : split_digits(number);
	int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;

	store_bytes(at, (digits | EACH_BYTE('0')) >> 8 * zeros);
	return at + 8 - zeros;
}

/* Write d.dddddddd times ten to the power, less its trailing zeros.  Returns the end. */
static inline char *
write_digits(char *at, uint32_t nine_digits, int power)
{
	char first = (char) ('0' + nine_digits / 100000000);
	uint64_t rest = split_digits(nine_digits % 100000000);
	int count = rest != 0 ? 8 - __builtin_clzll(rest) / 8 : 0;
	bool scientific = power < -4 || power >= FLT_DIG;
	int point = scientific ? 0 : power;

	rest |= EACH_BYTE('0');
	if (point < 0)
	{
		store_bytes(at, EACH_BYTE('0'));
		at[1] = '.';
		at += 1 - point;
		*at++ = first;
		store_bytes(at, rest);
		return at + count;
	}

	*at++ = first;
	store_bytes(at, rest);
	at[point] = '.';
	store_bytes(at + point + 1, rest >> 8 * point);
	at += count > point ? count + 1 : point;
	if (scientific)
	{
		*at++ = 'e';
		*at++ = power < 0 ? '-' : '+';
		*at++ = (char) ('0' + abs(power) / 10);
		*at++ = (char) ('0' + abs(power) % 10);
	}
	return at;
}

/*
 * Scale the value so that floats near it are between 1 and 10 apart.  The
 * numbers that read back as the value then include an integer, and at most one
 * multiple of ten.  That multiple has the fewest digits; failing it, the
 * nearest integer is the answer.
 */
int
sm_decimal_write(float value, char *text)
{
	static const uint32_t padding[] = {1, 10, 100};
	const uint32_t hidden_bit = UINT32_C(1) << (FLT_MANT_DIG - 1);
	char *at = text + (signbit(value) != 0);
	double magnitude = fabs((double) value);
	uint32_t bits;
	int exponent;
	int power;
	int missing;
	double scaled;
	double reach;
	double to_ten;
	uint32_t unit;
	uint32_t ten;
	uint32_t digits;

	*text = '-';
	if (magnitude < small_powers[FLT_DIG] && magnitude == (int32_t) magnitude)
		return (int) (write_integer(at, (uint32_t) magnitude) - text);

	/* A power of two has its lower neighbour nearer than its upper one. */
	memcpy(&bits, &value, sizeof(bits));
	if (bits % hidden_bit == 0 || !isnormal(value))
		return 0;

	/* Floats here are 2^exponent apart, and 315653 / 2^20 is log10(2). */
	exponent = (int) (bits / hidden_bit % 256) - 150;
	power = exponent * 315653 >> 20;
	scaled = magnitude * power_of_ten(-power);
	reach = scaled / (2.0 * (hidden_bit + bits % hidden_bit));

	unit = (uint32_t) (2 * scaled + 1) / 2;
	ten = ((uint32_t) scaled + 5) / 10 * 10;
	to_ten = fabs(scaled - ten);
	if (fabs(to_ten - reach) < TIE_MARGIN || fabs(scaled - unit) > 0.5 - TIE_MARGIN)
		return 0;

	/* Arithmetic, since a branch here would be a coin toss. */
	digits = unit + (to_ten < reach) * (ten - unit);
	missing = (digits < 100000000) + (digits < 10000000);
	return (int) (write_digits(at, digits * padding[missing], power + 8 - missing) - text);
}
