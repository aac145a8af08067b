// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/sources/hints.h"

#include "timeline/model/names.h"
#include "timeline/sources/objects.h"
#include "util/map.h"

#define MAX_WORD 64

/* Returns what follows the prefix, or NULL. */
static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static void take_call(struct model *model, struct hint_state *state, struct thread_node *thread,
		      const char *name, bool is_exit)
{
	const char *call = names__text(model, name, MAX_WORD);
	const char **known = &state->calls_with_exits[hash_bytes(call, strlen(call)) %
						      ARRAY_SIZE(state->calls_with_exits)];

	if (is_exit)
		*known = call;
	thread->hints.call = !is_exit && *known == call ? call : NULL;
}

/* An entry counts only once an exit has shown that exits are recorded too. */
void hints__take(struct model *model, struct hint_state *state, struct thread_node *thread,
		 const char *name, const char *text)
{
	static const char *const interrupts[] = { "hrtimer_expire_", "timer_expire_",
						  "irq_handler_", "softirq_" };
	const char *function = strstr(text, "function="), *rest;

	if (model->is_live)
		return;
	if ((rest = after(name, "sys_enter_")) || (rest = after(name, "sys_exit_"))) {
		take_call(model, state, thread, rest, after(name, "sys_exit_"));
		return;
	}
	/* That is how ftrace prints those two. */
	if ((rest = after(name, "sys_")) && (after(text, "(") || after(text, "->"))) {
		take_call(model, state, thread, rest, after(text, "->"));
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(interrupts); i++) {
		rest = after(name, interrupts[i]);
		if (rest && !strcmp(rest, "exit")) {
			state->has_exits |= 1U << i;
			thread->hints.interrupts &= ~(1U << i);
			thread->hints.timer = NULL;
		} else if (rest && !strcmp(rest, "entry") && state->has_exits & 1U << i) {
			thread->hints.interrupts |= 1U << i;
			thread->hints.interrupted_at = model->now;
			function = function ? after(function, "function=") : NULL;
			thread->hints.timer = function ? timer_name(model, function,
								    MIN(strcspn(function, " /+"),
									(size_t)MAX_WORD))
						       : NULL;
		}
	}
}
