// SPDX-License-Identifier: BSD-3-Clause
#include "import/marker_batches.h"

/* Keeps these names apart from those of a collector in the same process. */
#define MARKER_IMAGE 0x6b72616d
/* A name that has been forgotten gets a second id. */
#define MAX_REMEMBERED_NAMES (1U << 18)
#define BATCH_HEAD_WORDS (sizeof(struct record_batch) / 8)

void marker_batches__init(struct marker_batches *batches, struct chunk_sink sink)
{
	chunk_builder__init(&batches->chunks, sink, CHUNK_EVENTS, CHUNK_NO_CPU);
	batches->open = xcalloc(BATCH_HEAD_WORDS + BATCH_WORDS, 8);
}

void marker_batches__deinit(struct marker_batches *batches)
{
	chunk_builder__deinit(&batches->chunks);
	map__free(&batches->ids);
	free(batches->open);
}

static int close_batch(struct marker_batches *batches)
{
	int err = batches->open->count ? chunk_builder__add(&batches->chunks, &batches->open->head)
				       : 0;

	batches->open->count = 0;
	return err;
}

int marker_batches__flush(struct marker_batches *batches)
{
	return close_batch(batches) ?: chunk_builder__flush(&batches->chunks);
}

static void define_name(struct transcript *transcript, u32 pid, struct name_entry *head,
			const char *text, size_t length)
{
	u64 words[WORDS_FOR(sizeof(struct record_names) + sizeof(*head) + NAME_MAX_LENGTH + 1)];
	struct record_names *record = (struct record_names *)words;

	head->flags = length > NAME_MAX_LENGTH ? NAME_TRUNCATED : 0;
	length = MIN(length, NAME_MAX_LENGTH);
	head->words = WORDS_FOR(sizeof(*head) + length + 1);
	*record = (struct record_names){ .head = { RECORD_NAMES, sizeof(*record) / 8 + head->words,
						   0, transcript->start },
					 .pid = pid,
					 .image = MARKER_IMAGE };
	record->entries[head->words - 1] = 0;
	memcpy(record->entries, head, sizeof(*head));
	memcpy((char *)record->entries + sizeof(*head), text, length);
	if (!transcript->error)
		transcript->error = chunk_builder__add(&transcript->definitions, &record->head);
}

u32 transcript__name(struct transcript *transcript, u32 pid, enum name_kind kind, u32 owner,
		     const char *text)
{
	struct marker_batches *batches = &transcript->batches;
	u32 *last = kind == NAME_DOMAIN ? &batches->last_domain : &batches->last_name;
	size_t length = strlen(text);
	u64 parts[] = { hash_bytes(text, length), (u64)pid << 32 | owner, kind };
	u64 key = hash_bytes(parts, sizeof(parts));
	u32 id = (uintptr_t)map__get(&batches->ids, key);

	if (id)
		return id;
	if (*last + 1 >= NAME_ID_OVERFLOW)
		return NAME_ID_OVERFLOW;
	if (batches->ids.count >= MAX_REMEMBERED_NAMES)
		map__free(&batches->ids);
	id = ++*last;
	map__put(&batches->ids, key, (void *)(uintptr_t)id);
	define_name(transcript, pid, &(struct name_entry){ .kind = kind, .id = id, .owner = owner },
		    text, length);
	return id;
}

/* Returns the batch, with room for `words` of this thread at this time. */
static struct record_batch *make_room(struct transcript *transcript, struct known_thread *thread,
				      u64 time, u32 words)
{
	struct record_batch *batch = transcript->batches.open;

	/* A gap in the sequence keeps a reader from pairing a begin with an end across the loss. */
	if (thread->losses_seen != transcript->losses) {
		thread->losses_seen = transcript->losses;
		thread->sequence++;
	}
	if (batch->count && batch->head.tid == thread->tid && batch->pid == thread->pid &&
	    batch->sequence + batch->count == thread->sequence &&
	    time - batch->base <= EVENT_TICK_MASK &&
	    record_batch__words(batch) + words <= BATCH_WORDS)
		return batch;
	if (!transcript->error)
		transcript->error = close_batch(&transcript->batches);
	*batch = (struct record_batch){ .head = { RECORD_BATCH, BATCH_HEAD_WORDS, thread->tid },
					.pid = thread->pid,
					.image = MARKER_IMAGE,
					.sequence = thread->sequence,
					.base = time };
	return batch;
}

