// SPDX-License-Identifier: BSD-3-Clause
/* Values that are attached to tasks and other things. */
#include <string.h>

#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"
#include "collector/settings.h"
#include "collector/spans.h"

/* What is given a value: an id, or a scope. */
struct subject {
	const __itt_domain *domain;
	const __itt_id *id;
	unsigned int scope;
};

/* The event that began a task, if only that task's arguments have followed it; or NULL. */
static inline const u64 *find_begin(const struct thread_buffer *buffer, u64 fill)
{
	u32 words = batch_fill_words(fill);

	if (fill == buffer->long_fill)
		return buffer->begin;
	if (!words || event_op(buffer->batch.words[words - 1]) != OP_SHORT_BEGIN)
		return NULL;
	return &buffer->batch.words[words - 1];
}

static inline bool has_id(const u64 *begin, const __itt_id *id)
{
	return event_op(*begin) == OP_TASK_BEGIN && event_flags(*begin) & EVENT_HAS_ID &&
	       begin[2] == id->d1 && begin[3] == id->d2 && begin[4] == id->d3;
}

/*
 * Whether the kernel has had no tick since the thread last asked, which was before its task began.
 * That is quicker to learn than the time, and keeps an argument from lying far in the past.
 */
static inline bool is_same_tick(struct thread_buffer *buffer)
{
	long before = buffer->coarse_ns;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	buffer->coarse_ns = now.tv_nsec ^ (long)((unsigned long)now.tv_sec << 30);
	return buffer->coarse_ns == before;
}

/* An argument that directly follows its task's begin shares the time and the id of that. */
static inline __attribute__((always_inline)) bool
follow_begin(const __itt_id *id, u64 names, u32 detail, const void *data, u32 size)
{
	bool is_by_id = id && id->d1 | id->d2 | id->d3;
	struct append append = { self.buffer };
	u32 words = 2 + WORDS_FOR(size);
	const u64 *begin;

	if (unlikely(!append.buffer || self.appender))
		return false;
	self.appender = (uintptr_t)__builtin_dwarf_cfa();
	in_program_order();
	append.fill = append.buffer->batch.header.fill;
	begin = find_begin(append.buffer, append.fill);
	if (unlikely(!begin || (is_by_id && !has_id(begin, id)) || !is_same_tick(append.buffer) ||
		     !append.buffer->lifetime ||
		     batch_fill_words(append.fill) + words > BATCH_WORDS)) {
		self.appender = 0;
		return false;
	}
	append.place = &append.buffer->batch.words[batch_fill_words(append.fill)];
	append.place[0] = event_long_header(OP_METADATA, words, is_by_id ? EVENT_HAS_TASKS_ID : 0,
					    -size & 7, detail) |
			  event_ticks(*begin);
	append.place[1] = names;
	copy_payload(append.place + 2, data, size);
	append__end_long(&append, words, begin);
	return true;
}

static __attribute__((noinline)) void emit_in_full(struct subject subject,
						   const __itt_string_handle *key,
						   enum value_type type, const void *data,
						   size_t size)
{
	emit(&(struct event){ .op = OP_METADATA,
			      .detail = type | (subject.scope <= SCOPE_TASK ? subject.scope : 0)
						       << 4,
			      .domain = domain__id(subject.domain),
			      .name = string__id(key),
			      .id = subject.id,
			      .payload = data,
			      .size = size });
}

static inline __attribute__((always_inline)) void emit_value(struct subject subject,
							     const __itt_string_handle *key,
							     enum value_type type, const void *data,
							     size_t size)
{
	u32 domain = domain__id(subject.domain);
	/* A double may also be the sample of a counter, which needs its own time. */
	bool is_argument = subject.scope == SCOPE_TASK || (!subject.scope && type != VALUE_DOUBLE);

	if (unlikely(gate__detours() || !is_argument || domain == DOMAIN_OFF ||
		     size > EVENT_MAX_PAYLOAD ||
		     !follow_begin(subject.id, (u64)domain << 32 | string__id(key),
				   type | subject.scope << 4, data, size)))
		emit_in_full(subject, key, type, data, size);
}

