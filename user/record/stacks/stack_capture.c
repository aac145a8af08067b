// SPDX-License-Identifier: BSD-3-Clause
#include "record/stacks/stack_capture.h"

#include <fcntl.h>
#include <pthread.h>

#include "record/host/cpus.h"
#include "record/stacks/stack_queue.h"
#include "record/stacks/unwind.h"
#include "util/file.h"
#include "util/log.h"
#include "util/units.h"
#include "wire/counter.h"

#define RETRY_MS 10
#define MAPPING_RING_BYTES (512U << 10)
/* With more than this unwritten the thread waits, and BPF counts what then does not fit. */
#define MAX_FINISHED_BYTES (16U << 20)
/* One stack in this many must be cut short before that is worth a warning. */
#define STUCK_RARITY 20

struct finished {
	byte_vec definitions;
	VEC(struct finished_stack {
		struct record_at_stack record;
		u32 cpu;
	})
	stacks;
	u64 until;
};

struct stack_capture {
	/* The thread's own, while it runs. */
	struct stack_queue *queue;
	struct perf_rings *mappings;
	struct address_spaces spaces;
	struct stack_writer writer;
	struct code_sites *sites;
	u64 count, stuck_count;
	char *stuck_in; /* where most of those ended, if one file has the majority */
	u64 stuck_lead; /* of that file over the others */

	pthread_mutex_t lock;
	struct finished finished;
	struct perf_rings *next_mappings; /* to replace `mappings`, since a CPU has come online */
	bool is_stopping;

	pthread_t thread;
	bool has_thread;
	struct tracer *tracer;
	VEC(u64) incarnations; /* of each CPU, when its perf events were opened */
	struct tally *tally;
	u32 sample_hz;
	struct chunk_builder definitions;
	VEC(struct chunk_builder) cpus;
};

static void define(void *context, const struct record *record)
{
	struct stack_capture *capture = context;

	pthread_mutex_lock(&capture->lock);
	vec_append(&capture->finished.definitions, record, record__size(record));
	pthread_mutex_unlock(&capture->lock);
}

static bool is_stopping(const struct stack_capture *capture)
{
	return __atomic_load_n(&capture->is_stopping, __ATOMIC_ACQUIRE);
}

/* `stack` may be NULL. Returns whether there is room for more. */
static bool publish(struct stack_capture *capture, const struct finished_stack *stack, u64 until)
{
	struct finished *finished = &capture->finished;
	size_t bytes;

	pthread_mutex_lock(&capture->lock);
	if (stack)
		vec_push(&finished->stacks, *stack);
	finished->until = MAX(finished->until, until);
	bytes = finished->definitions.count + finished->stacks.count * sizeof(*stack);
	pthread_mutex_unlock(&capture->lock);
	return bytes < MAX_FINISHED_BYTES;
}

static void follow_mappings(struct stack_capture *capture, u64 until)
{
	perf_rings__read(capture->mappings, until, address_spaces__follow, &capture->spaces);
}

/* Boyer and Moore's majority vote. */
static void count_stuck(struct stack_capture *capture, const char *path)
{
	capture->stuck_count++;
	if (!capture->stuck_lead) {
		free(capture->stuck_in);
		capture->stuck_in = xstrdup(path);
	}
	capture->stuck_lead += strcmp(path, capture->stuck_in) ? -1 : 1;
}

static void take_stack(void *context, const struct raw_stack *raw)
{
	struct stack_capture *capture = context;
	struct finished_stack result = { raw->record, raw->cpu };
	const struct address_space *space = NULL;
	u64 time = raw->record.head.time;
	struct unwound_stack stack;

	follow_mappings(capture, time);
	if (raw->ip)
		space = address_spaces__find(&capture->spaces, (pid_t)raw->record.pid,
					     (pid_t)raw->record.head.tid);
	capture->writer.time = time;
	unwind(capture->sites, space, raw, &stack);
	result.record.stack = stack_writer__stack(&capture->writer, stack.frames, stack.depth);
	capture->count++;
	/* Each Python call takes some 400 bytes, and few builds keep frame pointers. */
	if (stack.is_python && raw->top_size <= RAW_STACK_TOP_BYTES)
		tracer__deepen_stacks(capture->tracer, raw->record.pid);
	if (stack.stuck_in)
		count_stuck(capture, stack.stuck_in);
	if (!publish(capture, &result, time))
		while (!is_stopping(capture) && !publish(capture, NULL, time))
			usleep(RETRY_MS * 1000);
}

