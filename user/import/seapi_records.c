// SPDX-License-Identifier: BSD-3-Clause
/* A record is a time, a type and flags, and then one field for each flag. Nothing is aligned. */
#include "import/seapi_records.h"

#include <sys/stat.h>

#include "import/folder_files.h"
#include "util/log.h"

enum sea_type {
	SEA_TASK_BEGIN,
	SEA_TASK_END,
	SEA_OVERLAPPED_BEGIN,
	SEA_OVERLAPPED_END,
	SEA_METADATA,
	SEA_MARKER,
	SEA_COUNTER,
	SEA_REGION_BEGIN,
	SEA_REGION_END,
	SEA_OBJECT_NEW,
	SEA_OBJECT_SNAPSHOT,
	SEA_OBJECT_DELETE,
	SEA_RELATION,
	SEA_TYPES,
};

enum sea_flag {
	SEA_HAS_ID = 0x01,
	SEA_HAS_PARENT = 0x02,
	SEA_HAS_NAME = 0x04,
	SEA_HAS_TID = 0x08,
	SEA_HAS_DATA = 0x10,
	SEA_HAS_VALUE = 0x20,
	SEA_HAS_FUNCTION = 0x40,
	SEA_HAS_PID = 0x80,
};

struct sea_record {
	u64 time;
	u8 type, flags;
	struct entity_id id, parent;
	u64 name, function;
	s64 pid, tid;
	double value;
	u64 size; /* of what is kept of the data */
	char data[EVENT_MAX_PAYLOAD + 2];
};

struct open_task {
	u32 index;
	struct entity_id id;
};

typedef VEC(struct open_task) task_stack;

void seapi_process__break(struct seapi_process *process, bool is_gap)
{
	map_for_each(entry, &process->stacks) {
		task_stack *stack = entry->value;

		vec_for_each(task, stack) {
			struct listed_event *begin = event_list__at(process->list, task->index);

			begin->is_cut = is_gap;
			begin->end = is_gap ? MAX(begin->time, process->last_time) : NEVER_ENDS;
		}
		vec_free(stack);
	}
	map__free_values(&process->stacks);
	map__free(&process->overlapped);
	process->last_time = 0;
}

void seapi_process__deinit(struct seapi_process *process)
{
	seapi_process__break(process, false);
	map__free(&process->strings);
	map__free(&process->threads);
}

/* Frees `path`. */
static bool read_text(char *path, char text[static NAME_MAX_LENGTH + 2])
{
	ssize_t size = read_start_of_file(path, text, NAME_MAX_LENGTH + 1);

	free(path);
	text[MAX(size, 0)] = '\0';
	return size >= 0;
}

static u32 find_string(struct seapi_process *process, u64 handle)
{
	u32 known = (uintptr_t)map__get(&process->strings, handle), index;
	char text[NAME_MAX_LENGTH + 2];

	if (known)
		return known - 1;
	if (!read_text(xasprintf("%s/%" PRIu64 ".str", process->folder, handle), text))
		snprintf(text, sizeof(text), "(unknown string %" PRIu64 ")", handle);
	event_list__allow(process->list, strlen(text));
	index = event_list__text(process->list, text);
	map__put(&process->strings, handle, (void *)(index + 1UL));
	return index;
}

/* Virtual tracks and their groups have negative ids, which hold only within the process. */
static u32 find_thread(struct seapi_process *process, s64 pid, s64 tid)
{
	const u64 ids[] = { process->pid ?: hash_bytes(process->folder, strlen(process->folder)),
			    pid, tid };
	u64 key = hash_bytes(ids, sizeof(ids));
	u32 known = (uintptr_t)map__get(&process->threads, key), thread;
	char text[NAME_MAX_LENGTH + 2];

	if (known)
		return known - 1;
	thread = event_list__thread(
		process->list, (struct foreign_id){ hash_bytes(ids, 2 * sizeof(*ids)), pid, "" },
		(struct foreign_id){ tid, tid, "" });
	if (read_text(xasprintf("%s/%" PRId64 ",%" PRId64 ".tid", process->folder, pid, tid), text))
		event_list__name_thread(process->list, thread, text);
	if (read_text(xasprintf("%s/%" PRId64 ".pid", process->folder, pid), text))
		event_list__name_process(process->list, thread, text);
	map__put(&process->threads, key, (void *)(thread + 1UL));
	return thread;
}

static u32 name_of(struct seapi_process *process, const struct sea_record *record)
{
	char address[24];

	if (record->flags & SEA_HAS_NAME)
		return find_string(process, record->name);
	if (!(record->flags & SEA_HAS_FUNCTION))
		return 0;
	snprintf(address, sizeof(address), "0x%" PRIx64, record->function);
	return event_list__text(process->list, address);
}

static u32 add(struct seapi_process *process, const struct sea_record *record,
	       struct listed_event event, enum event_op op, u8 detail)
{
	u32 index;

