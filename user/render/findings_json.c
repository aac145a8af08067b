// SPDX-License-Identifier: BSD-3-Clause
#include "export/json_values.h"
#include "export/words.h"
#include "render/findings.h"
#include "render/sentences.h"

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

static const struct label *label_of(const struct task_path *path)
{
	return path ? path->label : NULL;
}

static void put_reason(struct json *json, enum reason reason)
{
	json__string(json, "kind", thread_state_word(reason__state(reason)));
	json__string(json, "reason", reason_table[reason].word);
}

static void put_party(struct json *json, const struct cause *cause)
{
	if (!cause || !cause->by) {
		json__null(json, "by");
		return;
	}
	json__open(json, "by", '{');
	json__thread(json, cause->by);
	json__string(json, "process", cause->by->process->name);
	put_task(json, label_of(cause->by_task));
	json__unsigned(json, "threads", cause->by_count);
	json__close(json, '}');
}

static void put_arguments(struct json *json, const struct argument *first)
{
	json__open(json, "args", '{');
	for (const struct argument *each = first; each; each = each->next) {
		json__bytes(json, NULL, escape_json, each->key, strlen(each->key));
		output__char(json->out, ':');
		json->needs_comma = false;
		json__value(json, NULL, &each->value);
	}
	json__close(json, '}');
}

static void put_text(struct json *json, struct output *text)
{
	json__bytes(json, "text", escape_json, text->buffer, text->next - text->buffer);
	output__discard(text);
}

