// SPDX-License-Identifier: BSD-3-Clause
#include "merge/runs.h"

/* Two recordings convert one counter reading to times that are far closer than this. */
#define CONVERSION_SLACK (100 * NS_PER_US)
/* A marker line gets its time in the kernel, after the event that it repeats got its own. */
#define MARKER_DELAY (100 * NS_PER_US)

/* Events with no gap in their sequence, or all of an input's samples. */
struct run {
	s64 first, last;
	u64 sequence, end_sequence;
	struct image_number *image;
	u32 pid;
};

typedef VEC(struct run) run_vec;

struct input_runs {
	const struct input *input;
	enum run_kind kind;
	run_vec runs;
	size_t joined; /* how many there were after the last joining */
};

struct thread_runs {
	VEC(struct input_runs) inputs; /* by rank */
	/* Of many parts, few can have the events of the one that is being rewritten. */
	VEC(const struct input_runs *) rivals;
	const struct input *rivals_of;
};

struct survey {
	struct merger *merger;
	struct input *input;
};

struct event_walk event_walk__of(struct input *input, struct record_batch *batch)
{
	struct event_walk walk = { input, batch, batch->words,
				   batch->words + record_batch__words(batch), batch->sequence };
	const struct clock_map clocks = { input->points };

	/* As the timeline does it, so that a merge moves no event by a rounding. */
	walk.counter = clock_map__line(&clocks, BATCH_CLOCK_COUNTER, batch->base);
	while (walk.at < walk.end && batch->base + event_ticks(*walk.at) < batch->not_before)
		event_walk__step(&walk);
	return walk;
}

static u64 key_of(const struct input *input, enum run_kind kind, u32 tid)
{
	return (u64)kind << 32 | input__id(input, tid);
}

static struct image_number *image_of(struct input *input, u32 pid, u32 image)
{
	return spending__entry(input->spending, &input->images, (u64)pid << 32 | image,
			       sizeof(struct image_number));
}

static struct image_number *leader_of(struct image_number *image)
{
	for (; image->same_as; image = image->same_as)
		image->same_as = image->same_as->same_as ?: image->same_as;
	return image;
}

u32 merger__image_number(struct merger *merger, struct input *input, u32 pid, u32 image)
{
	struct image_number *leader = leader_of(image_of(input, pid, image));

	return leader->number = leader->number ?: ++merger->last_image;
}

static int compare_runs(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return COMPARE(a->first, b->first) ?: COMPARE(a->sequence, b->sequence);
}

/* A thread's batches come through any CPU, and so out of order. */
static void join_runs(struct input_runs *own)
{
	struct run *kept = own->runs.items;

	vec_sort(&own->runs, compare_runs);
	for (size_t i = 1; i < own->runs.count; i++) {
		const struct run *run = &own->runs.items[i];

		if (run->image == kept->image && run->sequence == kept->end_sequence) {
			kept->last = MAX(kept->last, run->last);
			kept->end_sequence = run->end_sequence;
		} else {
			*++kept = *run;
		}
	}
	own->joined = own->runs.count = kept - own->runs.items + 1;
}

static void add_run(struct survey *survey, enum run_kind kind, u32 tid, struct run run)
{
	struct input *input = survey->input;
	struct thread_runs *thread = spending__entry(input->spending, &survey->merger->threads,
						     key_of(input, kind, tid), sizeof(*thread));
	size_t count = thread->inputs.count, capacity;
	struct input_runs *own;

	if (!count || thread->inputs.items[count - 1].input != input) {
		vec_push(&thread->inputs, (struct input_runs){ .input = input, .kind = kind });
		spending__charge(input->spending, 2 * sizeof(*own), EXCESS_OF_THREADS);
	}
	own = &thread->inputs.items[thread->inputs.count - 1];
	capacity = own->runs.capacity;
	vec_push(&own->runs, run);
	/* Twice, since they are copied for sorting. */
	spending__charge(input->spending, 2 * (own->runs.capacity - capacity) * sizeof(run),
			 capacity ? EXCESS_OF_GAPS : EXCESS_OF_THREADS);
	if (own->runs.count > 2 * own->joined)
		join_runs(own);
	input->earliest = MIN(input->earliest, run.first);
	input->latest = MAX(input->latest, run.last);
}

static void survey_batch(struct survey *survey, struct record_batch *batch)
{
	struct event_walk walk = event_walk__of(survey->input, batch);
	struct run run = { .sequence = walk.sequence, .pid = batch->pid };
	u64 last = 0;

	if (walk.at == walk.end)
		return;
	run.first = event_walk__time(&walk, *walk.at);
	for (; walk.at < walk.end; event_walk__step(&walk))
		last = *walk.at;
	run.last = event_walk__time(&walk, last);
	run.end_sequence = walk.sequence;
	run.image = image_of(survey->input, batch->pid, batch->image);
	add_run(survey, RUN_OF_EVENTS, batch->head.tid, run);
}