	event.op = op;
	event.detail = detail;
	index = event_list__add(process->list, event);
	if (!entity_id_is_null(&record->id))
		event_list__set_id(process->list, index, record->id);
	if (record->flags & SEA_HAS_PARENT)
		event_list__set_other_id(process->list, index, record->parent);
	return index;
}

static task_stack *stack_of(struct seapi_process *process, u32 thread)
{
	return map__get_or_make(&process->stacks, thread, sizeof(task_stack));
}

static u64 key_of(const struct entity_id *id)
{
	return hash_bytes(id, sizeof(*id));
}

static void add_begin(struct seapi_process *process, const struct sea_record *record,
		      struct listed_event event)
{
	/* Some builds write a task once, with its duration. */
	bool has_duration = record->value > 0 && record->value < (double)LISTED_TIME_MAX;
	bool is_nested = record->type == SEA_TASK_BEGIN;
	u32 index;

	event.is_whole = is_nested || has_duration;
	event.end = has_duration ? event.time + (s64)record->value : NEVER_ENDS;
	index = add(process, record, event, is_nested ? OP_TASK_BEGIN : OP_SPAN_BEGIN,
		    is_nested ? 0 : SPAN_OVERLAPPED);
	if (is_nested && !has_duration)
		vec_push(stack_of(process, event.thread), (struct open_task){ index, record->id });
	else
		map__put(&process->overlapped, key_of(&record->id), (void *)(index + 1UL));
	process->call_stacks += !!record->size;
}

static void end_task(struct seapi_process *process, const struct listed_event *end)
{
	task_stack *stack = stack_of(process, end->thread);
	struct listed_event *begin;

	if (!stack->count) {
		process->strays++;
		return;
	}
	begin = event_list__at(process->list, stack->items[--stack->count].index);
	begin->end = MAX(begin->time, end->time);
}

/* It has the time of its task's begin, so only its place in the file tells the task. */
static void add_metadata(struct seapi_process *process, const struct sea_record *record,
			 const struct listed_event *event)
{
	u32 task = (uintptr_t)map__get(&process->overlapped, key_of(&record->id));
	const task_stack *stack = stack_of(process, event->thread);

	if (!(record->flags & SEA_HAS_ID) &&
	    event->name == event_list__text(process->list, "__process__")) {
		if (record->size)
			event_list__name_process(process->list, event->thread,
						 basename(record->data));
		return;
	}
	if (!task && stack->count &&
	    entity_id_equal(&stack->items[stack->count - 1].id, &record->id))
		task = stack->items[stack->count - 1].index + 1;
	if (!task)
		process->strays++;
	else if (!(record->flags & SEA_HAS_DATA))
		event_list__add_argument(process->list, task - 1, event->name, VALUE_DOUBLE,
					 &record->value, sizeof(record->value));
	else
		event_list__add_argument(process->list, task - 1, event->name,
					 strlen(record->data) < record->size ? VALUE_BLOB
									     : VALUE_TEXT,
					 record->data, record->size);
}

/* Returns its place among the words, or 0. */
static u8 find_word(const char *const *words, size_t count, const char *text)
{
	for (size_t i = 0; i < count; i++)
		if (words[i] && !strcmp(words[i], text))
			return i;
	return 0;
}

static u8 scope_of(const struct sea_record *record)
{
	static const char *const scopes[] = { NULL, "global", "track_group", "track", "task" };

	return find_word(scopes, ARRAY_SIZE(scopes), record->data);
}

static u8 relation_of(struct seapi_process *process, u32 name)
{
	static const char *const relations[RELATIONS] = {
		"",	    "dependent_on", "sibling_of",    "parent_of", "continuation_of",
		"child_of", "continued_by", "predecessor_to"
	};

	for (u32 i = 0; i < RELATIONS; i++)
		if (name == event_list__text(process->list, relations[i]))
			return i;
	return RELATION_UNKNOWN;
}

/* SEAPI's objects come only from the calls on sync objects. */
static void add_sync(struct seapi_process *process, const struct sea_record *record,
		     struct listed_event event)
{
	static const char *const states[SYNC_ACTIONS] = { [SYNC_PREPARE] = "state=prepare",
							  [SYNC_CANCEL] = "state=cancel",
							  [SYNC_ACQUIRED] = "state=acquired",
							  [SYNC_RELEASING] = "state=releasing" };
	const char *name = "";
	byte_vec payload = {};

	event.op = OP_SYNC;
	if (record->type == SEA_OBJECT_NEW) {
		name = event_list__text_at(process->list, event.name);
		event.detail = strncmp(name, "barrier:", 8) ? SYNC_CREATE : SYNC_CREATE_BARRIER;
	} else if (record->type == SEA_OBJECT_DELETE) {
		event.detail = SYNC_DESTROY;
	} else if (!strncmp(record->data, "name=", 5)) {
		name = record->data + 5;
		event.detail = SYNC_RENAME;
	} else {
		event.detail = find_word(states, SYNC_ACTIONS, record->data);
		if (!event.detail)
			return;
	}
	vec_append(&payload, &record->id.d1, sizeof(u64));
	vec_append(&payload, name, strlen(name));
	event_list__set_payload(process->list, event_list__add(process->list, event), payload.items,
				payload.count);
	vec_free(&payload);
}

