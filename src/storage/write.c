/*
 * write.c
 *		Writes a new chain, and edits a live one in place.
 */
#include "storage/write.h"

#include "access/generic_xlog.h"
#include "miscadmin.h"
#include "storage/lmgr.h"

void
sm_chain_lock(const SmIndex *index, const SmChain *chain)
{
	LockPage(index->rel, chain->head, ExclusiveLock);
}

void
sm_chain_unlock(const SmIndex *index, const SmChain *chain)
{
	UnlockPage(index->rel, chain->head, ExclusiveLock);
}

static Buffer
lock_member(const SmIndex *index, SmKind kind, const SmChain *chain, BlockNumber block)
{
	return sm_member_lock(index, kind, chain, block, BUFFER_LOCK_EXCLUSIVE);
}

static SmPageHead *
head_of(Buffer buffer)
{
	return sm_page_head(BufferGetPage(buffer));
}

/* Updates the hints on a locked head page, and returns the chain's length. */
static uint32
write_hints(const SmIndex *index, Buffer buffer, BlockNumber open_page, int new_pages)
{
	if (new_pages > 0 || head_of(buffer)->open_page != open_page)
	{
		GenericXLogState *record = GenericXLogStart(index->rel);
		SmPageHead *head = sm_page_head(GenericXLogRegisterBuffer(record, buffer, 0));

		head->open_page = open_page;
		head->pages += new_pages;
		GenericXLogFinish(record);
	}
	return head_of(buffer)->pages;
}

static uint32
set_hints(const SmIndex *index, SmKind kind, const SmChain *chain, BlockNumber open_page,
		  int new_pages)
{
	Buffer buffer = lock_member(index, kind, chain, chain->head);
	uint32 pages = write_hints(index, buffer, open_page, new_pages);

	UnlockReleaseBuffer(buffer);
	return pages;
}

void
sm_chain_reopen(const SmIndex *index, SmKind kind, const SmChain *chain)
{
	Buffer buffer = sm_page_lock(index, chain->head, BUFFER_LOCK_EXCLUSIVE);

	if (sm_page_is_in(BufferGetPage(buffer), kind, chain))
		write_hints(index, buffer, chain->head, 0);
	UnlockReleaseBuffer(buffer);
}

static void
put_row(Page page, const SmRowLayout *layout, const SmCodes *rows, int i)
{
	SmCodes target = sm_rows_at(layout, page, sm_page_head(page)->count);

	sm_row_copy(&target, target.count, rows, i);
	sm_page_set_count(page, layout, target.count + 1);
}

/* Links a new page, holding row i, after the tail. */
static BlockNumber
append_page(const SmIndex *index, SmKind kind, const SmChain *chain, BlockNumber tail_block,
			const SmRowLayout *layout, const SmCodes *rows, int i)
{
	Buffer fresh = sm_page_allocate(index);
	BlockNumber block = BufferGetBlockNumber(fresh);
	Buffer tail = lock_member(index, kind, chain, tail_block);
	GenericXLogState *record = GenericXLogStart(index->rel);
	Page page = GenericXLogRegisterBuffer(record, fresh, GENERIC_XLOG_FULL_IMAGE);

	sm_page_init(page, kind, chain->stamp, block);
	put_row(page, layout, rows, i);
	sm_page_head(GenericXLogRegisterBuffer(record, tail, 0))->next = block;
	GenericXLogFinish(record);
	UnlockReleaseBuffer(tail);
	UnlockReleaseBuffer(fresh);
	return block;
}

