// SPDX-License-Identifier: BSD-3-Clause
#include "record/tracefs/tracepoint_capture.h"

#include <fcntl.h>
#include <kbuffer.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <tracefs.h>

#include "record/host/cpus.h"
#include "record/tracefs/trace_instance.h"
#include "record/tracefs/tracepoint_choice.h"
#include "record/tracefs/tracepoint_filter.h"
#include "store/tracepoint_writer.h"
#include "util/log.h"
#include "util/units.h"

#define MAX_DEFAULT_BUFFER (8L << 20)
#define DEFAULT_BUFFERS_TOTAL (128L << 20)
#define MAX_READY 64

struct enabled_tracepoint {
	const struct chosen_tracepoint *chosen;
	char *format; /* NULL once it is in the trace */
	u64 id;
	bool is_own; /* it is taken for the thread that it fires on, and for no other */
};

/* One CPU's buffer in one instance. */
struct buffer {
	struct trace_instance *instance;
	int fd;
	u32 cpu;
	struct chunk_builder events;
	u64 lost; /* as far as it is in the trace */
	bool was_read;
};

struct tracepoint_capture {
	struct capture *owner;
	const struct tracer *tracer;
	tracepoint_choice choice;
	struct trace_instance instances[TRACEPOINT_SCOPES];
	struct tracepoint_filter filter; /* of the targets' instance */
	VEC(struct buffer) buffers;
	VEC(bool) has_buffers; /* for each CPU that there can be */
	struct map enabled;    /* by the kernel's number for it */
	struct chunk_builder definitions;
	struct kbuffer *parser;
	void *page;
	size_t page_size;
	u32 buffer_bytes;
	int epoll_fd;
	pid_t own_pid;
	u32 last_tid; /* of this page, as last asked about */
	bool last_is_offspring;
	s64 read_began;
	s64 counted_until;  /* loss before this is in the trace */
	s64 followed_until; /* targets from before this are in the filter */
	u64 late_targets;
};

int tracepoint_capture__new(const struct session_options *options, const struct tracer *tracer,
			    struct tracepoint_capture **result)
{
	long cpus = MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
	struct tracepoint_capture *capture;
	int err = trace_root__open();

	if (err)
		return fail(
			-err,
			"cannot mount tracefs: %s; -e needs root or CAP_SYS_ADMIN for that, and CONFIG_FTRACE",
			strerror(-err));
	/* Tracefs knows threads only by their ids in that namespace. */
	if (!procfs__in_first_pid_namespace())
		return fail(
			ENOTSUP,
			"-e does not work inside a pid namespace; record from the host, or start the container with --pid=host");
	capture = *result = xcalloc(1, sizeof(*capture));
	capture->tracer = tracer;
	capture->epoll_fd = -1;
	*vec_at(&capture->has_buffers, cpus - 1) = false;
	capture->own_pid = getpid();
	capture->page_size = getpagesize();
	capture->page = xmalloc(capture->page_size);
	capture->buffer_bytes =
		options->ring_bytes ?: MIN(MAX_DEFAULT_BUFFER, DEFAULT_BUFFERS_TOTAL / cpus);
	capture->parser = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);
	if (!capture->parser)
		out_of_memory();
	return tracepoint_choice__add(&capture->choice, options->tracepoints.items,
				      options->tracepoints.count);
}

void tracepoint_capture__free(struct tracepoint_capture *capture)
{
	if (!capture)
		return;
	close_fd(&capture->epoll_fd);
	vec_for_each(buffer, &capture->buffers) {
		close_fd(&buffer->fd);
		chunk_builder__deinit(&buffer->events);
	}
	for (int scope = 0; scope < TRACEPOINT_SCOPES; scope++)
		trace_instance__remove(&capture->instances[scope]);
	map_for_each(entry, &capture->enabled)
		free(((struct enabled_tracepoint *)entry->value)->format);
	if (capture->owner)
		chunk_builder__deinit(&capture->definitions);
	map__free_values(&capture->enabled);
	vec_free(&capture->buffers);
	vec_free(&capture->has_buffers);
	tracepoint_filter__deinit(&capture->filter);
	tracepoint_choice__free(&capture->choice);
	kbuffer_free(capture->parser);
	free(capture->page);
	free(capture);
}

