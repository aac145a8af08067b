// SPDX-License-Identifier: BSD-3-Clause
#include "import/perf_sched_text.h"

#include "import/perf_line.h"
#include "import/scan.h"
#include "util/log.h"

/* perf's own records do not tell priorities. This is that of nice 0. */
#define ORDINARY_PRIO 120
/* With more than one arrival in this many missing, only some threads were recorded. */
#define FILTERED_RATIO 50

enum place {
	PLACE_UNKNOWN,
	PLACE_ON_CPU,
	PLACE_OFF_CPU,
};

void perf_sched_text__deinit(struct perf_sched_text *sched)
{
	map__free(&sched->places);
}

/* Returns where the thread was before. Each CPU has an idle thread of its own. */
static enum place move(struct perf_sched_text *sched, u32 tid, u32 cpu, enum place place)
{
	return (uintptr_t)map__put(&sched->places, tid ?: (cpu + 1ULL) << 32,
				   (void *)(uintptr_t)place);
}

static bool scan_id(char **at, u32 *id)
{
	*at = skip_spaces(*at);
	if (!perf_take_id(at, id))
		return false;
	*id = *id == PERF_NO_ID ? 0 : *id;
	return *id <= TRANSCRIPT_MAX_TID;
}

static bool scan_ids(char **at, const char *between, struct named_thread *thread)
{
	return scan_id(at, &thread->pid) && scan_text(at, between) && scan_id(at, &thread->tid);
}

/* One side of the switch may be NULL, which stands for a thread that was not recorded. */
static void put_switch(struct perf_sched_text *sched, struct origin origin,
		       const struct named_thread *prev, u32 state, const struct named_thread *next)
{
	struct named_thread from = prev ? *prev : (struct named_thread){};
	struct named_thread to = next ? *next : (struct named_thread){};

	from.prio = to.prio = ORDINARY_PRIO;
	if (origin.cpu == CHUNK_NO_CPU) {
		sched->lacks_cpus = true;
		origin.cpu = 0;
	}
	transcript__switch(sched->transcript, &origin, &from, state, &to);
}

static bool on_switch_record(struct perf_sched_text *sched, const struct origin *origin, char *text)
{
	bool is_cpu_wide = scan_text(&text, "_CPU_WIDE");
	const struct named_thread *current = &origin->current;
	struct named_thread next = {};
	enum place before;
	u32 state;

	*(is_cpu_wide ? &sched->has_cpu_switches : &sched->has_thread_switches) = true;
	if (!is_cpu_wide)
		transcript__describe(sched->transcript, current, true);
	if (scan_text(&text, " IN")) {
		if (move(sched, current->tid, origin->cpu, PLACE_ON_CPU) != PLACE_ON_CPU)
			put_switch(sched, *origin, NULL, SWITCH_RUNNABLE, current);
		return true;
	}
	if (!scan_text(&text, " OUT"))
		return false;
	state = scan_text(&text, " preempt") || !current->tid ? SWITCH_RUNNABLE : SWITCH_SLEEPING;
	text = skip_spaces(text);
	if (is_cpu_wide && (!scan_text(&text, "next pid/tid:") || !scan_ids(&text, "/", &next)))
		return false;
	before = move(sched, current->tid, origin->cpu, PLACE_OFF_CPU);
	/* A thread that has exited has no id, so it is the other one that tells a repeat. */
	if (is_cpu_wide ? move(sched, next.tid, origin->cpu, PLACE_ON_CPU) != PLACE_ON_CPU
			: before != PLACE_OFF_CPU)
		put_switch(sched, *origin, current, state, &next);
	return true;
}

static bool on_comm_record(struct perf_sched_text *sched, const struct origin *origin, char *text)
{
	bool is_exec = scan_text(&text, " exec");
	struct origin own = *origin;
	struct named_thread thread = {};
	char *end, *at;

	if (!scan_text(&text, ": "))
		return false;
	at = end = strrchr(text, ':');
	if (!end || !scan_text(&at, ":") || !scan_ids(&at, "/", &thread))
		return false;
	*end = '\0';
	thread.comm = text;
	sched->has_comm_records = true;
	if (origin->time && !is_exec) {
		transcript__rename(sched->transcript, origin, &thread);
		return true;
	}
	transcript__describe(sched->transcript, &thread, false);
	if (origin->time) {
		struct record_task task = { .head = { RECORD_HEAD(RECORD_ON_CPU, task), thread.tid,
						      origin->time },
					    .pid = thread.pid };

		own.current = thread;
		transcript__exec(sched->transcript, &own, 0);
		/* A command is on its CPU from before perf listens, and no switch says so. */
		memcpy(task.comm, text, strnlen(text, COMM_SIZE - 1));
		transcript__add(sched->transcript, &own, &task.head);
	}
	return true;
}

