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

/* The one bit that says why a thread left its CPU, or SWITCH_RUNNABLE. */
u32 switch_state_reason(u32 state);
/* As ftrace prints it: R, R+, S, D and so on. */
const char *switch_state_word(u32 state);

struct id_text {
	char text[3 * sizeof("18446744073709551615")];
};

/* The three numbers, joined by colons. */
struct id_text format_id(const struct entity_id *id);
