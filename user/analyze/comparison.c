// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/comparison.h"

#include "analyze/labels.h"

static void count_span(void *context, struct span *span)
{
	struct profile *profile = context;
	struct task_times **slot = vec_at(&profile->by_label, span->label->index), *task = *slot;
	u64 duration = (u64)span->end - span->start;
	struct state_times times;

	if (unlikely(!task)) {
		task = *slot = xmemdup(&(struct task_times){ .label = span->label }, sizeof(*task));
		if (label__matches(span->label, profile->task))
			vec_push(&profile->tasks, task);
	}
	if (unlikely(span->cut)) {
		task->cut++;
		return;
	}
	for (int state = 0; state < THREAD_STATES; state++)
		times.ns[state] = (double)span->state_ns[state];
	if (profile->ignores_runnable) {
		duration -= span->state_ns[STATE_RUNNABLE];
		times.ns[STATE_RUNNABLE] = 0;
	}
	series__add(&task->series, &times);
	distribution__add(&task->durations, duration);
}

static void count_state(void *context, const struct state_span *span)
{
	const struct process *process = span->thread->process;
	struct profile *profile = context;
	s64 *busy_until;

	if (!profile->last_state || span->start < profile->first_state)
		profile->first_state = span->start;
	profile->last_state = MAX(profile->last_state, span->end);
	if (span->state != STATE_RUNNING)
		return;
	/* A thread whose switch away went unseen seems to run on, over those that followed it. */
	busy_until = map__get_or_make(&profile->busy_until_by_cpu, span->cpu, sizeof(*busy_until));
	if (span->start < *busy_until)
		return;
	*busy_until = span->end;
	if (span->thread->tid && !process->is_target && !process->itt_events)
		profile->others_running_ns += (double)(span->end - span->start);
}

double profile__other_load(const struct profile *profile)
{
	return profile->others_running_ns /
	       (double)MAX(profile->last_state - profile->first_state, 1);
}

struct observer profile__observer(struct profile *profile)
{
	return (struct observer){ .context = profile,
				  .span_end = count_span,
				  .state = count_state };
}

void profile__free(struct profile *profile)
{
	vec_for_each(task, &profile->by_label) {
		if (!*task)
			continue;
		series__free(&(*task)->series);
		distribution__free(&(*task)->durations);
		free(*task);
	}
	vec_free(&profile->by_label);
	vec_free(&profile->tasks);
	map__free_values(&profile->busy_until_by_cpu);
}

static int compare_tasks(const void *left, const void *right)
{
	const struct task_times *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_labels(a->label, b->label);
}

static void pair_tasks(struct comparison *comparison, struct profile *old, struct profile *new)
{
	size_t i = 0, j = 0;

	vec_sort(&old->tasks, compare_tasks);
	vec_sort(&new->tasks, compare_tasks);
	while (i < old->tasks.count || j < new->tasks.count) {
		struct change change = {};
		int order = COMPARE(i == old->tasks.count, j == new->tasks.count)
				    ?: compare_tasks(&old->tasks.items[i], &new->tasks.items[j]);

		if (order <= 0) {
			change.old = old->tasks.items[i++];
			change.label = change.old->label;
		}
		if (order >= 0) {
			change.new = new->tasks.items[j++];
			change.label = change.new->label;
		}
		vec_push(&comparison->changes, change);
	}
}

static struct shift find_regression(const struct change *change, struct margin margin)
{
	if (!change__is_paired(change))
		return (struct shift){ .p_value = 1, .best_p_value = 1 };
	return find_shift(&change->old->series, &change->new->series, margin);
}

/*
 * Bonferroni's correction, after Tarone: a task with too few instances ever to pass the corrected
 * test cannot raise a false alarm, so it need not make the test stricter for the others.
 */
static double count_tests(const struct comparison *comparison)
{
	size_t low = 1, high = comparison->changes.count;

	while (low < high) {
		size_t tests = (low + high) / 2, able = 0;

		vec_for_each(change, &comparison->changes)
			able += change->shift.best_p_value * (double)tests <= FALSE_ALARM_RATE;
		if (able <= tests)
			high = tests;
		else
			low = tests + 1;
	}
	return (double)low;
}

static enum verdict judge(struct change *change, struct margin margin, double tests)
{
	if (!change->old)
		return VERDICT_APPEARED;
	if (!change->new)
		return VERDICT_WENT;
	if (change->shift.best_p_value * tests > FALSE_ALARM_RATE)
		return VERDICT_TOO_FEW;
	change->shift.p_value *= tests;
	if (change->shift.p_value <= FALSE_ALARM_RATE)
		return VERDICT_SLOWER;
	change->shift = find_shift(&change->new->series, &change->old->series, margin);
	change->shift.p_value *= tests;
	return change->shift.p_value <= FALSE_ALARM_RATE ? VERDICT_FASTER : VERDICT_SAME;
}

/* How much of the trace's time the change accounts for, or else the task. */
static double weight(const struct change *change)
{
	const struct series *series = change->new ? &change->new->series : &change->old->series;
	struct state_times mean;

	if (change->verdict == VERDICT_SLOWER || change->verdict == VERDICT_FASTER)
		return change->shift.ns * (double)series->count;
	mean = series__mean(series);
	return state_times__total(&mean) * (double)series->count;
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (a->verdict != b->verdict)
		return COMPARE(a->verdict, b->verdict);
	return COMPARE(weight(b), weight(a)) ?: compare_labels(a->label, b->label);
}

void comparison__make(struct comparison *comparison, struct profile *old, struct profile *new,
		      struct margin margin)
{
	double tests;

	*comparison = (struct comparison){ .margin = margin };
	pair_tasks(comparison, old, new);
	vec_for_each(change, &comparison->changes)
		change->shift = find_regression(change, margin);
	tests = count_tests(comparison);
	vec_for_each(change, &comparison->changes) {
		change->verdict = judge(change, margin, tests);
		comparison->counts[change->verdict]++;
	}
	vec_sort(&comparison->changes, compare_changes);
}

void comparison__free(struct comparison *comparison)
{
	vec_free(&comparison->changes);
}