static bool on_task_record(struct perf_sched_text *sched, const struct origin *origin, char *text,
			   bool is_fork)
{
	struct named_thread thread = { .comm = origin->current.comm };
	struct origin own = *origin;

	if (!scan_ids(&text, ":", &thread))
		return false;
	/* perf makes up a fork, at time 0, for each thread that was there before it. */
	if (!origin->time) {
		thread.comm = NULL;
		transcript__describe(sched->transcript, &thread, false);
	} else if (is_fork) {
		/*
		 * The line's own columns show the child in some versions, and the parent in others.
		 */
		own.current = (struct named_thread){};
		if (!scan_text(&text, "):(") || !scan_ids(&text, ":", &own.current))
			return false;
		map__remove(&sched->places, thread.tid);
		transcript__fork(sched->transcript, &own, &thread);
	} else {
		own.current = thread;
		transcript__exit(sched->transcript, &own, false);
		/* perf lets go of a thread here, and never tells of its last switch. */
		if (sched->has_thread_switches)
			put_switch(sched, own, &thread, SWITCH_DEAD, NULL);
	}
	return true;
}

static bool has_switches(const struct perf_sched_text *sched)
{
	return sched->switches || sched->has_thread_switches || sched->has_cpu_switches;
}

static bool on_lost_record(struct perf_sched_text *sched, const struct origin *origin, char *text)
{
	struct record_loss loss = { .head = { RECORD_HEAD(RECORD_LOSS, loss) },
				    .what = LOSS_STACK };
	u64 count;

	text = strstr(text, "lost ");
	if (!text || !scan_text(&text, "lost ") || !scan_u64(&text, &count))
		return false;
	sched->lost += MIN(count, UINT32_MAX);
	/* Events of all kinds share a buffer, so any may be among the lost. */
	if (has_switches(sched)) {
		transcript__lose(sched->transcript, origin->cpu, count);
		map__free(&sched->places);
		return true;
	}
	loss.head.time = sched->last_time ?: origin->time;
	loss.until = MAX(origin->time, loss.head.time);
	loss.count = MIN(count, UINT32_MAX);
	if (loss.head.time)
		transcript__add_loss(sched->transcript, &loss);
	return true;
}

void perf_sched_text__settle_loss(struct perf_sched_text *sched, u64 total)
{
	struct record_loss loss = {
		.head = { RECORD_HEAD(RECORD_LOSS, loss), .time = sched->last_time },
		.what = has_switches(sched) ? LOSS_SCHED : LOSS_STACK,
		.until = sched->last_time,
	};

	if (total <= sched->lost || !sched->last_time)
		return;
	loss.count = MIN(total - sched->lost, UINT32_MAX);
	transcript__add_loss(sched->transcript, &loss);
}

bool perf_sched_text__record(struct perf_sched_text *sched, const struct origin *origin, char *text)
{
	if (scan_text(&text, "SWITCH"))
		return !origin->time || on_switch_record(sched, origin, text);
	if (scan_text(&text, "COMM"))
		return on_comm_record(sched, origin, text);
	if (scan_text(&text, "FORK("))
		return on_task_record(sched, origin, text, true);
	if (scan_text(&text, "EXIT("))
		return on_task_record(sched, origin, text, false);
	if (scan_text(&text, "LOST"))
		return on_lost_record(sched, origin, text);
	return true;
}

bool switch_text_blocks(const char *text)
{
	const char *state = strstr(text, " ==> ");

	while (state && state > text && state[-1] != ' ' && state[-1] != '=')
		state--;
	return state && !strchr("RXZx", *state);
}

/* The id stands before the last field, in the kernel's form and in the plugin's. */
static u32 next_tid_of(char *text)
{
	char *at = strrchr(text, ' ');
	u32 tid = 0;

	while (at && at > text && is_digit(at[-1]))
		at--;
	return at && scan_u32(&at, TRANSCRIPT_MAX_TID, &tid) ? tid : 0;
}

static void note_switch(struct perf_sched_text *sched, const struct origin *origin, u32 next_tid)
{
	bool is_idle = !origin->current.tid && origin->current.comm;

	sched->switches++;
	sched->has_idle_switch |= is_idle;
	if (move(sched, origin->current.tid, origin->cpu, PLACE_OFF_CPU) == PLACE_OFF_CPU &&
	    origin->current.tid)
		sched->missed_arrivals++;
	move(sched, next_tid, origin->cpu, PLACE_ON_CPU);
}

bool perf_sched_text__tracepoint(struct perf_sched_text *sched, const struct origin *origin,
				 const char *system, const char *name, char *text)
{
	u32 next_tid = next_tid_of(text);

	if (sched->has_comm_records &&
	    (!strcmp(name, "sched_process_exec") || !strcmp(name, "task_rename")))
		return true;
	if (!transcript__event(sched->transcript, origin, system, name, text))
		return false;
	if (!strcmp(name, "sched_switch"))
		note_switch(sched, origin, next_tid);
	return true;
}

const char *perf_sched_text__scope(const struct perf_sched_text *sched,
				   const struct perf_header *header, const char *name)
{
	if (sched->lacks_cpus)
		log_warning("%s does not tell the CPUs of its switches, so all show on CPU 0; "
			    "record with 'perf record --sample-cpu'",
			    name);
	if (!has_switches(sched))
		return "sched=none";
	if (sched->has_thread_switches)
		return "sched=target";
	if (sched->has_cpu_switches || sched->has_idle_switch ||
	    perf_header__is_system_wide(header) ||
	    (!header->has_events && sched->missed_arrivals <= sched->switches / FILTERED_RATIO))
		return "sched=all";
	log_warning("%s tells when threads leave a CPU but not when they come back, so it gives no "
		    "thread states; record with 'perf record -a' or '--switch-events', and print "
		    "the latter with 'perf script --show-switch-events'",
		    name);
	return "sched=none";
}