static int survey_record(void *context, const struct chunk_header *header, struct record *record)
{
	const struct record_task *task = record__as(record, struct record_task);
	struct survey *survey = context;
	struct input *input = survey->input;

	if (record__as_batch(record)) {
		survey_batch(survey, (struct record_batch *)record);
	} else if (record->kind == RECORD_SAMPLE) {
		s64 time = input__time(input, record->time);

		add_run(survey, RUN_OF_SAMPLES, record->tid,
			(struct run){ .first = time, .last = time });
	} else if (record__is(record, RECORD_SWITCH)) {
		input__note_switch(input, (const void *)record, header->cpu);
	} else if (record__is(record, RECORD_FRAME)) {
		input->frame_ids = MAX(input->frame_ids, ((struct record_frame *)record)->id);
	} else if (record__is(record, RECORD_STACK)) {
		input->stack_ids = MAX(input->stack_ids, ((struct record_stack *)record)->id);
	} else if (record->kind >= RECORD_FORK && record->kind <= RECORD_EXISTS && task &&
		   task->flags & TASK_IS_TARGET && task->pid) {
		spending__entry(input->spending, &input->targets, task->pid, 1);
	}
	input->has_kernel_events |= header->kind == CHUNK_EVENTS && record->kind != RECORD_BATCH &&
				    record->kind != RECORD_THREAD_NAME;
	return 0;
}

int merger__survey(struct merger *merger, struct input *input)
{
	struct survey survey = { merger, input };

	return input__visit(input, &(struct record_visitor){ &survey, survey_record, NULL });
}

/* An exec starts the sequence anew, so a run that overlaps or continues another is of its image. */
static bool is_of_same_image(const struct run *earlier, const struct run *later)
{
	return earlier->pid == later->pid &&
	       (later->sequence == earlier->end_sequence ||
		(later->first <= earlier->last && later->sequence < earlier->end_sequence &&
		 earlier->sequence < later->end_sequence));
}

static void join_images_of(const struct thread_runs *thread)
{
	const struct run *furthest = NULL;
	run_vec all = {};

	vec_for_each(own, &thread->inputs)
		if (own->kind == RUN_OF_EVENTS && input__is_native(own->input))
			vec_for_each(run, &own->runs)
				vec_push(&all, *run);
	vec_sort(&all, compare_runs);
	vec_for_each(run, &all) {
		if (furthest && is_of_same_image(furthest, run) &&
		    leader_of(run->image) != leader_of(furthest->image))
			leader_of(run->image)->same_as = leader_of(furthest->image);
		if (!furthest || run->last > furthest->last)
			furthest = run;
	}
	vec_free(&all);
}

void merger__join_images(struct merger *merger)
{
	map_for_each(entry, &merger->threads) {
		struct thread_runs *thread = entry->value;

		vec_for_each(own, &thread->inputs)
			join_runs(own);
		if (thread->inputs.count > 1)
			join_images_of(thread);
	}
}

void merger__free_runs(struct merger *merger)
{
	map_for_each(entry, &merger->threads) {
		struct thread_runs *thread = entry->value;

		vec_for_each(own, &thread->inputs)
			vec_free(&own->runs);
		vec_free(&thread->inputs);
		vec_free(&thread->rivals);
	}
	map__free_values(&merger->threads);
}

struct thread_runs *merger__shared_runs(const struct merger *merger, const struct input *input,
					enum run_kind kind, u32 tid)
{
	struct thread_runs *thread = map__get(&merger->threads, key_of(input, kind, tid));

	return thread && thread->inputs.count > 1 ? thread : NULL;
}

/* How many runs begin at or before `time`. */
static size_t runs_until(const run_vec *runs, s64 time)
{
	size_t low = 0, high = runs->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (runs->items[middle].first <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static s64 error_between(const struct input *a, const struct input *b)
{
	return MAX(a->fit.error, 0) + MAX(b->fit.error, 0) + NS_PER_US;
}

static bool has_event(const struct input_runs *better, const struct input *input, u64 sequence,
		      s64 time)
{
	bool by_sequence = better->kind == RUN_OF_EVENTS && input__is_native(input);
	s64 error = error_between(input, better->input);
	s64 before = by_sequence ? CONVERSION_SLACK : error;
	s64 after = by_sequence ? CONVERSION_SLACK : error + MARKER_DELAY;

	if (!by_sequence && !inputs_overlap(better->input, input))
		return false;
	/* A sibling's times are exact. Its samples are left to repeats.c. */
	if (better->input->recording == input->recording &&
	    (!by_sequence || time > better->input->latest))
		return false;
	for (size_t i = runs_until(&better->runs, time + before); i--;) {
		const struct run *run = &better->runs.items[i];

		if (run->last + after < time)
			break;
		if (!by_sequence || (run->sequence <= sequence && sequence < run->end_sequence))
			return true;
		if (!spending__may_step(input->spending))
			break;
	}
	return false;
}

static void find_rivals(struct thread_runs *runs, const struct input *input)
{
	runs->rivals_of = input;
	runs->rivals.count = 0;
	vec_for_each(own, &runs->inputs) {
		const struct input *other = own->input;
		s64 slack = error_between(input, other) + MARKER_DELAY + CONVERSION_SLACK;

		if (other->rank < input->rank && other->earliest - slack <= input->latest &&
		    input->earliest - slack <= other->latest)
			vec_push(&runs->rivals, own);
	}
}

bool thread_runs__better_has(struct thread_runs *runs, const struct input *input, u64 sequence,
			     s64 time)
{
	if (runs->rivals_of != input)
		find_rivals(runs, input);
	vec_for_each(better, &runs->rivals)
		if (has_event(*better, input, sequence, time))
			return true;
	return false;
}
