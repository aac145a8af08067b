// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/comparison.h"

#include "analyze/stats/labels.h"

static int compare_tasks(const void *left, const void *right)
{
	const struct task_times *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_labels(&a->label, &b->label);
}

static struct task_times *find_or_add_task(struct profile *profile, const struct label *label)
{
	struct task_times key = { .label = *label }, *task = &key, **earlier = NULL;

	if (profile->sorted_count)
		earlier = bsearch(&task, profile->tasks.items, profile->sorted_count,
				  sizeof(void *), compare_tasks);
	if (earlier)
		return *earlier;
	key.label.domain = xstrdup(label->domain);
	key.label.name = xstrdup(label->name);
	task = xmemdup(&key, sizeof(key));
	vec_push(&profile->tasks, task);
	return task;
}

static void count_span(void *context, struct span *span)
{
	struct profile *profile = context;
	struct label_use *use = vec_at(&profile->by_label, span->label->index);
	u64 duration = (u64)span->end - span->start;
	struct state_times times;
	struct task_times *task;

	if (unlikely(!use->is_seen) && label__matches(span->label, profile->task)) {
		use->task = find_or_add_task(profile, span->label);
		profile->tasks_in_run++;
		profile->run_has_markup |= strncmp(span->label->domain, INFERRED_DOMAINS,
						   strlen(INFERRED_DOMAINS)) != 0;
	}
	use->is_seen = true;
	task = use->task;
	if (!task)
		return;
	for (int state = 0; state < THREAD_STATES; state++)
		times.ns[state] = (double)span->state_ns[state];
	if (profile->ignores_runnable) {
		duration -= span->state_ns[STATE_RUNNABLE];
		times.ns[STATE_RUNNABLE] = 0;
	}
	/* One that was cut took at least this long, and a hang is the worst hitch of all. */
	task->over_limit += profile->limit && duration > profile->limit;
	task->longest = MAX(task->longest, duration);
	if (unlikely(span->cut)) {
		task->cut++;
		return;
	}
	series__add(&task->timings.series, &times);
	series__add(&task->run, &times);
	distribution__add(&task->durations, duration);
	for (int state = 0; state < THREAD_STATES; state++)
		task->state_ns[state] += (u64)times.ns[state];
	reason_times__add_span(&task->reasons, span);
}

struct reason_split task_times__reasons(const struct task_times *task)
{
	struct reason_split split = reason_times__split(task->reasons, task->state_ns);

	/* A state without time is one that the profile ignores. */
	for (int reason = 0; reason < REASONS; reason++)
		split.ns[reason] = task->state_ns[reason__state(reason)]
					   ? split.ns[reason] / task->durations.count
					   : 0;
	return split;
}

static void count_state(void *context, const struct stretch *span)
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

static double observed_ns(const struct profile *profile)
{
	return profile->earlier_runs_ns + (double)(profile->last_state - profile->first_state);
}

double profile__other_load(const struct profile *profile)
{
	return profile->others_running_ns / MAX(observed_ns(profile), 1);
}

struct observer profile__observer(struct profile *profile)
{
	return (struct observer){ .context = profile,
				  .span_end = count_span,
				  .stretch = count_state };
}

void profile__end_run(struct profile *profile)
{
	vec_for_each(task, &profile->tasks) {
		if ((*task)->run.count)
			vec_push(&(*task)->timings.runs, summarize_run(&(*task)->run));
		series__free(&(*task)->run);
		(*task)->run = (struct series){};
	}
	vec_sort(&profile->tasks, compare_tasks);
	profile->sorted_count = profile->tasks.count;
	profile->runs++;
	profile->earlier_runs_ns = observed_ns(profile);
	profile->first_state = profile->last_state = 0;
	profile->tasks_in_run = 0;
	profile->run_has_markup = false;
	vec_free(&profile->by_label);
	map__free_values(&profile->busy_until_by_cpu);
}

