// SPDX-License-Identifier: BSD-3-Clause
/*
 * Perfetto insists that each switch on a CPU starts where the last one ended, and its compact form
 * leaves out who was running for that reason. So this file follows who Perfetto believes is on each
 * CPU. Where the trace disagrees, it bridges the gap through the idle task.
 */
#include "export/perfetto_sched.h"

#include <sched.h>

#include "export/export.h"
#include "export/words.h"
#include "util/log.h"
#include "util/map.h"

/* Perfetto's own limit: it refuses a whole file for one bundle beyond it. */
#define MAX_CPUS 1024
#define EVENTS_PER_BUNDLE 1024
#define FLAG_HARDIRQ 0x08
#define FLAG_SOFTIRQ 0x10

/* In the order in which Perfetto reads those of one bundle that have the same time. */
enum form {
	FORM_COMPACT_SWITCH,
	FORM_COMPACT_WAKING,
	FORM_PLAIN,
	FORMS,
};

struct occupant {
	u32 tid;
	int prio;
	const char *comm;
	bool is_target;
};

struct cpu_bundle {
	struct packets *packets;
	u32 cpu;
	bool has_switched; /* until then Perfetto knows of no occupant */
	struct occupant occupant;
	s64 seen_at; /* when the occupant was last known to be there */

	u32 events;
	bool has_loss;
	enum form last_form;
	u64 last_time;
	u64 delta_base[FORMS];
	byte_vec plain;
	byte_vec arrays[COMPACT_WAKING_FLAGS + 1]; /* by field */
	VEC(const char *) comms;
	struct map comm_numbers; /* from a name's address to its place in comms, plus 1 */
};

struct plain_event {
	size_t event;
	size_t body;
};

static const struct occupant idle = { .prio = DEFAULT_PRIO, .comm = "swapper" };

static void flush(struct cpu_bundle *cpu)
{
	byte_vec *bytes = &cpu->packets->bytes;
	size_t packet, bundle, compact;

	if (!cpu->events && !cpu->has_loss)
		return;
	packet = packets__begin(cpu->packets, SEQUENCE_EVENTS, (s64)cpu->last_time);
	bundle = proto__begin(bytes, PACKET_FTRACE_EVENTS);
	proto__integer(bytes, BUNDLE_CPU, cpu->cpu);
	if (cpu->has_loss)
		proto__integer(bytes, BUNDLE_LOST_EVENTS, 1);
	if (cpu->plain.count)
		vec_append(bytes, cpu->plain.items, cpu->plain.count);
	if (cpu->comms.count) {
		compact = proto__begin(bytes, BUNDLE_COMPACT);
		vec_for_each(comm, &cpu->comms)
			proto__string(bytes, COMPACT_COMMS, *comm);
		for (u32 field = 0; field < ARRAY_SIZE(cpu->arrays); field++)
			proto__move_packed(bytes, field, &cpu->arrays[field]);
		proto__end(bytes, compact);
	}
	proto__end(bytes, bundle);
	packets__end(cpu->packets, packet);

	cpu->events = 0;
	cpu->has_loss = false;
	cpu->plain.count = 0;
	cpu->comms.count = 0;
	memset(cpu->delta_base, 0, sizeof(cpu->delta_base));
	map__free(&cpu->comm_numbers);
}

/* Makes sure that the bundle can take an event, and returns its time since the last of its form. */
static u64 admit(struct cpu_bundle *cpu, enum form form, s64 event_time)
{
	u64 time = packet_time(event_time), delta;

	if (cpu->events >= EVENTS_PER_BUNDLE || time < cpu->last_time ||
	    (time == cpu->last_time && form < cpu->last_form))
		flush(cpu);
	delta = time - cpu->delta_base[form];
	cpu->delta_base[form] = cpu->last_time = time;
	cpu->last_form = form;
	cpu->events++;
	return delta;
}

