/*
 * read.h
 *		Reads chains with no lock but a page's own, on a primary or a standby.
 */
#ifndef SM_READ_H
#define SM_READ_H

#include "storage/page.h"

/* One page, share-locked while a visitor has it, unless the index has visit_copies set. */
typedef struct SmVisit
{
	SmCodes rows;
	const SmChain *chain;
	SmAhead ahead; /* the page that comes next */
} SmVisit;

typedef void (*SmVisitor)(const SmVisit *visit, void *arg);

/*
 * Visits the pages of some chains, interleaved.  Returns false if a change
 * replaced one of them meanwhile; index->meta is then up to date.  The others are
 * still read, and done, if given, marks those that were whole.
 */
extern bool sm_chains_read(SmIndex *index, SmKind kind, const SmChain *chains, int count,
						   bool *done, SmVisitor visitor, void *arg);

/* A visitor that adds to an int64. */
extern void sm_count_rows(const SmVisit *visit, void *count);

/* Reads a root, from the start again whenever it is replaced.  Returns the chain read whole. */
extern SmChain sm_root_read(SmIndex *index, SmKind kind, SmVisitor visitor, void *arg);

/* Reads a chain that cannot be replaced meanwhile.  The visitor gets unlocked copies. */
extern void sm_chain_drain(const SmIndex *index, SmKind kind, const SmChain *chain,
						   SmVisitor visitor, void *arg);

/* Locks a page of a chain that cannot be replaced meanwhile. */
extern Buffer sm_member_lock(const SmIndex *index, SmKind kind, const SmChain *chain,
							 BlockNumber block, int mode);

/* Call with a running count of pages, to catch a chain that loops. */
extern void sm_check_progress(const SmIndex *index, uint64 pages);

#endif
