/*
 * wire.c
 *		The binary form of a vector.
 */
#include "core/wire.h"

#include <arpa/inet.h>
#include <stdint.h>
#include <string.h>

/* Copy four-byte words to or from network order; neither side need be aligned. */
static void
copy_words(char *restrict to, const char *restrict from, int count)
{
	for (size_t i = 0; i < (size_t) count * sizeof(uint32_t); i += sizeof(uint32_t))
	{
		uint32_t word;

		memcpy(&word, from + i, sizeof(word));
		word = htonl(word);
		memcpy(to + i, &word, sizeof(word));
	}
}

SmWireStatus
sm_wire_read_header(const char *message, size_t length, int *dim)
{
	uint32_t header;

	if (length < SM_WIRE_HEADER)
		return SM_WIRE_NO_HEADER;
	copy_words((char *) &header, message, 1);
	*dim = (int) (header >> 16);
	if ((header & 0xffff) != 0)
		return SM_WIRE_RESERVED;
	return length == SM_WIRE_BYTES(*dim) ? SM_WIRE_OK : SM_WIRE_WRONG_LENGTH;
}

void
sm_wire_read_values(const char *restrict message, int dim, float *restrict values)
{
	copy_words((char *) values, message + SM_WIRE_HEADER, dim);
}

void
sm_wire_write(const float *restrict values, int dim, char *restrict message)
{
	uint32_t header = (uint32_t) dim << 16;

	copy_words(message, (const char *) &header, 1);
	copy_words(message + SM_WIRE_HEADER, (const char *) values, dim);
}
