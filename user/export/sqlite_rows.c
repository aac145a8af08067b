// SPDX-License-Identifier: BSD-3-Clause
/* What each event becomes in the SQLite export. */
#include "export/sqlite_rows.h"

#include "export/command_line.h"

static u32 label_id(struct database *db, const struct label *label)
{
	struct row row;

	if (row__begin_once(&row, db, TABLE_labels, label->index)) {
		row__text(&row, label->domain);
		row__text(&row, label->name);
		row__end(db, &row);
	}
	return label->index;
}

static void write_track(struct database *db, const struct track *track)
{
	struct row row;

	if (!track || !row__begin_once(&row, db, TABLE_tracks, track->index))
		return;
	row__integer(&row, track->process->index);
	row__text(&row, track->name);
	row__text(&row, track->group);
	row__end(db, &row);
}

static void write_frame(struct database *db, const struct frame *frame)
{
	struct row row;

	if (!row__begin_once(&row, db, TABLE_frames, frame->index))
		return;
	row__text(&row, frame->function);
	row__text(&row, frame->module);
	row__integer(&row, frame->is_kernel);
	row__end(db, &row);
}

static void write_stack(struct database *db, const struct stack *stack)
{
	struct row row;

	if (!stack || !row__begin_once(&row, db, TABLE_stacks, stack->index))
		return;
	for (u32 depth = 0; depth < stack->depth; depth++) {
		write_frame(db, stack->frames[depth]);
		row = row__begin(db, TABLE_stacks);
		row__integer(&row, stack->index);
		row__integer(&row, depth);
		row__integer(&row, stack->frames[depth]->index);
		row__end(db, &row);
	}
}

/* Of the innermost task that the filter shows. */
static void row__task(struct row *row, const struct span *task)
{
	while (task && !task->observer_data)
		task = task->parent;
	row__integer_if(row, task, task ? (s64)task->observer_data : 0);
}

static void on_span_begin(void *context, struct span *span)
{
	span->observer_data = ++((struct database *)context)->last_span;
}

static void write_argument(struct database *db, s64 span_id, const struct argument *argument)
{
	for (u32 i = 0; i < rows_for(&argument->value); i++) {
		struct row row = row__begin(db, TABLE_arguments);

		row__integer(&row, span_id);
		row__text(&row, argument->key);
		row__integer(&row, i);
		row__value(&row, &argument->value, i);
		row__end(db, &row);
	}
}

static void write_causes(struct database *db, const struct span *span)
{
	for (enum reason reason = 0; reason < REASONS; reason++) {
		s64 ns = span__listed_ns(span, reason);
		struct row row;

		if (!ns)
			continue;
		row = row__begin(db, TABLE_span_causes);
		row__integer(&row, (s64)span->observer_data);
		row__word(&row, thread_state_word(reason__state(reason)));
		row__word(&row, reason_table[reason].word);
		row__integer(&row, ns);
		row__end(db, &row);
	}
}

static void on_span_end(void *context, struct span *span)
{
	struct database *db = context;
	struct row row = row__begin(db, TABLE_spans);

	write_track(db, span->track);
	row__integer(&row, (s64)span->observer_data);
	row__word(&row, span_kind_word(span->kind));
	row__integer(&row, label_id(db, span->label));
	row__integer(&row, span->thread->index);
	row__index(&row, span->track);
	row__task(&row, span->parent);
	row__integer(&row, span->depth);
	row__integer(&row, span->start);
	row__integer(&row, span->end - span->start);
	row__integer(&row, span->end - span->start - span->children_ns);
	for (int state = 0; state < THREAD_STATES; state++)
		row__integer(&row, span->state_ns[state]);
	row__word(&row, span->cut ? cut_word(span->cut) : NULL);
	row__id(&row, &span->id);
	row__id(&row, &span->parent_id);
	row__end(db, &row);
	for (const struct argument *each = span->arguments; each; each = each->next)
		write_argument(db, (s64)span->observer_data, each);
	if (span__may_list_reasons(span))
		write_causes(db, span);
}

static void write_counter(struct database *db, const struct point *point)
{
	struct row row = row__begin(db, TABLE_counters);

	row__integer(&row, point->time);
	row__integer(&row, label_id(db, point->label));
	row__integer(&row, point->thread->index);
	row__value(&row, &point->value, 0);
	row__text(&row, point->unit);
	row__end(db, &row);
}

static void write_point_values(struct database *db, const struct point *point)
{
	for (u32 i = 0; i < rows_for(&point->value); i++) {
		struct row row = row__begin(db, TABLE_point_values);

		row__integer(&row, db->last_point);
		row__integer(&row, i);
		if (i < point->x.count)
			row__value(&row, &point->x, i);
		else
			row__null(&row);
		row__value(&row, &point->value, i);
		row__end(db, &row);
	}
}

static void on_point(void *context, const struct point *point)
{
	struct database *db = context;
	struct row row = row__begin(db, TABLE_points);

	if (point->kind == POINT_COUNTER) {
		write_counter(db, point);
		return;
	}
	/* A span's comes again as an argument. */
	if (point->kind == POINT_METADATA && point->span)
		return;
	write_track(db, point->track);
	row__integer(&row, ++db->last_point);
	row__word(&row, point_kind_word(point->kind));
	row__integer(&row, point->time);
	row__integer(&row, label_id(db, point->label));
	row__integer(&row, point->thread->index);
	row__index(&row, point->track);
	row__word(&row, point_detail_word(point));
	row__id(&row, &point->id);
	row__id(&row, &point->other_id);
	row__integer_if(&row, point->address, (s64)point->address);
	row__integer_if(&row, point->size, (s64)point->size);
	row__end(db, &row);
	if (point->kind == POINT_METADATA || point->kind == POINT_HISTOGRAM)
		write_point_values(db, point);
}

