// SPDX-License-Identifier: BSD-3-Clause
/* Findings in plain words. */
#include "export/findings.h"
#include "util/units.h"

#define MAX_FRAMES_SHOWN 6
#define MAX_TRACEPOINTS_SHOWN 4
#define AMOUNT_WIDTH 11
#define INDENT (2 + AMOUNT_WIDTH + 2 + sizeof("runnable") + 1)
#define BOLD "\033[1m"
#define DIM "\033[2m"
#define PLAIN "\033[0m"

static void set_style(struct output *out, const char *style)
{
	if (out->color)
		output__text(out, style);
}

static void print_quoted(struct output *out, const char *before, const char *name)
{
	output__text(out, before);
	output__char(out, '`');
	set_style(out, BOLD);
	output__name(out, name);
	set_style(out, PLAIN);
	output__char(out, '`');
}

static void print_thread(struct output *out, const char *before, const struct thread *thread,
			 const struct thread *seen_from)
{
	print_quoted(out, before, thread->name);
	if (thread->process == seen_from->process || !thread->process->pid)
		output__printf(out, " (tid %u)", thread->tid);
	else if (thread->tid == thread->process->pid)
		output__printf(out, " (pid %u)", thread->tid);
	else
		output__printf(out, " (tid %u of pid %u)", thread->tid, thread->process->pid);
}

static void print_culprit(struct output *out, const char *before, const struct cause *cause)
{
	if (cause->by_count > 1) {
		output__printf(out, "%s%u threads", before, cause->by_count);
		print_quoted(out, " of ", cause->by->process->name);
		before = ", most of all ";
	}
	print_thread(out, before, cause->by, cause->thread);
	if (cause->by_task)
		print_quoted(out, ", which was in ", cause->by_task->name);
}

const char *sync_object_of(const struct cause *cause)
{
	const char *space = cause->sync ? strchr(cause->sync->name, ' ') : NULL;

	return space ? space + 1 : NULL;
}

static void print_link(struct output *out, const struct cause *cause, bool is_first)
{
	static const struct {
		const char *verb, *rest, *before_culprit;
	} wordings[REASONS] = {
		[REASON_WORK] = { "ran", "", NULL },
		[REASON_CPU_TAKEN] = { "waited", " for a CPU", " behind " },
		[REASON_CPU_IDLE] = { "waited", " for an idle CPU to take it up", NULL },
		[REASON_THROTTLED] = { "waited", " because its cgroup had used up its CPU quota",
				       NULL },
		[REASON_CPU_UNKNOWN] = { "waited", " for a CPU", NULL },
		[REASON_THREAD] = { "waited", "", " for " },
		[REASON_TIMER] = { "slept", " until a timer or an interrupt", NULL },
		[REASON_DISK] = { "waited", " for a disk", ", by way of " },
		[REASON_KERNEL] = { "waited", " in the kernel, uninterruptibly", ", for " },
		[REASON_STOPPED] = { "stood", " stopped by a signal or a debugger",
				     ", until woken by " },
		[REASON_UNENDED] = { "slept", " and was not seen to wake", NULL },
	};

	output__printf(out, "%s %s", wordings[cause->reason].verb,
		       format_duration(cause->total_ns).text);
	if (cause->task && is_first)
		print_quoted(out, " in ", cause->task->name);
	if (sync_object_of(cause))
		print_quoted(out, " at ", sync_object_of(cause));
	output__text(out, wordings[cause->reason].rest);
	if (cause->by && wordings[cause->reason].before_culprit)
		print_culprit(out, wordings[cause->reason].before_culprit, cause);
}

static void print_chain(struct output *out, const struct finding *finding,
			const struct cause *cause, bool breaks_lines)
{
	if (cause->thread != finding->thread) {
		print_thread(out, "", cause->thread, finding->thread);
		output__char(out, ' ');
	}
	print_link(out, cause, true);
	if (cause->reason == REASON_WORK && !cause->task)
		output__text(out, " in its own code");
	for (; cause->because; cause = cause->because) {
		output__text(out, breaks_lines ? ",\n" : ", ");
		output__spaces(out, breaks_lines ? INDENT : 0);
		output__text(out, cause->by_task ? "and itself " : "which itself ");
		print_link(out, cause->because, false);
	}
}

void print_cause(struct output *out, const struct finding *finding, const struct cause *cause)
{
	print_chain(out, finding, cause, false);
}

size_t top_functions(const struct cause *cause, struct share top[MAX_FUNCTIONS_SHOWN])
{
	size_t count = 0;

	vec_for_each(share, &cause->functions.shares) {
		size_t place = count;

		if (share->ns <= cause->ns / 20)
			continue;
		for (; place && top[place - 1].ns < share->ns; place--)
			if (place < MAX_FUNCTIONS_SHOWN)
				top[place] = top[place - 1];
		if (place < MAX_FUNCTIONS_SHOWN)
			top[place] = *share;
		count = MIN(count + 1, (size_t)MAX_FUNCTIONS_SHOWN);
	}
	return count;
}

