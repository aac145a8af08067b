// SPDX-License-Identifier: BSD-3-Clause
/* Findings, for a terminal. */
#include <time.h>

#include "render/findings.h"
#include "render/sentences.h"
#include "symbols/short_name.h"
#include "util/units.h"

#define MAX_FRAMES_SHOWN 6
#define MAX_TRACEPOINTS_SHOWN 4
#define MAX_TAILS_SHOWN 3
#define MAX_GROUPS_SHOWN 3
#define AMOUNT_WIDTH 11
#define INDENT (2 + AMOUNT_WIDTH + 2 + sizeof("runnable") + 1)

static void print_function(struct output *out, const struct frame *frame)
{
	char *name = short_function_name(frame->function);

	output__name(out, name);
	free(name);
}

/* Of the kernel's frames, only the innermost that is not the scheduler's tells anything. */
static void print_stack(struct output *out, const struct cause *cause)
{
	const struct stack *stack = cause->stack;
	const char *before = " blocked at ";
	u32 shown = 0;

	output__spaces(out, INDENT);
	print_quoted(out, "", cause->thread->name);
	set_style(out, STYLE_DIM);
	for (u32 i = 0; i < stack->depth && shown < MAX_FRAMES_SHOWN; i++) {
		const struct frame *frame = stack->frames[i];

		if (frame->is_kernel && i + 1 < stack->depth &&
		    (shown || strstr(frame->function, "schedule")))
			continue;
		output__text(out, before);
		print_function(out, frame);
		before = " < ";
		shown++;
	}
	set_style(out, STYLE_PLAIN);
	output__char(out, '\n');
}

static void print_evidence(struct output *out, const struct cause *cause, const char *sign)
{
	struct share top[MAX_FUNCTIONS_SHOWN];
	size_t functions = top_functions(cause, top);

	if (cause->stack)
		print_stack(out, cause);
	for (size_t i = 0; i < functions; i++) {
		output__spaces(out, INDENT);
		output__printf(out, "%s%s in ", sign, format_duration(top[i].ns).text);
		print_function(out, top[i].key);
		output__char(out, '\n');
	}
}

static void print_cause_lines(struct output *out, const struct finding *finding,
			      const struct cause *cause)
{
	static const char *const states[][2] = { { "running", "\033[32m" },
						 { "runnable", "\033[33m" },
						 { "blocked", "\033[31m" } };
	const char *const *state = states[reason__state(cause->reason)];
	const char *sign = finding->candidate->is_outlier ? "+" : "";
	struct formatted amount = format_duration(cause->ns);

	output__spaces(out,
		       2 + AMOUNT_WIDTH -
			       MIN(text_width(amount.text) + strlen(sign), (size_t)AMOUNT_WIDTH));
	output__printf(out, "%s%s  ", sign, amount.text);
	set_style(out, state[1]);
	output__printf(out, "%-8s  ", state[0]);
	set_style(out, STYLE_PLAIN);
	print_cause(out, finding, cause, INDENT);
	output__char(out, '\n');
	if (cause->arguments) {
		output__spaces(out, INDENT);
		print_quoted(out, "", cause->argued_task->name);
		output__text(out, " had ");
		print_arguments(out, cause->arguments);
		output__char(out, '\n');
	}
	for (const struct cause *link = cause; link; link = link->because)
		print_evidence(out, link, link == cause ? sign : "");
}

static void print_time_of_day(struct output *out, const struct trace_summary *summary, s64 time)
{
	s64 real = (s64)((u64)time + summary->real_offset);
	time_t seconds = real / NS_PER_S;
	struct tm local;

	if (summary->real_offset && real > 0 && localtime_r(&seconds, &local))
		output__printf(out, " (%02d:%02d:%02d.%03d)", local.tm_hour, local.tm_min,
			       local.tm_sec, (int)(real % NS_PER_S / NS_PER_MS));
}

static void print_heading(struct output *out, const struct finding *finding,
			  const struct trace_summary *summary)
{
	const struct candidate *candidate = finding->candidate;
	const struct usual *usual = candidate->usual;

	print_quoted(out, "", usual->population->label->name);
	output__printf(out, " took %s%s", candidate->instance.is_cut ? "at least " : "",
		       format_duration(instance__ns(&candidate->instance)).text);
	if (candidate->instance.is_unended)
		output__text(out, " and is unended");
	if (usual->count > !candidate->instance.is_cut)
		output__printf(out, "%s %s is typical of %s",
			       candidate->is_outlier ? ", where" : "; about",
			       format_duration(usual->typical).text,
			       format_count(usual->count).text);
	output__char(out, '\n');
	set_style(out, STYLE_DIM);
	output__printf(out, "  at %.6f s",
		       (double)(candidate->instance.time.start - summary->start) / NS_PER_S);
	print_time_of_day(out, summary, candidate->instance.time.start);
	output__text(out, " on ");
	output__name(out, finding->thread->name);
	output__printf(out, " (tid %u of pid %u)", finding->thread->tid,
		       finding->thread->process->pid);
	output__text(out, candidate->instance.arguments ? ", with " : "");
	print_arguments(out, candidate->instance.arguments);
	set_style(out, STYLE_PLAIN);
	output__char(out, '\n');
}

