// SPDX-License-Identifier: BSD-3-Clause
#include "testing.h"

#include <math.h>

#include "analyze/stats/comparison.h"

#define MAX_TASKS 200
#define TRIALS 100

/* Tasks that run for about a millisecond. Only the first is ever changed. */
struct workload {
	u32 tasks, instances;
	double spread;	/* of the logarithm of a duration */
	u32 stretch;	/* this many neighbours share their luck */
	u32 rare_tasks; /* the last ones have one instance */
	enum thread_state delayed;
	double delay_ms;
	u32 delay_one_in;
	u32 cut_instances;
	double growth; /* of the first task's running time, as a share */
	u32 runs;
	double drift; /* like `spread`, for the luck of a whole run */
};

static double random_normal(u64 *seed)
{
	double sum = -6;

	for (int i = 0; i < 12; i++)
		sum += (double)random_next(seed) / 0x1p64;
	return sum;
}

static void play_run(struct profile *profile, const struct workload *load, u64 *seed)
{
	static struct label labels[MAX_TASKS];
	static char names[MAX_TASKS][12];
	struct observer observer = profile__observer(profile);
	double pace = load->drift ? exp(random_normal(seed) * load->drift) : 1;

	for (u32 task = 0; task < load->tasks; task++) {
		u32 count = task < load->tasks - load->rare_tasks ? load->instances : 1;
		double luck = 0, usual = pace * NS_PER_MS * (task ? 1 : 1 + load->growth);

		snprintf(names[task], sizeof(names[task]), "%u", task);
		labels[task] = (struct label){ "test", names[task], task };
		for (u32 i = 0; i < count + load->cut_instances; i++) {
			struct span span = { .label = &labels[task],
					     .cut = i < count ? 0 : CUT_END };

			if (i % (load->stretch ?: 1) == 0)
				luck = random_normal(seed);
			span.state_ns[STATE_RUNNING] = (s64)(exp(luck * load->spread) * usual);
			if (span.cut)
				span.state_ns[STATE_BLOCKED] = NS_PER_S;
			if (!task && !random_below(seed, load->delay_one_in ?: 1))
				span.state_ns[load->delayed] += (s64)(load->delay_ms * NS_PER_MS);
			for (int state = 0; state < THREAD_STATES; state++)
				span.end += span.state_ns[state];
			observer.span_end(observer.context, &span);
		}
	}
}

static void play(struct profile *profile, const struct workload *load, u64 *seed)
{
	for (u32 run = 0; run < (load->runs ?: 1); run++) {
		play_run(profile, load, seed);
		profile__end_run(profile);
	}
}

/* In how many trials a task gets the verdict. If a delay was planted, it must be what is named. */
static u32 count_verdicts(struct workload old, struct workload new, double share,
			  enum verdict verdict)
{
	u32 count = 0;
	u64 seed = 1;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct profile before = {}, after = {};
		struct comparison comparison;

		play(&before, &old, &seed);
		play(&after, &new, &seed);
		comparison__make(&comparison, &before, &after, (struct margin){ .share = share });
		count += comparison.counts[verdict] > 0;
		if (comparison.counts[VERDICT_SLOWER] && new.delay_ms) {
			assert_string_equal(comparison.changes.items[0].label->name, "0");
			assert_int_equal(comparison.changes.items[0].shift.cause, new.delayed);
		}
		comparison__free(&comparison);
		profile__free(&before);
		profile__free(&after);
	}
	return count;
}

static u32 count_alarms(struct workload old, struct workload new, double share)
{
	return count_verdicts(old, new, share, VERDICT_SLOWER);
}