static size_t comm_number(struct cpu_bundle *cpu, const char *comm)
{
	uintptr_t number = (uintptr_t)map__get(&cpu->comm_numbers, (uintptr_t)comm);

	if (!number) {
		vec_push(&cpu->comms, comm);
		number = cpu->comms.count;
		map__put(&cpu->comm_numbers, (uintptr_t)comm, (void *)number);
	}
	return number - 1;
}

/* With no flags: Perfetto takes that field for a nameless event, which breaks its ftrace tracks. */
static struct plain_event begin_plain(struct cpu_bundle *cpu, u32 kind, s64 time, u32 tid)
{
	struct plain_event plain;

	admit(cpu, FORM_PLAIN, time);
	plain.event = proto__begin(&cpu->plain, BUNDLE_EVENT);
	proto__integer(&cpu->plain, FTRACE_TIMESTAMP, packet_time(time));
	proto__integer(&cpu->plain, FTRACE_TID, tid);
	plain.body = proto__begin(&cpu->plain, kind);
	return plain;
}

static void end_plain(struct cpu_bundle *cpu, struct plain_event plain)
{
	proto__end(&cpu->plain, plain.body);
	proto__end(&cpu->plain, plain.event);
}

/* The occupant leaves in `state`. The first switch is plain, or Perfetto would skip it. */
static void switch_to(struct cpu_bundle *cpu, struct occupant next, u32 state, s64 time)
{
	if (cpu->has_switched) {
		proto__item(&cpu->arrays[COMPACT_SWITCH_TIME],
			    admit(cpu, FORM_COMPACT_SWITCH, time));
		proto__item(&cpu->arrays[COMPACT_SWITCH_STATE], state);
		proto__item(&cpu->arrays[COMPACT_SWITCH_TID], next.tid);
		proto__item(&cpu->arrays[COMPACT_SWITCH_PRIO], next.prio);
		proto__item(&cpu->arrays[COMPACT_SWITCH_COMM], comm_number(cpu, next.comm));
	} else {
		struct plain_event plain = begin_plain(cpu, FTRACE_SWITCH, time, cpu->occupant.tid);

		proto__string(&cpu->plain, FTRACE_SWITCH_PREV_COMM, cpu->occupant.comm);
		proto__integer(&cpu->plain, FTRACE_SWITCH_PREV_TID, cpu->occupant.tid);
		proto__integer(&cpu->plain, FTRACE_SWITCH_PREV_PRIO, cpu->occupant.prio);
		proto__integer(&cpu->plain, FTRACE_SWITCH_PREV_STATE, state);
		proto__string(&cpu->plain, FTRACE_SWITCH_NEXT_COMM, next.comm);
		proto__integer(&cpu->plain, FTRACE_SWITCH_NEXT_TID, next.tid);
		proto__integer(&cpu->plain, FTRACE_SWITCH_NEXT_PRIO, next.prio);
		end_plain(cpu, plain);
	}
	cpu->has_switched = true;
	cpu->occupant = next;
	cpu->seen_at = time;
}

/* Ends the occupant's slice where the trace lost sight of it. */
static void vacate(struct cpu_bundle *cpu)
{
	if (cpu->occupant.tid)
		switch_to(cpu, idle, SWITCH_UNSEEN, cpu->seen_at);
}

/* Notes that a thread is on this CPU, and therefore on no other. */
static struct occupant place(struct bundles *bundles, struct cpu_bundle *cpu,
			     const struct thread *thread, int prio)
{
	struct cpu_bundle **last = vec_at(&bundles->last_cpus, thread->index);

	if (*last && *last != cpu && (*last)->occupant.tid == thread->tid)
		vacate(*last);
	*last = cpu;
	return (struct occupant){ thread->tid, prio, thread->comm, thread->process->is_target };
}

