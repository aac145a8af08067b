// SPDX-License-Identifier: BSD-3-Clause
/*
 * A pprof profile, with one sample type for each graph of the folded export. The items of repeated
 * fields may come in any order, so each string, function and location is written at its first use.
 */
#include "analyze/stats/flame.h"
#include "export/command_line.h"
#include "export/export.h"
#include "export/gzip.h"
#include "export/protobuf.h"
#include "export/words.h"
#include "util/log.h"

/* Then they are written out. Readers add up samples that repeat. */
#define MAX_SUMS 65536
#define PIECE_SIZE (64U << 10)
#define MAX_COMM_LENGTH 15
#define NO_REASON REASONS

/* The fields of profile.proto. */
// clang-format off
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE = 2, PROFILE_MAPPING = 3, PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5, PROFILE_STRING = 6, PROFILE_TIME = 9, PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11, PROFILE_PERIOD = 12, PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
	TYPE_NAME = 1, TYPE_UNIT = 2,
	SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3,
	LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3,
	MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_BUILD_ID = 6, MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4, LINE_FUNCTION = 1,
	FUNCTION_ID = 1, FUNCTION_NAME = 2,
};
// clang-format on

static const char *const type_names[FLAME_KINDS] = {
	[FLAME_TASKS] = "tasks", [FLAME_SAMPLES] = "samples", [FLAME_BLOCKED] = "blocked"
};

/* It is hashed as bytes, and so has no padding. */
struct sum_key {
	const struct task_path *path;
	const struct stack *stack;
	const char *process;
	u32 pid;
	u8 kind;
	bool has_tasks; /* its process does, so a stack outside of them says so */
	u16 reason;
};

struct sum {
	struct sum_key key;
	s64 ns;
};

struct pprof {
	struct timeline *timeline;
	struct output *out;
	z_stream gzip;
	byte_vec bytes, locations, values;
	VEC(struct sum) sums;
	/* These four hold numbers from 1. */
	struct map sum_places, string_places, location_ids, mapping_ids;
	VEC(const struct frame *) mappings; /* a frame in each */
	/* By thread. When the trace ends, its tasks are cut before its wait is shown. */
	VEC(const struct task_path *) cut_while_blocked;
	bool has[FLAME_KINDS];
};

/* A task's observer_data: this, or else what its children took, by reason. */
#define CHILDLESS 1

/* Things are numbered from 1 as they come. Returns whether this one is new. */
static bool number(struct map *numbers, u64 key, u64 *result)
{
	*result = (uintptr_t)map__get(numbers, key);
	if (*result)
		return false;
	*result = numbers->count + 1;
	map__put(numbers, key, (void *)(uintptr_t)*result);
	return true;
}

/* Not while a message is open. */
static u64 string_of(struct pprof *pprof, const char *text)
{
	u64 place;

	if (number(&pprof->string_places, hash_bytes(text, strlen(text)), &place))
		proto__string(&pprof->bytes, PROFILE_STRING, text);
	return place - 1;
}

static u64 mapping_of(struct pprof *pprof, const struct frame *frame)
{
	const char *names[] = { frame->module, frame->build_id };
	u64 id;

	if (number(&pprof->mapping_ids, hash_bytes(names, sizeof(names)), &id))
		vec_push(&pprof->mappings, frame);
	return id;
}

/* A location and its function share one id. */
static void add_location(struct pprof *pprof, const char *name, const struct frame *frame)
{
	byte_vec *bytes = &pprof->bytes;
	u64 id;

	if (number(&pprof->location_ids, frame ? (uintptr_t)frame : (uintptr_t)name, &id)) {
		u64 text = string_of(pprof, *name ? name : "[unnamed]");
		size_t message = proto__begin(bytes, PROFILE_FUNCTION), line;

		proto__integer(bytes, FUNCTION_ID, id);
		proto__integer(bytes, FUNCTION_NAME, text);
		proto__end(bytes, message);
		message = proto__begin(bytes, PROFILE_LOCATION);
		proto__integer(bytes, LOCATION_ID, id);
		proto__integer(bytes, LOCATION_MAPPING, frame ? mapping_of(pprof, frame) : 0);
		line = proto__begin(bytes, LOCATION_LINE);
		proto__integer(bytes, LINE_FUNCTION, id);
		proto__end(bytes, line);
		proto__end(bytes, message);
	}
	proto__item(&pprof->locations, id);
}

struct sample_label {
	u64 key;
	u32 field;
	u64 value;
};

static struct sample_label text_label(struct pprof *pprof, const char *key, const char *text)
{
	u64 place = string_of(pprof, key);

	return (struct sample_label){ place, LABEL_TEXT, string_of(pprof, text) };
}