/* What was mapped on the new CPU so far has gone unseen, which is as if perf had lost it. */
static void renew_mappings(struct stack_capture *capture)
{
	struct perf_rings *next =
		__atomic_exchange_n(&capture->next_mappings, NULL, __ATOMIC_ACQ_REL);

	if (!next)
		return;
	follow_mappings(capture, UINT64_MAX);
	perf_rings__free(capture->mappings);
	capture->mappings = next;
	address_spaces__follow(&capture->spaces,
			       &(struct perf_item){ .header.type = PERF_RECORD_LOST });
}

static void *work(void *context)
{
	struct stack_capture *capture = context;
	u64 until;

	for (;;) {
		renew_mappings(capture);
		if (!stack_queue__read(capture->queue, take_stack, capture, &until))
			return NULL;
		follow_mappings(capture, until);
		code_sites__name_late(capture->sites, false);
		publish(capture, NULL, until);
	}
}

static int open_mappings(struct perf_rings **mappings)
{
	const struct perf_rings_options options = { .pid = -1,
						    .mappings = true,
						    .ring_bytes = MAPPING_RING_BYTES };
	int err = perf_rings__new(options, mappings);

	if (err)
		return fail(
			-err,
			"cannot follow where code is loaded: %s; -g and -F need perf events, with CAP_SYS_ADMIN if kernel.perf_event_paranoid is 3, and outside any sandbox that forbids them",
			strerror(-err));
	return 0;
}

/* Returns how many CPUs have come online since the last call, or a negative errno. */
static int sample_new_cpus(struct stack_capture *capture)
{
	int count = 0;

	for (u32 cpu = 0; cpu < tracer__cpu_count(capture->tracer); cpu++) {
		u64 *known = vec_at(&capture->incarnations, cpu), now = cpu__incarnation(cpu);
		int err;

		if (!now || now == *known)
			continue;
		err = tracer__sample_cpu(capture->tracer, cpu);
		if (err)
			return err;
		*known = now;
		count++;
	}
	return count;
}

int stack_capture__follow_cpus(struct stack_capture *capture)
{
	int count = sample_new_cpus(capture), err;
	struct perf_rings *mappings = NULL;

	if (count <= 0)
		return count;
	err = open_mappings(&mappings);
	perf_rings__free(__atomic_exchange_n(&capture->next_mappings, mappings, __ATOMIC_ACQ_REL));
	return err ?: count;
}

/* Above this the kernel holds samples back, and tells BPF nothing of it. */
static u64 max_sample_hz(void)
{
	byte_vec text = {};
	u64 hz;

	read_file_at(AT_FDCWD, "/proc/sys/kernel/perf_event_max_sample_rate", 32, &text);
	hz = text.count ? strtoull((char *)text.items, NULL, 10) : UINT64_MAX;
	vec_free(&text);
	return hz;
}

static int start(struct stack_capture *capture, const struct targets *targets)
{
	int cpus = sample_new_cpus(capture);
	int err = cpus < 0 ? cpus : open_mappings(&capture->mappings);

	if (err)
		return err;
	vec_for_each(root, &targets->roots)
		address_spaces__find(&capture->spaces, root->pid, procfs__live_thread(root->pid));
	err = -stack_queue__new(tracer__stack_ring(capture->tracer), &capture->queue);
	if (!err)
		err = pthread_create(&capture->thread, NULL, work, capture);
	if (err)
		return fail(err, "cannot read the ring of stacks: %s; try a smaller --buffer-size",
			    strerror(err));
	capture->has_thread = true;
	return 0;
}

