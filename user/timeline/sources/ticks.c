// SPDX-License-Identifier: BSD-3-Clause
/* Splits running by what the scheduler's tick finds. A finding holds until the thread's next one.
 */
#include "timeline/model/lives.h"
#include "timeline/model/states.h"
#include "timeline/sources/objects.h"
#include "timeline/sources/source.h"

/* HZ is at least 100. */
#define MAX_PERIOD (10 * NS_PER_MS)

struct ticks {
	struct source source;
	struct object_names names;
};

static enum reason reason_of(const struct record_tick *tick)
{
	switch (tick->activity) {
	case ACTIVITY_SYSCALL:
		return REASON_SYSCALL;
	case ACTIVITY_FAULT:
		return REASON_FAULT;
	case ACTIVITY_SIGNAL:
		return REASON_SIGNAL;
	case ACTIVITY_SOFTIRQ:
		/* A call that sends on loopback delivers its own packets that way. */
		return tick->syscall == NO_SYSCALL ? REASON_IRQ : REASON_SYSCALL;
	case ACTIVITY_RECLAIM:
		return REASON_RECLAIM;
	default:
		return REASON_WORK;
	}
}

static void show_usage(struct model *model, const struct thread *thread, enum usage_kind kind,
		       u64 amount)
{
	if (model->is_in_range && amount)
		notify(&model->observers, usage,
		       &(struct usage){ kind, model->now, thread, amount });
}

static void play(struct source *source, const struct record *record, u32 cpu)
{
	struct ticks *ticks = container_of(source, struct ticks, source);
	const struct record_tick *tick = (const void *)record;
	struct model *model = source->model;
	struct thread_node *node = lives__find_thread(model, tick->pid, record->tid, cpu);
	struct thread *thread = &node->thread;
	bool is_news;

	node->activity = reason_of(tick);
	node->syscall = node->activity == REASON_SYSCALL
				? syscall_name(model, &ticks->names, tick->abi, tick->syscall)
				: NULL;
	model->summary.tick_ns = MAX(model->summary.tick_ns, MIN((s64)tick->period_ns, MAX_PERIOD));
	show_usage(model, thread, USAGE_FAULTS, tick->faults);
	show_usage(model, thread, tick->is_same_call ? USAGE_SAME_CALL : USAGE_NEW_CALL,
		   node->syscall != NULL);
	if (thread->state != STATE_RUNNING || node->is_spinning)
		return;
	is_news = thread->stretch.reason != node->activity ||
		  thread->stretch.wait.syscall != node->syscall;
	if (tick->stolen_ns)
		states__enter(model, node, REASON_STEAL,
			      MAX(model->now - tick->stolen_ns, node->last_event_time));
	if (is_news || tick->stolen_ns)
		states__run(model, node, model->now);
}

static void forget_names(struct source *source)
{
	object_names__clear(&container_of(source, struct ticks, source)->names);
}

const struct source_type tick_source = {
	.size = sizeof(struct ticks),
	.kinds = KIND(TICK),
	.deinit = forget_names,
	.play = play,
	.sweep = forget_names,
};