int64
sm_chain_append(const SmIndex *index, SmKind kind, const SmChain *chain, const SmCodes *rows, int i)
{
	SmRowLayout layout = sm_page_layout(index, kind);
	Buffer buffer = lock_member(index, kind, chain, chain->head);
	BlockNumber hint = head_of(buffer)->open_page;
	BlockNumber block = hint;
	GenericXLogState *record;

	UnlockReleaseBuffer(buffer);
	for (uint64 steps = 0;; steps++)
	{
		BlockNumber next;

		buffer = lock_member(index, kind, chain, block);
		if (sm_page_rows(index, buffer, &layout).count < layout.capacity)
			break;
		next = head_of(buffer)->next;
		UnlockReleaseBuffer(buffer);

		if (next == InvalidBlockNumber)
		{
			block = append_page(index, kind, chain, block, &layout, rows, i);
			return ((int64) set_hints(index, kind, chain, block, 1) - 1) * layout.capacity;
		}
		block = next;
		sm_check_progress(index, steps);
	}

	record = GenericXLogStart(index->rel);
	put_row(GenericXLogRegisterBuffer(record, buffer, 0), &layout, rows, i);
	GenericXLogFinish(record);
	UnlockReleaseBuffer(buffer);
	if (block != hint)
		set_hints(index, kind, chain, block, 0);
	return 0;
}

void
sm_chain_remove(const SmIndex *index, SmKind kind, const SmChain *chain, SmPayloadTest unwanted,
				void *arg)
{
	SmRowLayout layout = sm_page_layout(index, kind);
	uint64 steps = 0;

	for (BlockNumber block = chain->head; block != InvalidBlockNumber;)
	{
		Buffer buffer = lock_member(index, kind, chain, block);

		sm_page_remove(index, buffer, &layout, unwanted, arg);
		block = head_of(buffer)->next;
		UnlockReleaseBuffer(buffer);
		sm_check_progress(index, steps++);
	}
	sm_chain_reopen(index, kind, chain);
}

void
sm_chain_free(const SmIndex *index, SmKind kind, const SmChain *chain)
{
	for (BlockNumber block = chain->head; block != InvalidBlockNumber;)
	{
		Buffer buffer = lock_member(index, kind, chain, block);

		block = head_of(buffer)->next;
		sm_page_free(index, buffer);
		CHECK_FOR_INTERRUPTS();
	}
}

static void
begin_page(SmWriter *writer)
{
	sm_page_init(writer->image.data, writer->kind, writer->chain.stamp, InvalidBlockNumber);
	writer->rows = sm_rows_at(&writer->layout, writer->image.data, 0);
}

void
sm_writer_begin(SmWriter *writer, const SmIndex *index, SmKind kind, uint64 stamp)
{
	writer->index = index;
	writer->kind = kind;
	writer->layout = sm_page_layout(index, kind);
	writer->chain = (SmChain){.stamp = stamp, .head = InvalidBlockNumber};
	writer->pages = 0;
	begin_page(writer);
}

/*
 * Each page goes in front of those before it.  So no page is written twice or
 * stays locked, and the one with room to spare is the head.
 */
static void
write_page(SmWriter *writer)
{
	Buffer buffer = sm_page_allocate(writer->index);
	SmPageHead *head = sm_page_head(writer->image.data);
	GenericXLogState *record = GenericXLogStart(writer->index->rel);

	head->next = writer->chain.head;
	head->open_page = writer->chain.head = BufferGetBlockNumber(buffer);
	head->pages = ++writer->pages;
	sm_page_set_count(writer->image.data, &writer->layout, writer->rows.count);
	memcpy(GenericXLogRegisterBuffer(record, buffer, GENERIC_XLOG_FULL_IMAGE), writer->image.data,
		   BLCKSZ);
	GenericXLogFinish(record);
	UnlockReleaseBuffer(buffer);
	CHECK_FOR_INTERRUPTS();
}

void
sm_writer_add(SmWriter *writer, const SmCodes *rows, int i)
{
	if (writer->rows.count == writer->layout.capacity)
	{
		write_page(writer);
		begin_page(writer);
	}
	sm_row_copy(&writer->rows, writer->rows.count++, rows, i);
	writer->chain.rows++;
}

SmChain
sm_writer_finish(SmWriter *writer)
{
	write_page(writer);
	return writer->chain;
}
