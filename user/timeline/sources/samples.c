// SPDX-License-Identifier: BSD-3-Clause
/* Samples of running threads, and the stacks on which threads block. */
#include "timeline/model/lives.h"
#include "timeline/model/stacks.h"
#include "timeline/sources/source.h"

static u32 period_of(const struct model *model, const struct record_at_stack *record)
{
	const struct record_weighted_sample *weighted = (const void *)record;

	if (record__size(&record->head) >= sizeof(*weighted))
		return MIN(weighted->period_ns, (u64)NS_PER_S);
	return NS_PER_S / MAX(model->summary.host.sample_hz, 1U);
}

static void on_stack(struct model *model, const struct record_at_stack *record, u32 cpu)
{
	struct thread_node *thread = lives__find_thread(model, record->pid, record->head.tid, cpu);
	const struct stack *stack = stacks__find(model, thread->thread.process, record->stack);
	const struct sample sample = { model->now, cpu, period_of(model, record), &thread->thread,
				       stack };
	bool is_sample = record->head.kind == RECORD_SAMPLE;

	if (!is_sample) {
		/* perf tells of it along with the switch. */
		if (thread->thread.state == STATE_BLOCKED)
			thread->thread.stretch.stack = stack;
		thread->blocking_stack = stack;
		thread->blocking_stack_id = record->stack;
	}
	if (!model->is_in_range)
		return;
	if (!stack) {
		model__note(model, ANOMALY_UNNAMED);
		return;
	}
	++*(is_sample ? &model->summary.samples : &model->summary.blocking_stacks);
	if (is_sample)
		notify(&model->observers, sample, &sample);
}

static void play(struct source *source, const struct record *record, u32 cpu)
{
	struct model *model = source->model;

	if (record->kind == RECORD_SAMPLE || record->kind == RECORD_BLOCKING)
		on_stack(model, (const void *)record, cpu);
	else if (record->kind == RECORD_FRAME && !model->ignores_stacks)
		stacks__define_frame(model, (const void *)record);
	else if (!model->ignores_stacks)
		stacks__define_stack(model, (const void *)record);
}

const struct source_type sample_source = {
	.size = sizeof(struct source),
	.kinds = KIND(FRAME) | KIND(STACK) | KIND(SAMPLE) | KIND(BLOCKING),
	.play = play,
};
