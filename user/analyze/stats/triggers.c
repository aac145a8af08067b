// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/triggers.h"

#include "analyze/stats/labels.h"
#include "store/chunk.h"
#include "util/units.h"

/* How often the open tasks are looked at. */
#define CHECK_PERIOD (50 * NS_PER_MS)
#define MASK_IS_KNOWN (UINT64_C(1) << MAX_TRIGGERS)

struct triggers {
	const trigger_vec *list;
	struct trigger_listener listener;
	struct timeline *timeline;
	VEC(u64) masks; /* by label: a bit for each trigger that matches it */
	s64 least_limit;
	s64 reached;
};

static u64 mask_of(struct triggers *triggers, const struct label *label)
{
	u64 *mask = vec_at(&triggers->masks, label->index);
	/* A task whose name found no room may be any, and a dump too many is better than none. */
	bool is_unnamed;

	if (*mask)
		return *mask;
	*mask = MASK_IS_KNOWN;
	is_unnamed = !strcmp(label->name, UNKNOWN_NAME);
	for (size_t i = 0; i < triggers->list->count; i++)
		*mask |= (u64)(is_unnamed || label__matches(label, triggers->list->items[i].glob))
			 << i;
	return *mask;
}

static void measure(struct excess *excess, const s64 *state_ns)
{
	excess->ns = excess->trigger->measure == WHOLE_DURATION
			     ? excess->time - excess->span->start
			     : state_ns[excess->trigger->measure];
}

/* A span's observer_data is the number of the trigger that it has fired, from 1. */
static void judge(struct triggers *triggers, struct excess excess, const s64 *state_ns)
{
	u64 mask = mask_of(triggers, excess.span->label);

	for (size_t i = 0; i < triggers->list->count; i++) {
		if (!(mask >> i & 1))
			continue;
		excess.trigger = &triggers->list->items[i];
		measure(&excess, state_ns);
		if (excess.ns <= excess.trigger->limit)
			continue;
		if (triggers->listener.on_excess(triggers->listener.context, &excess))
			((struct span *)excess.span)->observer_data = i + 1;
		return;
	}
}

static void on_span_end(void *context, struct span *span)
{
	struct excess excess = { .span = span, .time = span->end };
	struct triggers *triggers = context;

	if (unlikely(span->observer_data)) {
		excess.trigger = &triggers->list->items[span->observer_data - 1];
		measure(&excess, span->state_ns);
		triggers->listener.on_end(triggers->listener.context, &excess);
	} else if (unlikely(span->end - span->start > triggers->least_limit)) {
		judge(triggers, excess, span->state_ns);
	}
}

static void check_open_span(void *context, const struct span *span)
{
	struct triggers *triggers = context;
	struct excess excess = { .span = span, .time = triggers->reached, .is_open = true };
	s64 state_ns[THREAD_STATES];

	if (span->observer_data || excess.time - span->start <= triggers->least_limit)
		return;
	span__split_so_far(span, excess.time, state_ns);
	judge(triggers, excess, state_ns);
}

static void on_alarm(void *context, s64 time)
{
	struct triggers *triggers = context;

	triggers->reached = time;
	timeline__visit_open_spans(triggers->timeline, check_open_span, triggers);
	timeline__set_alarm(triggers->timeline, time + CHECK_PERIOD);
}

static void on_sweep(void *context)
{
	struct triggers *triggers = context;

	vec_free(&triggers->masks);
}

struct triggers *triggers__new(const trigger_vec *list, struct trigger_listener listener)
{
	struct triggers *triggers = xmalloc(sizeof(*triggers));
	bool needs_states = false;

	*triggers = (struct triggers){ .list = list,
				       .listener = listener,
				       .timeline = timeline__new_live(NULL),
				       .least_limit = INT64_MAX };
	vec_for_each(trigger, list) {
		triggers->least_limit = MIN(triggers->least_limit, trigger->limit);
		needs_states |= trigger->measure != WHOLE_DURATION;
	}
	if (!needs_states)
		timeline__ignore_scheduling(triggers->timeline);
	timeline__ignore_stacks(triggers->timeline);
	timeline__observe(triggers->timeline, &(struct observer){ .context = triggers,
								  .span_end = on_span_end,
								  .alarm = on_alarm,
								  .sweep = on_sweep });
	return triggers;
}

void triggers__free(struct triggers *triggers)
{
	if (!triggers)
		return;
	timeline__free(triggers->timeline);
	vec_free(&triggers->masks);
	free(triggers);
}

void triggers__feed(struct triggers *triggers, const struct chunk *chunk)
{
	const struct trace_summary *summary = timeline__summary(triggers->timeline);

	timeline__feed(triggers->timeline, chunk);
	if (chunk->header.kind == CHUNK_HOST)
		on_alarm(triggers, summary->start);
	if (chunk->header.kind == CHUNK_END) {
		timeline__drain(triggers->timeline);
		on_alarm(triggers, summary->end);
	}
}

s64 triggers__reached(const struct triggers *triggers)
{
	return triggers->reached;
}

char *excess__describe(const struct excess *excess)
{
	static const char *const verbs[] = { [STATE_RUNNABLE] = "waited for a CPU for",
					     [STATE_BLOCKED] = "was blocked for",
					     [WHOLE_DURATION] = "took" };
	const struct span *span = excess->span;

	return xasprintf("%.200s:%.200s on thread %u %s %s%s, over the limit of %s",
			 span->label->domain, span->label->name, span->thread->tid,
			 verbs[excess->trigger->measure], format_duration(excess->ns).text,
			 excess->is_open || span->cut ? " or more" : "",
			 format_duration(excess->trigger->limit).text);
}
