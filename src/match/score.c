/*
 * score.c
 *		structured_match and its variants.
 */
#include "pg/compat.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/float.h"

#include "match/arguments.h"

static inline SmScoreParts
score_candidate(const SmMatch *match, Datum datum, double *score)
{
	const SmVector *candidate = sm_vector_from_datum(datum);
	SmScoreParts parts;

	sm_check_dimensions("candidate", candidate->dim, "query", match->scorer.basis.dim);
	parts = sm_scorer_score(&match->scorer, candidate->x);

	/* Adding zero turns -0 into 0. */
	*score = match->alpha * parts.similarity + match->beta * parts.selection + 0.0;
	if (unlikely(!isfinite(*score)))
		float_overflow_error();
	return parts;
}

static inline Datum
score_call(FunctionCallInfo fcinfo, const SmSignature *signature)
{
	const SmMatch *match = sm_match_prepare(fcinfo, signature);

	/* Not NULL, which ORDER BY ... DESC would put above the best match. */
	double score = -get_float8_infinity();

	if (match == NULL)
		PG_RETURN_NULL();
	if (!PG_ARGISNULL(signature->candidate))
		score_candidate(match, PG_GETARG_DATUM(signature->candidate), &score);
	PG_RETURN_FLOAT8(score);
}

SM_FUNCTION(sm_structured_match)
{
	return score_call(fcinfo, &sm_match_signature);
}

SM_FUNCTION(sm_structured_match_weighted)
{
	return score_call(fcinfo, &sm_weighted_signature);
}

SM_FUNCTION(sm_structured_match_parts)
{
	SmMatch *match = sm_match_prepare(fcinfo, &sm_match_signature);
	bool missing = PG_ARGISNULL(sm_match_signature.candidate);
	bool nulls[4] = {false, missing, missing, missing};
	Datum values[4];
	double score = -get_float8_infinity();
	SmScoreParts parts = {0};

	if (match == NULL)
		PG_RETURN_NULL();
	if (!missing)
		parts = score_candidate(match, PG_GETARG_DATUM(sm_match_signature.candidate), &score);

	if (match->parts_type == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
		TupleDesc type;

		if (get_call_result_type(fcinfo, NULL, &type) != TYPEFUNC_COMPOSITE)
			elog(ERROR, "return type must be a row type");
		match->parts_type = BlessTupleDesc(type);
		MemoryContextSwitchTo(caller);
	}

	values[0] = Float8GetDatum(score);
	values[1] = Float8GetDatum(parts.similarity + 0.0);
	values[2] = Float8GetDatum(parts.selection + 0.0);
	values[3] = Float8GetDatum(parts.removed);
	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(match->parts_type, values, nulls)));
}