static void write_sample(struct pprof *pprof, const struct sum *sum)
{
	const struct sum_key *key = &sum->key;
	bool has_reason = key->reason != NO_REASON;
	enum thread_state state = has_reason ? reason__state(key->reason) : STATE_RUNNING;
	const struct label *task = NULL;
	byte_vec *bytes = &pprof->bytes;
	struct sample_label labels[6];
	size_t message;

	for (u32 i = 0; key->stack && i < key->stack->depth; i++)
		add_location(pprof, key->stack->frames[i]->function, key->stack->frames[i]);
	for (const struct task_path *path = key->path; path; path = path->parent) {
		if (!path->is_selected)
			continue;
		add_location(pprof, path->label->name, NULL);
		task = task ?: path->label;
	}
	if (!task && key->has_tasks)
		add_location(pprof, "[no task]", NULL);
	add_location(pprof, key->process, NULL);
	labels[0] = text_label(pprof, "process", key->process);
	labels[1] = (struct sample_label){ string_of(pprof, "pid"), LABEL_NUMBER, key->pid };
	labels[2] = text_label(pprof, "domain", task ? task->domain : "");
	labels[3] = text_label(pprof, "task", task ? task->name : "");
	labels[4] = text_label(pprof, "kind", thread_state_word(state));
	labels[5] = text_label(pprof, "reason", has_reason ? reason_table[key->reason].word : "");
	for (int kind = 0; kind < FLAME_KINDS; kind++)
		proto__item(&pprof->values, kind == key->kind ? sum->ns : 0);

	message = proto__begin(bytes, PROFILE_SAMPLE);
	proto__move_packed(bytes, SAMPLE_LOCATIONS, &pprof->locations);
	proto__move_packed(bytes, SAMPLE_VALUES, &pprof->values);
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		size_t label;

		if (!labels[i].value)
			continue;
		label = proto__begin(bytes, SAMPLE_LABEL);
		proto__integer(bytes, LABEL_KEY, labels[i].key);
		proto__integer(bytes, labels[i].field, labels[i].value);
		proto__end(bytes, label);
	}
	proto__end(bytes, message);
}

static void write_sums(struct pprof *pprof)
{
	vec_for_each(sum, &pprof->sums) {
		write_sample(pprof, sum);
		if (pprof->bytes.count < PIECE_SIZE)
			continue;
		gzip__write(&pprof->gzip, pprof->out, pprof->bytes.items, pprof->bytes.count,
			    false);
		pprof->bytes.count = 0;
	}
	pprof->sums.count = 0;
	map__free(&pprof->sum_places);
}

static void add(struct pprof *pprof, const struct thread *thread, struct sum_key key, s64 ns)
{
	u64 place;

	if (ns <= 0)
		return;
	if (pprof->sums.count == MAX_SUMS)
		write_sums(pprof);
	key.process = thread->process->name;
	key.pid = thread->process->pid;
	key.has_tasks = thread->process->itt_events;
	if (number(&pprof->sum_places, hash_bytes(&key, sizeof(key)), &place))
		vec_push(&pprof->sums, (struct sum){ key });
	pprof->sums.items[place - 1].ns += ns;
	pprof->has[key.kind] = true;
}

static void on_span_begin(void *context, struct span *span)
{
	span->observer_data = CHILDLESS;
}

static s64 *children_of(const struct span *span)
{
	return span->observer_data > CHILDLESS ? (s64 *)(uintptr_t)span->observer_data : NULL;
}

/* Of the nearest task around it that the filter shows. NULL if there is none. */
static s64 *siblings_of(const struct span *span)
{
	struct span *outer = (struct span *)span->parent;

	while (outer && !outer->observer_data)
		outer = (struct span *)outer->parent;
	if (outer && !children_of(outer))
		outer->observer_data = (uintptr_t)xcalloc(REASONS, sizeof(s64));
	return outer ? children_of(outer) : NULL;
}

static void on_span_end(void *context, struct span *span)
{
	s64 *children = children_of(span), *siblings;
	struct sum_key key = { .kind = FLAME_TASKS };
	struct pprof *pprof = context;

	if (span->kind != SPAN_TASK)
		return;
	key.path = span__path(span);
	if (span->cut & CUT_END && span->thread->state == STATE_BLOCKED && !span->track &&
	    !*vec_at(&pprof->cut_while_blocked, span->thread->index))
		pprof->cut_while_blocked.items[span->thread->index] = key.path;
	siblings = siblings_of(span);
	for (key.reason = 0; key.reason < REASONS; key.reason++) {
		s64 ns = span__reason_ns(span, key.reason);

		if (!ns)
			continue;
		if (siblings)
			siblings[key.reason] += ns;
		add(pprof, span->thread, key, ns - (children ? children[key.reason] : 0));
	}
	free(children);
}

static void on_sample(void *context, const struct sample *sample)
{
	if (thread__is_selected(sample->thread))
		add(context, sample->thread,
		    (struct sum_key){ span__path(sample->thread->segment.span), sample->stack,
				      .kind = FLAME_SAMPLES, .reason = NO_REASON },
		    sample->period_ns);
}