/* With no margin at all, the test alone has to hold the rate of 1 in 100. */
static void noise_does_not_fire(void **state)
{
	static const struct workload loads[] = {
		{ .tasks = 1, .instances = 3, .spread = 1 },
		{ .tasks = 1, .instances = 12, .spread = 1 },
		{ .tasks = MAX_TASKS, .instances = 20, .spread = 0.5 },
		{ .tasks = 1, .instances = 4096, .spread = 2 },
		{ .tasks = 1, .instances = 4096, .spread = 0.3, .stretch = 50 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(loads); i++)
		assert_in_range(count_alarms(loads[i], loads[i], 0), 0, 2);
}

static void neither_a_longer_run_nor_cut_instances_fire(void **state)
{
	struct workload old = { .tasks = 1, .instances = 200, .spread = 1.5 }, new = old;

	new.instances = 3000;
	new.cut_instances = 3000;
	assert_in_range(count_alarms(old, new, 0), 0, 2);
}

static void a_regression_of_30_percent_fires_with_its_cause(void **state)
{
	struct workload old = { .tasks = 20, .instances = 100, .spread = 0.1 }, new = old;

	new.delay_ms = 0.3;
	for (new.delayed = 0; new.delayed < STATE_UNKNOWN; new.delayed++)
		assert_int_equal(count_alarms(old, new, 0.1), TRIALS);
	assert_int_equal(count_alarms(old, new, 0.35), 0);
}

static void ten_percent_fire_at_a_threshold_of_five(void **state)
{
	static const struct workload loads[] = {
		{ .tasks = 4, .instances = 60, .spread = 0.08 },
		{ .tasks = 4, .instances = 500, .spread = 0.2 },
		{ .tasks = 4, .instances = 100, .spread = 0.05, .runs = 5, .drift = 0.025 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(loads); i++) {
		struct workload new = loads[i];

		new.growth = 0.1;
		assert_in_range(count_alarms(loads[i], new, 0.05), 90, TRIALS);
		assert_int_equal(count_alarms(loads[i], loads[i], 0.05), 0);
	}
}

static void several_runs_see_through_a_machine_that_drifts(void **state)
{
	struct workload load = { .tasks = 1, .instances = 100, .spread = 0.02, .drift = 0.05 };

	assert_in_range(count_alarms(load, load, 0.05), 10, TRIALS);
	load.runs = 7;
	assert_in_range(count_alarms(load, load, 0.05), 0, 3);
}

static void same_needs_evidence(void **state)
{
	struct workload old = { .tasks = 1, .instances = 60, .spread = 0.15 }, new = old;

	new.growth = 0.08;
	assert_in_range(count_verdicts(old, new, 0.05, VERDICT_SAME), 0, 1);
	assert_in_range(count_verdicts(old, new, 0.05, VERDICT_INCONCLUSIVE), 50, TRIALS);
	old.spread = 0.03;
	assert_int_equal(count_verdicts(old, old, 0.05, VERDICT_SAME), TRIALS);
}

static void a_longer_tail_fires_though_the_median_stays(void **state)
{
	struct workload old = { .tasks = 1, .instances = 5000, .spread = 0.1 }, new = old;

	new.delayed = STATE_BLOCKED;
	new.delay_ms = 6;
	new.delay_one_in = 20;
	assert_int_equal(count_alarms(old, new, 0.1), TRIALS);
}

static void six_instances_suffice_beside_many_rare_tasks(void **state)
{
	struct workload old = {
		.tasks = MAX_TASKS, .rare_tasks = MAX_TASKS - 1, .instances = 6, .spread = 0.01
	};
	struct workload new = old;

	new.delay_ms = 0.3;
	assert_int_equal(count_alarms(old, new, 0.1), TRIALS);
	old.instances = new.instances = 5;
	assert_int_equal(count_alarms(old, new, 0.1), 0);
}

static void other_load_is_neither_the_target_nor_idling(void **state)
{
	const struct process target = { .is_target = true }, other = {};
	const struct thread own = { .tid = 1, .process = &target }, idle = { .process = &other };
	const struct thread hog = { .tid = 2, .process = &other };
	const struct thread unseen_leaver = { .tid = 3, .process = &other };
	const struct stretch spans[] = {
		{ .thread = &hog, .state = STATE_RUNNING, .start = 110, .end = 160 },
		{ .thread = &hog, .state = STATE_BLOCKED, .start = 160, .end = 200 },
		{ .thread = &idle, .state = STATE_RUNNING, .start = 160, .end = 200 },
		{ .thread = &own, .state = STATE_RUNNING, .start = 100, .end = 200, .cpu = 1 },
		{ .thread = &unseen_leaver, .state = STATE_RUNNING, .start = 105, .end = 200 },
	};
	struct profile profile = {};
	struct observer observer = profile__observer(&profile);

	for (size_t i = 0; i < ARRAY_SIZE(spans); i++)
		observer.stretch(observer.context, &spans[i]);
	assert_true(profile__other_load(&profile) == 0.5);
	profile__free(&profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(noise_does_not_fire),
		cmocka_unit_test(neither_a_longer_run_nor_cut_instances_fire),
		cmocka_unit_test(a_regression_of_30_percent_fires_with_its_cause),
		cmocka_unit_test(ten_percent_fire_at_a_threshold_of_five),
		cmocka_unit_test(several_runs_see_through_a_machine_that_drifts),
		cmocka_unit_test(same_needs_evidence),
		cmocka_unit_test(a_longer_tail_fires_though_the_median_stays),
		cmocka_unit_test(six_instances_suffice_beside_many_rare_tasks),
		cmocka_unit_test(other_load_is_neither_the_target_nor_idling),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