static inline __attribute__((always_inline)) void add_values(struct subject subject,
							     const __itt_string_handle *key,
							     unsigned int type, size_t count,
							     const void *data)
{
	if (!gate__is_open())
		return;
	/* Intel SEAPI's way to pass the pointer itself. */
	if (type == VALUE_BLOB && !count)
		emit_in_full(subject, key, VALUE_U64, &(u64){ (uintptr_t)data }, sizeof(u64));
	if (type > VALUE_DOUBLE)
		type = VALUE_BLOB;
	if (count && data)
		emit_value(subject, key, type, data,
			   (count > EVENT_MAX_PAYLOAD ? EVENT_MAX_PAYLOAD + 1 : count) *
				   value_type_size(type));
}

/* A length of 0 or -1 means that the text ends in a NUL. One byte too many shows that it is cut. */
static size_t readable_length(size_t length)
{
	return length && length <= EVENT_MAX_PAYLOAD ? length : EVENT_MAX_PAYLOAD + 1;
}

static inline __attribute__((always_inline)) void
add_text(struct subject subject, const __itt_string_handle *key, const char *text, size_t length)
{
	if (gate__is_open() && text)
		emit_value(subject, key, VALUE_TEXT, text, strnlen(text, readable_length(length)));
}

/* How a client of any static part takes up a task, and lays it down. */
static bool take_command(const __itt_domain *domain, const __itt_id *id, const char *key,
			 const void *data)
{
	u64 ready_for;

	memcpy(&ready_for, data, sizeof(ready_for));
	if (!strcmp(key, COMMAND_PREFIX "resume"))
		spans__resume(domain, id, ready_for);
	else if (!strcmp(key, COMMAND_PREFIX "suspend"))
		spans__suspend();
	else
		return false;
	return true;
}

static void metadata_add(const __itt_domain *domain, __itt_id id, const __itt_string_handle *key,
			 unsigned int type, size_t count, const void *data)
{
	bool may_be_command = !gate__is_dormant() && type == VALUE_U64 && count == 1 && data &&
			      key && key->strA && *key->strA == *COMMAND_PREFIX;

	if (!may_be_command || !take_command(domain, &id, key->strA, data))
		add_values((struct subject){ domain, &id, SCOPE_UNKNOWN }, key, type, count, data);
}

static void metadata_str_add(const __itt_domain *domain, __itt_id id,
			     const __itt_string_handle *key, const char *text, size_t length)
{
	bool may_be_command = !(id.d1 | id.d2 | id.d3) && key && key->strA &&
			      *key->strA == *COMMAND_PREFIX &&
			      !strncmp(key->strA, COMMAND_PREFIX, strlen(COMMAND_PREFIX));

	if (!may_be_command || !settings__take_command(key->strA, text, readable_length(length)))
		add_text((struct subject){ domain, &id, SCOPE_UNKNOWN }, key, text, length);
}

static void metadata_add_with_scope(const __itt_domain *domain, unsigned int scope,
				    const __itt_string_handle *key, unsigned int type, size_t count,
				    const void *data)
{
	/* An unknown scope is the latest task, and no counter. */
	add_values((struct subject){ domain, NULL, scope ?: SCOPE_TASK }, key, type, count, data);
}

static void metadata_str_add_with_scope(const __itt_domain *domain, unsigned int scope,
					const __itt_string_handle *key, const char *text,
					size_t length)
{
	add_text((struct subject){ domain, NULL, scope ?: SCOPE_TASK }, key, text, length);
}

const struct entry_point metadata_entry_points[] = {
	ENTRY_POINT(metadata_add),
	ENTRY_POINT(metadata_str_add),
	ENTRY_POINT(metadata_add_with_scope),
	ENTRY_POINT(metadata_str_add_with_scope),
	{},
};
