/*
 * fetch.h
 *		Shortens the wait for rows that are fetched by TID.
 */
#ifndef SM_FETCH_H
#define SM_FETCH_H

#include "pg/compat.h"

#include "access/relscan.h"

#define SM_FETCH_BATCH 8

/* Brings the first bytes of up to SM_FETCH_BATCH rows into the CPU's cache, side by side. */
extern void sm_fetch_prepare(Relation table, const ItemPointerData *tids, int count, size_t bytes);

/* Call before table_index_fetch_tuple(), to spare it a lookup in the buffer table. */
extern void sm_fetch_aim(IndexFetchTableData *fetch, const ItemPointerData *tid);

#endif
