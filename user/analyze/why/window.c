// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/window.h"

#include "util/log.h"
#include "util/units.h"

#define MAX_SLICES (256U << 10) /* of all histories */
#define MIN_SLICES 64		/* that compacting leaves to each */
#define MAX_SAMPLES 8192	/* of one thread */
#define MAX_MARKS (128U << 10)	/* resumes and barriers, of all threads */
#define MAX_GENERATIONS 64
#define FINGER_STEPS 8
#define MAX_DETAILS (128U << 10)

struct lane {
	history slices;
	size_t finger; /* the slice that was last looked up; only a hint */
	VEC(struct sample) samples;
	VEC(struct resume) resumes;
	VEC(struct barrier) barriers;
	s64 known_until;
	s64 born_at; /* with the next, if its fork was seen */
	const struct thread *maker;
	u32 sample_stride, samples_seen;
	bool has_new_task; /* its present segment began one, and has no slice yet */
	bool is_in_use;
};

struct cpu {
	history slices;
	size_t finger;
	const struct thread *holder;
	s64 since;
	bool has_switched;
};

struct window {
	struct timeline *timeline;
	s64 start;
	u64 last_serial;
	struct requests *requests;
	VEC(struct lane *) lanes; /* by thread */
	VEC(struct lane *) lanes_in_use;
	VEC(struct cpu) cpus;
	struct map details;
	size_t slice_count, mark_count;
	u64 marks_left_out, details_left_out;
};

static struct lane *lane_of(struct window *window, const struct thread *thread)
{
	struct lane **lane = vec_at(&window->lanes, thread->index);

	if (unlikely(!*lane))
		*lane = xcalloc(1, sizeof(**lane));
	if (unlikely(!(*lane)->is_in_use))
		vec_push(&window->lanes_in_use, *lane);
	(*lane)->is_in_use = true;
	return *lane;
}

static const struct lane *find_lane(const struct window *window, const struct thread *thread)
{
	static const struct lane empty;

	return thread->index < window->lanes.count ? window->lanes.items[thread->index] ?: &empty
						   : &empty;
}

static const struct detail *intern(struct window *window, const struct stack *stack,
				   const struct label *sync, const struct wait *wait)
{
	const u64 words[] = { (uintptr_t)stack,	     (uintptr_t)sync, (uintptr_t)wait->syscall,
			      (uintptr_t)wait->name, wait->id,	      wait->kind };
	struct detail *detail;
	u64 key;

	if (!stack && !sync && !wait->syscall && !wait->kind && !wait->name)
		return NULL;
	key = hash_bytes(words, sizeof(words));
	detail = map__get(&window->details, key);
	if (detail)
		return detail;
	/* There are only so many system calls and kinds. */
	if (window->details.count >= MAX_DETAILS && (stack || sync || wait->name || wait->id)) {
		window->details_left_out++;
		return intern(window, NULL, NULL,
			      &(struct wait){ wait->syscall, .kind = wait->kind });
	}
	detail = xmemdup(&(struct detail){ stack, sync, *wait }, sizeof(*detail));
	map__put(&window->details, key, detail);
	return detail;
}

static struct slice slice_of(struct window *window, const struct stretch *stretch,
			     const struct span *span, struct interval time)
{
	return (struct slice){
		.time = time,
		.thread = stretch->thread,
		.task = span__path(span && span->stands_for_group ? span->parent : span),
		.request = request_of(span),
		.by = stretch->state == STATE_RUNNABLE ? NULL : stretch->waker,
		.detail = intern(window, stretch->stack, stretch->sync, &stretch->wait),
		.reason = stretch->reason,
		.is_taken_up = span && span->kind == SPAN_OVERLAPPED,
		.is_in_group = span && span->stands_for_group,
		.first_cpu = stretch->state == STATE_RUNNABLE ? stretch->first_cpu : NO_SLICE_CPU,
		.cpu = stretch->state == STATE_RUNNABLE ? stretch->cpu : NO_SLICE_CPU,
	};
}

static void shrink(struct window *window, history *slices, size_t count)
{
	window->slice_count -= slices->count;
	history__forget_before(slices, window->start);
	history__compact(slices, count);
	window->slice_count += slices->count;
}

/* What is of no use goes first, and then only the longest histories lose detail. */
static void shrink_all(struct window *window)
{
	for (size_t count = MAX_SLICES * 2;
	     window->slice_count > MAX_SLICES / 2 && count >= MIN_SLICES; count /= 4) {
		vec_for_each(lane, &window->lanes_in_use)
			shrink(window, &(*lane)->slices, count);
		vec_for_each(cpu, &window->cpus)
			shrink(window, &cpu->slices, count);
	}
}

