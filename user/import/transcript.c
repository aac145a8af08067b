// SPDX-License-Identifier: BSD-3-Clause
#include "import/marker_batches.h"
#include "store/tracepoint_writer.h"

/* Bounds the memory of all CPUs' chunks together. */
#define MAX_UNFLUSHED_RECORDS 200000

struct transcript *transcript__new(struct chunk_sink sink, struct clock_evidence *evidence)
{
	struct transcript *transcript = xcalloc(1, sizeof(*transcript));

	transcript->sink = sink;
	transcript->evidence = evidence;
	transcript->start = UINT64_MAX;
	chunk_builder__init(&transcript->definitions, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	marker_batches__init(&transcript->batches, sink);
	return transcript;
}

void transcript__free(struct transcript *transcript)
{
	if (!transcript)
		return;
	vec_for_each(cpu, &transcript->cpus)
		chunk_builder__deinit(&cpu->events);
	chunk_builder__deinit(&transcript->no_cpu.events);
	chunk_builder__deinit(&transcript->definitions);
	marker_batches__deinit(&transcript->batches);
	map__free_values(&transcript->threads);
	map__free_values(&transcript->process_names);
	vec_free(&transcript->cpus);
	vec_free(&transcript->buffers);
	free(transcript);
}

int transcript__error(const struct transcript *transcript)
{
	return transcript->error;
}

u64 transcript__time(const struct transcript *transcript, u64 time)
{
	return transcript->evidence->is_unwanted ? time % LATEST_TIME : time;
}

u64 transcript__start(const struct transcript *transcript)
{
	return transcript->start;
}

bool transcript__is_empty(const struct transcript *transcript)
{
	return transcript->start == UINT64_MAX;
}

struct chunk_builder *transcript__definitions(struct transcript *transcript)
{
	return &transcript->definitions;
}

static struct known_cpu *find_cpu(struct transcript *transcript, u32 cpu)
{
	return cpu < TRANSCRIPT_MAX_CPUS ? vec_at(&transcript->cpus, cpu) : &transcript->no_cpu;
}

static void flush_cpu(struct transcript *transcript, struct known_cpu *cpu)
{
	if (cpu->events.encoder && !transcript->error)
		transcript->error = chunk_builder__flush(&cpu->events);
	chunk_builder__deinit(&cpu->events);
}

static void flush_cpus(struct transcript *transcript)
{
	vec_for_each(cpu, &transcript->cpus)
		flush_cpu(transcript, cpu);
	flush_cpu(transcript, &transcript->no_cpu);
	transcript->unflushed = 0;
}

/* Returns where a CPU's next record goes. */
static struct chunk_builder *next_place(struct transcript *transcript, u32 number)
{
	struct known_cpu *cpu = find_cpu(transcript, number);

	if (++transcript->unflushed >= MAX_UNFLUSHED_RECORDS)
		flush_cpus(transcript);
	if (!cpu->events.encoder)
		chunk_builder__init(&cpu->events, transcript->sink, CHUNK_EVENTS,
				    number < TRANSCRIPT_MAX_CPUS ? number : CHUNK_NO_CPU);
	return &cpu->events;
}

static void put(struct transcript *transcript, u32 cpu, const struct record *record)
{
	struct chunk_builder *events = next_place(transcript, cpu);

	transcript->error = transcript->error ?: chunk_builder__add(events, record);
}

static struct record_task task_record(enum record_kind kind, const struct known_thread *thread,
				      u64 time)
{
	struct record_task task = { .head = { RECORD_HEAD(kind, task), thread->tid, time },
				    .pid = thread->pid,
				    .flags =
					    thread->is_target && thread->pid ? TASK_IS_TARGET : 0 };

	memcpy(task.comm, thread->comm, sizeof(task.comm));
	return task;
}

/* What we learn late of a thread that was there from the start holds from the start. */
static void define_thread(struct transcript *transcript, const struct known_thread *thread)
{
	struct record_task task = task_record(RECORD_EXISTS, thread, transcript->start);

	if (thread->tid && !thread->is_forked && !transcript->error)
		transcript->error = chunk_builder__add(&transcript->definitions, &task.head);
}

static void set_name(struct transcript *transcript, struct known_thread *thread, const char *comm)
{
	size_t length = strnlen(comm, BATCH_THREAD_NAME_SIZE - 1);
	u64 long_name = length < COMM_SIZE ? 0 : hash_bytes(comm, length);

	if (strncmp(thread->comm, comm, COMM_SIZE - 1) != 0) {
		memset(thread->comm, 0, COMM_SIZE);
		memcpy(thread->comm, comm, MIN(length, COMM_SIZE - 1));
		thread->is_news = true;
	}
	/* Our own export has the names that threads gave themselves. */
	if (long_name != thread->long_name) {
		struct record_thread_name name = { .head = { RECORD_HEAD(RECORD_THREAD_NAME, name),
							     thread->tid, transcript->end },
						   .pid = thread->pid };

		memcpy(name.name, comm, long_name ? length : 0);
		put(transcript, CHUNK_NO_CPU, &name.head);
		thread->long_name = long_name;
	}
}

static struct known_thread *learn(struct transcript *transcript, const struct named_thread *named,
				  bool is_name_current)
{
	struct known_thread *thread =
		map__get_or_make(&transcript->threads, named->tid, sizeof(*thread));

	thread->tid = named->tid;
	if (!named->tid)
		return thread;
	if (named->pid && named->pid != thread->pid) {
		/* The id has been used again, and a reader will start a new thread too. */
		if (thread->pid) {
			define_thread(transcript, thread);
			*thread = (struct known_thread){ .tid = named->tid, .is_forked = true };
		}
		thread->pid = named->pid;
		thread->is_news = true;
	}
	if (named->comm && *named->comm && (is_name_current || !*thread->comm))
		set_name(transcript, thread, named->comm);
	return thread;
}

static void put_task(struct transcript *transcript, const struct origin *origin,
		     enum record_kind kind, struct known_thread *thread, u32 other_tid, u32 flags)
{
	struct record_task task = task_record(kind, thread, origin->time);