static void add_record(struct seapi_process *process, struct sea_record *record, u32 domain)
{
	struct listed_event event = { .time = (s64)record->time,
				      .thread = find_thread(process, record->pid, record->tid),
				      .domain = domain,
				      .name = name_of(process, record) };

	process->last_time = MAX(process->last_time, event.time);
	switch (record->type) {
	case SEA_TASK_BEGIN:
	case SEA_OVERLAPPED_BEGIN:
		add_begin(process, record, event);
		break;
	case SEA_TASK_END:
		end_task(process, &event);
		break;
	case SEA_OVERLAPPED_END:
		map__remove(&process->overlapped, key_of(&record->id));
		add(process, record, event, OP_SPAN_END, SPAN_OVERLAPPED);
		break;
	case SEA_METADATA:
		add_metadata(process, record, &event);
		break;
	case SEA_MARKER:
		add(process, record, event, OP_MARKER, scope_of(record));
		break;
	case SEA_COUNTER:
		event_list__set_payload(process->list,
					add(process, record, event, OP_COUNTER, VALUE_DOUBLE),
					&record->value, sizeof(record->value));
		process->call_stacks += !!record->size;
		break;
	case SEA_REGION_BEGIN:
	case SEA_REGION_END:
		/* An end does not tell a frame from a region. Frames pair within their domain. */
		record->id.d3 = domain;
		add(process, record, event,
		    record->type == SEA_REGION_BEGIN ? OP_SPAN_BEGIN : OP_SPAN_END, SPAN_REGION);
		break;
	case SEA_RELATION:
		add(process, record, event, OP_RELATION, relation_of(process, event.name));
		break;
	default:
		add_sync(process, record, event);
	}
}

static bool read_field(FILE *file, const struct sea_record *record, u8 flag, void *to, size_t size)
{
	return !(record->flags & flag) || fread(to, size, 1, file);
}

static bool read_data(FILE *file, struct sea_record *record, u64 file_size)
{
	u64 size = 0;

	if (!read_field(file, record, SEA_HAS_DATA, &size, sizeof(size)) || size > file_size)
		return false;
	record->size = MIN(size, EVENT_MAX_PAYLOAD + 1);
	record->data[record->size] = '\0';
	return fread(record->data, 1, record->size, file) == record->size &&
	       (size == record->size || !fseeko(file, (off_t)(size - record->size), SEEK_CUR));
}

static bool read_fields(FILE *file, struct sea_record *record, u64 file_size)
{
	return record->type < SEA_TYPES && record->time < LISTED_TIME_MAX &&
	       read_field(file, record, SEA_HAS_ID, &record->id, 2 * sizeof(u64)) &&
	       read_field(file, record, SEA_HAS_PARENT, &record->parent, 2 * sizeof(u64)) &&
	       read_field(file, record, SEA_HAS_NAME, &record->name, sizeof(u64)) &&
	       read_field(file, record, SEA_HAS_TID, &record->tid, sizeof(u64)) &&
	       read_data(file, record, file_size) &&
	       read_field(file, record, SEA_HAS_VALUE, &record->value, sizeof(double)) &&
	       read_field(file, record, SEA_HAS_FUNCTION, &record->function, sizeof(u64)) &&
	       read_field(file, record, SEA_HAS_PID, &record->pid, sizeof(u64));
}

int seapi_process__read(struct seapi_process *process, const char *path, u32 domain, u32 tid)
{
	int fd = open_regular_file(path), err = 0;
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	struct sea_record record;
	struct stat status = {};

	if (!file)
		return fail(fd < 0 ? -fd : errno, "cannot read %s: %s", path,
			    strerror(fd < 0 ? -fd : errno));
	fstat(fd, &status);
	/* A file with holes takes less room than its size says. */
	event_list__allow(process->list, MIN(status.st_size, status.st_blocks * 512));
	for (u64 number = 1; !err; number++) {
		const size_t header_size = offsetof(struct sea_record, flags) + 1;
		bool has_header;

		memset(&record, 0, offsetof(struct sea_record, data));
		has_header = fread(&record, 1, header_size, file) == header_size;
		/* Files grow in steps, and the rest of the last one is zeros. */
		if (!record.time && !record.type && !record.flags && !ferror(file))
			break;
		record.pid = process->pid;
		record.tid = tid;
		if (!has_header || !read_fields(file, &record, status.st_size)) {
			log_warning("%s is cut off or damaged in record %" PRIu64
				    ". The records before it are used",
				    path, number);
			process->damaged_files++;
			seapi_process__break(process, true);
			break;
		}
		add_record(process, &record, domain);
		err = event_list__check(process->list);
	}
	fclose(file);
	return err;
}
