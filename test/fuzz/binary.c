/*
 * binary.c
 *		Fuzzes the binary parser.  What it accepts must be written back the same.
 */
#include <string.h>

#include "core/wire.h"
#include "unit.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *message = (const char *) data;
	float *values;
	char *echo;
	int dim;

	if (sm_wire_read_header(message, size, &dim) != SM_WIRE_OK || dim == 0)
		return 0;
	values = malloc(sizeof(float) * dim);
	echo = malloc(size);
	sm_wire_read_values(message, dim, values);
	sm_wire_write(values, dim, echo);
	CHECK(memcmp(echo, message, size) == 0, "%d dimensions", dim);
	free(values);
	free(echo);
	return 0;
}
