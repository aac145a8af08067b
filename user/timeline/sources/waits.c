// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/sources/waits.h"

#include "timeline/model/lives.h"
#include "timeline/model/names.h"
#include "timeline/model/states.h"
#include "timeline/sources/objects.h"
#include "timeline/sources/source.h"

/* A thread's requests to a disk are told of at most once in half this time. */
#define DISK_IO_SLACK (2 * NS_PER_MS)

struct waits {
	struct source source;
	struct object_names names;
};

static const char *words(struct model *model, const char *text)
{
	return names__text(model, text, NAME_MAX_LENGTH);
}

enum reason reason_while_asleep(u32 switch_state)
{
	/* io_uring calls any wait one for I/O, but a signal can end those. */
	if (switch_state & SWITCH_UNINTERRUPTIBLE)
		return switch_state & SWITCH_IO_WAIT ? REASON_DISK : REASON_KERNEL;
	return switch_state & (SWITCH_STOPPED | SWITCH_TRACED) ? REASON_STOPPED : REASON_UNENDED;
}

static enum wake_source wake_source_of(const struct record_wake *wake)
{
	const struct record_sourced_wake *sourced = (const void *)wake;

	return record__size(&wake->head) < sizeof(*sourced) || sourced->source > SOURCE_DEATH
		       ? SOURCE_NONE
		       : sourced->source;
}

/* On PREEMPT_RT these run the timers, and a trace with no sources shows nothing more. */
static bool runs_timers(const struct thread *thread)
{
	return thread->comm[0] == 'k' && !strncmp(thread->comm, "ktimers/", strlen("ktimers/"));
}

/* The event that ends an interrupt can be lost, so one is not believed to go on for long. */
static bool is_interrupted(const struct model *model, const struct thread *thread)
{
	const struct hints *hints = &thread_node_of(thread)->hints;

	return hints->interrupts && model->now - hints->interrupted_at < 2 * NS_PER_MS;
}

const struct thread *find_waker(struct model *model, const struct record_wake *wake,
				const struct thread *current)
{
	enum wake_source source = wake_source_of(wake);
	u32 sender = source == SOURCE_PACKET
			     ? ((const struct record_sourced_wake *)wake)->sender_tid
			     : 0;

	if (sender)
		return &lives__find_thread(model, PID_UNKNOWN, sender, NO_CPU)->thread;
	if (source || wake->context == WAKE_BY_SOFTIRQ || wake->context == WAKE_BY_HARDIRQ ||
	    is_interrupted(model, current))
		return NULL;
	return current->tid && !runs_timers(current) ? current : NULL;
}

static void name_own_timer(struct model *model, struct wait *wait)
{
	if (wait->kind == OBJECT_SLEEP)
		wait->name = words(model, "its own timer");
	else if (wait->name && wait->kind != OBJECT_POLL)
		wait->name = names__format(model, "a time-out on %s", wait->name);
	else if (wait->syscall)
		wait->name = words(model, "a time-out");
}

static enum reason reason_for_interrupt(const struct thread_node *woken,
					const struct thread *current)
{
	const struct stretch *stretch = &woken->thread.stretch;

	if (runs_timers(current) && stretch->context != WAKE_BY_HARDIRQ)
		return REASON_TIMER;
	/* Asynchronous I/O is waited for in an ordinary sleep. */
	if (woken->disk_used_at && stretch->start - woken->disk_used_at < DISK_IO_SLACK &&
	    !stretch->wait.name)
		return REASON_DISK;
	return REASON_INTERRUPT;
}

