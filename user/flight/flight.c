// SPDX-License-Identifier: BSD-3-Clause
/* Keeps the latest rounds in memory, and decides when to dump them. */
#include "flight/destination.h"
#include "flight/dump.h"
#include "util/log.h"
#include "util/units.h"

/* A dump reaches this far before and after the task that fired it, if memory allows. */
#define CONTEXT (200 * NS_PER_MS)
/* How long a dump waits for that task to end. */
#define PATIENCE NS_PER_S
/* What the buffer may hold if it was given a duration, and beyond its size for a trigger. */
#define MAX_TIMED_BYTES (256U << 20)
#define MAX_EXTRA_BYTES (32U << 20)

/* A trigger that has fired, and whose dump is yet to be written. */
struct firing {
	const struct span *open_span; /* only to be compared */
	char *reason;		      /* NULL if there is none */
	char *task_fact;
	s64 start;
	s64 due;
};

struct flight {
	struct destination destination;
	const struct destination_options *options;
	struct trace_files *files;
	struct rounds rounds;
	struct past *past;
	struct round *oldest, *newest;
	u64 bytes;
	struct triggers *triggers; /* or NULL */
	struct firing firing;
	s64 look_back; /* a task that fires began about this much earlier */
	s64 quiet_until;
	struct dump *dump; /* that is being written */
	struct dump_counts counts;
	u64 suppressed_and_told;
	bool has_warned;
};

static void on_end(void *context, const struct excess *excess)
{
	struct firing *firing = &((struct flight *)context)->firing;

	if (excess->span != firing->open_span)
		return;
	free(firing->reason);
	firing->reason = excess__describe(excess);
	firing->open_span = NULL;
	firing->due = excess->time + CONTEXT;
}

static bool on_excess(void *context, const struct excess *excess)
{
	const struct span *span = excess->span;
	struct flight *flight = context;

	/* One that is still open gets its turn later. */
	if (flight->firing.reason || excess->time < flight->quiet_until) {
		flight->counts.suppressed += !excess->is_open;
		return false;
	}
	flight->firing = (struct firing){
		.open_span = excess->is_open ? span : NULL,
		.reason = excess__describe(excess),
		.task_fact = xasprintf("trigger_task=%u %" PRId64 " %s", span->thread->tid,
				       span->start, span->label->name),
		.start = span->start,
		.due = excess->time + (excess->is_open ? PATIENCE : CONTEXT),
	};
	return true;
}

static void finish_dump(struct flight *flight)
{
	u64 size;

	if (flight->dump)
		++*(dump__finish(flight->dump, &size) ? &flight->counts.lost
						      : &flight->counts.written);
	flight->dump = NULL;
}

static void start_dump(struct flight *flight, const char *reason, const char *task_fact)
{
	u64 untold = flight->counts.suppressed - flight->suppressed_and_told;
	char *fact = xasprintf("trigger=%s", reason);

	finish_dump(flight);
	flight->dump = dump__start(flight->files, flight->past, flight->oldest,
				   (const char *[]){ fact, task_fact, NULL },
				   untold ? xasprintf("%s; suppressed since the last dump: %s",
						      reason, format_count(untold).text)
					  : xstrdup(reason));
	flight->suppressed_and_told = flight->counts.suppressed;
	free(fact);
}

static void forget_firing(struct firing *firing)
{
	free(firing->reason);
	free(firing->task_fact);
	*firing = (struct firing){};
}

static void dump_for_trigger(struct flight *flight)
{
	start_dump(flight, flight->firing.reason, flight->firing.task_fact);
	flight->quiet_until = triggers__reached(flight->triggers) + flight->options->cooldown;
	forget_firing(&flight->firing);
}

static void dump_for_signal(struct flight *flight)
{
	if (flight->files->stream < 0)
		start_dump(flight, "SIGUSR2", NULL);
	else
		log_warning("%s takes one trace, at the end; for dumps, name a file with -o",
			    flight->files->name);
}

static u64 byte_limit(const struct flight *flight)
{
	return flight->options->flight_bytes ?: MAX_TIMED_BYTES;
}

/* The triggers run behind, and what they are about to fire on must still be here. */
static bool may_yet_be_dumped(const struct flight *flight, const struct round *round)
{
	s64 from;

	if (!flight->triggers || flight->bytes > byte_limit(flight) + MAX_EXTRA_BYTES)
		return false;
	from = flight->firing.reason ? flight->firing.start
				     : triggers__reached(flight->triggers) - flight->look_back;
	return round->end >= from - CONTEXT;
}