void profile__free(struct profile *profile)
{
	vec_for_each(task, &profile->tasks) {
		free((char *)(*task)->label.domain);
		free((char *)(*task)->label.name);
		series__free(&(*task)->timings.series);
		vec_free(&(*task)->timings.runs);
		series__free(&(*task)->run);
		distribution__free(&(*task)->durations);
		free((*task)->reasons);
		free(*task);
	}
	vec_free(&profile->by_label);
	vec_free(&profile->tasks);
	map__free_values(&profile->busy_until_by_cpu);
}

static void pair_tasks(struct comparison *comparison, struct profile *old, struct profile *new)
{
	size_t i = 0, j = 0;

	while (i < old->tasks.count || j < new->tasks.count) {
		struct change change = {};
		int order = COMPARE(i == old->tasks.count, j == new->tasks.count)
				    ?: compare_tasks(&old->tasks.items[i], &new->tasks.items[j]);

		if (order <= 0) {
			change.old = old->tasks.items[i++];
			change.label = &change.old->label;
		}
		if (order >= 0) {
			change.new = new->tasks.items[j++];
			change.label = &change.new->label;
			comparison->over_limit += change.new->over_limit;
		}
		vec_push(&comparison->changes, change);
	}
}

static struct shift find_regression(const struct change *change, struct margin margin)
{
	if (!change__is_paired(change))
		return (struct shift){ .p_value = 1, .best_p_value = 1 };
	return find_shift(&change->old->timings, &change->new->timings, margin);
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
	bool is_not_slower = change->shift.is_ruled_out;

	if (!change->old)
		return VERDICT_APPEARED;
	if (!change->new)
		return VERDICT_WENT;
	if (change->shift.best_p_value * tests > FALSE_ALARM_RATE)
		return VERDICT_TOO_FEW;
	change->shift.p_value *= tests;
	if (change->shift.p_value <= FALSE_ALARM_RATE)
		return VERDICT_SLOWER;
	change->shift = find_shift(&change->new->timings, &change->old->timings, margin);
	change->shift.p_value *= tests;
	if (change->shift.p_value <= FALSE_ALARM_RATE)
		return VERDICT_FASTER;
	return is_not_slower && change->shift.is_ruled_out ? VERDICT_SAME : VERDICT_INCONCLUSIVE;
}

/* A single stall can move a mean, so no reason is named if another has moved much as well. */
static enum reason find_reason(const struct task_times *fast, const struct task_times *slow,
			       const struct shift *shift)
{
	struct reason_split less = task_times__reasons(fast), more = task_times__reasons(slow);
	enum reason found = REASON_UNKNOWN;

	for (int reason = 0; reason < REASONS; reason++) {
		double growth = (double)more.ns[reason] - (double)less.ns[reason];

		if (reason__state(reason) != shift->cause || growth < shift->ns / 4)
			continue;
		if (found != REASON_UNKNOWN)
			return REASON_UNKNOWN;
		found = reason;
	}
	return found;
}

/* How much of the trace's time the change accounts for, or else the task. */
static double weight(const struct change *change)
{
	const struct series *series = &(change->new ?: change->old)->timings.series;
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

	*comparison = (struct comparison){
		.margin = margin, .old_runs = old->runs, .new_runs = new->runs, .limit = new->limit
	};
	pair_tasks(comparison, old, new);
	vec_for_each(change, &comparison->changes)
		change->shift = find_regression(change, margin);
	tests = count_tests(comparison);
	vec_for_each(change, &comparison->changes) {
		change->verdict = judge(change, margin, tests);
		comparison->counts[change->verdict]++;
		change->reason = REASON_UNKNOWN;
		if (change->verdict == VERDICT_SLOWER)
			change->reason = find_reason(change->old, change->new, &change->shift);
		else if (change->verdict == VERDICT_FASTER)
			change->reason = find_reason(change->new, change->old, &change->shift);
	}
	vec_sort(&comparison->changes, compare_changes);
}

void comparison__free(struct comparison *comparison)
{
	vec_free(&comparison->changes);
}
