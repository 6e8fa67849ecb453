/*
 * inspect.h
 *		Opens an index that a user has named.
 */
#ifndef SM_INSPECT_H
#define SM_INSPECT_H

#include "storage/page.h"

/* Checks what it is and who is asking.  Opens the table too; the caller closes both. */
extern Relation sm_inspect_open(Oid oid, SmIndex *index);

#endif
