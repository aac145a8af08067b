// SPDX-License-Identifier: BSD-3-Clause
#include "record/folder/perf_sched.h"

#include "record/host/procfs.h"
#include "store/builder.h"
#include "util/map.h"

/* perf does not tell priorities. This is that of nice 0, plus 1. */
#define ORDINARY_PRIO 121

struct known_thread {
	char comm[COMM_SIZE];
};

struct known_process {
	u32 thread_count;
	u32 tids; /* combined by XOR, so that the last one can be told */
};

struct perf_sched {
	struct perf_rings_options options;
	struct chunk_sink sink;
	struct tally *tally;
	VEC(struct chunk_builder) builders; /* by CPU */
	struct map threads, processes;
};

static int add(struct perf_sched *sched, u32 cpu, const struct record *record)
{
	struct chunk_builder *builder = vec_at(&sched->builders, cpu);

	if (!builder->encoder)
		chunk_builder__init(builder, sched->sink, CHUNK_EVENTS, cpu);
	tally__add(sched->tally, record);
	return chunk_builder__add(builder, record);
}

int perf_sched__flush(struct perf_sched *sched)
{
	int err = 0;

	vec_for_each(builder, &sched->builders)
		if (builder->encoder)
			err = err ?: chunk_builder__flush(builder);
	return err;
}

static struct known_thread *note_thread(struct perf_sched *sched, u32 pid, u32 tid)
{
	struct known_process *process;

	if (!map__get(&sched->threads, tid)) {
		process = map__get_or_make(&sched->processes, pid, sizeof(*process));
		process->thread_count++;
		process->tids ^= tid;
	}
	return map__get_or_make(&sched->threads, tid, sizeof(struct known_thread));
}

/* Only the first thread, and one whose fork was lost, has to be looked up. */
static const char *comm_of(struct perf_sched *sched, u32 pid, u32 tid)
{
	struct known_thread *thread = map__get(&sched->threads, tid);
	struct proc_status status;

	if (thread)
		return thread->comm;
	thread = note_thread(sched, pid, tid);
	if (procfs__read_status((pid_t)tid, &status))
		memcpy(thread->comm, status.comm, COMM_SIZE);
	return thread->comm;
}

/* Returns whether it was its process's last. */
static bool forget_thread(struct perf_sched *sched, u32 pid, u32 tid)
{
	struct known_process *process = map__get(&sched->processes, pid);

	free(map__remove(&sched->threads, tid));
	if (!process)
		return false;
	process->tids ^= tid;
	if (--process->thread_count)
		return false;
	free(map__remove(&sched->processes, pid));
	return true;
}

static struct record_task task_record(struct perf_sched *sched, enum record_kind kind, u32 pid,
				      u32 tid, u64 time)
{
	struct record_task record = { .head = { RECORD_HEAD(kind, record), tid, time },
				      .pid = pid,
				      .flags = TASK_IS_TARGET };

	memcpy(record.comm, comm_of(sched, pid, tid), COMM_SIZE);
	return record;
}

static struct record_switch switch_record(const struct perf_item *item)
{
	return (struct record_switch){ .head = { RECORD_HEAD(RECORD_SWITCH, struct record_switch),
						 .time = item->stamp.time },
				       .prev_prio = ORDINARY_PRIO,
				       .next_prio = ORDINARY_PRIO };
}

static int switch_out(struct perf_sched *sched, const struct perf_item *item, u16 state)
{
	struct record_switch record = switch_record(item);

	record.head.tid = item->stamp.tid;
	record.prev_pid = item->stamp.pid;
	record.prev_state = state;
	return add(sched, item->cpu, &record.head);
}