static void confirm(struct cpu_bundle *cpu, struct occupant occupant, s64 time)
{
	if (cpu->occupant.tid != occupant.tid) {
		vacate(cpu);
		if (occupant.tid)
			switch_to(cpu, occupant, SWITCH_RUNNABLE, time);
	}
	cpu->seen_at = time;
}

static void add_switch(struct bundles *bundles, struct cpu_bundle *cpu,
		       const struct sched_event *event)
{
	struct occupant prev = place(bundles, cpu, event->thread, event->prio);
	u32 state = switch_state_reason(event->state);

	if (cpu->has_switched)
		confirm(cpu, prev, event->time);
	else
		cpu->occupant = prev;
	switch_to(cpu, place(bundles, cpu, event->other, event->other_prio), state, event->time);

	if (state == SWITCH_UNINTERRUPTIBLE && event->state & SWITCH_IO_WAIT) {
		struct plain_event plain = begin_plain(cpu, FTRACE_BLOCKED, event->time, prev.tid);

		proto__integer(&cpu->plain, FTRACE_BLOCKED_TID, prev.tid);
		proto__integer(&cpu->plain, FTRACE_BLOCKED_IO_WAIT, 1);
		end_plain(cpu, plain);
	}
}

/* Only a switch gives a thread a state, so it takes the CPU for no time. */
static void add_visit(struct bundles *bundles, struct cpu_bundle *cpu,
		      const struct sched_event *event)
{
	struct occupant visitor = place(bundles, cpu, event->thread, DEFAULT_PRIO);
	struct occupant host = cpu->occupant.tid == visitor.tid ? idle : cpu->occupant;

	switch_to(cpu, visitor, SWITCH_RUNNABLE, event->time);
	switch_to(cpu, host, switch_state_reason(event->state), event->time);
}

/* An interrupt's wake-up is put down to the idle task, which is how Perfetto says "no thread". */
static void add_wake(struct cpu_bundle *cpu, const struct sched_event *event)
{
	const struct thread *waker = event->waker, *woken = event->thread;
	u32 waker_tid = waker ? waker->tid : 0;
	u32 flags = event->context == WAKE_BY_HARDIRQ	? FLAG_HARDIRQ
		    : event->context == WAKE_BY_SOFTIRQ ? FLAG_SOFTIRQ
							: 0;

	if (event->other && event->other->tid == cpu->occupant.tid)
		cpu->seen_at = event->time;
	if (cpu->has_switched && waker_tid == cpu->occupant.tid && cpu->seen_at == event->time) {
		proto__item(&cpu->arrays[COMPACT_WAKING_TIME],
			    admit(cpu, FORM_COMPACT_WAKING, event->time));
		proto__item(&cpu->arrays[COMPACT_WAKING_TID], woken->tid);
		proto__item(&cpu->arrays[COMPACT_WAKING_CPU], event->woken_cpu);
		proto__item(&cpu->arrays[COMPACT_WAKING_PRIO], event->prio);
		proto__item(&cpu->arrays[COMPACT_WAKING_COMM], comm_number(cpu, woken->comm));
		proto__item(&cpu->arrays[COMPACT_WAKING_FLAGS], flags);
	} else {
		struct plain_event plain = begin_plain(cpu, FTRACE_WAKING, event->time, waker_tid);

		proto__string(&cpu->plain, FTRACE_WAKING_COMM, woken->comm);
		proto__integer(&cpu->plain, FTRACE_WAKING_TID, woken->tid);
		proto__integer(&cpu->plain, FTRACE_WAKING_PRIO, event->prio);
		proto__integer(&cpu->plain, FTRACE_WAKING_CPU, event->woken_cpu);
		end_plain(cpu, plain);
	}
}

static void add_fork(struct cpu_bundle *cpu, const struct sched_event *event)
{
	struct plain_event plain = begin_plain(cpu, FTRACE_NEWTASK, event->time, event->other->tid);
	bool is_thread = event->thread->process == event->other->process;

	proto__integer(&cpu->plain, FTRACE_NEWTASK_TID, event->thread->tid);
	proto__string(&cpu->plain, FTRACE_NEWTASK_COMM, event->thread->comm);
	proto__integer(&cpu->plain, FTRACE_NEWTASK_FLAGS, is_thread ? CLONE_THREAD : 0);
	end_plain(cpu, plain);
}