/* `own_time` may be NULL. Returns the number of words. */
static u32 encode(const struct marker_event *event, const u64 *own_time, u64 *words)
{
	size_t size = MIN(event->size, EVENT_MAX_PAYLOAD);
	u32 flags = size < event->size ? EVENT_TRUNCATED : 0, count = 2;

	if (!own_time && event->op == OP_TASK_END) {
		words[0] = (u64)OP_SHORT_END << EVENT_OP_SHIFT;
		return 1;
	}
	if (!own_time && event->op == OP_TASK_BEGIN && !event->id && !event->other_id &&
	    event->domain <= EVENT_MAX_SHORT_DOMAIN) {
		words[0] = (u64)OP_SHORT_BEGIN << EVENT_OP_SHIFT |
			   (u64)event->domain << EVENT_DOMAIN_SHIFT |
			   (u64)event->name << EVENT_NAME_SHIFT;
		return 1;
	}
	words[1] = (u64)event->domain << 32 | event->name;
	if (own_time) {
		flags |= EVENT_HAS_TIME;
		words[count++] = *own_time;
	}
	if (event->id) {
		flags |= EVENT_HAS_ID;
		memcpy(&words[count], event->id, sizeof(*event->id));
		count += sizeof(*event->id) / 8;
	}
	if (event->other_id) {
		flags |= EVENT_HAS_OTHER;
		memcpy(&words[count], event->other_id, sizeof(*event->other_id));
		count += sizeof(*event->other_id) / 8;
	}
	if (size) {
		words[count + WORDS_FOR(size) - 1] = 0;
		memcpy(&words[count], event->payload, size);
		count += WORDS_FOR(size);
	}
	words[0] = event_long_header(event->op, count, flags, -size & 7, event->detail);
	return count;
}

void transcript__append(struct transcript *transcript, struct known_thread *thread, u64 time,
			const struct marker_event *event)
{
	u64 words[9 + WORDS_FOR(EVENT_MAX_PAYLOAD)];
	/* A thread's events are in order, so one that is not keeps its time as a supplied one. */
	u32 count = encode(event, time < thread->last_marker ? &time : NULL, words);
	struct record_batch *batch;

	thread->last_marker = MAX(thread->last_marker, time);
	batch = make_room(transcript, thread, thread->last_marker, count);
	words[0] |= thread->last_marker - batch->base;
	memcpy(&batch->words[record_batch__words(batch)], words, (size_t)count * 8);
	batch->head.words += count;
	batch->head.time = thread->last_marker;
	batch->count++;
	thread->sequence++;
}

void transcript__cut_tasks(struct transcript *transcript, struct known_thread *thread, u64 time)
{
	const struct marker_event nothing = { .op = OP_TRACK };

	/* A gap cuts the open tasks at the thread's last event, so there has to be one now. */
	transcript__append(transcript, thread, time, &nothing);
	thread->sequence++;
	transcript__append(transcript, thread, time, &nothing);
}

static void add_record(struct transcript *transcript, const struct record *record)
{
	if (!transcript->error)
		transcript->error = chunk_builder__add(&transcript->batches.chunks, record);
}

static void add_long_name(struct transcript *transcript, const struct record_task *task,
			  const char *text, u32 flags)
{
	struct record_thread_name name = { .head = { RECORD_HEAD(RECORD_THREAD_NAME, name),
						     task->head.tid, task->head.time },
					   .pid = task->pid,
					   .flags = flags };

	memcpy(name.name, text, strnlen(text, sizeof(name.name)));
	if (*text)
		add_record(transcript, &name.head);
}

void transcript__begin_thread(struct transcript *transcript, struct known_thread *thread, u64 time,
			      const char *name, const char *process_name)
{
	const struct known_thread *known = map__get(&transcript->threads, thread->tid);
	const char *comm = known && *known->comm ? known->comm : *name ? name : process_name;
	struct record_task task = { .head = { RECORD_HEAD(RECORD_EXISTS, task), thread->tid, time },
				    .pid = thread->pid,
				    .flags = TASK_IS_TARGET };

	/* The records of a chunk are in order of time. */
	if (!transcript->error)
		transcript->error = marker_batches__flush(&transcript->batches);
	transcript->has_targets = true;
	thread->losses_seen = transcript->losses;
	memcpy(task.comm, comm, strnlen(comm, COMM_SIZE - 1));
	/* A definition precedes even the first event, but would be a second thread before a fork.
	 */
	if (known && known->is_forked)
		add_record(transcript, &task.head);
	else if (!transcript->error)
		transcript->error = chunk_builder__add(&transcript->definitions, &task.head);
	add_long_name(transcript, &task, process_name, NAMES_THE_PROCESS);
	add_long_name(transcript, &task, name, 0);
}