int stack_capture__new(struct tracer *tracer, struct capture *owner, struct stack_capture **result)
{
	struct chunk_sink sink = owner->sink;
	u64 max_hz = max_sample_hz();
	struct stack_capture *capture;
	int err;

	if (owner->options->sample_hz > max_hz)
		return fail(
			ERANGE,
			"the kernel takes no more than %" PRIu64
			" samples a second; lower -F, or raise kernel.perf_event_max_sample_rate",
			(uint64_t)max_hz);
	capture = xmalloc(sizeof(*capture));
	*capture = (struct stack_capture){ .writer = { .define = define, .context = capture },
					   .lock = PTHREAD_MUTEX_INITIALIZER,
					   .finished.until = read_clock(CLOCK_MONOTONIC),
					   .tracer = tracer,
					   .tally = &owner->result.tally,
					   .sample_hz = owner->options->sample_hz };
	capture->sites = code_sites__new(&capture->writer);
	chunk_builder__init(&capture->definitions, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	for (u32 cpu = 0; cpu < tracer__cpu_count(tracer); cpu++)
		chunk_builder__init(vec_at(&capture->cpus, cpu), sink, CHUNK_EVENTS, cpu);
	err = start(capture, owner->targets);
	if (err)
		stack_capture__free(capture);
	else
		*result = capture;
	return err;
}

static void stop(struct stack_capture *capture)
{
	__atomic_store_n(&capture->is_stopping, true, __ATOMIC_RELEASE);
	if (capture->has_thread) {
		stack_queue__close(capture->queue);
		pthread_join(capture->thread, NULL);
	}
	capture->has_thread = false;
}

void stack_capture__free(struct stack_capture *capture)
{
	if (!capture)
		return;
	stop(capture);
	stack_queue__free(capture->queue);
	perf_rings__free(capture->mappings);
	perf_rings__free(capture->next_mappings);
	vec_free(&capture->incarnations);
	address_spaces__clear(&capture->spaces);
	code_sites__free(capture->sites);
	stack_writer__deinit(&capture->writer);
	vec_free(&capture->finished.definitions);
	vec_free(&capture->finished.stacks);
	chunk_builder__deinit(&capture->definitions);
	vec_for_each(builder, &capture->cpus)
		chunk_builder__deinit(builder);
	vec_free(&capture->cpus);
	free(capture->stuck_in);
	free(capture);
}

int stack_capture__write(struct stack_capture *capture, s64 *complete_until)
{
	struct finished taken;
	int err = 0;

	pthread_mutex_lock(&capture->lock);
	taken = capture->finished;
	capture->finished = (struct finished){ .until = taken.until };
	pthread_mutex_unlock(&capture->lock);
	for (size_t at = 0; !err && at < taken.definitions.count;) {
		const struct record *record = (const void *)(taken.definitions.items + at);

		err = chunk_builder__add(&capture->definitions, record);
		at += record__size(record);
	}
	err = err ?: chunk_builder__flush(&capture->definitions);
	vec_for_each(stack, &taken.stacks) {
		tally__add(capture->tally, &stack->record.head);
		err = err
			      ?: chunk_builder__add(&capture->cpus.items[stack->cpu],
						    &stack->record.head);
	}
	vec_for_each(builder, &capture->cpus)
		err = err ?: chunk_builder__flush(builder);
	*complete_until = MIN(*complete_until, (s64)taken.until);
	vec_free(&taken.definitions);
	vec_free(&taken.stacks);
	return err;
}

int stack_capture__finish(struct stack_capture *capture)
{
	stop(capture);
	code_sites__name_late(capture->sites, true);
	if (capture->sample_hz > max_sample_hz())
		log_warning(
			"samples are missing, since kernel.perf_event_max_sample_rate fell below -F during the recording; lower -F, or raise it again");
	if (capture->stuck_count * STUCK_RARITY > capture->count)
		log_warning(
			"%s of %s stacks lack their outer callers, since frame pointers are missing, as in %s; build with -fno-omit-frame-pointer",
			format_count(capture->stuck_count).text, format_count(capture->count).text,
			capture->stuck_in);
	return stack_capture__write(capture, &(s64){ 0 });
}
