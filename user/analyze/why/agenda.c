// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/agenda.h"

/* A frame that is submitted after the fact, and so its barrier, is known just after its end. */
#define AFTERMATH NS_PER_MS

struct agenda {
	struct timeline *timeline;
	request_fn *on_request;
	struct window *window;
	struct requests requests;
	VEC(struct request *) pending; /* by their end */
	VEC(s64) earliest;	       /* for each of them, the first start from there on */
	size_t next;
	VEC(struct interval) watched; /* the requests' times, with the next to start last */
	s64 watched_until;
};

/* A walk keeps within its instance, so the plain tasks between instances are of no use. */
static void watch_next(struct agenda *agenda, s64 now)
{
	struct interval next = { INT64_MAX, INT64_MAX };

	while (agenda->watched.count && agenda->watched.items[agenda->watched.count - 1].end < now)
		agenda->watched.count--;
	if (agenda->watched.count)
		next = agenda->watched.items[agenda->watched.count - 1];
	agenda->watched_until = next.end;
	timeline__skim_until(agenda->timeline, next.start);
}

static void on_segment(void *context, const struct segment *ended)
{
	struct agenda *agenda = context;

	if (unlikely(ended->end > agenda->watched_until))
		watch_next(agenda, ended->end);
}

static void await_request(struct agenda *agenda, s64 now)
{
	if (agenda->next == agenda->pending.count) {
		window__move(agenda->window, INT64_MAX, now);
		return;
	}
	window__move(agenda->window, agenda->earliest.items[agenda->next], now);
	timeline__set_alarm(agenda->timeline,
			    agenda->pending.items[agenda->next]->instance->time.end + AFTERMATH);
}

static void on_alarm(void *context, s64 time)
{
	struct agenda *agenda = context;
	struct request *request = agenda->pending.items[agenda->next++];

	agenda->on_request(agenda->window, request);
	requests__end(&agenda->requests, request);
	await_request(agenda, time);
}

static int compare_ends(const void *left, const void *right)
{
	const struct request *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(a->instance->time.end, b->instance->time.end) ?: COMPARE(a, b);
}

struct agenda *agenda__new(struct timeline *timeline, struct request *requests, size_t count,
			   request_fn *on_request)
{
	struct agenda *agenda = xcalloc(1, sizeof(*agenda));
	s64 earliest = INT64_MAX;

	agenda->timeline = timeline;
	agenda->on_request = on_request;
	agenda->window = window__new(timeline, &agenda->requests);
	agenda->watched_until = INT64_MAX;
	for (size_t i = 0; i < count; i++) {
		vec_push(&agenda->pending, &requests[i]);
		requests__add(&agenda->requests, &requests[i]);
	}
	vec_sort(&agenda->pending, compare_ends);
	while (count--) {
		earliest = MIN(earliest, agenda->pending.items[count]->instance->time.start);
		*vec_at(&agenda->earliest, count) = earliest;
	}
	await_request(agenda, 0);
	return agenda;
}

void agenda__free(struct agenda *agenda)
{
	window__free(agenda->window);
	vec_for_each(request, &agenda->pending)
		vec_free(&(*request)->visits);
	requests__deinit(&agenda->requests);
	vec_free(&agenda->pending);
	vec_free(&agenda->earliest);
	vec_free(&agenda->watched);
	free(agenda);
}

const struct window *agenda__window(const struct agenda *agenda)
{
	return agenda->window;
}

static int compare_starts(const void *left, const void *right)
{
	return COMPARE(((const struct interval *)right)->start,
		       ((const struct interval *)left)->start);
}

void agenda__allow_skimming(struct agenda *agenda)
{
	vec_for_each(request, &agenda->pending)
		vec_push(&agenda->watched, (*request)->instance->time);
	vec_sort(&agenda->watched, compare_starts);
	watch_next(agenda, 0);
}

int agenda__play(struct agenda *agenda, struct trace_reader *reader)
{
	const struct observer memory = window__observer(agenda->window);
	const struct observer own = { agenda, .segment = on_segment, .alarm = on_alarm };
	int err;

	timeline__observe(agenda->timeline, &memory);
	err = timeline__play(agenda->timeline, reader, &own);
	while (agenda->next < agenda->pending.count)
		on_alarm(agenda, INT64_MAX);
	window__warn_of_limits(agenda->window);
	return err;
}