	task.other_tid = other_tid;
	task.flags |= flags;
	if (kind == RECORD_FORK && thread->pid == thread->tid)
		task.parent_pid = transcript__pid_of(transcript, other_tid);
	thread->is_news = false;
	put(transcript, origin->cpu, &task.head);
}

/* Tells the trace what it does not yet know of a thread. */
static void announce(struct transcript *transcript, const struct origin *origin,
		     struct known_thread *thread)
{
	if (thread->is_news)
		put_task(transcript, origin, RECORD_EXISTS, thread, 0, 0);
}

void transcript__make_target(struct transcript *transcript, const struct origin *origin,
			     struct known_thread *thread)
{
	bool is_running = find_cpu(transcript, origin->cpu)->occupant == thread->tid;

	if (thread->is_target && !thread->is_news)
		return;
	thread->is_target = transcript->has_targets = true;
	/* A reader that follows only targets has ignored the switch to it. */
	put_task(transcript, origin, is_running ? RECORD_ON_CPU : RECORD_EXISTS, thread, 0, 0);
}

static void put_loss(struct transcript *transcript, u32 cpu, u64 from, u64 until, u64 count)
{
	struct record_loss loss = { .head = { RECORD_HEAD(RECORD_LOSS, loss), 0, from },
				    .until = MAX(from, until),
				    .count = count,
				    .what = LOSS_SCHED };

	put(transcript, cpu, &loss.head);
}

static void settle_loss(struct transcript *transcript, u32 number, u64 until)
{
	struct known_cpu *cpu = find_cpu(transcript, number);

	if (!cpu->lost)
		return;
	put_loss(transcript, number, cpu->has_begun ? cpu->last_time : transcript->start, until,
		 cpu->lost);
	cpu->lost = 0;
	transcript->losses++;
}

static struct known_cpu *enter_cpu(struct transcript *transcript, const struct origin *origin)
{
	struct known_cpu *cpu = find_cpu(transcript, origin->cpu);

	transcript->start = MIN(transcript->start, origin->time);
	transcript->end = MAX(transcript->end, origin->time);
	settle_loss(transcript, origin->cpu, origin->time);
	if (!cpu->has_begun) {
		cpu->has_begun = true;
		transcript->all_begun = origin->time;
		transcript->losses += !!transcript->overwritten;
	}
	cpu->last_time = MAX(cpu->last_time, origin->time);
	if (cpu->losses_seen != transcript->losses) {
		cpu->losses_seen = transcript->losses;
		cpu->has_occupant = false;
	}
	return cpu;
}

struct known_thread *transcript__enter(struct transcript *transcript, const struct origin *origin)
{
	struct known_cpu *cpu = enter_cpu(transcript, origin);
	struct known_thread *thread = learn(transcript, &origin->current, false);

