// SPDX-License-Identifier: BSD-3-Clause
/* Readers want each switch to start where the CPU's last one ended, so gaps go through idle. */
#include "export/ftrace_lines.h"

#include "export/export.h"
#include "export/reserved.h"
#include "export/words.h"

/* What would let a thread's name pass for a comment, the CPU column or another field. */
#define RESERVED_IN_COMM "\\#[="

static void put_seconds(struct output *out, s64 time)
{
	u64 ns = MAX(time, 0);

	output__unsigned(out, ns / NS_PER_S);
	output__char(out, '.');
	output__padded(out, ns % NS_PER_S, 9, '0');
}

static u32 tid_of(const struct thread *thread)
{
	return thread ? thread->tid : 0;
}

static void put_comm(struct output *out, const struct thread *thread, const char *idle_name)
{
	if (thread && thread->tid)
		output__name_field(out, *thread->name ? thread->name : "<...>", RESERVED_IN_COMM);
	else
		output__text(out, idle_name);
}

static void put_prefix(struct output *out, const struct thread *thread, u32 cpu, char context,
		       s64 time)
{
	put_comm(out, thread, "<idle>");
	output__char(out, '-');
	output__unsigned(out, tid_of(thread));
	output__text(out, " (");
	if (thread && thread->process->pid)
		output__padded(out, thread->process->pid, 7, ' ');
	else
		output__text(out, "-------");
	output__text(out, ") [");
	output__padded(out, cpu == NO_CPU ? 0 : cpu, 3, '0');
	output__text(out, "] ..");
	output__char(out, context);
	output__text(out, ". ");
	put_seconds(out, time);
	output__text(out, ": ");
}

void ftrace_lines__header(struct ftrace_lines *lines)
{
	struct output *out = lines->out;

	if (likely(lines->has_header))
		return;
	lines->has_header = true;
	output__text(out, "# tracer: nop\n#\n");
	/* Chrome's viewer insists on this marker, and shifts by the difference of its two times. */
	put_prefix(out, NULL, 0, '.', timeline__summary(lines->timeline)->start);
	output__text(out, "tracing_mark_write: trace_event_clock_sync: parent_ts=");
	put_seconds(out, timeline__summary(lines->timeline)->start);
	output__char(out, '\n');
}

void ftrace_lines__begin(struct ftrace_lines *lines, const struct thread *thread, u32 cpu, s64 time)
{
	ftrace_lines__header(lines);
	lines->last_time = MAX(lines->last_time, MIN(time, timeline__now(lines->timeline)));
	put_prefix(lines->out, thread, cpu, '.', time);
}

static inline void put_number(struct output *out, const char *key, s64 number)
{
	output__text(out, key);
	output__signed(out, number);
}

static inline void put_thread(struct output *out, const char *comm_key, const char *tid_key,
			      const struct thread *thread)
{
	output__text(out, comm_key);
	put_comm(out, thread, "swapper");
	put_number(out, tid_key, tid_of(thread));
}

static void write_switch(struct ftrace_lines *lines, const struct sched_event *event)
{
	struct output *out = lines->out;

	ftrace_lines__begin(lines, event->thread, event->cpu, event->time);
	put_thread(out, "sched_switch: prev_comm=", " prev_pid=", event->thread);
	put_number(out, " prev_prio=", event->prio);
	output__text(out, " prev_state=");
	output__text(out, switch_state_word(event->state));
	put_thread(out, " ==> next_comm=", " next_pid=", event->other);
	put_number(out, " next_prio=", event->other_prio);
	output__char(out, '\n');
	lines->cpus.items[event->cpu] =
		(struct ftrace_cpu){ tid_of(event->other) ? event->other : NULL, true };
}

/* A switch that the trace lacks, to or from the idle task. */
static void bridge(struct ftrace_lines *lines, u32 cpu, const struct thread *next, s64 time)
{
	const struct thread *prev = lines->cpus.items[cpu].occupant;

	if (prev != next)
		write_switch(lines,
			     &(struct sched_event){ .time = time,
						    .cpu = cpu,
						    .thread = prev,
						    .other = next,
						    .state = prev ? SWITCH_UNSEEN : SWITCH_RUNNABLE,
						    .prio = DEFAULT_PRIO,
						    .other_prio = DEFAULT_PRIO });
}

static void vacate(struct ftrace_lines *lines, u32 cpu)
{
	/* Perfetto drops a switch that is earlier than a line before it. */
	bridge(lines, cpu, NULL, lines->last_time);
}

/* Notes that a thread is on this CPU, and therefore on no other. */
static void place(struct ftrace_lines *lines, u32 cpu, const struct thread *thread)
{
	u32 *last = vec_at(&lines->last_cpus, thread->index);

	if (*last && *last != cpu + 1 && lines->cpus.items[*last - 1].occupant == thread)
		vacate(lines, *last - 1);
	*last = cpu + 1;
}