/* Of the kernel's frames, only the innermost that is not the scheduler's tells anything. */
static void print_stack(struct output *out, const struct stack *stack)
{
	const char *before = "blocked at ";
	u32 shown = 0;

	output__spaces(out, INDENT);
	set_style(out, DIM);
	for (u32 i = 0; i < stack->depth && shown < MAX_FRAMES_SHOWN; i++) {
		const struct frame *frame = stack->frames[i];

		if (frame->is_kernel && i + 1 < stack->depth &&
		    (shown || strstr(frame->function, "schedule")))
			continue;
		output__text(out, before);
		output__name(out, frame->function);
		before = " < ";
		shown++;
	}
	set_style(out, PLAIN);
	output__char(out, '\n');
}

static void print_cause_lines(struct output *out, const struct finding *finding,
			      const struct cause *cause)
{
	static const char *const states[][2] = { { "running", "\033[32m" },
						 { "runnable", "\033[33m" },
						 { "blocked", "\033[31m" } };
	const char *const *state = states[reason__state(cause->reason)];
	const char *sign = finding->suspect->is_outlier ? "+" : "";
	struct formatted amount = format_duration(cause->ns);
	struct share top[MAX_FUNCTIONS_SHOWN];
	size_t functions = top_functions(cause, top);

	output__spaces(out,
		       2 + AMOUNT_WIDTH -
			       MIN(text_width(amount.text) + strlen(sign), (size_t)AMOUNT_WIDTH));
	output__printf(out, "%s%s  ", sign, amount.text);
	set_style(out, state[1]);
	output__printf(out, "%-8s  ", state[0]);
	set_style(out, PLAIN);
	print_chain(out, finding, cause, true);
	output__char(out, '\n');
	if (cause->stack)
		print_stack(out, cause->stack);
	for (size_t i = 0; i < functions; i++) {
		output__spaces(out, INDENT);
		output__printf(out, "%s%s in ", sign, format_duration(top[i].ns).text);
		output__name(out, ((const struct frame *)top[i].key)->function);
		output__char(out, '\n');
	}
}

static void print_heading(struct output *out, const struct finding *finding, s64 trace_start)
{
	const struct suspect *suspect = finding->suspect;
	const struct usual *usual = suspect->usual;

	print_quoted(out, "", usual->label->name);
	output__printf(out, " took %s%s", suspect->instance.is_cut ? "at least " : "",
		       format_duration(instance__ns(&suspect->instance)).text);
	if (usual->count > !suspect->instance.is_cut)
		output__printf(
			out, "%s %s is typical of %s", suspect->is_outlier ? ", where" : "; about",
			format_duration(usual->typical).text, format_count(usual->count).text);
	output__char(out, '\n');
	set_style(out, DIM);
	output__printf(out, "  at %.6f s on ",
		       (double)(suspect->instance.time.start - trace_start) / NS_PER_S);
	output__name(out, finding->thread->name);
	output__printf(out, " (tid %u of pid %u)", finding->thread->tid,
		       finding->thread->process->pid);
	set_style(out, PLAIN);
	output__char(out, '\n');
}

static void print_remarks(struct output *out, const struct why *why, const struct finding *finding)
{
	static const char *const excuses[THREAD_STATES] = { ": it had more work",
							    ": it lost its CPU", ": it was blocked",
							    "" };
	const struct straggler *straggler = &finding->straggler;
	s64 unknown = finding->state_ns[STATE_UNKNOWN];

	if (straggler->thread) {
		print_thread(out, "  ", straggler->thread, finding->thread);
		output__printf(out, " came last of %u threads, by %s%s.\n", straggler->team_size,
			       format_duration(straggler->late_ns).text,
			       excuses[straggler__reason(straggler)]);
	}
	if (finding__is_oversubscribed(finding, why))
		output__printf(
			out,
			"  More threads were runnable than there were CPUs: %.1f on average, for %u.\n",
			finding->demand, why->summary->host.cpus);
	if (unknown > instance__ns(&finding->suspect->instance) / 20)
		output__printf(out,
			       "  %s of it has no scheduler data, or belongs to no one thread.\n",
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

void print_findings(struct output *out, const struct why *why)
{
	vec_for_each(finding, &why->findings) {
		if (finding != why->findings.items)
			output__char(out, '\n');
		if (finding->suspect->has_fired) {
			output__text(out, "Trigger: ");
			output__name(out, why->summary->host.trigger);
			output__char(out, '\n');
		}
		print_heading(out, finding, why->summary->start);
		vec_for_each(cause, &finding->causes)
			print_cause_lines(out, finding, cause);
		print_remarks(out, why, finding);
		print_tracepoints(out, &finding->tracepoints, true);
		print_tracepoints(out, &finding->tracepoints, false);
	}
}