/* Only this renames a process that Perfetto already has a name for. */
static void add_rename(struct cpu_bundle *cpu, const struct sched_event *event)
{
	struct plain_event plain = begin_plain(cpu, FTRACE_RENAME, event->time, event->thread->tid);

	proto__integer(&cpu->plain, FTRACE_RENAME_TID, event->thread->tid);
	proto__string(&cpu->plain, FTRACE_RENAME_NEW_COMM, event->thread->comm);
	end_plain(cpu, plain);
}

static struct cpu_bundle *bundle_for(struct bundles *bundles, u32 number)
{
	struct cpu_bundle **cpu = vec_at(&bundles->cpus, number);

	if (!*cpu) {
		*cpu = xcalloc(1, sizeof(**cpu));
		(*cpu)->packets = bundles->packets;
		(*cpu)->cpu = number;
		(*cpu)->occupant = idle;
	}
	return *cpu;
}

void bundles__add(struct bundles *bundles, const struct sched_event *event)
{
	bool is_of_cpu = event->kind == SCHED_SWITCH || event->kind == SCHED_WAKE ||
			 event->kind == SCHED_ON_CPU;
	struct cpu_bundle *cpu;

	if (event->cpu >= MAX_CPUS && is_of_cpu) {
		bundles->left_out += event->kind != SCHED_ON_CPU;
		return;
	}
	/* A fork or a new name means the same on any CPU, and may have come with none. */
	cpu = bundle_for(bundles, event->cpu < MAX_CPUS ? event->cpu : 0);
	switch (event->kind) {
	case SCHED_SWITCH:
		add_switch(bundles, cpu, event);
		break;
	case SCHED_WAKE:
		add_wake(cpu, event);
		break;
	case SCHED_ON_CPU:
		confirm(cpu, place(bundles, cpu, event->thread, DEFAULT_PRIO), event->time);
		break;
	case SCHED_OFF_CPU:
		add_visit(bundles, cpu, event);
		break;
	case SCHED_FORK:
		add_fork(cpu, event);
		break;
	case SCHED_EXEC:
	case SCHED_RENAME:
		add_rename(cpu, event);
		break;
	case SCHED_EXIT: /* the thread still runs, and its last switch says that it is dead */
	case SCHED_KINDS:
		break;
	}
}

void bundles__add_loss(struct bundles *bundles, const struct loss *loss)
{
	struct cpu_bundle *cpu;

	if (loss->what != LOSS_SCHED || loss->cpu >= MAX_CPUS)
		return;
	cpu = bundle_for(bundles, loss->cpu);
	cpu->seen_at = MAX(cpu->seen_at, loss->start);
	vacate(cpu);
	cpu->has_loss = true;
}

static void cpu_bundle__free(struct cpu_bundle *cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpu->arrays); i++)
		vec_free(&cpu->arrays[i]);
	vec_free(&cpu->plain);
	vec_free(&cpu->comms);
	free(cpu);
}

void bundles__finish(struct bundles *bundles, bool only_targets)
{
	vec_for_each(cpu, &bundles->cpus) {
		if (!*cpu)
			continue;
		if (only_targets && !(*cpu)->occupant.is_target)
			vacate(*cpu);
		flush(*cpu);
		cpu_bundle__free(*cpu);
	}
	vec_free(&bundles->cpus);
	vec_free(&bundles->last_cpus);
	if (bundles->left_out)
		log_warning("Perfetto shows only the first %d CPUs, so %" PRIu64
			    " scheduler events are left out; 'seatrace dump' has them",
			    MAX_CPUS, bundles->left_out);
}