static int start_filter(struct tracepoint_capture *capture, struct trace_instance *instance)
{
	pid_vec processes = {};
	int err;

	capture->filter.instance = instance;
	map_for_each(entry, &capture->owner->targets->live)
		vec_push(&processes, (pid_t)entry->key);
	err = tracepoint_filter__start(&capture->filter, &processes);
	vec_free(&processes);
	/* Otherwise every new target is the child of one. */
	if (!err && capture->owner->options->scope != TARGET_SCOPE_CHOSEN)
		err = tracepoint_filter__watch_forks(&capture->filter);
	return err;
}

static int watch(struct tracepoint_capture *capture, int fd, u64 index)
{
	struct epoll_event event = { .events = EPOLLIN, .data.u64 = index };

	if (epoll_ctl(capture->epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return fail(errno, "cannot wait for tracepoints: %s", strerror(errno));
	return 0;
}

static int open_buffer(struct tracepoint_capture *capture, struct trace_instance *instance, u32 cpu)
{
	struct buffer buffer = { .instance = instance, .cpu = cpu };
	char path[64];

	snprintf(path, sizeof(path), "per_cpu/cpu%u/trace_pipe_raw", cpu);
	buffer.fd = tracefs_instance_file_open(instance->handle, path,
					       O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (buffer.fd < 0)
		return errno == ENOENT || errno == ENODEV
			       ? 0
			       : fail(errno, "cannot open %s in tracefs: %s", path,
				      strerror(errno));
	chunk_builder__init(&buffer.events, capture->owner->sink, CHUNK_EVENTS, cpu);
	vec_push(&capture->buffers, buffer);
	return watch(capture, buffer.fd, capture->buffers.count - 1);
}

/* A CPU that was never online has no buffer, and its file would wake us for ever. */
static int open_missing_buffers(struct tracepoint_capture *capture)
{
	int err = 0;

	for (u32 cpu = 0; cpu < capture->has_buffers.count; cpu++) {
		if (capture->has_buffers.items[cpu] || !cpu__incarnation(cpu))
			continue;
		capture->has_buffers.items[cpu] = true;
		for (int scope = 0; !err && scope < TRACEPOINT_SCOPES; scope++)
			if (capture->instances[scope].handle)
				err = open_buffer(capture, &capture->instances[scope], cpu);
	}
	return err;
}

static int make_instance(struct tracepoint_capture *capture, enum tracepoint_scope scope)
{
	struct trace_instance *instance = &capture->instances[scope];
	int err = trace_instance__make(instance, capture->buffer_bytes);

	if (!err && scope == TRACEPOINT_OF_TARGETS)
		err = start_filter(capture, instance);
	return err;
}

/* The kernel lets a switch or a wake-up through for the sake of either of its threads. */
static bool is_own(const struct chosen_tracepoint *chosen)
{
	return chosen->scope == TRACEPOINT_OF_TARGETS &&
	       strcmp(chosen->name, "sched_switch") != 0 &&
	       strncmp(chosen->name, "sched_wak", strlen("sched_wak")) != 0;
}

static int enable(struct tracepoint_capture *capture, const struct chosen_tracepoint *chosen)
{
	struct enabled_tracepoint *enabled;
	char *format;
	int type = trace_instance__enable(&capture->instances[chosen->scope], chosen->system,
					  chosen->name, &format);

	if (type < 0)
		return type;
	enabled = map__get_or_make(&capture->enabled, type, sizeof(*enabled));
	free(enabled->format);
	*enabled = (struct enabled_tracepoint){ .chosen = chosen,
						.format = format,
						.is_own = is_own(chosen) };
	return 0;
}

int tracepoint_capture__attach(struct tracepoint_capture *capture, struct capture *owner)
{
	int err;

	capture->owner = owner;
	chunk_builder__init(&capture->definitions, owner->sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	capture->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	err = watch(capture, owner->fd, UINT64_MAX);
	owner->fd = capture->epoll_fd;
	vec_for_each(chosen, &capture->choice) {
		if (!err && !capture->instances[chosen->scope].handle)
			err = make_instance(capture, chosen->scope);
		err = err ?: enable(capture, chosen);
	}
	return err ?: open_missing_buffers(capture);
}

int tracepoint_capture__set_recording(struct tracepoint_capture *capture, bool is_on)
{
	int err = 0;

	if (is_on)
		capture->followed_until = capture->counted_until = monotonic_now();
	for (int scope = 0; !err && scope < TRACEPOINT_SCOPES; scope++)
		if (capture->instances[scope].handle)
			err = trace_instance__set(&capture->instances[scope], "tracing_on",
						  is_on ? "1" : "0");
	return err;
}

/* Only the formats that are used go into the trace, each ahead of its first event. */
static int define(struct tracepoint_capture *capture, struct enabled_tracepoint *enabled)
{
	int err = write_tracepoint_format(&capture->definitions, enabled->chosen->system,
					  enabled->chosen->name, enabled->format, &enabled->id);

	free(enabled->format);
	enabled->format = NULL;
	return err ?: chunk_builder__flush(&capture->definitions);
}

/* Tracefs follows new threads only together with new processes. */
static bool is_unwanted_child(struct tracepoint_capture *capture, u32 tid)
{
	if (!capture->owner->options->no_children)
		return false;
	if (tid != capture->last_tid)
		capture->last_is_offspring = tracer__is_offspring(capture->tracer, (pid_t)tid);
	capture->last_tid = tid;
	return capture->last_is_offspring;
}

static int take_event(struct tracepoint_capture *capture, struct buffer *buffer, const void *data,
		      size_t size, u64 time)
{
	struct tally *tally = &capture->owner->result.tally;
	const struct tracepoint_common *common = data;
	struct enabled_tracepoint *enabled = map__get(&capture->enabled, common->type);
	int err;

	tracepoint_filter__see(&capture->filter, common, size);
	/* What the recorder does is not wanted, but what interrupts it is. */
	if (!enabled ||
	    (common->tid == (u32)capture->own_pid && !(common->flags & TRACEPOINT_IN_INTERRUPT)))
		return 0;
	if (enabled->is_own && is_unwanted_child(capture, common->tid))
		return 0;
	err = enabled->format ? define(capture, enabled) : 0;
	tally->tracepoints++;
	tally->bytes += sizeof(struct record_tracepoint) + size;
	return err
		       ?: write_tracepoint(
				  &buffer->events,
				  (struct tracepoint_origin){ .time = time, .tid = common->tid },
				  enabled->id, data, size);
}

static int take_page(struct tracepoint_capture *capture, struct buffer *buffer)
{
	unsigned long long time;
	int err = 0;

	capture->last_tid = UINT32_MAX;
	kbuffer_load_subbuffer(capture->parser, capture->page);
	for (void *data = kbuffer_read_event(capture->parser, &time); !err && data;
	     data = kbuffer_next_event(capture->parser, &time))
		err = take_event(capture, buffer, data, kbuffer_event_size(capture->parser), time);
	return err;
}

/* Once round the buffer takes all that was there at the start, however fast more comes. */
static int read_buffer(struct tracepoint_capture *capture, struct buffer *buffer)
{
	size_t pages = capture->buffer_bytes / capture->page_size;
	int err = 0;

	for (pages += pages / 64 + 4; !err && pages; pages--) {
		ssize_t size = read(buffer->fd, capture->page, capture->page_size);

		if (size < 0 && errno != EAGAIN && errno != EINTR)
			return fail(errno, "cannot read the tracepoints of CPU %u: %s", buffer->cpu,
				    strerror(errno));
		if (size <= 0)
			break;
		buffer->was_read = true;
		err = take_page(capture, buffer);
		/* It has caught up, and would go on to take the events one by one. */
		if ((size_t)kbuffer_subbuffer_size(capture->parser) < capture->page_size / 2 &&
		    (s64)kbuffer_timestamp(capture->parser) > capture->read_began)
			break;
	}
	return err;
}

int tracepoint_capture__read(struct tracepoint_capture *capture)
{
	struct epoll_event ready[MAX_READY];
	int count = epoll_wait(capture->epoll_fd, ready, MAX_READY, 0), err = 0;

	capture->read_began = monotonic_now();
	for (int i = 0; !err && i < count; i++)
		if (ready[i].data.u64 < capture->buffers.count)
			err = read_buffer(capture, &capture->buffers.items[ready[i].data.u64]);
	return err;
}

static u64 read_lost(const struct buffer *buffer)
{
	static const char *const keys[] = { "\noverrun: ", "\ncommit overrun: ",
					    "\ndropped events: " };
	char path[64], *stats;
	u64 lost = 0;

	snprintf(path, sizeof(path), "per_cpu/cpu%u/stats", buffer->cpu);
	stats = tracefs_instance_file_read(buffer->instance->handle, path, NULL);
	for (size_t i = 0; stats && i < ARRAY_SIZE(keys); i++) {
		const char *line = strstr(stats, keys[i]);

		lost += line ? strtoull(line + strlen(keys[i]), NULL, 10) : 0;
	}
	free(stats);
	return lost;
}

/* In a chunk of its own, since it begins before the events that were just written. */
static int write_loss(struct tracepoint_capture *capture, struct buffer *buffer)
{
	u64 lost = read_lost(buffer);
	struct record_loss loss = {
		.head = { RECORD_HEAD(RECORD_LOSS, loss), .time = capture->counted_until },
		.until = monotonic_now(),
		.count = lost - buffer->lost,
		.what = LOSS_TRACEPOINT,
	};

	if (lost <= buffer->lost)
		return 0;
	buffer->lost = lost;
	capture->owner->result.tally.lost[LOSS_TRACEPOINT] += loss.count;
	return chunk_builder__add(&buffer->events, &loss.head)
		       ?: chunk_builder__flush(&buffer->events);
}

int tracepoint_capture__write_all(struct tracepoint_capture *capture)
{
	int err = open_missing_buffers(capture);

	capture->read_began = monotonic_now();
	vec_for_each(buffer, &capture->buffers) {
		err = err ?: read_buffer(capture, buffer) ?: chunk_builder__flush(&buffer->events);
		/* Only a buffer that was full can have lost events. */
		if (!err && buffer->was_read)
			err = write_loss(capture, buffer);
		buffer->was_read = false;
	}
	/* Whoever joined since the last call may be made known only before the next. */
	capture->followed_until = capture->counted_until;
	capture->counted_until = capture->read_began;
	tracepoint_filter__end_round(&capture->filter);
	return err;
}

/* How many events they had is not known, so each counts as one. */
static int write_late_targets(struct tracepoint_capture *capture, u64 count)
{
	const struct record_loss loss = {
		.head = { RECORD_HEAD(RECORD_LOSS, loss), .time = capture->followed_until },
		.until = monotonic_now(),
		.count = count,
		.what = LOSS_TRACEPOINT,
	};
	struct chunk_builder events;
	int err;

	capture->late_targets += count;
	chunk_builder__init(&events, capture->owner->sink, CHUNK_EVENTS, CHUNK_NO_CPU);
	err = chunk_builder__add(&events, &loss.head) ?: chunk_builder__flush(&events);
	chunk_builder__deinit(&events);
	return err;
}

int tracepoint_capture__follow(struct tracepoint_capture *capture, const pid_vec *processes)
{
	u64 late = 0;
	int err = 0;

	if (!capture->filter.instance)
		return 0;
	/* The filter must have seen their forks. */
	capture->read_began = monotonic_now();
	vec_for_each(buffer, &capture->buffers)
		err = err ?: read_buffer(capture, buffer);
	err = err ?: tracepoint_filter__add(&capture->filter, processes, &late);
	return err ?: late ? write_late_targets(capture, late) : 0;
}

int tracepoint_capture__finish(struct tracepoint_capture *capture)
{
	if (capture->late_targets)
		log_warning(
			"-e missed the first events, for about 0.1 s, of each process that became a target while recording; the trace counts one lost tracepoint event for each, %s in all. To miss none, name the process with -p or start it after --",
			format_count(capture->late_targets).text);
	return tracepoint_capture__write_all(capture);
}