	thread->has_run = true;
	/* No switch has said so, but a thread that causes an event is running. */
	if (!cpu->has_occupant && thread->tid && cpu != &transcript->no_cpu) {
		cpu->has_occupant = true;
		cpu->occupant = thread->tid;
		put_task(transcript, origin, RECORD_ON_CPU, thread, 0, 0);
	}
	announce(transcript, origin, thread);
	return thread;
}

static u8 wire_prio(s32 prio)
{
	return CLAMP(prio, -1, UINT8_MAX - 1) + 1;
}

void transcript__switch(struct transcript *transcript, const struct origin *origin,
			const struct named_thread *prev, u32 state, const struct named_thread *next)
{
	struct record_switch record = { .head = { RECORD_HEAD(RECORD_SWITCH, record), prev->tid,
						  origin->time },
					.next_tid = next->tid,
					.prev_state = state,
					.prev_prio = wire_prio(prev->prio),
					.next_prio = wire_prio(next->prio) };
	struct known_cpu *cpu = enter_cpu(transcript, origin);
	struct known_thread *thread;

	if (origin->cpu >= TRANSCRIPT_MAX_CPUS)
		return;
	transcript->switches++;
	transcript->broken_switches +=
		cpu->has_occupant && cpu->occupant && cpu->occupant != prev->tid;
	cpu->has_occupant = true;
	cpu->occupant = next->tid;
	if (origin->current.tid == prev->tid)
		learn(transcript, &origin->current, false);
	thread = learn(transcript, prev, true);
	announce(transcript, origin, thread);
	record.prev_pid = thread->pid;
	thread = learn(transcript, next, true);
	thread->has_run = true;
	record.next_pid = thread->pid;
	memcpy(record.next_comm, thread->comm, COMM_SIZE);
	put(transcript, origin->cpu, &record.head);
}

void transcript__wake(struct transcript *transcript, const struct origin *origin,
		      enum wake_stage stage, const struct named_thread *woken, u32 woken_cpu)
{
	struct record_wake record = { .head = { RECORD_HEAD(RECORD_WAKE, record),
						origin->current.tid, origin->time },
				      .woken_tid = woken->tid,
				      .woken_cpu = woken_cpu,
				      .woken_prio = wire_prio(woken->prio),
				      .context = origin->context };
	struct known_thread *thread;

