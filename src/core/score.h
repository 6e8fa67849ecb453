/*
 * score.h
 *		The prepared form of a structured match, and the score of one candidate.
 *
 * With A = I - strength * P, which is symmetric, both terms are dot products
 * with the candidate e as it stands:
 *
 *		cos(Aq, Ae) = (AAq / |Aq|).e / |Ae|		t.Ae = (At).e
 *		|Ae|^2 = |e|^2 - strength * (2 - strength) * |Pe|^2
 */
#ifndef SM_SCORE_H
#define SM_SCORE_H

#include "core/basis.h"

/* The float4 directions, in order. */
enum
{
	SM_DIRECTION_QUERY,	 /* AAq / |Aq|, or zero if Aq is negligible */
	SM_DIRECTION_TARGET, /* A times the weighted sum of unit targets */
	SM_DIRECTION_BASIS	 /* and one more for each further basis vector */
};

typedef struct SmScorer
{
	SmBasis basis;
	double strength;
	double *query;
	double *target;
	float *directions;
	size_t stride;
	double *scratch;
	double *sums;
} SmScorer;

typedef struct SmScoreParts
{
	double similarity;
	double selection;
	double removed;
} SmScoreParts;

extern size_t sm_scorer_bytes(const SmBasis *basis);

/* The basis must be finished and outlive the scorer.  The target starts as zero. */
extern void sm_scorer_init(SmScorer *scorer, void *memory, const SmBasis *basis);

/* After a change of strength, set the query and the target again. */
extern void sm_scorer_set_query(SmScorer *scorer, const float *query);
extern void sm_scorer_clear_target(SmScorer *scorer);

/* False if the target is zero. */
extern bool sm_scorer_add_target(SmScorer *scorer, const float *target, double weight);
extern void sm_scorer_finish_target(SmScorer *scorer);

extern SmScoreParts sm_scorer_score(const SmScorer *scorer, const float *candidate);

static inline float *
sm_scorer_direction(const SmScorer *scorer, int i)
{
	return scorer->directions + i * scorer->stride;
}

/* The share of |Pe|^2 that |Ae|^2 lacks. */
static inline double
sm_scorer_removal(const SmScorer *scorer)
{
	return scorer->strength * (2 - scorer->strength);
}

#endif
