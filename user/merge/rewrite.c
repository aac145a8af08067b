// SPDX-License-Identifier: BSD-3-Clause
/* Gives an input's records the merged trace's times, ids and CPUs. */
#include "merge/runs.h"

struct rewriter {
	bool is_sequel;
	u64 period_ns; /* of its samples, or 0 if that is the merged trace's */
	struct merger *merger;
	struct input *input;
	struct chunk_builder own, kernel;
	VEC(u64) piece; /* a batch record that is being made */
};

static void *field_at(struct record *record, size_t offset)
{
	return (char *)record + offset;
}

/* An id that the input does not define must not become one of the next input's. */
static u32 rebased(u32 id, u32 base, u32 highest)
{
	return id <= highest ? id + base : UINT32_MAX;
}

static void renumber_fields(struct rewriter *rewriter, struct record *record,
			    const struct record_layout *layout)
{
	struct input *input = rewriter->input;
	u32 *image = field_at(record, layout->image), *stack = field_at(record, layout->stack);
	const u8 ids[] = { layout->pid, layout->other_ids[0], layout->other_ids[1] };
	u32 *cpu = field_at(record, layout->cpu),
	    *other_image = field_at(record, layout->other_image);
	u64 *time = field_at(record, layout->time);

	if (layout->image)
		*image = merger__image_number(rewriter->merger, input, record__pid(record), *image);
	if (layout->other_image)
		*other_image = merger__image_number(rewriter->merger, input,
						    record__field(record, ids[1]), *other_image);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		if (record__has(record, ids[i]))
			*(u32 *)field_at(record, ids[i]) =
				input__id(input, record__field(record, ids[i]));
	if (layout->cpu && *cpu != CHUNK_NO_CPU)
		*cpu += input->boot->first_cpu;
	if (layout->stack)
		*stack = rebased(*stack, input->stack_base, input->stack_ids);
	if (layout->time)
		*time = input__time(input, *time);
}

static void renumber_stack(const struct input *input, struct record_stack *stack)
{
	size_t room = (record__size(&stack->head) - sizeof(*stack)) / sizeof(*stack->frames);

	stack->id += input->stack_base;
	for (size_t i = 0; i < MIN(room, stack->depth); i++)
		stack->frames[i] = rebased(stack->frames[i], input->frame_base, input->frame_ids);
}

/* Of a kind that we do not know, only the head changes. */
static void renumber(struct rewriter *rewriter, struct record *record)
{
	struct input *input = rewriter->input;

	record->tid = input__id(input, record->tid);
	record->time = input__time(input, record->time);
	if (!record__is_whole(record))
		return;
	renumber_fields(rewriter, record, record__layout(record));
	if (record->kind == RECORD_WAKE)
		((struct record_wake *)record)->woken_cpu += input->boot->first_cpu;
	else if (record->kind == RECORD_COVERAGE)
		((struct record_coverage *)record)->host += input->boot->number;
	else if (record->kind == RECORD_FRAME)
		((struct record_frame *)record)->id += input->frame_base;
	else if (record->kind == RECORD_STACK)
		renumber_stack(input, (struct record_stack *)record);
}

/* The merged trace has the first boot's CLOCK_MONOTONIC_RAW, in which programs give times. */
static void convert_given_times(struct rewriter *rewriter, u64 *event, u32 words)
{
	struct input *input = rewriter->input;
	u32 flags = event_flags(*event);
	u32 payload = 2 + !!(flags & EVENT_HAS_TIME) +
		      3 * (!!(flags & EVENT_HAS_ID) + !!(flags & EVENT_HAS_OTHER));
	const u32 places[] = { flags & EVENT_HAS_TIME ? 2 : words,
			       event_op(*event) == OP_SPAN_WHOLE ? payload : words };

	if (input__is_native(input) && !input->boot->number)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (places[i] < words)
			event[places[i]] =
				time_map__at(&rewriter->merger->to_raw,
					     input__time(input, time_map__at(&input->from_raw,
									     event[places[i]])));
}

/* Moves events into `piece` for as long as they are wanted and its ticks can tell their times. */
static s64 fill_piece(struct rewriter *rewriter, struct event_walk *walk, struct thread_runs *runs,
		      struct record_batch *piece)
{
	s64 last = 0;

	for (; walk->at < walk->end; event_walk__step(walk)) {
		u64 *event = (u64 *)piece + piece->head.words;
		s64 time = event_walk__time(walk, *walk->at);
		u32 words = event_walk__words(walk);

		if (runs && thread_runs__better_has(runs, walk->input, walk->sequence, time)) {
			if (piece->count)
				break;
			walk->input->repeated_events++;
			continue;
		}
		if (!piece->count) {
			piece->base = time;
			piece->sequence = walk->sequence;
		}
		time = MAX(time, last);
		if (time - piece->base > EVENT_TICK_MASK)
			break;
		*event = (*walk->at & ~(u64)EVENT_TICK_MASK) | (time - piece->base);
		if (words > 1) {
			memcpy(event + 1, walk->at + 1, (words - 1) * sizeof(*event));
			convert_given_times(rewriter, event, words);
		}
		piece->head.words += words;
		piece->count++;
		last = time;
	}
	return last;
}

