/*
 * heap.h
 *		Integer keys that order like floats, and a priority queue on them.
 *
 * PostgreSQL's binaryheap holds one Datum and compares through a pointer, which
 * costs too much for a queue that every candidate passes through.
 */
#ifndef SM_HEAP_H
#define SM_HEAP_H

#include <stdint.h>
#include <string.h>

/* There is room above infinity and below minus infinity, for NaN and NULL. */
typedef int64_t SmKey;

#define SM_KEY_MIN INT64_MIN
#define SM_KEY_MAX INT64_MAX

static inline SmKey
sm_key(double value)
{
	int64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits < 0 ? -(bits & INT64_MAX) : bits;
}

static inline double
sm_key_value(SmKey key)
{
	int64_t bits = key < 0 ? -key | INT64_MIN : key;
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

typedef struct SmItem
{
	SmKey key;
	int64_t value;
} SmItem;

/* The highest key is first.  The owner sees to the room. */
typedef struct SmHeap
{
	SmItem *items;
	int count;
} SmHeap;

static inline SmKey
sm_heap_top(const SmHeap *heap)
{
	return heap->count > 0 ? heap->items[0].key : SM_KEY_MIN;
}

/* Fills the hole at a node whose subtrees are heaps. */
static inline void
sm_heap_sift(SmHeap *heap, int at, SmItem item)
{
	SmItem *items = heap->items;
	int count = heap->count;

	for (int child; (child = 2 * at + 1) < count; at = child)
	{
		child += child + 1 < count && items[child + 1].key > items[child].key;
		if (items[child].key <= item.key)
			break;
		items[at] = items[child];
	}
	items[at] = item;
}

/* Makes a heap of items in any order. */
static inline void
sm_heap_build(SmHeap *heap)
{
	for (int at = heap->count / 2 - 1; at >= 0; at--)
		sm_heap_sift(heap, at, heap->items[at]);
}

static inline void
sm_heap_push(SmHeap *heap, SmItem item)
{
	int at = heap->count++;

	for (; at > 0 && heap->items[(at - 1) / 2].key < item.key; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

static inline SmItem
sm_heap_pop(SmHeap *heap)
{
	SmItem top = heap->items[0];

	heap->count--;
	sm_heap_sift(heap, 0, heap->items[heap->count]);
	return top;
}

#endif
