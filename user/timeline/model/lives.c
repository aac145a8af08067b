// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/lives.h"

#include "timeline/model/links.h"
#include "timeline/model/pairing.h"
#include "timeline/model/states.h"
#include "timeline/model/tasks.h"
#include "timeline/model/threads.h"

void lives__end_thread(struct model *model, struct thread_node *thread)
{
	tasks__leave_track(model, thread, model->now);
	tasks__cut(model, thread, model->now);
	states__enter(model, thread, REASON_UNKNOWN, model->now);
	vec_free(&thread->totals.past);
	thread->ended_at = model->now;
}

void lives__end_all(struct model *model)
{
	vec_for_each(process, threads__processes(model))
		pairing__cut_all(model, *process, model->now);
	vec_for_each(thread, threads__all(model))
		lives__end_thread(model, *thread);
	links__flush(model);
}

static struct thread_node *replace_thread(struct model *model, struct thread_node *old, u32 pid,
					  u32 tid)
{
	struct thread_node *thread = threads__add(model, pid, tid);

	if (old)
		lives__end_thread(model, old);
	return thread;
}

struct thread_node *lives__find_thread(struct model *model, u32 pid, u32 tid, u32 cpu)
{
	struct thread_node *thread;

	if (!tid)
		return threads__idle(model, cpu);
	thread = threads__by_tid(model, tid);
	if (thread && pid != PID_UNKNOWN && unlikely(thread->has_guessed_pid)) {
		thread->has_guessed_pid = false;
		threads__move(model, thread, pid);
	}
	if (!thread || (pid != PID_UNKNOWN && pid != thread->process->process.pid))
		return replace_thread(model, thread, pid, tid);
	thread->seen_at = model->now;
	return thread;
}

struct thread_node *lives__new_thread(struct model *model, u32 pid, u32 tid)
{
	if (pid == tid && pid) {
		struct process_node *old = threads__by_pid(model, pid);
		struct process_node *process = threads__add_process(model, pid);

		process->forked_at = process->image_since = model->now;
		if (old) {
			pairing__cut_all(model, old, model->now);
			old->ended_at = old->ended_at ?: model->now;
		}
	}
	return replace_thread(model, threads__by_tid(model, tid), pid, tid);
}
