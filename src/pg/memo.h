/*
 * memo.h
 *		Remembers one varlena argument of a call site, to tell when it changes.
 */
#ifndef SM_MEMO_H
#define SM_MEMO_H

#include "pg/compat.h"

/* All zeros is a memo that has seen nothing. */
typedef struct SmMemo
{
	bool valid;
	bool constant;
	struct varlena *raw;   /* as it was passed; NULL for SQL's NULL */
	struct varlena *value; /* detoasted; may be the same as raw */
} SmMemo;

extern bool sm_memo_compare(SmMemo *memo, FunctionCallInfo fcinfo, int argno);

/*
 * Brings memo->value, which lives in fn_mcxt, up to date; true if it changed.
 * An argument that the function does not have (argno < 0) counts as NULL.
 */
static inline bool
sm_memo_update(SmMemo *memo, FunctionCallInfo fcinfo, int argno)
{
	return !memo->constant && sm_memo_compare(memo, fcinfo, argno);
}

#endif