static void on_state(void *context, const struct stretch *state)
{
	struct database *db = context;
	struct row row = row__begin(db, TABLE_states);
	bool is_blocked = state->state == STATE_BLOCKED;

	if (state->state == STATE_UNKNOWN)
		return;
	write_stack(db, state->stack);
	row__integer(&row, state->thread->index);
	row__word(&row, thread_state_word(state->state));
	row__integer(&row, state->start);
	row__integer(&row, state->end - state->start);
	row__integer_if(&row, state->cpu != NO_CPU, state->cpu);
	row__word(&row,
		  state->state == STATE_RUNNING ? NULL : switch_state_word(state->switch_state));
	row__word(&row, is_blocked ? wake_context_word(state->context) : NULL);
	row__index(&row, state->waker);
	row__index(&row, state->stack);
	row__word(&row, reason_table[state->reason].word);
	row__text(&row, state->wait.syscall);
	row__text(&row, state->wait.name);
	row__end(db, &row);
}

static void on_sample(void *context, const struct sample *sample)
{
	struct database *db = context;
	struct row row = row__begin(db, TABLE_samples);

	if (!thread__is_selected(sample->thread))
		return;
	write_stack(db, sample->stack);
	row__integer(&row, sample->time);
	row__integer_if(&row, sample->cpu != NO_CPU, sample->cpu);
	row__integer(&row, sample->thread->index);
	row__task(&row, sample->thread->task);
	row__integer(&row, sample->stack->index);
	row__integer(&row, sample->period_ns);
	row__end(db, &row);
}

static void on_tracepoint(void *context, const struct tracepoint_event *event)
{
	struct database *db = context;
	struct row row = row__begin(db, TABLE_kernel_events);

	row__integer(&row, ++db->last_kernel_event);
	row__integer(&row, event->time);
	row__integer_if(&row, event->cpu != NO_CPU, event->cpu);
	row__integer(&row, event->thread->index);
	row__task(&row, event->thread->task);
	row__text(&row, event->label->domain);
	row__text(&row, event->label->name);
	row__integer(&row, event->is_in_interrupt);
	row__end(db, &row);
	for (u32 i = 0; i < event->field_count; i++) {
		const struct tracepoint_field *field = &event->fields[i];

		for (u32 position = 0; position < rows_for(&field->value); position++) {
			row = row__begin(db, TABLE_kernel_fields);
			row__integer(&row, db->last_kernel_event);
			row__text(&row, field->name);
			row__integer(&row, position);
			row__value(&row, &field->value, position);
			row__end(db, &row);
		}
	}
}

static void on_loss(void *context, const struct loss *loss)
{
	struct row row = row__begin(context, TABLE_losses);

	row__word(&row, loss_word(loss->what));
	row__integer(&row, loss->start);
	row__integer(&row, loss->end - loss->start);
	row__integer_if(&row, loss->cpu != NO_CPU, loss->cpu);
	row__index(&row, loss->thread);
	row__integer(&row, (s64)MIN(loss->count, (u64)INT64_MAX));
	row__end(context, &row);
}

static void write_processes_and_threads(struct database *db)
{
	for (size_t i = 0; i < timeline__process_count(db->timeline); i++) {
		const struct process *process = timeline__process(db->timeline, i);
		struct row row = row__begin(db, TABLE_processes);

		row__integer(&row, process->index);
		row__integer(&row, process->pid);
		row__integer_if(&row, process->parent_pid, process->parent_pid);
		row__text(&row, process->name);
		row__integer(&row, process->is_target);
		row__end(db, &row);
	}
	for (size_t i = 0; i < timeline__thread_count(db->timeline); i++) {
		const struct thread *thread = timeline__thread(db->timeline, i);
		struct row row = row__begin(db, TABLE_threads);

		row__integer(&row, thread->index);
		row__integer(&row, thread->tid);
		row__integer(&row, thread->process->index);
		row__text(&row, thread->name);
		row__text(&row, thread->comm);
		row__end(db, &row);
	}
}

static void write_facts(struct database *db)
{
	const struct trace_summary *summary = timeline__summary(db->timeline);
	char *command = describe_command(db->timeline, db->wants_command_line);
	const struct host *host = &summary->host;
	const struct {
		const char *key, *text;
		s64 number;
	} facts[] = {
		{ "host", .text = host->name },
		{ "kernel", .text = host->kernel },
		{ "machine", .text = host->machine },
		{ "command", .text = command },
		{ "sched", .text = host->sched },
		{ "cpus", .number = host->cpus },
		{ "sample_hz", .number = host->sample_hz },
		{ "start_ns", .number = summary->start },
		{ "end_ns", .number = summary->end },
		{ "realtime_offset_ns", .number = summary->real_offset },
		{ "complete", .number = summary->complete },
	};

	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		struct row row = row__begin(db, TABLE_trace);

		row__word(&row, facts[i].key);
		if (facts[i].text)
			row__text(&row, facts[i].text);
		else
			row__integer(&row, facts[i].number);
		row__end(db, &row);
	}
	free(command);
}

int database__fill(struct database *db, struct trace_reader *reader)
{
	const struct observer observer = {
		.context = db,
		.span_begin = on_span_begin,
		.span_end = on_span_end,
		.point = on_point,
		.stretch = on_state,
		.sample = on_sample,
		.tracepoint = on_tracepoint,
		.loss = on_loss,
	};
	int err = timeline__play(db->timeline, reader, &observer);

	if (err)
		return err;
	write_processes_and_threads(db);
	write_facts(db);
	for (int table = 0; table < TABLES; table++)
		database__flush(db, &db->batches[table]);
	return db->err;
}
