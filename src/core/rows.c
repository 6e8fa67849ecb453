/*
 * rows.c
 *		Lays out, slices and moves runs of coded rows.
 */
#include "core/rows.h"

SmRowLayout
sm_row_layout(int dim, int payload_bytes, int capacity, size_t start)
{
	size_t coded = dim > 0 ? capacity : 0;
	SmRowLayout layout = {.capacity = capacity,
						  .code_bytes = sm_code_bytes(dim),
						  .payload_bytes = payload_bytes,
						  .payloads = start};

	layout.factors = SM_ROUND_UP(start + (size_t) capacity * payload_bytes, sizeof(float));
	layout.axes = layout.factors + coded * SM_FACTOR_COUNT * sizeof(float);
	layout.codes = SM_ROUND_UP(layout.axes + coded, 64);
	layout.bytes = layout.codes + coded * layout.code_bytes + SM_CODE_OVERREAD;
	return layout;
}

SmRowLayout
sm_row_layout_within(int dim, int payload_bytes, size_t bytes, size_t start)
{
	size_t code = dim > 0 ? sm_code_bytes(dim) + SM_FACTOR_COUNT * sizeof(float) + 1 : 0;
	int capacity = (int) ((bytes - start - SM_CODE_OVERREAD) / (code + payload_bytes));
	SmRowLayout layout;

	do
		layout = sm_row_layout(dim, payload_bytes, capacity--, start);
	while (layout.bytes > bytes && capacity >= 0);
	return layout;
}

SmCodes
sm_rows_slice(const SmCodes *rows, int first, int count)
{
	SmCodes slice = *rows;

	slice.count = count;
	for (int f = 0; f < SM_FACTOR_COUNT; f++)
		slice.factors[f] += first;
	slice.axes += first;
	slice.payloads = sm_row_payload(rows, first);
	slice.codes = sm_row_code(rows, first);
	return slice;
}

void
sm_row_copy(const SmCodes *to, int i, const SmCodes *from, int j)
{
	memmove(sm_row_payload(to, i), sm_row_payload(from, j), to->payload_bytes);
	if (to->code_bytes == 0)
		return;
	for (int f = 0; f < SM_FACTOR_COUNT; f++)
		to->factors[f][i] = from->factors[f][j];
	to->axes[i] = from->axes[j];
	memmove(sm_row_code(to, i), sm_row_code(from, j), to->code_bytes);
}
