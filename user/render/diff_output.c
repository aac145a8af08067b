// SPDX-License-Identifier: BSD-3-Clause
#include "render/diff_output.h"

#include "export/json_values.h"
#include "export/words.h"
#include "render/cells.h"
#include "render/reason_view.h"
#include "util/units.h"

static const struct {
	const char *key, *text;
} verdict_words[VERDICTS] = {
	[VERDICT_SLOWER] = { "slower", "slower" },
	[VERDICT_FASTER] = { "faster", "faster" },
	[VERDICT_INCONCLUSIVE] = { "inconclusive", "inconclusive" },
	[VERDICT_APPEARED] = { "appeared", "appeared" },
	[VERDICT_WENT] = { "went", "went" },
	[VERDICT_SAME] = { "same", "same" },
	[VERDICT_TOO_FEW] = { "too_few", "too few" },
};

static bool has_shifted(const struct change *change)
{
	return change->verdict == VERDICT_SLOWER || change->verdict == VERDICT_FASTER;
}

static const char *cause_word(const struct change *change)
{
	enum thread_state cause = change->shift.cause;

	return has_shifted(change) && cause != STATE_UNKNOWN ? thread_state_word(cause) : NULL;
}

static double mean_ns(const struct task_times *task)
{
	struct state_times mean = series__mean(&task->timings.series);

	return state_times__total(&mean);
}

static double growth_ns(const struct change *change, enum thread_state state)
{
	return series__mean(&change->new->timings.series).ns[state] -
	       series__mean(&change->old->timings.series).ns[state];
}

/* Not finite if the old value is 0. */
static double percent_change(double old, double new)
{
	return old == new ? 0 : (new - old) / old * 100;
}

static double percentile_change(const struct change *change, u32 percent)
{
	return percent_change((double)distribution__percentile(&change->old->durations, percent),
			      (double)distribution__percentile(&change->new->durations, percent));
}

static void put_side(struct json *json, const char *key, struct task_times *task)
{
	struct reason_split reasons;

	if (!task) {
		json__null(json, key);
		return;
	}
	json__open(json, key, '{');
	json__unsigned(json, "count", task->timings.series.count);
	json__unsigned(json, "cut", task->cut);
	json__signed(json, "mean_ns", llround(mean_ns(task)));
	json__unsigned(json, "p50_ns", distribution__percentile(&task->durations, 50));
	json__unsigned(json, "p99_ns", distribution__percentile(&task->durations, 99));
	json__unsigned(json, "max_ns", task->longest);
	for (int state = 0; state < THREAD_STATES; state++)
		json__signed(json, state_time_key(state),
			     llround(series__mean(&task->timings.series).ns[state]));
	reasons = task_times__reasons(task);
	put_reasons(json, &reasons);
	json__close(json, '}');
}

static void put_change(struct json *json, const struct change *change)
{
	json__open(json, NULL, '{');
	json__label(json, change->label);
	json__string(json, "verdict", verdict_words[change->verdict].key);
	json__string(json, "cause", cause_word(change));
	json__string(json, "reason",
		     change->reason == REASON_UNKNOWN ? NULL : reason_table[change->reason].word);
	json__real(json, "p_value", has_shifted(change) ? change->shift.p_value : NAN);
	json__unsigned(json, "over_limit", change->new ? change->new->over_limit : 0);
	put_side(json, "old", change->old);
	put_side(json, "new", change->new);
	if (change__is_paired(change)) {
		double old = mean_ns(change->old), new = mean_ns(change->new);

		json__open(json, "change", '{');
		json__real(json, "percent", percent_change(old, new));
		json__signed(json, "mean_ns", llround(new - old));
		for (int state = 0; state < THREAD_STATES; state++)
			json__signed(json, state_time_key(state),
				     llround(growth_ns(change, state)));
		json__close(json, '}');
	} else {
		json__null(json, "change");
	}
	json__close(json, '}');
}

void print_comparison_json(struct output *out, const struct comparison *comparison)
{
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	json__real(&json, "threshold_percent", round(comparison->margin.share * 1e8) / 1e6);
	json__signed(&json, "min_change_ns", llround(comparison->margin.ns));
	json__unsigned(&json, "regressions", comparison->counts[VERDICT_SLOWER]);
	json__unsigned(&json, "over_limit", comparison->over_limit);
	json__unsigned(&json, "old_runs", comparison->old_runs);
	json__unsigned(&json, "new_runs", comparison->new_runs);
	json__open(&json, "tasks", '[');
	vec_for_each(change, &comparison->changes)
		put_change(&json, change);
	json__close(&json, ']');
	json__end_line(&json);
}

static void add_percent(struct table *table, double percent)
{
	char text[32] = "";

	if (isfinite(percent))
		snprintf(text, sizeof(text), "%+.1f%%", percent);
	table__cell(table, text);
}

static void add_growth(struct table *table, s64 ns)
{
	char text[40] = "";

	if (ns)
		snprintf(text, sizeof(text), "%c%s", ns < 0 ? '-' : '+',
			 format_duration(llabs(ns)).text);
	table__cell(table, text);
}

