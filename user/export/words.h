/* SPDX-License-Identifier: BSD-3-Clause */
/* What every output calls the model's enumerations. */
#pragma once

#include "timeline/model.h"

const char *span_kind_word(enum span_kind kind);
const char *scope_word(enum scope scope);
const char *control_word(enum control_action action);
const char *relation_word(enum relation relation);
const char *sync_word(enum sync_action action);
const char *heap_word(enum heap_action action);
const char *code_word(enum code_action action);
const char *wake_context_word(enum wake_context context);
const char *loss_word(enum loss_kind what);
const char *thread_state_word(enum thread_state state);
/* For the bits of span_cut. */
const char *cut_word(u32 cut);
const char *point_kind_word(enum point_kind kind);
/* Its action, relation or scope; NULL if its kind has none. */
const char *point_detail_word(const struct point *point);
/* The JSON key for the time spent in a state, such as running_ns. */
const char *state_time_key(enum thread_state state);

/* Whether it joins two things that an export shows. */
static inline bool link__is_flow(const struct link *link)
{
	return link->from.is_shown && link->to.is_shown && link->from.serial != link->to.serial;
}

/* The time of a span that went to a reason. Exports list all but plain work and unknown time. */
static inline s64 span__listed_ns(const struct span *span, enum reason reason)
{
	if (reason == REASON_WORK || reason == REASON_UNKNOWN)
		return 0;
	if (span->reason_ns)
		return span->reason_ns[reason];
	return reason == span->reason ? span->end - span->start : 0;
}

static inline bool span__may_list_reasons(const struct span *span)
{
	return span->reason_ns || span__listed_ns(span, span->reason);
}

/* The one bit that says why a thread left its CPU, or SWITCH_RUNNABLE. */
u32 switch_state_reason(u32 state);
/* As ftrace prints it: R, R+, S, D and so on. */
const char *switch_state_word(u32 state);

struct id_text {
	char text[3 * sizeof("18446744073709551615")];
};

/* The three numbers, joined by colons. */
struct id_text format_id(const struct entity_id *id);