static void remember(struct window *window, history *slices, const struct slice *slice)
{
	size_t histories = window->lanes_in_use.count + window->cpus.count;

	window->slice_count -= slices->count;
	history__add(slices, slice);
	window->slice_count += slices->count;
	if (unlikely(window->slice_count > MAX_SLICES + histories * 2 * MIN_SLICES))
		shrink_all(window);
}

/* Either the stretch or the segment ends at `end`. */
static void add_slice(struct window *window, const struct stretch *stretch,
		      const struct segment *segment, s64 end)
{
	struct lane *lane = lane_of(window, stretch->thread);
	s64 start = MAX(MAX(lane->known_until, stretch->start), window->start);
	struct slice slice;

	if (end <= start)
		return;
	slice = slice_of(window, stretch, segment->span, (struct interval){ start, end });
	slice.calls = lane->has_new_task;
	slice.ends_segment = segment != &stretch->thread->segment;
	lane->has_new_task = false;
	lane->known_until = end;
	remember(window, &lane->slices, &slice);
}

static void on_stretch(void *context, const struct stretch *stretch)
{
	struct window *window = context;

	if (stretch->end > window->start)
		add_slice(window, stretch, &stretch->thread->segment, stretch->end);
}

static void on_spin(void *context, const struct stretch *spin)
{
	struct window *window = context;
	struct slice slice;
	struct lane *lane;

	if (spin->end <= window->start)
		return;
	lane = lane_of(window, spin->thread);
	slice = slice_of(window, spin, NULL, (struct interval){ spin->start, spin->end });
	window->slice_count -= lane->slices.count;
	history__add_spin(&lane->slices, &slice);
	window->slice_count += lane->slices.count;
}

/* A task may be told of after the fact, and a link may come after its start. */
static void relabel(struct window *window, const struct thread *thread)
{
	struct lane *lane = lane_of(window, thread);
	struct slice like;

	if (likely(lane->known_until <= thread->segment.start))
		return;
	like = slice_of(window, &thread->stretch, thread->segment.span, (struct interval){});
	window->slice_count -= lane->slices.count;
	history__relabel(&lane->slices, thread->segment.start, &like);
	window->slice_count += lane->slices.count;
}

/* Drops the first `old` items. */
#define vec_drop(vec, old)                                                                      \
	((vec)->count -= (old),                                                                 \
	 (old) ? memmove((vec)->items, (vec)->items + (old), (vec)->count * vec_item_size(vec)) \
	       : NULL)

/* How many of the items, which are in order of `field`, have that at or before `limit`. */
#define count_until(vec, field, limit) vec_count_while(mark, vec, mark->field <= (limit))

static void forget_old_marks(struct window *window, struct lane *lane)
{
	size_t resumes = count_until(&lane->resumes, time, window->start - 1);
	size_t barriers = count_until(&lane->barriers, last.time, window->start - 1);

	/* Only in bulk, so that each costs little. */
	if (resumes + barriers < (lane->resumes.count + lane->barriers.count) / 2)
		return;
	vec_drop(&lane->resumes, resumes);
	vec_drop(&lane->barriers, barriers);
	window->mark_count -= resumes + barriers;
}

static bool has_room_for_mark(struct window *window, struct lane *lane)
{
	if (window->mark_count >= MAX_MARKS / 2)
		forget_old_marks(window, lane);
	window->marks_left_out += window->mark_count == MAX_MARKS;
	if (window->mark_count == MAX_MARKS)
		return false;
	window->mark_count++;
	return true;
}

static void on_segment(void *context, const struct segment *ended)
{
	const struct thread *thread = ended->thread;
	const struct segment *next = &thread->segment;
	struct window *window = context;
	struct lane *lane;

	if (likely(timeline__now(window->timeline) < window->start))
		return;
	add_slice(window, &thread->stretch, ended, ended->end);
	lane = lane_of(window, thread);
	lane->has_new_task = false;
	if (next->is_resumed && has_room_for_mark(window, lane))
		vec_push(&lane->resumes,
			 (struct resume){ next->start, next->suspended_at, next->ready, next->waker,
					  intern(window, NULL, NULL, &next->wait) });
	/* A new task has yet to be shown. */
	if (next->span && next->span->serial > window->last_serial)
		return;
	requests__follow(window->requests, thread);
	relabel(window, thread);
}

static void on_span_begin(void *context, struct span *span)
{
	const struct thread *thread = span->thread;
	struct window *window = context;

	window->last_serial = MAX(window->last_serial, span->serial);
	if (likely(span->start < window->start) && timeline__now(window->timeline) < window->start)
		return;
	requests__begin_span(window->requests, span);
	if (thread->segment.span != span)
		return;
	requests__follow(window->requests, thread);
	relabel(window, thread);
	lane_of(window, thread)->has_new_task = true;
}

