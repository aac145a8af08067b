// SPDX-License-Identifier: BSD-3-Clause
#include "export/findings.h"
#include "export/json_values.h"
#include "export/words.h"

static const char *const reason_words[REASONS] = {
	[REASON_WORK] = "work",		  [REASON_CPU_TAKEN] = "cpu_taken",
	[REASON_CPU_IDLE] = "cpu_idle",	  [REASON_THROTTLED] = "throttled",
	[REASON_CPU_UNKNOWN] = "unknown", [REASON_THREAD] = "thread",
	[REASON_TIMER] = "interrupt",	  [REASON_DISK] = "disk",
	[REASON_KERNEL] = "kernel",	  [REASON_STOPPED] = "stopped",
	[REASON_UNENDED] = "unended",
};

static void put_task(struct json *json, const struct label *task)
{
	json__string(json, "task", task ? task->name : NULL);
}

static void put_evidence(struct json *json, const struct cause *cause)
{
	struct share top[MAX_FUNCTIONS_SHOWN];
	size_t functions = top_functions(cause, top);

	json__string(json, "sync", sync_object_of(cause));
	json__open(json, "stack", '[');
	for (u32 i = 0; cause->stack && i < cause->stack->depth; i++)
		json__string(json, NULL, cause->stack->frames[i]->function);
	json__close(json, ']');
	json__open(json, "functions", '[');
	for (size_t i = 0; i < functions; i++) {
		json__open(json, NULL, '{');
		json__string(json, "name", ((const struct frame *)top[i].key)->function);
		json__signed(json, "ns", top[i].ns);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_link(struct json *json, const struct cause *cause)
{
	json__string(json, "kind", thread_state_word(reason__state(cause->reason)));
	json__signed(json, "ns", cause->ns);
	if (cause->by) {
		json__open(json, "by", '{');
		json__thread(json, cause->by);
		put_task(json, cause->by_task);
		json__unsigned(json, "threads", cause->by_count);
		json__close(json, '}');
	} else {
		json__null(json, "by");
	}
	json__string(json, "reason", reason_words[cause->reason]);
	json__signed(json, "total_ns", cause->total_ns);
	json__unsigned(json, "tid", cause->thread->tid);
	put_task(json, cause->task);
	put_evidence(json, cause);
}

static void put_cause(struct json *json, const struct finding *finding, const struct cause *cause)
{
	struct output text;

	json__open(json, NULL, '{');
	put_link(json, cause);
	json__open(json, "chain", '[');
	for (const struct cause *link = cause->because; link; link = link->because) {
		json__open(json, NULL, '{');
		put_link(json, link);
		json__close(json, '}');
	}
	json__close(json, ']');
	output__open_memory(&text);
	print_cause(&text, finding, cause);
	json__bytes(json, "text", escape_json, text.buffer, text.next - text.buffer);
	output__discard(&text);
	json__close(json, '}');
}

static void put_straggler(struct json *json, const struct straggler *straggler)
{
	if (!straggler->thread) {
		json__null(json, "last");
		return;
	}
	json__open(json, "last", '{');
	json__thread(json, straggler->thread);
	json__unsigned(json, "threads", straggler->team_size);
	json__signed(json, "late_ns", straggler->late_ns);
	json__string(json, "kind", thread_state_word(straggler__reason(straggler)));
	json__close(json, '}');
}

/* A stretch is [start, length, state, task], timed from the start of the instance. */
static void put_lanes(struct json *json, const struct finding *finding)
{
	json__open(json, "lanes", '[');
	vec_for_each(lane, &finding->lanes) {
		json__open(json, NULL, '{');
		json__thread(json, lane->thread);
		json__open(json, "stretches", '[');
		vec_for_each(stretch, &lane->history.stretches) {
			json__open(json, NULL, '[');
			json__signed(json, NULL,
				     stretch->start - finding->suspect->instance.time.start);
			json__signed(json, NULL, stretch__ns(stretch));
			json__string(json, NULL, thread_state_word(stretch->state));
			json__string(json, NULL, stretch->task ? stretch->task->label->name : NULL);
			json__close(json, ']');
		}
		json__close(json, ']');
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_tracepoints(struct json *json, const struct tracepoint_counts *counts)
{
	json__open(json, "tracepoints", '[');
	vec_for_each(kind, &counts->kinds) {
		json__open(json, NULL, '{');
		json__string(json, "system", kind->label->domain);
		json__string(json, "name", kind->label->name);
		json__unsigned(json, "own", kind->own);
		json__unsigned(json, "elsewhere", kind->elsewhere);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_finding(struct json *json, const struct why *why, const struct finding *finding)
{
	const struct suspect *suspect = finding->suspect;

	json__label(json, suspect->usual->label);
	json__thread(json, finding->thread);
	json__signed(json, "start_ns", suspect->instance.time.start - why->summary->start);
	json__signed(json, "duration_ns", instance__ns(&suspect->instance));
	for (int state = 0; state < THREAD_STATES; state++)
		json__signed(json, state_time_key(state), finding->state_ns[state]);
	json__unsigned(json, "count", suspect->usual->count);
	json__signed(json, "typical_ns", suspect->usual->typical);
	json__bool(json, "outlier", suspect->is_outlier);
	json__bool(json, "cut", suspect->instance.is_cut);
	json__open(json, "causes", '[');
	vec_for_each(cause, &finding->causes)
		put_cause(json, finding, cause);
	json__close(json, ']');
	put_straggler(json, &finding->straggler);
	put_tracepoints(json, &finding->tracepoints);
	json__bool(json, "oversubscribed", finding__is_oversubscribed(finding, why));
	json__real(json, "runnable_threads", round(finding->demand * 10) / 10);
}

void put_findings(struct json *json, const struct why *why, bool for_page)
{
	json__open(json, "instances", '[');
	vec_for_each(finding, &why->findings) {
		json__open(json, NULL, '{');
		put_finding(json, why, finding);
		if (finding->suspect->has_fired)
			json__string(json, "trigger", why->summary->host.trigger);
		if (for_page)
			put_lanes(json, finding);
		json__close(json, '}');
	}
	json__close(json, ']');
}