static void put_rivals(struct json *json, const struct cause *cause)
{
	json__open(json, "rivals", '[');
	vec_for_each(rival, &cause->rivals) {
		json__open(json, NULL, '{');
		json__thread(json, rival->thread);
		json__signed(json, "bytes", rival->bytes);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_link(struct json *json, const struct cause *cause)
{
	put_reason(json, cause->reason);
	json__signed(json, "ns", cause->ns);
	put_party(json, cause);
	json__unsigned(json, "relays", cause->relays);
	json__string(json, "syscall", cause->wait.syscall);
	json__string(json, "object", cause->wait.name);
	if (cause->calls) {
		json__unsigned(json, "calls", cause->calls);
		json__unsigned(json, "typical_calls", cause->typical_calls);
	}
	if (cause->faults)
		json__unsigned(json, "faults", cause->faults);
	if (cause->reason == REASON_DISK)
		put_rivals(json, cause);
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
	print_cause(&text, finding, cause, 0);
	put_text(json, &text);
	put_arguments(json, cause->arguments);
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

/* A slice is [start, length, state, task], timed from the start of the instance. */
static void put_lanes(struct json *json, const struct finding *finding)
{
	json__open(json, "lanes", '[');
	vec_for_each(lane, &finding->lanes) {
		json__open(json, NULL, '{');
		json__thread(json, lane->items->thread);
		json__open(json, "stretches", '[');
		vec_for_each(slice, lane) {
			json__open(json, NULL, '[');
			json__signed(json, NULL,
				     slice->time.start - finding->candidate->instance.time.start);
			json__signed(json, NULL, slice__ns(slice));
			json__string(json, NULL, thread_state_word(slice__state(slice)));
			json__string(json, NULL, slice->task ? slice->task->label->name : NULL);
			json__close(json, ']');
		}
		json__close(json, ']');
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_path(struct json *json, const struct why *why, const struct finding *finding)
{
	json__open(json, "path", '[');
	vec_for_each(leg, &finding->path) {
		json__open(json, NULL, '{');
		json__signed(json, "start_ns", leg->time.start - why->summary->start);
		json__signed(json, "ns", slice__ns(leg));
		json__unsigned(json, "pid", leg->thread->process->pid);
		json__unsigned(json, "tid", leg->thread->tid);
		put_reason(json, leg->reason);
		put_task(json, label_of(leg->task));
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_jumps(struct json *json, const jump_vec *jumps)
{
	json__open(json, "counters", '[');
	vec_for_each(jump, jumps) {
		json__open(json, NULL, '{');
		json__label(json, jump->label);
		json__real(json, "from", jump->from);
		json__real(json, "to", jump->to);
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
	const struct candidate *candidate = finding->candidate;

	json__label(json, candidate->usual->population->label);
	json__thread(json, finding->thread);
	json__signed(json, "start_ns", candidate->instance.time.start - why->summary->start);
	json__signed(json, "duration_ns", instance__ns(&candidate->instance));
	for (int state = 0; state < THREAD_STATES; state++)
		json__signed(json, state_time_key(state), finding->state_ns[state]);
	json__unsigned(json, "count", candidate->usual->count);
	json__signed(json, "typical_ns", candidate->usual->typical);
	json__bool(json, "outlier", candidate->is_outlier);
	json__bool(json, "cut", candidate->instance.is_cut);
	json__bool(json, "unended", candidate->instance.is_unended);
	if (why->summary->real_offset)
		json__signed(
			json, "start_realtime_ns",
			(s64)((u64)candidate->instance.time.start + why->summary->real_offset));
	else
		json__null(json, "start_realtime_ns");
	put_arguments(json, candidate->instance.arguments);
	put_jumps(json, &finding->jumps);
	put_path(json, why, finding);
	json__open(json, "causes", '[');
	vec_for_each(cause, &finding->causes)
		put_cause(json, finding, cause);
	json__close(json, ']');
	put_straggler(json, &finding->straggler);
	put_tracepoints(json, &finding->tracepoints);
	json__bool(json, "oversubscribed",
		   finding__is_oversubscribed(finding, why->summary->host.cpus));
	json__real(json, "runnable_threads", round(finding->demand * 10) / 10);
}

static void put_group(struct json *json, const struct tail *tail, const struct tail_group *group)
{
	struct output text;

	json__open(json, NULL, '{');
	json__unsigned(json, "count", group->members.count);
	json__signed(json, "ns", group->ns);
	put_reason(json, group->cause ? group->cause->reason : REASON_UNKNOWN);
	put_party(json, group->cause);
	output__open_memory(&text);
	print_tail_group(&text, tail, group);
	put_text(json, &text);
	json__signed(json, "p99_without_ns", group->p99_without);
	json__close(json, '}');
}

static void put_tail(struct json *json, const struct tail *tail)
{
	json__open(json, NULL, '{');
	json__label(json, tail->population->label);
	json__unsigned(json, "count", tail->population->durations.count);
	json__unsigned(json, "slow", tail->population->slow);
	json__unsigned(json, "explained", tail->explained);
	json__signed(json, "p99_ns", tail->p99);
	json__open(json, "groups", '[');
	vec_for_each(group, &tail->groups)
		put_group(json, tail, group);
	json__close(json, ']');
	json__open(json, "args", '[');
	vec_for_each(trait, &tail->traits) {
		json__open(json, NULL, '{');
		json__string(json, "name", trait->key);
		json__value(json, "value", &trait->value);
		json__bool(json, "or_more", trait->is_least);
		json__real(json, "slow_share", trait->slow_share);
		json__real(json, "other_share", trait->other_share);
		json__close(json, '}');
	}
	json__close(json, ']');
	json__close(json, '}');
}

void put_findings(struct json *json, const struct why *why, bool for_page)
{
	json__open(json, "tails", '[');
	vec_for_each(tail, &why->tails)
		put_tail(json, tail);
	json__close(json, ']');
	json__open(json, "instances", '[');
	vec_for_each(listed, &why->listed) {
		const struct finding *finding = *listed;

		json__open(json, NULL, '{');
		put_finding(json, why, finding);
		if (finding->candidate->rank == RANK_TRIGGER)
			json__string(json, "trigger", why->summary->host.trigger);
		if (for_page)
			put_lanes(json, finding);
		json__close(json, '}');
	}
	json__close(json, ']');
}