	transcript__enter(transcript, origin);
	thread = learn(transcript, woken, true);
	announce(transcript, origin, thread);
	transcript->has_waking |= stage == WAKE_STAGE_WAKING;
	if ((stage == WAKE_STAGE_WOKEN && transcript->has_waking) ||
	    (stage == WAKE_STAGE_NEW && thread->is_forked) || origin->cpu >= TRANSCRIPT_MAX_CPUS)
		return;
	if (!origin->current.tid && origin->context == WAKE_BY_UNKNOWN)
		record.context = WAKE_BY_HARDIRQ;
	put(transcript, origin->cpu, &record.head);
}

void transcript__fork(struct transcript *transcript, const struct origin *origin,
		      const struct named_thread *child)
{
	struct known_thread *thread;

	transcript__enter(transcript, origin);
	thread = map__get(&transcript->threads, child->tid);
	if (!child->tid || child->tid == origin->current.tid)
		return;
	if (thread && thread->is_forked && !thread->has_run) {
		announce(transcript, origin, learn(transcript, child, true));
		return;
	}
	if (thread) {
		/* One that never ran was only described ahead of its birth. */
		if (thread->has_run)
			define_thread(transcript, thread);
		*thread = (struct known_thread){ .pid = thread->has_run ? 0 : thread->pid };
	}
	thread = learn(transcript, child, true);
	thread->is_forked = true;
	put_task(transcript, origin, RECORD_FORK, thread, origin->current.tid, 0);
}

void transcript__exec(struct transcript *transcript, const struct origin *origin, u32 old_tid)
{
	struct known_thread *thread = transcript__enter(transcript, origin);

	/* Whichever thread called exec leads the process now. */
	thread->pid = thread->pid ?: thread->tid;
	thread->has_exited = false;
	thread->long_name = 0;
	put_task(transcript, origin, RECORD_EXEC, thread, old_tid, 0);
}

void transcript__exit(struct transcript *transcript, const struct origin *origin, bool is_last)
{
	struct known_thread *thread = transcript__enter(transcript, origin);

	if (!thread->has_exited)
		put_task(transcript, origin, RECORD_EXIT, thread, 0,
			 is_last && thread->pid ? TASK_IS_LAST : 0);
	thread->has_exited = true;
}

void transcript__rename(struct transcript *transcript, const struct origin *origin,
			const struct named_thread *thread)
{
	transcript__enter(transcript, origin);
	put_task(transcript, origin, RECORD_RENAME, learn(transcript, thread, true), 0, 0);
}

void transcript__other(struct transcript *transcript, const struct origin *origin,
		       const char *system, const char *name, const char *text)
{
	const struct known_thread *thread = transcript__enter(transcript, origin);
	struct tracepoint_origin place = { origin->time, thread->tid, thread->pid };
	struct chunk_builder *events;

	transcript->unflushed += strlen(text) / sizeof(struct record_switch);
	events = next_place(transcript, origin->cpu);
	if (!transcript->error)
		transcript->error = write_tracepoint_text(events, place, system ?: "", name, text);
}

static u64 add_count(u64 total, u64 count)
{
	return MIN(total + CLAMP(count, 1, (u64)UINT32_MAX << 16), (u64)INT64_MAX);
}

void transcript__lose(struct transcript *transcript, u32 cpu, u64 count)
{
	struct known_cpu *known = find_cpu(transcript, cpu);

	known->lost = add_count(known->lost, count);
}

void transcript__overwritten(struct transcript *transcript, u64 count)
{
	if (count || !transcript->overwritten)
		transcript->overwritten = add_count(transcript->overwritten, count);
}

void transcript__add_loss(struct transcript *transcript, const struct record_loss *loss)
{
	transcript->start = MIN(transcript->start, loss->head.time);
	transcript->end = MAX(transcript->end, loss->head.time);
	put(transcript, CHUNK_NO_CPU, &loss->head);
}

void transcript__describe(struct transcript *transcript, const struct named_thread *thread,
			  bool is_target)
{
	struct known_thread *known = learn(transcript, thread, true);

	known->is_news |= is_target && !known->is_target && known->tid;
	known->is_target |= is_target;
	transcript->has_targets |= is_target;
}

void transcript__name_process(struct transcript *transcript, u32 pid, const char *name)
{
	free(map__put(&transcript->process_names, pid,
		      xasprintf("%.*s", BATCH_THREAD_NAME_SIZE - 1, name)));
}

u32 transcript__pid_of(const struct transcript *transcript, u32 tid)
{
	const struct known_thread *thread = map__get(&transcript->threads, tid);

	return thread ? thread->pid : 0;
}

void transcript__add(struct transcript *transcript, const struct origin *origin,
		     const struct record *record)
{
	transcript__enter(transcript, origin);
	put(transcript, origin->cpu, record);
}

static int compare_threads(const void *left, const void *right)
{
	return COMPARE((*(struct known_thread *const *)left)->tid,
		       (*(struct known_thread *const *)right)->tid);
}

static void name_process_of(struct transcript *transcript, const struct known_thread *thread,
			    u64 time)
{
	char *text = thread->pid ? map__remove(&transcript->process_names, thread->pid) : NULL;
	struct record_thread_name name = { .head = { RECORD_HEAD(RECORD_THREAD_NAME, name),
						     thread->tid, time },
					   .pid = thread->pid,
					   .flags = NAMES_THE_PROCESS };

	if (!text)
		return;
	memcpy(name.name, text, strlen(text));
	put(transcript, CHUNK_NO_CPU, &name.head);
	free(text);
}

static void define_threads(struct transcript *transcript)
{
	VEC(struct known_thread *) threads = {};

	map_for_each(entry, &transcript->threads)
		vec_push(&threads, entry->value);
	vec_sort(&threads, compare_threads);
	vec_for_each(thread, &threads) {
		define_thread(transcript, *thread);
		if (!(*thread)->is_forked)
			name_process_of(transcript, *thread, transcript->start);
	}
	/* The other processes were not there at the start. */
	vec_for_each(thread, &threads)
		name_process_of(transcript, *thread, transcript->end);
	vec_free(&threads);
}

int transcript__finish(struct transcript *transcript, const char *const *facts, bool is_complete)
{
	int err;

	transcript->start = MIN(transcript->start, transcript->end);
	for (u32 cpu = 0; cpu < transcript->cpus.count; cpu++)
		settle_loss(transcript, cpu, transcript->end);
	settle_loss(transcript, CHUNK_NO_CPU, transcript->end);
	flush_cpus(transcript);
	if (transcript->overwritten)
		put_loss(transcript, CHUNK_NO_CPU, transcript->start, transcript->all_begun,
			 transcript->overwritten);
	flush_cpus(transcript);
	define_threads(transcript);
	flush_cpus(transcript);
	err = transcript->error ?: marker_batches__flush(&transcript->batches);
	err = err ?: chunk_builder__flush(&transcript->definitions);
	err = err ?: transcript__write_host(transcript, facts);
	return err ?: is_complete ? write_end_chunk(&transcript->sink, transcript->end) : 0;
}
