// SPDX-License-Identifier: BSD-3-Clause
/* `top`: feeds a session to a live timeline, and shows each interval as it ends. */
#include "cli/command.h"
#include "cli/top_options.h"
#include "record/host/capabilities.h"
#include "render/losses.h"
#include "render/top_view.h"
#include "util/log.h"
#include "util/screen.h"

struct top {
	struct top_options options;
	struct timeline *timeline;
	struct output out;
	/* Of the interval under way. */
	struct stats stats;
	struct observer counting;
	struct thread_times times;
	struct snapshot next;

	struct snapshot latest;
	struct snapshot paused; /* what was the latest at the pause, once there is a newer one */
	s64 intervals;
	bool has_screen;
	bool is_stale; /* the screen is */
	bool is_paused;
	bool is_done;
};

static void on_span_end(void *context, struct span *span)
{
	struct top *top = context;

	top->counting.span_end(top->counting.context, span);
}

static void on_loss(void *context, const struct loss *loss)
{
	struct top *top = context;

	top->next.lost[loss->what] += loss->count;
}

static void on_sweep(void *context)
{
	struct top *top = context;

	vec_for_each(row, &top->stats.spans)
		timeline__keep_label((*row)->label);
}

static void print_latest(struct top *top)
{
	snapshot__sort(&top->latest, top->options.order);
	if (top->options.as_json) {
		put_snapshot(&top->out, &top->latest);
	} else {
		print_snapshot(&top->out, &top->latest);
		output__char(&top->out, '\n');
	}
	/* This flushes. */
	output__make_room(&top->out, 0);
	top->is_done |= top->out.error != 0;
}

static bool has_all_intervals(const struct top *top)
{
	return top->options.iterations && top->intervals == top->options.iterations;
}

static void end_interval(struct top *top, s64 time)
{
	top->next.end = time - timeline__summary(top->timeline)->start;
	snapshot__take(&top->next, &top->stats, top->timeline);
	thread_times__close(&top->times, time);
	top->next.processes = process_list__take(&top->times);
	thread_times__restart(&top->times, time);
	stats__free(&top->stats);
	top->stats = (struct stats){};
	top->counting = stats__observer(&top->stats);
	if (top->is_paused && !top->paused.end)
		top->paused = top->latest;
	else
		snapshot__free(&top->latest);
	top->latest = top->next;
	top->next = (struct snapshot){ .start = top->latest.end };
	top->intervals++;
	top->is_done |= has_all_intervals(top);
	top->is_stale |= !top->is_paused;
	if (!top->has_screen)
		print_latest(top);
}

static void on_alarm(void *context, s64 time)
{
	struct top *top = context;

	end_interval(top, time);
	if (!has_all_intervals(top))
		timeline__set_alarm(top->timeline, time + top->options.interval);
}

static int on_chunk(void *context, const struct chunk *chunk)
{
	struct top *top = context;

	timeline__feed(top->timeline, chunk);
	if (chunk->header.kind == CHUNK_HOST)
		timeline__set_alarm(top->timeline, timeline__summary(top->timeline)->start +
							   top->options.interval);
	return 0;
}

static void on_key(struct top *top, char key)
{
	top->is_stale = true;
	top->is_done |= key == 'q';
	if (key == 'p' || key == ' ') {
		top->is_paused = !top->is_paused;
		snapshot__free(&top->paused);
	}
	for (const struct snapshot_order *order = snapshot_orders; order->word; order++)
		if (key == order->key)
			top->options.order = order;
}

static void on_round(void *context, const struct tally *tally, s64 elapsed)
{
	struct top *top = context;
	struct snapshot *shown;
	char key;

	if (!top->has_screen)
		return;
	top->is_stale |= screen__poll();
	while ((key = screen__read_key()))
		on_key(top, key);
	if (!top->is_stale)
		return;
	top->is_stale = false;
	shown = top->paused.end ? &top->paused : &top->latest;
	snapshot__sort(shown, top->options.order);
	draw_snapshot(shown, top->options.order, top->is_paused);
}

/* What is left after the last whole interval is shown too, so that the counts add up. */
static void show_the_rest(struct top *top)
{
	bool has_news;

	timeline__drain(top->timeline);
	has_news = !top->intervals || top->stats.spans.count || lost_of_any_kind(top->next.lost);
	if (has_news && !has_all_intervals(top))
		end_interval(top, timeline__summary(top->timeline)->end);
	/* The screen is gone, and this stays. */
	if (top->has_screen)
		print_latest(top);
}

static int watch(struct top *top, struct targets *targets, struct session_result *result)
{
	const struct observer timing = thread_times__observer(&top->times);
	struct session *session = NULL;
	int err = output__open(&top->out, "-");

	top->timeline = timeline__new_live(&top->options.filter);
	top->times = (struct thread_times){ top->timeline, .is_live = true };
	timeline__observe(top->timeline, &timing);
	top->counting = stats__observer(&top->stats);
	timeline__observe(top->timeline, &(struct observer){ .context = top,
							     .span_end = on_span_end,
							     .loss = on_loss,
							     .alarm = on_alarm,
							     .sweep = on_sweep });
	err = err ?: session__new(&top->options.session, targets, &session);
	err = err ?: session__run(session, (struct chunk_sink){ on_chunk, top }, result);
	screen__close();
	session__free(session);
	if (!err)
		show_the_rest(top);
	err = err ?: output__close(&top->out);
	output__discard(&top->out);
	stats__free(&top->stats);
	thread_times__free(&top->times);
	snapshot__free(&top->latest);
	snapshot__free(&top->paused);
	timeline__free(top->timeline);
	return err;
}

static int run(struct top *top)
{
	struct top_options *options = &top->options;
	struct session_result result = {};
	struct target_choice choice = {};
	int err, status;

	/* Without BPF, events arrive only at the end. */
	if (!tracer__is_permitted()) {
		log_error(
			"top needs root, or %s; run it with sudo, or use 'seatrace record -- COMMAND' and 'seatrace report'",
			capabilities__names(capabilities__lacking_for_bpf()).text);
		return options->targets.command ? LAUNCH_FAILED : STATUS_FAILED;
	}
	options->session.on_progress = on_round;
	options->session.context = top;
	options->session.is_done = &top->is_done;
	top->has_screen = !options->as_json && screen__is_possible();
	if (top->has_screen)
		screen__claim_keys();
	err = target_choice__init(&choice, &options->targets, &options->session);
	err = err ?: watch(top, &choice.targets, &result);
	status = target_choice__end(&choice, &options->targets, &result, err);
	target_choice__deinit(&choice);
	return status;
}

int top_main(int argc, char **argv)
{
	struct top top = {};
	int status = top_options__parse(&top.options, argc, argv);

	if (!status && !top.options.showed_help)
		status = run(&top);
	top_options__deinit(&top.options);
	return status;
}