static void on_point(void *context, const struct point *point)
{
	struct window *window = context;

	if (point->kind == POINT_GROUP && point->time >= window->start)
		requests__begin_group(window->requests, point);
}

static void add_barrier(struct window *window, const struct link *link)
{
	struct lane *lane = lane_of(window, link->to.thread);
	struct barrier barrier = { link->start,
				   { link->from.thread, link->from.time },
				   { link->middle.thread, link->middle.time },
				   link->team_size };

	/* A region's frame reaches back over the barriers within it. */
	if (lane->barriers.count)
		barrier.start = MAX(barrier.start,
				    lane->barriers.items[lane->barriers.count - 1].last.time);
	if (barrier.last.time > barrier.start && has_room_for_mark(window, lane))
		vec_push(&lane->barriers, barrier);
}

static void on_link(void *context, const struct link *link)
{
	struct window *window = context;
	const struct thread *joined;

	if (timeline__now(window->timeline) < window->start)
		return;
	if (link->kind == LINK_BARRIER) {
		add_barrier(window, link);
		return;
	}
	joined = requests__link(window->requests, link);
	if (joined)
		relabel(window, joined);
}

/* `found` is who turns out to have the CPU, which tells whether a switch is missing. */
static void hand_cpu_over(struct window *window, struct cpu *cpu, const struct thread *found,
			  const struct thread *next, s64 time)
{
	bool is_known = cpu->holder == found || !cpu->has_switched;

	if (time > window->start)
		remember(window, &cpu->slices,
			 &(struct slice){ { MAX(cpu->since, window->start), time },
					  .by = is_known ? found : NULL });
	cpu->since = MAX(cpu->since, time);
	cpu->holder = next;
	cpu->has_switched = true;
}

static void on_sched(void *context, const struct sched_event *event)
{
	struct window *window = context;

	if (event->kind == SCHED_FORK && event->time >= window->start) {
		lane_of(window, event->thread)->born_at = event->time;
		lane_of(window, event->thread)->maker = event->other;
	}
	if (event->cpu != NO_CPU && (event->kind == SCHED_SWITCH || event->kind == SCHED_ON_CPU))
		hand_cpu_over(window, vec_at(&window->cpus, event->cpu), event->thread,
			      event->kind == SCHED_SWITCH ? event->other : event->thread,
			      event->time);
}

/* When a thread has too many, every second one is dropped, of those so far and those to come. */
static void on_sample(void *context, const struct sample *sample)
{
	struct window *window = context;
	struct lane *lane;
	size_t old;

	if (sample->time < window->start)
		return;
	lane = lane_of(window, sample->thread);
	if (lane->samples_seen++ & lane->sample_stride)
		return;
	vec_push(&lane->samples, *sample);
	if (lane->samples.count < MAX_SAMPLES)
		return;
	old = count_until(&lane->samples, time, window->start - 1);
	vec_drop(&lane->samples, old);
	if (old >= MAX_SAMPLES / 4)
		return;
	lane->samples.count /= 2;
	for (size_t i = 0; i < lane->samples.count; i++)
		lane->samples.items[i] = lane->samples.items[2 * i];
	lane->sample_stride = lane->sample_stride * 2 + 1;
}

static void forget(struct window *window)
{
	vec_for_each(item, &window->lanes_in_use) {
		struct lane *lane = *item;

		vec_free(&lane->slices);
		vec_free(&lane->samples);
		vec_free(&lane->resumes);
		vec_free(&lane->barriers);
		*lane = (struct lane){};
	}
	vec_for_each(cpu, &window->cpus)
		vec_free(&cpu->slices);
	window->lanes_in_use.count = window->slice_count = window->mark_count = 0;
	map__free_values(&window->details);
	requests__forget(window->requests);
}

struct window *window__new(struct timeline *timeline, struct requests *requests)
{
	return xmemdup(&(struct window){ timeline, .requests = requests }, sizeof(struct window));
}

void window__move(struct window *window, s64 start, s64 now)
{
	window->start = start;
	if (start > now)
		forget(window);
}

void window__free(struct window *window)
{
	forget(window);
	vec_for_each(lane, &window->lanes)
		free(*lane);
	vec_free(&window->lanes);
	vec_free(&window->lanes_in_use);
	vec_free(&window->cpus);
	free(window);
}

struct observer window__observer(struct window *window)
{
	return (struct observer){ .context = window,
				  .span_begin = on_span_begin,
				  .point = on_point,
				  .stretch = on_stretch,
				  .segment = on_segment,
				  .spin = on_spin,
				  .link = on_link,
				  .sched = on_sched,
				  .sample = on_sample };
}