static int on_switch(struct perf_sched *sched, const struct perf_item *item)
{
	struct record_switch record = switch_record(item);

	if (item->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		return switch_out(sched, item, SWITCH_RUNNABLE);
	if (item->header.misc & PERF_RECORD_MISC_SWITCH_OUT)
		return switch_out(sched, item, SWITCH_SLEEPING);
	record.next_pid = item->stamp.pid;
	record.next_tid = item->stamp.tid;
	memcpy(record.next_comm, comm_of(sched, record.next_pid, record.next_tid), COMM_SIZE);
	return add(sched, item->cpu, &record.head);
}

static int on_fork(struct perf_sched *sched, const struct perf_item *item)
{
	u32 pid = item->task.pid, tid = item->task.tid;
	struct record_task record;
	const char *comm;

	if (pid == tid && !sched->options.children)
		return 0;
	comm = comm_of(sched, item->stamp.pid, item->stamp.tid);
	memmove(note_thread(sched, pid, tid)->comm, comm, COMM_SIZE);
	record = task_record(sched, RECORD_FORK, pid, tid, item->stamp.time);
	record.other_tid = item->stamp.tid;
	record.parent_pid = pid == tid ? item->task.parent_pid : 0;
	return add(sched, item->cpu, &record.head);
}

static int on_thread_exit(struct perf_sched *sched, const struct perf_item *item)
{
	struct record_task record =
		task_record(sched, RECORD_EXIT, item->task.pid, item->task.tid, item->stamp.time);
	int err;

	if (forget_thread(sched, record.pid, record.head.tid))
		record.flags |= TASK_IS_LAST;
	err = add(sched, item->cpu, &record.head);
	/* perf lets go of a thread here, and never tells of its last switch. */
	return err ?: sched->options.switches ? switch_out(sched, item, SWITCH_DEAD) : 0;
}

/* The thread that calls exec is the only one left, and takes the id of its process. */
static u32 take_tid_before_exec(struct perf_sched *sched, u32 pid)
{
	const struct known_process *process = map__get(&sched->processes, pid);
	u32 tid = process && process->thread_count == 1 ? process->tids : pid;

	if (tid != pid)
		forget_thread(sched, pid, tid);
	return tid;
}

static int on_comm(struct perf_sched *sched, const struct perf_item *item)
{
	bool is_exec = item->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	u32 pid = item->comm.pid, tid = item->comm.tid;
	u32 old_tid = is_exec ? take_tid_before_exec(sched, pid) : 0;
	struct record_task record;
	int err;

	memcpy(note_thread(sched, pid, tid)->comm, item->comm.text, COMM_SIZE);
	record = task_record(sched, is_exec ? RECORD_EXEC : RECORD_RENAME, pid, tid,
			     item->stamp.time);
	record.other_tid = old_tid;
	err = add(sched, item->cpu, &record.head);
	if (err || !is_exec)
		return err;
	/* The command may have been on its CPU since before we were listening. */
	record.head.kind = RECORD_ON_CPU;
	return add(sched, item->cpu, &record.head);
}

static int on_lost(struct perf_sched *sched, const struct perf_item *item)
{
	struct record_loss record = {
		.head = { RECORD_HEAD(RECORD_LOSS, record), .time = item->previous_time },
		.until = item->stamp.time,
		.count = item->lost.count,
		.what = sched->options.switches ? LOSS_SCHED : LOSS_PROCESS,
	};

	return add(sched, item->cpu, &record.head);
}

int perf_sched__take(void *sched, const struct perf_item *item)
{
	switch (item->header.type) {
	case PERF_RECORD_SWITCH:
		return on_switch(sched, item);
	case PERF_RECORD_FORK:
		return on_fork(sched, item);
	case PERF_RECORD_EXIT:
		return on_thread_exit(sched, item);
	case PERF_RECORD_COMM:
		return on_comm(sched, item);
	case PERF_RECORD_LOST:
		return on_lost(sched, item);
	default:
		return 0;
	}
}

struct perf_sched *perf_sched__new(const struct perf_rings_options *options, struct chunk_sink sink,
				   struct tally *tally)
{
	struct perf_sched *sched = xmalloc(sizeof(*sched));

	*sched = (struct perf_sched){ .options = *options, .sink = sink, .tally = tally };
	/* While it can be asked: by the time its records are read, it may have gone. */
	comm_of(sched, options->pid, options->pid);
	return sched;
}

void perf_sched__free(struct perf_sched *sched)
{
	if (!sched)
		return;
	vec_for_each(builder, &sched->builders)
		chunk_builder__deinit(builder);
	vec_free(&sched->builders);
	map__free_values(&sched->threads);
	map__free_values(&sched->processes);
	free(sched);
}
