/*
 * write.h
 *		Writes a new chain, and edits a live one in place.
 */
#ifndef SM_WRITE_H
#define SM_WRITE_H

#include "storage/read.h"

/* Held by whoever appends to a chain of TIDs, and by a change that replaces it. */
extern void sm_chain_lock(const SmIndex *index, const SmChain *chain);
extern void sm_chain_unlock(const SmIndex *index, const SmChain *chain);

/*
 * Appends row i.  The caller holds the chain's lock, or for the directory the
 * change lock.  If every page was full, returns how many rows they hold; else 0.
 */
extern int64 sm_chain_append(const SmIndex *index, SmKind kind, const SmChain *chain,
							 const SmCodes *rows, int i);

/* Has appends look for room from the first page again, unless the chain is gone. */
extern void sm_chain_reopen(const SmIndex *index, SmKind kind, const SmChain *chain);

/* The rest need the change lock. */
extern void sm_chain_remove(const SmIndex *index, SmKind kind, const SmChain *chain,
							SmPayloadTest unwanted, void *arg);
extern void sm_chain_free(const SmIndex *index, SmKind kind, const SmChain *chain);

typedef struct SmWriter
{
	const SmIndex *index;
	SmKind kind;
	SmRowLayout layout;
	SmChain chain;
	uint32 pages;
	SmCodes rows; /* in image */
	PGAlignedBlock image;
} SmWriter;

extern void sm_writer_begin(SmWriter *writer, const SmIndex *index, SmKind kind, uint64 stamp);
extern void sm_writer_add(SmWriter *writer, const SmCodes *rows, int i);
extern SmChain sm_writer_finish(SmWriter *writer);

#endif