static void print_remarks(struct output *out, const struct why *why, const struct finding *finding)
{
	static const char *const excuses[THREAD_STATES] = { ": it had more work",
							    ": it lost its CPU", ": it was blocked",
							    "" };
	const struct straggler *straggler = &finding->straggler;
	s64 unknown = finding->unknown_ns;

	if (straggler->thread) {
		print_thread(out, "  ", straggler->thread, finding->thread);
		output__printf(out, " came last of %u threads, by %s%s.\n", straggler->team_size,
			       format_duration(straggler->late_ns).text,
			       excuses[straggler__reason(straggler)]);
	}
	vec_for_each(jump, &finding->jumps) {
		print_quoted(out, "  The counter ", jump->label->name);
		output__printf(out, " went from %g to %g.\n", jump->from, jump->to);
	}
	if (finding__is_oversubscribed(finding, why->summary->host.cpus))
		output__printf(
			out,
			"  More threads were runnable than there were CPUs: %.1f on average, for %u.\n",
			finding->demand, why->summary->host.cpus);
	if (unknown > instance__ns(&finding->candidate->instance) / 20)
		output__printf(
			out,
			"  %s of it is unknown: there is no scheduler data, or nothing tells which task its thread was working on.\n",
			format_duration(unknown).text);
}

static void print_tracepoints(struct output *out, const struct tracepoint_counts *counts, bool own)
{
	const char *before =
		own ? "  Kernel events on its thread: " : "  Kernel events elsewhere meanwhile: ";
	u64 rest = own ? 0 : counts->others;
	size_t shown = 0;

	vec_for_each(kind, &counts->kinds) {
		u64 count = own ? kind->own : kind->elsewhere;

		if (!count || shown == MAX_TRACEPOINTS_SHOWN) {
			rest += count;
			continue;
		}
		output__printf(out, "%s%s ", shown++ ? ", " : before, format_count(count).text);
		output__name(out, kind->label->domain);
		output__text(out, *kind->label->domain ? ":" : "");
		output__name(out, kind->label->name);
	}
	if (shown && rest)
		output__printf(out, " and %s more", format_count(rest).text);
	if (shown)
		output__text(out, ".\n");
}

static void print_tail(struct output *out, const struct tail *tail)
{
	for (size_t i = 0; i < MIN(tail->groups.count, (size_t)MAX_GROUPS_SHOWN); i++) {
		if (i && tail->groups.items[i].members.count < tail->explained / 20)
			break;
		print_tail_group(out, tail, &tail->groups.items[i]);
		output__text(out, ".\n");
	}
	vec_for_each(trait, &tail->traits) {
		output__printf(out, "  %.0f%% of the slow ones have ", 100 * trait->slow_share);
		output__name(out, trait->key);
		output__text(out, trait->is_least ? ">=" : "=");
		print_value(out, &trait->value);
		output__printf(out, ", and %.0f%% of the others.\n", 100 * trait->other_share);
	}
}

/* A tail of one would only repeat its instance, and one of a name that is not listed another's. */
static bool is_worth_telling(const struct why *why, const struct tail *tail)
{
	vec_for_each(finding, &why->listed)
		if ((*finding)->candidate->usual->population == tail->population)
			return (tail->groups.items->members.count > 1 || tail->traits.count) &&
			       why->listed.items[0]->candidate->rank != RANK_TRIGGER;
	return false;
}

void print_findings(struct output *out, const struct why *why)
{
	size_t told = 0;

	vec_for_each(tail, &why->tails)
		if (is_worth_telling(why, tail) && told++ < MAX_TAILS_SHOWN)
			print_tail(out, tail);
	vec_for_each(listed, &why->listed) {
		const struct finding *finding = *listed;

		if (told++)
			output__char(out, '\n');
		if (finding->candidate->rank == RANK_TRIGGER) {
			output__text(out, "Trigger: ");
			output__name(out, why->summary->host.trigger);
			output__char(out, '\n');
		}
		print_heading(out, finding, why->summary);
		vec_for_each(cause, &finding->causes)
			print_cause_lines(out, finding, cause);
		print_remarks(out, why, finding);
		print_tracepoints(out, &finding->tracepoints, true);
		print_tracepoints(out, &finding->tracepoints, false);
	}
}
