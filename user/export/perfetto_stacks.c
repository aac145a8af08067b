// SPDX-License-Identifier: BSD-3-Clause
#include "export/perfetto_stacks.h"

#define CPU_MODE_KERNEL 1
#define CPU_MODE_USER 2

static bool is_first_use(bool *was_used)
{
	bool is_first = !*was_used;

	*was_used = true;
	return is_first;
}

/* Perfetto drops a stack whose frames have no mapping, and tells mappings apart by address. */
static u64 intern_mapping(struct callstacks *callstacks, byte_vec *bytes, const char *module)
{
	uintptr_t id = (uintptr_t)map__get(&callstacks->mapping_ids, (uintptr_t)module);
	size_t entry;

	if (id)
		return id;
	id = callstacks->mapping_ids.count + 1;
	map__put(&callstacks->mapping_ids, (uintptr_t)module, (void *)id);
	put_interned(bytes, INTERNED_MAPPING_PATHS, id, module + (*module == '/'));
	put_interned(bytes, INTERNED_BUILD_IDS, id, "");
	entry = proto__begin(bytes, INTERNED_MAPPINGS);
	proto__integer(bytes, INTERNED_ENTRY_ID, id);
	proto__integer(bytes, MAPPING_BUILD_ID, id);
	proto__integer(bytes, MAPPING_START, (u64)id << 32);
	proto__integer(bytes, MAPPING_END, (u64)(id + 1) << 32);
	proto__integer(bytes, MAPPING_PATH_ID, id);
	proto__end(bytes, entry);
	return id;
}

static void intern_frame(struct callstacks *callstacks, byte_vec *bytes, const struct frame *frame)
{
	u64 mapping = intern_mapping(callstacks, bytes, frame->module), id = frame->index + 1;
	size_t entry;

	put_interned(bytes, INTERNED_FUNCTION_NAMES, id, frame->function);
	entry = proto__begin(bytes, INTERNED_FRAMES);
	proto__integer(bytes, INTERNED_ENTRY_ID, id);
	proto__integer(bytes, FRAME_FUNCTION_ID, id);
	proto__integer(bytes, FRAME_MAPPING_ID, mapping);
	proto__integer(bytes, FRAME_OFFSET, id);
	proto__end(bytes, entry);
}

static void intern_stack(struct callstacks *callstacks, byte_vec *bytes, const struct stack *stack)
{
	size_t body = proto__begin(bytes, PACKET_INTERNED_DATA), entry;

	for (u32 i = 0; i < stack->depth; i++)
		if (is_first_use(vec_at(&callstacks->frames, stack->frames[i]->index)))
			intern_frame(callstacks, bytes, stack->frames[i]);
	entry = proto__begin(bytes, INTERNED_CALLSTACKS);
	proto__integer(bytes, INTERNED_ENTRY_ID, stack->index + 1);
	for (u32 i = stack->depth; i--;)
		proto__integer(bytes, CALLSTACK_FRAME_ID, stack->frames[i]->index + 1);
	proto__end(bytes, entry);
	proto__end(bytes, body);
}

void callstacks__sample(struct callstacks *callstacks, const struct sample *sample)
{
	struct packets *packets = callstacks->events->packets;
	const struct stack *stack = sample->stack;
	byte_vec *bytes = &packets->bytes;
	size_t packet, body;

	tracks__thread(callstacks->tracks, sample->thread, sample->time);
	packet = packets__begin(packets, SEQUENCE_EVENTS, sample->time);
	proto__integer(bytes, PACKET_SEQUENCE_FLAGS, FLAG_NEEDS_INTERNED);
	if (is_first_use(vec_at(&callstacks->sampled_stacks, stack->index)))
		intern_stack(callstacks, bytes, stack);
	body = proto__begin(bytes, PACKET_PERF_SAMPLE);
	proto__integer(bytes, SAMPLE_CPU, sample->cpu == NO_CPU ? 0 : sample->cpu);
	proto__integer(bytes, SAMPLE_PID, sample->thread->process->pid);
	proto__integer(bytes, SAMPLE_TID, sample->thread->tid);
	proto__integer(bytes, SAMPLE_CALLSTACK_ID, stack->index + 1);
	proto__integer(bytes, SAMPLE_CPU_MODE,
		       stack->frames[0]->is_kernel ? CPU_MODE_KERNEL : CPU_MODE_USER);
	proto__end(bytes, body);
	packets__end(packets, packet);
}

/* One function a line, innermost first, in a packet of its own. */
static void intern_as_text(struct packets *packets, const struct stack *stack, s64 time)
{
	size_t packet = packets__begin(packets, SEQUENCE_EVENTS, time), body;
	VEC(char) text = {};

	for (u32 i = 0; i < stack->depth; i++) {
		vec_append(&text, stack->frames[i]->function, strlen(stack->frames[i]->function));
		vec_push(&text, i + 1 < stack->depth ? '\n' : '\0');
	}
	proto__integer(&packets->bytes, PACKET_SEQUENCE_FLAGS, FLAG_NEEDS_INTERNED);
	body = proto__begin(&packets->bytes, PACKET_INTERNED_DATA);
	put_interned(&packets->bytes, INTERNED_ANNOTATION_STRINGS, stack->index + 1, text.items);
	proto__end(&packets->bytes, body);
	packets__end(packets, packet);
	vec_free(&text);
}

static const char *innermost_user_function(const struct stack *stack)
{
	for (u32 i = 0; i < stack->depth; i++)
		if (!stack->frames[i]->is_kernel)
			return stack->frames[i]->function;
	return stack->frames[0]->function;
}

/* As samples they would pass for running time, so each is a slice with its stack as text. */
void callstacks__wait(struct callstacks *callstacks, const struct stretch *wait)
{
	struct events *events = callstacks->events;
	byte_vec *bytes = &events->packets->bytes;
	u64 thread = tracks__thread(callstacks->tracks, wait->thread, wait->start);
	u64 track = tracks__named(callstacks->tracks, thread, "Blocked in", wait->start);
	struct track_event event;
	size_t annotation;

	if (is_first_use(vec_at(&callstacks->blocked_stacks, wait->stack->index)))
		intern_as_text(events->packets, wait->stack, wait->start);
	event = events__begin(events, TYPE_BEGIN, track, wait->start, NULL);
	name_notice(bytes, innermost_user_function(wait->stack));
	annotation = proto__begin(bytes, TRACK_EVENT_ANNOTATIONS);
	proto__string(bytes, ANNOTATION_NAME, "stack");
	proto__integer(bytes, ANNOTATION_STRING_ID, wait->stack->index + 1);
	proto__end(bytes, annotation);
	events__end(events, event);
	events__end(events, events__begin(events, TYPE_END, track, wait->end, NULL));
}

void callstacks__free(struct callstacks *callstacks)
{
	vec_free(&callstacks->frames);
	vec_free(&callstacks->sampled_stacks);
	vec_free(&callstacks->blocked_stacks);
	map__free(&callstacks->mapping_ids);
}
