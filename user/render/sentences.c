// SPDX-License-Identifier: BSD-3-Clause
#include "render/sentences.h"

#include "analyze/stats/arguments.h"
#include "util/units.h"

#define MAX_VALUE_WIDTH 200

void set_style(struct output *out, const char *style)
{
	if (out->color)
		output__text(out, style);
}

void print_quoted(struct output *out, const char *before, const char *name)
{
	output__text(out, before);
	output__char(out, '`');
	set_style(out, STYLE_BOLD);
	output__name(out, name);
	set_style(out, STYLE_PLAIN);
	output__char(out, '`');
}

void print_thread(struct output *out, const char *before, const struct thread *thread,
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

void print_value(struct output *out, const struct value *value)
{
	struct output text;
	char *cut;

	output__open_memory(&text);
	output__value(&text, value);
	cut = strndup(text.buffer, MIN(text.next - text.buffer, MAX_VALUE_WIDTH));
	output__name(out, cut ?: "");
	output__text(out, text.next - text.buffer > MAX_VALUE_WIDTH ? "..." : "");
	free(cut);
	output__discard(&text);
}

void print_arguments(struct output *out, const struct argument *first)
{
	for (const struct argument *each = first; each; each = each->next) {
		output__text(out, each == first ? "" : ", ");
		output__name(out, each->key);
		output__char(out, '=');
		print_value(out, &each->value);
	}
}

const char *sync_object_of(const struct cause *cause)
{
	const char *space = cause->sync ? strchr(cause->sync->name, ' ') : NULL;

	return space ? space + 1 : NULL;
}

/* A sentence that is being written. */
struct sentence {
	struct output *out;
	const struct thread *seen_from;
	size_t indent;
	bool is_general; /* it is of several instances, and so has no times and no thread ids */
	const struct cause *without_object; /* a link in which those differ, or NULL */
};

static void print_party(const struct sentence *sentence, const char *before,
			const struct cause *cause)
{
	struct output *out = sentence->out;

	if (cause->by_count > 1 && !sentence->is_general) {
		output__printf(out, "%s%u %s", before, cause->by_count,
			       cause->kin == KIN_PARENT ? "processes" : "threads");
		if (cause->kin == KIN_PROCESS)
			print_quoted(out, " of ", cause->by->process->name);
		else if (cause->kin == KIN_PARENT)
			output__printf(out, " started by pid %u", cause->by->process->parent_pid);
		before = ", most of all ";
	}
	if (sentence->is_general)
		print_quoted(out, before,
			     cause->kin == KIN_PROCESS ? cause->by->process->name
						       : cause->by->name);
	else
		print_thread(out, before, cause->by, sentence->seen_from);
	if (cause->by->process != cause->thread->process &&
	    cause->by->name != cause->by->process->name && cause->kin != KIN_PROCESS &&
	    *cause->by->process->name)
		print_quoted(out, " of ", cause->by->process->name);
}

/* Two figures, which is all that a few dozen samples hold. */
static u64 rounded(u64 number)
{
	return number < 100 ? number : rounded((number + 5) / 10) * 10;
}

static void print_time(struct output *out, const struct cause *cause)
{
	if (reason__is_sampled(cause->reason))
		output__printf(
			out, " about %s ms",
			format_count(rounded((cause->total_ns + NS_PER_MS / 2) / NS_PER_MS)).text);
	else
		output__printf(out, " %s", format_duration(cause->total_ns).text);
}

static void print_wait(const struct sentence *sentence, const struct cause *cause)
{
	static const char *const patterns[] = { " in ", " in one call of ", " in many calls of " };
	const struct wait *wait = cause == sentence->without_object
					  ? &(struct wait){ cause->wait.syscall }
					  : &cause->wait;
	struct output *out = sentence->out;
	/* As in "futex 0x1234". */
	bool is_named_by_object = wait->syscall && wait->name &&
				  !strncmp(wait->name, wait->syscall, strlen(wait->syscall));

	if (wait->syscall && !is_named_by_object && !(sentence->is_general && wait->name)) {
		output__text(out, cause->reason == REASON_SYSCALL ? "," : "");
		output__printf(out, "%s%s()", patterns[cause->call_pattern], wait->syscall);
	} else if (cause->call_pattern == MANY_CALLS) {
		output__text(out, ", in many different calls");
	}
	if (cause->reason == REASON_TIMER) {
		output__text(out, ", ended by ");
		output__name(out, wait->name ?: "a timer");
	} else if (wait->name && !sync_object_of(cause)) {
		output__text(out, " on ");
		output__name(out, wait->name);
	}
	if (cause->faults && !sentence->is_general)
		output__printf(out, ", about %s of them",
			       format_count(rounded(cause->faults)).text);
}

static void print_rivals(const struct sentence *sentence, const struct cause *cause)
{
	vec_for_each(rival, &cause->rivals) {
		const char *before = rival == cause->rivals.items ? ", while " : " and ";

		if (sentence->is_general)
			print_quoted(sentence->out, before, rival->thread->name);
		else
			print_thread(sentence->out, before, rival->thread, sentence->seen_from);
	}
	output__text(sentence->out, cause->rivals.count ? " loaded that disk" : "");
}

/* `known_task` has been named already. */
static void print_link(const struct sentence *sentence, const struct cause *cause,
		       const struct label *known_task, bool is_plural)
{
	const struct reason_row *row = &reason_table[cause->reason];
	struct output *out = sentence->out;
	bool has_party = cause->by && row->before_party;

	if (is_plural && !strncmp(row->verb, "was ", 4))
		output__printf(out, "were %s", row->verb + 4);
	else
		output__text(out, row->verb);
	if (!sentence->is_general)
		print_time(out, cause);
	else if (reason__state(cause->reason) == STATE_RUNNING && !has_party)
		output__text(out, cause->reason == REASON_WORK || !strcmp(row->verb, "ran")
					  ? " longer"
					  : " time");
	if (cause->task && cause->task != known_task)
		print_quoted(out, " in ", cause->task->name);
	if (sync_object_of(cause))
		print_quoted(out, " at ", sync_object_of(cause));
	output__text(out, row->rest);
	print_wait(sentence, cause);
	if (cause->reason == REASON_QUEUED && cause->by_task) {
		print_quoted(out, " behind ", cause->by_task->label->name);
		if (!sentence->is_general)
			print_party(sentence, row->before_party, cause);
	} else if (has_party) {
		print_party(sentence, row->before_party, cause);
		if (cause->by_task)
			print_quoted(out, ", which was in ", cause->by_task->label->name);
	}
	print_rivals(sentence, cause);
	if (cause->calls && !sentence->is_general)
		output__printf(out, ": %s calls, where %s %s typical",
			       format_count(cause->calls).text,
			       format_count(cause->typical_calls).text,
			       cause->typical_calls == 1 ? "is" : "are");
}

static void begin_clause(const struct sentence *sentence, const char *words)
{
	output__text(sentence->out, sentence->indent ? ",\n" : ", ");
	output__spaces(sentence->out, sentence->indent);
	output__text(sentence->out, words);
}

/* In a general sentence, it goes without saying that whoever was not waiting ran. */
static bool says_nothing(const struct sentence *sentence, const struct cause *link,
			 const struct label *known_task)
{
	return sentence->is_general && link->reason == REASON_WORK &&
	       (!link->task || link->task == known_task);
}

static void print_chain(const struct sentence *sentence, const struct cause *cause)
{
	for (; cause->because; cause = cause->because) {
		const struct label *task = cause->by_task ? cause->by_task->label : NULL;
		const struct cause *next = cause->because;

		if (says_nothing(sentence, next, task))
			break;
		if (next->thread == cause->by || cause->by_count > 1) {
			begin_clause(sentence,
				     task && cause->reason != REASON_QUEUED ? "and " : "which ");
			output__text(sentence->out,
				     reason__state(next->reason) == STATE_RUNNING ? "" : "itself ");
		} else {
			begin_clause(sentence, "and further on ");
			print_thread(sentence->out, "", next->thread, sentence->seen_from);
			output__char(sentence->out, ' ');
		}
		print_link(sentence, next, task, false);
		if (cause->besides && !sentence->is_general && !next->because) {
			begin_clause(sentence, "and also ");
			print_link(sentence, cause->besides, task, false);
		}
	}
}

void print_cause(struct output *out, const struct finding *finding, const struct cause *cause,
		 size_t indent)
{
	const struct sentence sentence = { out, finding->thread, indent };
	u32 relays = 0;

	if (cause->thread != finding->thread && cause->reason != REASON_QUEUED) {
		print_thread(out, "", cause->thread, finding->thread);
		output__char(out, ' ');
	}
	print_link(&sentence, cause, NULL, false);
	print_chain(&sentence, cause);
	for (const struct cause *link = cause; link; link = link->because)
		relays += link->relays;
	if (relays)
		output__printf(out, "; %u other thread%s only passed it on", relays,
			       relays == 1 ? "" : "s");
}

void print_tail_group(struct output *out, const struct tail *tail, const struct tail_group *group)
{
	const struct sentence sentence = { out, group->example->thread, .is_general = true,
					   .without_object = group->objects_differ
								     ? cause__root(group->cause)
								     : NULL };
	bool is_plural = group->members.count > 1,
	     is_partial = tail->explained < tail->population->slow;

	output__printf(out, "%s of %s%s %s ", format_count(group->members.count).text,
		       is_partial ? "the " : "", format_count(tail->explained).text,
		       is_partial ? "slowest" : "slow");
	print_quoted(out, "", tail->population->label->name);
	output__text(out, tail->explained > 1 ? "s " : " ");
	if (!group->cause) {
		output__text(out, is_plural ? "have no known cause" : "has no known cause");
		return;
	}
	print_link(&sentence, group->cause, NULL, is_plural);
	print_chain(&sentence, group->cause);
	if (group->p99_without < tail->p99 - tail->p99 / 10)
		output__printf(out, "; without that, p99 would be %s, not %s",
			       format_duration(group->p99_without).text,
			       format_duration(tail->p99).text);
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