static void on_stretch(void *context, const struct stretch *wait)
{
	struct pprof *pprof = context;
	const struct task_path **cut;

	if (wait->state != STATE_BLOCKED)
		return;
	cut = vec_at(&pprof->cut_while_blocked, wait->thread->index);
	if (wait->stack && thread__is_selected(wait->thread))
		add(pprof, wait->thread,
		    (struct sum_key){ *cut ?: span__path(wait->thread->segment.span), wait->stack,
				      .kind = FLAME_BLOCKED, .reason = wait->reason },
		    wait->end - wait->start);
	*cut = NULL;
}

static void write_type(struct pprof *pprof, u32 field, enum flame_kind kind)
{
	u64 name = string_of(pprof, type_names[kind]), unit = string_of(pprof, "nanoseconds");
	size_t message = proto__begin(&pprof->bytes, field);

	proto__integer(&pprof->bytes, TYPE_NAME, name);
	proto__integer(&pprof->bytes, TYPE_UNIT, unit);
	proto__end(&pprof->bytes, message);
}

/* Readers take the first mapping for the program. The lowest rank is the most likely to be it. */
static int rank_of(const struct pprof *pprof, const char *module)
{
	const char *name = basename(module);

	if (*module != '/' || strstr(name, ".so"))
		return 2;
	for (size_t i = 0; i < timeline__process_count(pprof->timeline); i++) {
		const struct process *process = timeline__process(pprof->timeline, i);

		if (process->is_target && !strncmp(name, process->name, MAX_COMM_LENGTH))
			return 0;
	}
	return 1;
}

static void write_mappings(struct pprof *pprof, int rank)
{
	vec_for_each(item, &pprof->mappings) {
		const char *module = (*item)->module;
		u64 file, build_id;
		size_t message;

		if (rank_of(pprof, module) != rank)
			continue;
		file = string_of(pprof, module);
		build_id = string_of(pprof, (*item)->build_id);
		message = proto__begin(&pprof->bytes, PROFILE_MAPPING);
		proto__integer(&pprof->bytes, MAPPING_ID, item - pprof->mappings.items + 1);
		proto__integer(&pprof->bytes, MAPPING_FILE, file);
		proto__integer(&pprof->bytes, MAPPING_BUILD_ID, build_id);
		proto__integer(&pprof->bytes, MAPPING_HAS_FUNCTIONS, true);
		proto__end(&pprof->bytes, message);
	}
}

static void write_rest(struct pprof *pprof)
{
	const struct trace_summary *summary = timeline__summary(pprof->timeline);
	char *programs = describe_command(pprof->timeline, false);
	enum flame_kind richest = FLAME_TASKS;
	byte_vec *bytes = &pprof->bytes;

	if (pprof->has[FLAME_SAMPLES])
		richest = FLAME_SAMPLES;
	else if (pprof->has[FLAME_BLOCKED])
		richest = FLAME_BLOCKED;
	write_sums(pprof);
	for (int rank = 0; rank <= 2; rank++)
		write_mappings(pprof, rank);
	for (int kind = 0; kind < FLAME_KINDS; kind++)
		write_type(pprof, PROFILE_SAMPLE_TYPE, kind);
	write_type(pprof, PROFILE_PERIOD_TYPE, FLAME_SAMPLES);
	if (summary->host.sample_hz)
		proto__integer(bytes, PROFILE_PERIOD, NS_PER_S / summary->host.sample_hz);
	if (summary->real_offset)
		proto__integer(bytes, PROFILE_TIME, (u64)summary->start + summary->real_offset);
	proto__integer(bytes, PROFILE_DURATION, summary->end - summary->start);
	proto__integer(bytes, PROFILE_COMMENT, string_of(pprof, programs));
	proto__integer(bytes, PROFILE_DEFAULT_TYPE, string_of(pprof, type_names[richest]));
	free(programs);
}

int export_pprof(struct timeline *timeline, struct trace_reader *reader, struct output *out)
{
	struct pprof pprof = { timeline, out };
	const struct observer observer = { &pprof, on_span_begin, on_span_end,
					   .stretch = on_stretch, .sample = on_sample };
	int err;

	gzip__init(&pprof.gzip);
	string_of(&pprof, "");
	err = timeline__play(timeline, reader, &observer);
	if (!err)
		write_rest(&pprof);
	if (!err && !pprof.location_ids.count)
		log_warning(
			"found no nested tasks and no stacks; record with -F and -g for stacks");
	gzip__write(&pprof.gzip, out, pprof.bytes.items, pprof.bytes.count, true);
	vec_free(&pprof.bytes);
	vec_free(&pprof.locations);
	vec_free(&pprof.values);
	vec_free(&pprof.sums);
	vec_free(&pprof.mappings);
	vec_free(&pprof.cut_while_blocked);
	map__free(&pprof.sum_places);
	map__free(&pprof.string_places);
	map__free(&pprof.location_ids);
	map__free(&pprof.mapping_ids);
	return err;
}
