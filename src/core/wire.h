/*
 * wire.h
 *		The binary form of a vector: an int16 dimension, an int16 zero, then the
 *		float4 elements, all big-endian.
 */
#ifndef SM_WIRE_H
#define SM_WIRE_H

#include <stddef.h>

#define SM_WIRE_HEADER 4
#define SM_WIRE_BYTES(dim) (SM_WIRE_HEADER + sizeof(float) * (size_t) (dim))

typedef enum SmWireStatus
{
	SM_WIRE_OK,
	SM_WIRE_NO_HEADER,
	SM_WIRE_RESERVED,
	SM_WIRE_WRONG_LENGTH,
} SmWireStatus;

/* Read the dimension, and check that the message is just long enough for it. */
extern SmWireStatus sm_wire_read_header(const char *message, size_t length, int *dim);

/* Read the elements of a message whose header has passed.  They may not be finite. */
extern void sm_wire_read_values(const char *restrict message, int dim, float *restrict values);

/* Write SM_WIRE_BYTES(dim) bytes. */
extern void sm_wire_write(const float *restrict values, int dim, char *restrict message);

#endif