void explain_wake(struct model *model, struct thread_node *woken, const struct record_wake *wake,
		  const struct thread *current, const struct thread *waker)
{
	struct stretch *stretch = &woken->thread.stretch;
	enum wake_source source = wake_source_of(wake);
	bool is_retry = woken->timed_out_on && woken->timed_out_on == stretch->wait.id;

	woken->timed_out_on = source == SOURCE_OWN_TIMER && stretch->wait.kind == OBJECT_TIMED_MUTEX
				      ? stretch->wait.id
				      : 0;
	stretch->context = MIN(wake->context, WAKE_BY_UNKNOWN);
	stretch->wait.syscall = stretch->wait.syscall ?: woken->hints.call;
	if (!source && is_interrupted(model, current) && thread_node_of(current)->hints.timer &&
	    stretch->reason == REASON_UNENDED) {
		source = SOURCE_TIMER;
		stretch->wait.name = thread_node_of(current)->hints.timer;
	}
	/* A signal has cut a sleep short, and its sender was not waited for. */
	if (waker && stretch->wait.kind == OBJECT_SLEEP && source != SOURCE_DEATH) {
		waker = NULL;
		source = SOURCE_OWN_TIMER;
	}
	stretch->waker = waker == &woken->thread ? NULL : waker;
	if (stretch->reason != REASON_UNENDED || source == SOURCE_DEATH)
		return;
	/* Who tries again after each time-out, as for the GIL, is waiting for the lock's holder. */
	if (stretch->waker || stretch->wait.kind == OBJECT_GIL || is_retry)
		stretch->reason = REASON_THREAD;
	else if (source == SOURCE_PACKET || source == SOURCE_NETWORK)
		stretch->reason = REASON_NETWORK;
	else
		stretch->reason = source ? REASON_TIMER : reason_for_interrupt(woken, current);
	if (source == SOURCE_OWN_TIMER && stretch->reason == REASON_TIMER)
		name_own_timer(model, &stretch->wait);
	/* That thread does nothing but stop the world and run what needs it stopped. */
	if (stretch->waker && !strcmp(waker->comm, "VM Thread") &&
	    waker->process == woken->thread.process)
		stretch->wait.name = words(model, "a JVM safepoint");
}

static void on_wait(struct waits *waits, struct stretch *stretch, const struct record_wait *record)
{
	size_t size = MIN((size_t)record->size, record__size(&record->head) - sizeof(*record));
	enum object_kind kind = record->kind < OBJECT_KINDS ? record->kind : OBJECT_NONE;
	struct model *model = waits->source.model;
	struct wait *wait = &stretch->wait;

	*wait = (struct wait){
		.syscall = syscall_name(model, &waits->names, record->abi, record->syscall),
		.name = object_name(model, &waits->names, kind, record->data, size,
				    record->flags & WAIT_PATH_IS_WHOLE),
		.id = record->id,
		.kind = record->flags & WAIT_IS_POLL ? OBJECT_POLL : kind,
	};
	if (stretch->reason == REASON_STOPPED) {
		*wait = (struct wait){};
	} else if (record->flags & (WAIT_IN_RECLAIM | WAIT_OVER_HIGH)) {
		stretch->reason = REASON_MEMORY;
		wait->name =
			words(model, record->flags & WAIT_OVER_HIGH ? "memory.high" : "reclaim");
	} else if (record->abi && !wait->syscall && stretch->reason != REASON_UNENDED) {
		wait->name = words(model, "a page fault");
	} else if (record->timer[0] && stretch->reason == REASON_UNENDED) {
		wait->name = timer_name(model, record->timer, sizeof(record->timer));
	}
}

/* The record comes only as the wait ends, and the throttling was some part of it. */
static void on_throttled(struct model *model, struct thread_node *thread,
			 const struct record_throttled *record, u32 cpu)
{
	struct stretch *stretch = &thread->thread.stretch;
	s64 until = MIN(time_from_wire(record->until), model->now);
	s64 since = until - time_from_wire(record->ns);

	if (stretch->state != STATE_RUNNABLE || until <= stretch->start)
		return;
	stretch->cpu = thread->thread.cpu = cpu;
	if (stretch->reason != REASON_THROTTLED)
		states__enter(model, thread, REASON_THROTTLED, since);
	if (until < model->now)
		states__enter(model, thread, REASON_CPU_TAKEN, until);
}

static void on_disk_io(struct model *model, struct thread_node *thread,
		       const struct record_disk_io *record)
{
	const struct usage usage = { USAGE_DISK, model->now, &thread->thread, record->bytes,
				     record->device };

	thread->disk_used_at = model->now;
	if (model->is_in_range)
		notify(&model->observers, usage, &usage);
}

static void play(struct source *source, const struct record *record, u32 cpu)
{
	struct model *model = source->model;
	struct thread_node *thread =
		record->tid ? lives__find_thread(model, record__pid(record), record->tid, cpu)
			    : NULL;

	if (!thread)
		return;
	if (record->kind == RECORD_THROTTLED)
		on_throttled(model, thread, (const void *)record, cpu);
	else if (record->kind == RECORD_DISK_IO)
		on_disk_io(model, thread, (const void *)record);
	else if (thread->thread.state == STATE_BLOCKED)
		on_wait(container_of(source, struct waits, source), &thread->thread.stretch,
			(const void *)record);
}

static void forget_names(struct source *source)
{
	object_names__clear(&container_of(source, struct waits, source)->names);
}

const struct source_type wait_source = {
	.size = sizeof(struct waits),
	.kinds = KIND(WAIT) | KIND(THROTTLED) | KIND(DISK_IO),
	.deinit = forget_names,
	.play = play,
	.sweep = forget_names,
};