static void add_side(struct table *table, const struct task_times *task)
{
	table__cell(table, task ? format_count(task->timings.series.count).text : "");
	table__cell(table, task && task->cut ? format_count(task->cut).text : "");
	table__cell(table, task && task->timings.series.count
				   ? format_duration(llround(mean_ns(task))).text
				   : "");
}

static void add_rows(struct table *table, void *context)
{
	const struct comparison *comparison = context;

	vec_for_each(change, &comparison->changes) {
		const struct label *label = change->label;
		bool is_paired = change__is_paired(change);

		table__cell(table, verdict_words[change->verdict].text);
		add_side(table, change->old);
		add_side(table, change->new);
		add_percent(table,
			    is_paired ? percent_change(mean_ns(change->old), mean_ns(change->new))
				      : NAN);
		add_percent(table, is_paired ? percentile_change(change, 50) : NAN);
		add_percent(table, is_paired ? percentile_change(change, 99) : NAN);
		for (int state = 0; state < THREAD_STATES; state++)
			add_growth(table, is_paired ? llround(growth_ns(change, state)) : 0);
		table__cell(table, strcmp(label->domain, label->name) ? label->domain : "(same)");
		add_task_cell(table, label->name);
	}
}

static void print_label(struct output *out, const struct label *label)
{
	output__name(out, label->domain);
	output__char(out, ':');
	output__name(out, label->name);
}

static void print_hitch(struct output *out, const struct change *change, u64 limit)
{
	u64 count = change->new->over_limit;

	print_label(out, change->label);
	output__printf(out, " took longer than %s in %s instance%s, and up to %s",
		       format_duration((s64)limit).text, format_count(count).text,
		       count == 1 ? "" : "s", format_duration((s64)change->new->longest).text);
	if (change->old)
		output__printf(out, "; the longest in OLD took %s",
			       format_duration((s64)change->old->longest).text);
	output__text(out, ".\n");
}

static void print_reason(struct output *out, const struct change *change)
{
	const struct reason_row *row = &reason_table[change->reason];
	u64 growth = task_times__reasons(change->new).ns[change->reason] -
		     task_times__reasons(change->old).ns[change->reason];

	output__printf(out, "  On average it %s %s more%s", row->verb,
		       format_duration((s64)growth).text, row->rest);
	if (!*row->rest && row->before_party)
		output__printf(out, "%sanother thread", row->before_party);
	output__printf(out, " (%s).\n", reason_title(change->reason));
}

static void print_regression(struct output *out, const struct change *change)
{
	static const char *const reasons[THREAD_STATES] = {
		[STATE_RUNNING] = "mostly running",
		[STATE_RUNNABLE] = "mostly runnable (waiting for a CPU)",
		[STATE_BLOCKED] = "mostly blocked",
		[STATE_UNKNOWN] = "with no scheduler data to say why",
	};

	print_label(out, change->label);
	output__printf(out, " is slower by about %s an instance, %s.\n",
		       format_duration(llround(change->shift.ns)).text,
		       reasons[change->shift.cause]);
	if (change->reason != REASON_UNKNOWN)
		print_reason(out, change);
}

void print_comparison(struct output *out, struct comparison *comparison)
{
	static const struct column columns[] = {
		{ .title = "VERDICT", .left = true },
		{ .title = "COUNT" },
		{ .title = "CUT", .optional = true },
		{ .title = "OLD" },
		{ .title = "COUNT" },
		{ .title = "CUT", .optional = true },
		{ .title = "NEW" },
		{ .title = "MEAN" },
		{ .title = "P50" },
		{ .title = "P99" },
		{ .title = "RUNNING" },
		{ .title = "RUNNABLE" },
		{ .title = "BLOCKED" },
		{ .title = "UNKNOWN", .optional = true },
		{ .title = "DOMAIN", .left = true },
		{ .title = "NAME", .left = true },
	};

	print_table(out, columns, ARRAY_SIZE(columns), add_rows, comparison);
	output__char(out, '\n');
	vec_for_each(change, &comparison->changes)
		if (change->verdict == VERDICT_SLOWER)
			print_regression(out, change);
	if (!comparison->counts[VERDICT_SLOWER])
		output__printf(out, "No task is shown to be more than %g%% slower.\n",
			       comparison->margin.share * 100);
	vec_for_each(change, &comparison->changes)
		if (change->new && change->new->over_limit)
			print_hitch(out, change, comparison->limit);
	if (comparison->counts[VERDICT_INCONCLUSIVE])
		output__printf(
			out,
			"inconclusive: a change of more than %g%% is neither shown nor ruled out. Record longer, or give several runs of each side with --vs.\n",
			comparison->margin.share * 100);
	if (comparison->counts[VERDICT_TOO_FEW])
		output__text(
			out,
			"too few: so few instances cannot tell a change from noise. Record more of them.\n");
}