static void confirm(struct ftrace_lines *lines, const struct sched_event *event)
{
	if (tid_of(lines->cpus.items[event->cpu].occupant) == event->thread->tid)
		return;
	vacate(lines, event->cpu);
	if (event->thread->tid)
		bridge(lines, event->cpu, event->thread, event->time);
}

/* Only a switch gives a thread a state, so it takes a CPU for no time. */
static void write_visit(struct ftrace_lines *lines, const struct sched_event *found)
{
	u32 cpu = found->cpu == NO_CPU ? 0 : found->cpu;
	const struct thread *host = vec_at(&lines->cpus, cpu)->occupant;
	struct sched_event event = { SCHED_SWITCH,
				     found->time,
				     cpu,
				     host,
				     found->thread,
				     .prio = DEFAULT_PRIO,
				     .other_prio = DEFAULT_PRIO };

	place(lines, cpu, found->thread);
	write_switch(lines, &event);
	event.thread = found->thread;
	event.other = host == found->thread ? NULL : host;
	event.state = found->state;
	write_switch(lines, &event);
}

/* Perfetto reads only sched_waking, and Chrome's viewer only sched_wakeup. */
static void write_wake(struct ftrace_lines *lines, const struct sched_event *event)
{
	static const char *const starts[] = { "sched_waking: comm=", "sched_wakeup: comm=" };
	static const char contexts[] = { '.', 's', 'h', '.' };
	struct output *out = lines->out;

	ftrace_lines__header(lines);
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		put_prefix(out, event->waker, event->cpu, contexts[event->context], event->time);
		put_thread(out, starts[i], " pid=", event->thread);
		put_number(out, " prio=", event->prio);
		output__text(out, " target_cpu=");
		output__padded(out, event->woken_cpu, 3, '0');
		output__char(out, '\n');
	}
}

static void write_life_event(struct ftrace_lines *lines, const struct sched_event *event)
{
	const struct thread *actor = event->kind == SCHED_FORK ? event->other : event->thread;
	struct output *out = lines->out;

	ftrace_lines__begin(lines, actor, event->cpu, event->time);
	if (event->kind == SCHED_FORK) {
		put_thread(out, "sched_process_fork: comm=", " pid=", actor);
		put_thread(out, " child_comm=", " child_pid=", event->thread);
	} else if (event->kind == SCHED_EXEC) {
		put_thread(out, "sched_process_exec: filename=", " pid=", actor);
		put_number(out, " old_pid=", actor->tid);
	} else {
		put_thread(out, "sched_process_exit: comm=", " pid=", actor);
		put_number(out, " prio=", DEFAULT_PRIO);
	}
	output__char(out, '\n');
}

void ftrace_lines__sched(struct ftrace_lines *lines, const struct sched_event *event)
{
	struct ftrace_cpu *cpu = event->cpu == NO_CPU ? NULL : vec_at(&lines->cpus, event->cpu);

	if (event->kind == SCHED_FORK || event->kind == SCHED_EXEC || event->kind == SCHED_EXIT) {
		write_life_event(lines, event);
	} else if (event->kind == SCHED_OFF_CPU) {
		write_visit(lines, event);
	} else if (!cpu) {
		return;
	} else if (event->kind == SCHED_SWITCH) {
		place(lines, event->cpu, event->thread);
		if (cpu->has_switched)
			confirm(lines, event);
		place(lines, event->cpu, event->other);
		write_switch(lines, event);
	} else if (event->kind == SCHED_WAKE) {
		lines->last_time = event->time;
		write_wake(lines, event);
	} else if (event->kind == SCHED_ON_CPU) {
		place(lines, event->cpu, event->thread);
		confirm(lines, event);
	}
}

/* As a comment, since Perfetto counts the kernel's own notice as an error. */
void ftrace_lines__loss(struct ftrace_lines *lines, const struct loss *loss)
{
	struct output *out = lines->out;

	ftrace_lines__header(lines);
	if (loss->what == LOSS_SCHED && loss->cpu < lines->cpus.count)
		bridge(lines, loss->cpu, NULL, MAX(loss->start, lines->last_time));
	output__printf(out, "# lost: what=%s count=%" PRIu64 " from=", loss_word(loss->what),
		       loss->count);
	put_seconds(out, loss->start);
	output__text(out, " to=");
	put_seconds(out, loss->end);
	output__char(out, '\n');
}

void ftrace_lines__finish(struct ftrace_lines *lines)
{
	for (u32 cpu = 0; cpu < lines->cpus.count; cpu++) {
		const struct thread *occupant = lines->cpus.items[cpu].occupant;

		if (occupant && !occupant->process->is_target &&
		    strcmp(timeline__summary(lines->timeline)->host.sched, "target") == 0)
			vacate(lines, cpu);
	}
	vec_free(&lines->cpus);
	vec_free(&lines->last_cpus);
}