static bool is_surplus(struct flight *flight, const struct round *round)
{
	s64 wanted = flight->options->flight_ns;

	/* The last round holds only the end. */
	if (round == flight->newest || round->next->is_last || may_yet_be_dumped(flight, round))
		return false;
	if (wanted && flight->newest->end - round->end >= wanted)
		return true;
	if (flight->bytes <= byte_limit(flight))
		return false;
	if (wanted && !flight->has_warned)
		log_warning("%s does not fit in %s, so less is kept; give --flight a size instead",
			    format_duration(wanted).text, format_size(MAX_TIMED_BYTES).text);
	flight->has_warned = true;
	return true;
}

static void drop_oldest(struct flight *flight)
{
	struct round *round = flight->oldest;

	flight->oldest = round->next;
	flight->bytes -= round->list.bytes;
	round__release(round);
}

static void trim(struct flight *flight)
{
	while (is_surplus(flight, flight->oldest)) {
		past__add(flight->past, flight->oldest);
		drop_oldest(flight);
	}
	destination__set_size(&flight->destination, flight->bytes);
}

static bool is_firing_due(const struct flight *flight, const struct round *round)
{
	const struct firing *firing = &flight->firing;

	return firing->reason &&
	       (round->is_last || flight->bytes > byte_limit(flight) + MAX_EXTRA_BYTES ||
		(round->complete_until >= firing->due &&
		 (!firing->open_span || triggers__reached(flight->triggers) >= firing->due)));
}

static int take_round(void *context, struct round *round)
{
	struct flight *flight = context;

	*(flight->oldest ? &flight->newest->next : &flight->oldest) = round;
	flight->newest = round;
	flight->bytes += round->list.bytes;
	if (flight->files->is_tentative)
		return 0;
	if (flight->dump && dump__is_done(flight->dump))
		finish_dump(flight);
	if ((!flight->dump || round->is_last) && is_firing_due(flight, round))
		dump_for_trigger(flight);
	/* What was there when the signal came stays until it has been dumped. */
	if (!__atomic_load_n(&flight->destination.requested_at, __ATOMIC_RELAXED) ||
	    flight->bytes > byte_limit(flight) + MAX_EXTRA_BYTES)
		trim(flight);
	if ((!flight->dump || round->is_last) &&
	    destination__take_request(&flight->destination,
				      round->is_last ? INT64_MAX : round->complete_until)) {
		dump_for_signal(flight);
		/* By the next round another signal may be waiting. */
		trim(flight);
	}
	destination__set_counts(&flight->destination, flight->counts);
	return 0;
}

static int write_chunk(void *context, const struct chunk *chunk)
{
	struct flight *flight = context;

	if (flight->triggers)
		triggers__feed(flight->triggers, chunk);
	if (chunk->header.kind != CHUNK_HOST)
		return rounds__add(&flight->rounds, chunk);
	past__set_host(flight->past, chunk);
	return 0;
}

static int close_flight(struct destination *destination, u64 *size)
{
	struct flight *flight = container_of(destination, struct flight, destination);
	int err = rounds__flush(&flight->rounds);

	finish_dump(flight);
	destination__set_counts(destination, flight->counts);
	*size = 0;
	if (flight->oldest && !flight->files->is_tentative) {
		err = dump__finish(dump__start(flight->files, flight->past, flight->oldest,
					       (const char *[]){ NULL }, NULL),
				   size);
		if (flight->triggers || flight->counts.written || flight->counts.lost)
			log_note("dumps: %s written, %s lost, %s suppressed%s",
				 format_count(flight->counts.written).text,
				 format_count(flight->counts.lost).text,
				 format_count(flight->counts.suppressed).text,
				 flight->counts.suppressed ? " (see --cooldown)" : "");
	}
	while (flight->oldest)
		drop_oldest(flight);
	forget_firing(&flight->firing);
	triggers__free(flight->triggers);
	rounds__deinit(&flight->rounds);
	past__free(flight->past);
	free(flight);
	return err;
}

/* Better now than at the first dump, which may be weeks away. */
static int try_folder(struct trace_files *files)
{
	char *name;
	int fd = trace_files__create_temporary(files, &name);

	if (fd < 0)
		return fd;
	close(fd);
	trace_files__remove(files, name);
	free(name);
	return 0;
}

int flight__new(const struct destination_options *options, struct trace_files *files,
		struct destination **result)
{
	struct flight *flight = xmalloc(sizeof(*flight));

	*flight = (struct flight){
		.destination = { .write = write_chunk, .close = close_flight },
		.options = options,
		.files = files,
		.rounds = { .take = take_round, .context = flight },
		.past = past__new(),
	};
	vec_for_each(trigger, &options->triggers)
		flight->look_back = CLAMP(trigger->limit, flight->look_back, PATIENCE);
	if (options->triggers.count)
		flight->triggers = triggers__new(
			&options->triggers, (struct trigger_listener){ flight, on_excess, on_end });
	*result = &flight->destination;
	return files->stream < 0 ? try_folder(files) : 0;
}
