/*
 * comparison.c
 *		Ordering and hashing.
 *
 * Sorts and indexes call these many times in one memory context, and through an
 * FmgrInfo that can outlive the query.  So they free their copies and cache nothing.
 */
#include "type/operand.h"

#include "common/hashfn.h"

/* Returns a copy for the caller to free, or NULL. */
static inline void *
get_uncached(SmOperand *operand, Datum datum)
{
	SmVector *copy;

	if (sm_operand_view(operand, DatumGetPointer(datum)))
		return NULL;
	copy = (SmVector *) PG_DETOAST_DATUM(datum);
	operand->dim = copy->dim;
	operand->x = copy->x;
	return copy;
}

static inline void
release(void *copy)
{
	if (copy != NULL)
		pfree(copy);
}

/* By the first elements that differ; a prefix comes before the longer vector. */
static int
compare(FunctionCallInfo fcinfo)
{
	SmOperand a;
	SmOperand b;
	void *a_copy = get_uncached(&a, PG_GETARG_DATUM(0));
	void *b_copy = get_uncached(&b, PG_GETARG_DATUM(1));
	int shared = Min(a.dim, b.dim);
	int i = 0;
	int order;

	while (i < shared && a.x[i] == b.x[i])
		i++;
	order = i < shared ? (a.x[i] > b.x[i]) - (a.x[i] < b.x[i]) : (a.dim > b.dim) - (a.dim < b.dim);
	release(a_copy);
	release(b_copy);
	return order;
}

SM_FUNCTION(sm_vector_cmp)
{
	PG_RETURN_INT32(compare(fcinfo));
}

SM_FUNCTION(sm_vector_lt)
{
	PG_RETURN_BOOL(compare(fcinfo) < 0);
}

SM_FUNCTION(sm_vector_le)
{
	PG_RETURN_BOOL(compare(fcinfo) <= 0);
}

SM_FUNCTION(sm_vector_eq)
{
	PG_RETURN_BOOL(compare(fcinfo) == 0);
}

SM_FUNCTION(sm_vector_ne)
{
	PG_RETURN_BOOL(compare(fcinfo) != 0);
}

SM_FUNCTION(sm_vector_ge)
{
	PG_RETURN_BOOL(compare(fcinfo) >= 0);
}

SM_FUNCTION(sm_vector_gt)
{
	PG_RETURN_BOOL(compare(fcinfo) > 0);
}

/*
 * hash_bytes() is one long chain of dependent steps, slow enough on a vector
 * that hashing would lose to sorting.  So it gets only a digest, from four
 * independent chains.  Hash indexes and partitions keep these values on disk.
 */
static uint64
hash(Datum datum, uint64 seed)
{
	enum
	{
		CHAINS = 4,
		STEP = CHAINS * sizeof(uint64) / sizeof(float)
	};
	const uint64 multiplier = UINT64CONST(0x9e3779b97f4a7c15);
	float values[SM_MAX_DIM + STEP];
	SmOperand a;
	void *copy = get_uncached(&a, datum);
	uint64 chains[CHAINS] = {a.dim};

	/* Adding zero turns -0 into 0, which it equals. */
	for (int i = 0; i < a.dim; i++)
		values[i] = a.x[i] + 0.0F;
	memset(values + a.dim, 0, sizeof(float) * STEP);
	release(copy);

	for (int i = 0; i < a.dim; i += STEP)
	{
		uint64 words[CHAINS];

		memcpy(words, values + i, sizeof(words));
#pragma GCC unroll 4
		for (int j = 0; j < CHAINS; j++)
		{
			uint64 mixed = chains[j] + (words[j] ^ words[j] >> 29) * multiplier;

			chains[j] = (mixed << 31 | mixed >> 33) * multiplier;
		}
	}
	return hash_bytes_extended((const unsigned char *) chains, sizeof(chains), seed);
}

SM_FUNCTION(sm_vector_hash)
{
	PG_RETURN_UINT32((uint32) hash(PG_GETARG_DATUM(0), 0));
}

SM_FUNCTION(sm_vector_hash_extended)
{
	PG_RETURN_UINT64(hash(PG_GETARG_DATUM(0), PG_GETARG_INT64(1)));
}