/* Counters differ from host to host, so events get ticks of 1 ns. A batch may then need a split. */
static int rewrite_batch(struct rewriter *rewriter, struct record_batch *batch)
{
	struct input *input = rewriter->input;
	struct thread_runs *runs =
		merger__shared_runs(rewriter->merger, input, RUN_OF_EVENTS, batch->head.tid);
	struct event_walk walk = event_walk__of(input, batch);
	struct record_batch blank = {
		.head = { RECORD_HEAD(RECORD_BATCH, blank), input__id(input, batch->head.tid),
			  input__time(input, batch->head.time) },
		.pid = input__id(input, batch->pid),
		.image = merger__image_number(rewriter->merger, input, batch->pid, batch->image),
		.sequence = walk.sequence,
		.dropped = batch->dropped,
		.track = batch->track,
		.clock = BATCH_CLOCK_MONOTONIC,
		.offset = batch->offset,
	};
	struct record_batch *piece;
	int err = 0;

	if (walk.at == walk.end) {
		bool is_repeat = runs && thread_runs__better_has(runs, input, walk.sequence - 1,
								 (s64)blank.head.time);

		return is_repeat || (runs && !blank.dropped)
			       ? 0
			       : chunk_builder__add(&rewriter->own, &blank.head);
	}
	vec_reserve(&rewriter->piece, batch->head.words);
	piece = (struct record_batch *)rewriter->piece.items;
	for (; !err && walk.at < walk.end; blank.dropped = 0) {
		s64 last;

		*piece = blank;
		last = fill_piece(rewriter, &walk, runs, piece);
		/* Only a piece that starts its batch may set the thread's track. */
		piece->offset = piece->offset ?: piece->sequence != blank.sequence;
		/* A reader orders batches by their copying, which each recorder did on its own. */
		if (runs && input__is_native(input))
			piece->head.time = last;
		if (piece->count)
			err = chunk_builder__add(&rewriter->own, &piece->head);
	}
	return err;
}

static bool is_repeated_sample(struct rewriter *rewriter, const struct record *record)
{
	struct input *input = rewriter->input;
	struct thread_runs *runs =
		merger__shared_runs(rewriter->merger, input, RUN_OF_SAMPLES, record->tid);

	return runs && thread_runs__better_has(runs, input, 0, input__time(input, record->time));
}

/* Whether another part of the recording has the very events that this one's opening sums up. */
static bool continues_another(const struct merger *merger, const struct input *input)
{
	vec_for_each(item, &merger->inputs) {
		const struct input *other = *item;

		if (other != input && other->boot == input->boot && other->end >= input->start &&
		    (other->start < input->start ||
		     (other->start == input->start && other->rank < input->rank)) &&
		    !strcmp(input__fact(other, "recording="), input__fact(input, "recording=")))
			return true;
	}
	return false;
}

static void note_format(struct merger *merger, const struct record_tracepoint_format *format)
{
	if (!map__get(&merger->tracepoints.formats, format->id) &&
	    tracepoints__define(&merger->tracepoints, format))
		spending__charge(&merger->spending, record__size(&format->head), EXCESS_OF_FORMATS);
}

static int rewrite_record(void *context, const struct chunk_header *header, struct record *record)
{
	struct rewriter *rewriter = context;
	struct input *input = rewriter->input;
	u32 cpu = header->cpu == CHUNK_NO_CPU ? CHUNK_NO_CPU : header->cpu + input->boot->first_cpu;
	bool is_own = header->kind == CHUNK_DEFINITIONS || record->kind == RECORD_THREAD_NAME;
	struct record_weighted_sample weighted;

	rewriter->own.header.kind = header->kind;
	rewriter->own.header.cpu = rewriter->kernel.header.cpu = cpu;
	if (record__as_batch(record))
		return rewrite_batch(rewriter, (struct record_batch *)record);
	if (record->kind == RECORD_SAMPLE && is_repeated_sample(rewriter, record)) {
		input->repeated_records++;
		return 0;
	}
	if (record__layout(record)->traits & IS_OPENING && rewriter->is_sequel)
		return 0;
	if (record__is(record, RECORD_TRACEPOINT_FORMAT))
		note_format(rewriter->merger, (const void *)record);
	renumber(rewriter, record);
	if (rewriter->period_ns && record->kind == RECORD_SAMPLE &&
	    record__size(record) == sizeof(weighted.sample)) {
		weighted = (struct record_weighted_sample){ *(struct record_at_stack *)record,
							    rewriter->period_ns };
		record = &weighted.sample.head;
		record->words = WORDS_FOR(sizeof(weighted));
	}
	return chunk_builder__add(is_own ? &rewriter->own : &rewriter->kernel, record);
}

static int end_chunk(void *context)
{
	struct rewriter *rewriter = context;

	return chunk_builder__flush(&rewriter->own) ?: chunk_builder__flush(&rewriter->kernel);
}

int merger__rewrite(struct merger *merger, struct input *input, struct chunk_sink out,
		    struct chunk_sink kernel)
{
	struct rewriter rewriter = { .merger = merger,
				     .input = input,
				     .is_sequel = continues_another(merger, input) };
	u32 hz = input__sample_hz(input);
	int err;

	if (hz && hz != merger->sample_hz)
		rewriter.period_ns = NS_PER_S / hz;
	chunk_builder__init(&rewriter.own, out, CHUNK_EVENTS, CHUNK_NO_CPU);
	chunk_builder__init(&rewriter.kernel, kernel, CHUNK_EVENTS, CHUNK_NO_CPU);
	rewriter.own.header.source = rewriter.kernel.header.source = input->rank;
	err = input__visit(input, &(struct record_visitor){ &rewriter, rewrite_record, end_chunk });
	chunk_builder__deinit(&rewriter.own);
	chunk_builder__deinit(&rewriter.kernel);
	vec_free(&rewriter.piece);
	return err;
}
