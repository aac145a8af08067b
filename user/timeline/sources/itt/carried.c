// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/sources/itt/carried.h"

#include "store/records.h"
#include "timeline/model/lives.h"
#include "timeline/model/names.h"
#include "timeline/model/pairing.h"
#include "timeline/model/tasks.h"

/* A span that began before the trace says how much earlier, in this argument. */
#define EARLIER_KEY "began_earlier_ns"

static struct thread_node *thread_on_track(struct model *model, const struct record *head,
					   struct image *image, u32 track)
{
	struct thread_node *thread =
		lives__find_thread(model, record__pid(head), head->tid, NO_CPU);
	const struct track_node *newest = thread->process->tracks;

	image__set_track(model, image, thread, track);
	if (thread->process->tracks != newest)
		model->budget.thread_bytes += TRACK_COST;
	return thread;
}

void carried__play_position(struct model *model, struct image *image,
			    const struct record_position *record)
{
	struct thread_node *thread = thread_on_track(model, &record->head, image, record->track);

	/* In a merged trace, what was open before a gap may have ended in it. */
	if (!thread->position.has_carried_tasks)
		tasks__cut(model, thread, thread->last_event_time);
	thread->position.has_carried_tasks = false;
	thread->position.sequence = MAX(thread->position.sequence, record->sequence);
	thread->position.call_sequence = record->call_sequence;
	thread->stack->hidden = record->hidden;
	thread->last_event_time = MAX(thread->last_event_time, time_from_wire(record->head.time));
}

static struct span_node *reopen_task(struct model *model, const struct span_edge *edge,
				     const struct record_open_span *record)
{
	struct thread_node *thread = edge->thread;
	const struct span_node *below;

	if (!record->depth && !record->track)
		tasks__cut(model, thread, thread->last_event_time);
	else if (!record->depth)
		tasks__cut_track(model, thread, thread->last_event_time);
	thread->position.has_carried_tasks |= !record->track;
	thread->stack->hidden = record->hidden_below;
	below = thread->stack->top;
	if (record->is_call && !record->track)
		tasks__begin_call(model, edge,
				  (struct call_frame){ record->sp, record->return_address });
	else
		tasks__begin(model, edge);
	return thread->stack->top == below ? NULL : thread->stack->top;
}

void carried__play_open_span(struct model *model, struct image *image,
			     const struct record_open_span *record)
{
	size_t size = record__size(&record->head) - sizeof(*record);
	size_t name = MIN(strnlen(record->texts, size) + 1, size);
	struct span_edge edge = {
		.kind = record->kind, .scope = record->scope, .time = model->now, .cut = CUT_START
	};
	s64 earlier = MAX(model->now - time_from_wire(record->start), 0);
	struct span_node *node;

	if (record->kind >= SPAN_KINDS || record->scope > SCOPE_TASK) {
		model__note(model, ANOMALY_MALFORMED);
		return;
	}
	edge.thread = thread_on_track(model, &record->head, image, record->track);
	edge.label = names__label(
		model, names__text(model, record->texts, MIN(size, NAME_MAX_LENGTH)),
		names__text(model, record->texts + name, MIN(size - name, NAME_MAX_LENGTH)));
	memcpy(&edge.id, record->id, sizeof(edge.id));
	memcpy(&edge.parent_id, record->parent_id, sizeof(edge.parent_id));
	node = edge.kind == SPAN_TASK ? reopen_task(model, &edge, record)
				      : pairing__begin(model, &edge);
	if (node)
		spans__add_argument(model, node, names__format(model, EARLIER_KEY),
				    &(struct value){ VALUE_S64, 1, &earlier, false });
}