static void warn_of_limit(u64 count, const char *what)
{
	if (count)
		log_warning("%s: %s; narrow it with --from and --to", what,
			    format_count(count).text);
}

void window__warn_of_limits(const struct window *window)
{
	warn_of_limit(timeline__summary(window->timeline)->cut_paths,
		      "tasks taken as if none were around them, for too many names");
	warn_of_limit(window->marks_left_out,
		      "barriers and resumptions left out, for being too many");
	warn_of_limit(window->details_left_out,
		      "waits shown without their object, for too many objects");
	warn_of_limit(window->requests->parents_left_out,
		      "tasks whose children are not followed, for being too many");
}

s64 window__start(const struct window *window)
{
	return window->start;
}

const struct timeline *window__timeline(const struct window *window)
{
	return window->timeline;
}

static struct slice cut_to(struct slice slice, struct interval within)
{
	slice.calls = slice.time.start < within.start ? 0 : slice.calls;
	slice.ends_segment &= slice.time.end <= within.end;
	slice.time = (struct interval){ MAX(slice.time.start, within.start), within.end };
	return slice;
}

/* As history__before. A walk goes back a slice at a time, so it first looks where it last was. */
static const struct slice *find_before(const history *slices, s64 time, size_t *finger)
{
	const struct slice *found;

	for (size_t i = *finger, steps = 0; i + 1 < slices->count && steps < FINGER_STEPS;
	     steps++) {
		if (slices->items[i + 1].time.start < time)
			i++;
		else if (slices->items[i].time.start < time)
			return &slices->items[*finger = i];
		else if (!i--)
			break;
	}
	found = history__before(slices, time);
	*finger = found ? found - slices->items : 0;
	return found;
}

static struct slice find_slice(const history *slices, const size_t *finger, struct slice gap)
{
	const struct slice *slice =
		slices->count ? find_before(slices, gap.time.end, (size_t *)finger) : NULL;

	if (slice && slice->time.end >= gap.time.end)
		return cut_to(*slice, gap.time);
	gap.time.start = MAX(gap.time.start, slice ? slice->time.end : INT64_MIN);
	return gap;
}

struct slice window__slice(const struct window *window, const struct thread *thread,
			   struct interval within)
{
	const struct lane *lane = find_lane(window, thread);
	s64 present = MAX(MAX(lane->known_until, thread->stretch.start), thread->segment.start);
	struct slice slice = { within, thread, .reason = REASON_UNKNOWN };

	/* Until it was made, a thread can be said to have waited for its maker. */
	if (lane->maker && within.end <= lane->born_at)
		return (struct slice){ within, thread, .by = lane->maker, .reason = REASON_THREAD };
	if (within.end <= present)
		return find_slice(&lane->slices, &lane->finger, slice);
	slice = slice_of((struct window *)window, &thread->stretch, thread->segment.span,
			 (struct interval){ present, INT64_MAX });
	slice.calls = lane->has_new_task;
	return cut_to(slice, within);
}

struct slice window__holder(const struct window *window, u32 number, struct interval within)
{
	const struct cpu *cpu = number < window->cpus.count ? &window->cpus.items[number] : NULL;

	if (!cpu)
		return (struct slice){ within };
	if (within.end <= cpu->since)
		return find_slice(&cpu->slices, &cpu->finger, (struct slice){ within });
	return (struct slice){ { MAX(within.start, cpu->since), within.end }, .by = cpu->holder };
}

bool window__descends(const struct window *window, const struct thread *thread,
		      const struct process *process)
{
	for (int steps = 0; thread && steps < MAX_GENERATIONS; steps++) {
		if (thread->process == process)
			return true;
		thread = find_lane(window, thread)->maker;
	}
	return false;
}

const struct resume *window__resume(const struct window *window, const struct thread *thread,
				    s64 time)
{
	const struct lane *lane = find_lane(window, thread);
	size_t count = count_until(&lane->resumes, time, time);

	return count ? &lane->resumes.items[count - 1] : NULL;
}

const struct barrier *window__barrier(const struct window *window, const struct thread *leader,
				      s64 time)
{
	const struct lane *lane = find_lane(window, leader);
	size_t count = count_until(&lane->barriers, last.time, time);

	return count ? &lane->barriers.items[count - 1] : NULL;
}

const struct sample *window__samples(const struct window *window, const struct thread *thread,
				     struct interval during, size_t *count)
{
	const struct lane *lane = find_lane(window, thread);
	size_t first = count_until(&lane->samples, time, during.start - 1);

	*count = count_until(&lane->samples, time, during.end - 1) - first;
	return *count ? &lane->samples.items[first] : NULL;
}
