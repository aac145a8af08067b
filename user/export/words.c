// SPDX-License-Identifier: BSD-3-Clause
#include "export/words.h"

#include "util/units.h"

#define WORD_FOR(value, ...)                                                    \
	({                                                                      \
		static const char *const words[] = { __VA_ARGS__ };             \
		(size_t)(value) < ARRAY_SIZE(words) ? words[value] : "unknown"; \
	})

const char *span_kind_word(enum span_kind kind)
{
	return WORD_FOR(kind, "task", "overlapped", "region", "frame", "event", "mark", "wait",
			"hold", "phase");
}

const char *scope_word(enum scope scope)
{
	return WORD_FOR(scope, "unknown", "global", "process", "thread", "task");
}

const char *control_word(enum control_action action)
{
	return WORD_FOR(action, "pause", "resume", "detach");
}

const char *relation_word(enum relation relation)
{
	return WORD_FOR(relation, "unknown", "dependent_on", "sibling_of", "parent_of",
			"continuation_of", "child_of", "continued_by", "predecessor_to");
}

const char *sync_word(enum sync_action action)
{
	return WORD_FOR(action, "create", "create_barrier", "rename", "destroy", "prepare",
			"cancel", "acquired", "releasing");
}

const char *heap_word(enum heap_action action)
{
	return WORD_FOR(action, "allocate", "free", "resize", "resize_failed");
}

const char *code_word(enum code_action action)
{
	return WORD_FOR(action, "module_load", "module_unload", "jit_load", "jit_unload");
}

const char *wake_context_word(enum wake_context context)
{
	return WORD_FOR(context, "thread", "softirq", "hardirq");
}

const char *loss_word(enum loss_kind what)
{
	return WORD_FOR(what, "itt", "sched", "process", "unread", "stack", "tracepoint");
}

const char *state_time_key(enum thread_state state)
{
	return WORD_FOR(state, "running_ns", "runnable_ns", "blocked_ns", "unknown_ns");
}

const char *thread_state_word(enum thread_state state)
{
	return WORD_FOR(state, "running", "runnable", "blocked");
}

const char *cut_word(u32 cut)
{
	return WORD_FOR(cut, "", "start", "end", "both");
}

const char *point_kind_word(enum point_kind kind)
{
	return WORD_FOR(kind, "marker", "group", "metadata", "counter", "control", "relation", "id",
			"histogram", "sync", "heap", "code", "barrier");
}

const char *point_detail_word(const struct point *point)
{
	switch (point->kind) {
	case POINT_MARKER:
	case POINT_METADATA:
		return scope_word(point->scope);
	case POINT_CONTROL:
		return control_word(point->detail);
	case POINT_RELATION:
		return relation_word(point->detail);
	case POINT_ID:
		return point->detail ? "create" : "destroy";
	case POINT_SYNC:
		return sync_word(point->detail);
	case POINT_HEAP:
		return heap_word(point->detail);
	case POINT_CODE:
		return code_word(point->detail);
	default:
		return NULL;
	}
}

u32 switch_state_reason(u32 state)
{
	state &= SWITCH_IO_WAIT - 1;
	return state ? 1U << (31 - __builtin_clz(state)) : SWITCH_RUNNABLE;
}

const char *switch_state_word(u32 state)
{
	return WORD_FOR(__builtin_ffs((int)switch_state_reason(state)), "R", "S", "D", "T", "t",
			"X", "Z", "P", "I", "R+");
}

struct id_text format_id(const struct entity_id *id)
{
	struct id_text result;
	char *to = put_decimal(result.text, id->d1, 0, ' ');

	*to++ = ':';
	to = put_decimal(to, id->d2, 0, ' ');
	*to++ = ':';
	*put_decimal(to, id->d3, 0, ' ') = '\0';
	return result;
}
