/*
 * decimal.h
 *		Conversion between float4 and decimal text, independent of the locale.
 */
#ifndef SM_DECIMAL_H
#define SM_DECIMAL_H

/* The room that sm_decimal_write needs; the text itself takes at most 15 bytes. */
#define SM_DECIMAL_BYTES 16

/*
 * Read the number that starts at text, correctly rounded, looking at nothing
 * from end onwards.  Returns the first byte after it, or NULL if no number
 * starts there.  As with strtof, overflow gives an infinity and underflow zero.
 */
extern const char *sm_decimal_read(const char *text, const char *end, float *value);

/*
 * Write a finite value as PostgreSQL writes a float4, in the fewest digits that
 * read back the same, with no terminator.  Returns the length, or zero for the
 * few values that need exact arithmetic, which the caller must then supply.
 */
extern int sm_decimal_write(float value, char *text);

#endif
