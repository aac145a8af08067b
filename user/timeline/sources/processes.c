// SPDX-License-Identifier: BSD-3-Clause
/*
 * Makes a task of each process, on its main thread. Unless their domain is asked for, they only
 * stand in where there is no other task, which is not known before the end.
 */
#include "timeline/model/names.h"
#include "timeline/model/pairing.h"
#include "timeline/model/threads.h"
#include "timeline/model/totals.h"
#include "timeline/sources/source.h"

#define DOMAIN INFERRED_DOMAINS "process"
#define MAX_HELD 131072

struct life {
	struct thread_node *main;
	s64 start, end;
	bool has_ended;
	u32 cut;
	struct reading reading; /* at the start, and from the end on the split */
};

struct processes {
	struct source source;
	VEC(struct life *) lives; /* by process */
	size_t held;
	bool has_targets; /* else every process is shown, as in another tracer's recording */
};

static const struct label *label_of(struct model *model, const char *name)
{
	return names__label(model, names__text(model, DOMAIN, sizeof(DOMAIN)), name);
}

static bool are_wanted(struct model *model)
{
	if (model->filter.domain)
		return label__is_selected(model, label_of(model, names__empty(model)));
	return !model->has_shown_span;
}

static struct life *begin(struct processes *processes, struct thread_node *main, s64 start)
{
	struct life **life = vec_at(&processes->lives, main->process->process.index);

	if (*life)
		return *life;
	if (processes->held == MAX_HELD) {
		if (are_wanted(processes->source.model))
			model__note(processes->source.model, ANOMALY_TOO_MANY_OPEN);
		return NULL;
	}
	processes->held++;
	*life = xmemdup(&(struct life){ main, start }, sizeof(**life));
	totals__read(main, start, &(*life)->reading);
	return *life;
}

static void end(struct processes *processes, struct process_node *process, u32 cut)
{
	struct life *life = *vec_at(&processes->lives, process->process.index);
	struct model *model = processes->source.model;
	struct thread_node *main = threads__by_tid(model, process->process.pid);
	struct reading split = {};

	if (!life && process->process.is_target && main && main->process == process) {
		life = begin(processes, main, model->summary.start);
		cut |= CUT_START;
		if (life)
			life->reading = (struct reading){};
	}
	if (!life || life->has_ended)
		return;
	totals__add_since(life->main, &life->reading, model->now, &split);
	split.ns[REASON_UNKNOWN] = 0;
	*life = (struct life){ life->main, life->start, model->now, true, cut, split };
}

static void on_sched(void *context, const struct sched_event *event)
{
	struct processes *processes = context;
	const struct model *model = processes->source.model;
	struct thread_node *thread = thread_node_of(event->thread);
	const struct process *process = event->thread->process;

	if (event->kind < SCHED_FORK || event->kind > SCHED_EXIT || model->is_live)
		return;
	processes->has_targets |= process->is_target;
	if ((processes->has_targets && !process->is_target) ||
	    (model->has_shown_span && !model->filter.domain))
		return;
	if (event->kind == SCHED_EXIT && thread->process->ended_at)
		end(processes, thread->process, 0);
	else if (event->kind != SCHED_EXIT && process->pid == event->thread->tid &&
		 process->parent_pid != KTHREADD_PID)
		begin(processes, thread, event->time);
}

static void show(struct model *model, const struct life *life)
{
	const struct span_edge edge = { life->main,
					label_of(model, life->main->process->process.name),
					SPAN_REGION, .time = life->start, .cut = life->cut };

	pairing__add_process(model, &edge, life->end, &life->reading);
}

static void finish(struct source *source)
{
	struct processes *processes = container_of(source, struct processes, source);
	struct model *model = source->model;

	if (model->is_live || !are_wanted(model))
		return;
	vec_for_each(process, threads__processes(model)) {
		processes->has_targets |= (*process)->process.is_target;
		end(processes, *process, CUT_END);
	}
	vec_for_each(life, &processes->lives)
		if (*life && ((*life)->main->process->process.is_target || !processes->has_targets))
			show(model, *life);
}

static void init(struct source *source)
{
	vec_push(&source->model->taps,
		 (struct observer){ container_of(source, struct processes, source),
				    .sched = on_sched });
}

static void deinit(struct source *source)
{
	struct processes *processes = container_of(source, struct processes, source);

	vec_for_each(life, &processes->lives)
		free(*life);
	vec_free(&processes->lives);
}

const struct source_type process_source = {
	.size = sizeof(struct processes),
	.init = init,
	.deinit = deinit,
	.finish = finish,
};
