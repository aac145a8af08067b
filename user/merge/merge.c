// SPDX-License-Identifier: BSD-3-Clause
#include "merge/merge.h"

#include "merge/runs.h"
#include "store/sorter.h"
#include "util/log.h"
#include "util/units.h"

typedef VEC(char *) fact_vec;

static int add_input(struct merger *merger, const char *path)
{
	struct input *input;
	int err = input__open(path, &merger->spending, &input);

	vec_for_each(other, &merger->inputs) {
		if (!err && (*other)->fingerprint == input->fingerprint) {
			log_note("%s: the same recording as %s, so it counts once", input->name,
				 (*other)->name);
			input__free(input);
			return 0;
		}
	}
	vec_push(&merger->inputs, input);
	return err;
}

static int survey_inputs(struct merger *merger)
{
	u64 frames = 0, stacks = 0;

	vec_for_each(input, &merger->inputs) {
		int err = merger__survey(merger, *input);

		if (err)
			return err;
		(*input)->frame_base = frames;
		(*input)->stack_base = stacks;
		frames += (*input)->frame_ids + UINT64_C(1);
		stacks += (*input)->stack_ids + UINT64_C(1);
		if (MAX(frames, stacks) > UINT32_MAX)
			return fail(E2BIG, "with %s there are more stacks than a trace can hold",
				    (*input)->name);
	}
	merger__join_images(merger);
	return 0;
}

/* Samples of another rate get their period written out. */
static u32 first_sample_hz(const struct merger *merger)
{
	vec_for_each(input, &merger->inputs)
		if (input__sample_hz(*input))
			return input__sample_hz(*input);
	return 0;
}

static const char *widest_sched(const struct merger *merger)
{
	const char *widest = "none";

	vec_for_each(input, &merger->inputs)
		if (strcmp(widest, "all") != 0 && strcmp(input__sched(*input), "none") != 0)
			widest = input__sched(*input);
	return widest;
}

static void add_boot_facts(const struct merger *merger, fact_vec *facts)
{
	const struct boot *last = merger->boots.items[merger->boots.count - 1];

	vec_push(facts, xasprintf("cpus=%u", last->first_cpu + last->cpus));
	if (last->clock != CLOCK_NAME_MONOTONIC)
		vec_push(facts, xstrdup("foreign_clock=1"));
	if (merger->boots.count == 1)
		return;
	vec_for_each(boot, &merger->boots)
		vec_push(facts, xasprintf("host=%u %u %.255s", (*boot)->first_cpu, (*boot)->cpus,
					  input__fact((*boot)->first, "name=")));
}

static bool is_of_one_recording(const struct merger *merger)
{
	for (size_t i = 1; i < merger->inputs.count; i++)
		if (merger->inputs.items[i]->recording != merger->inputs.items[0])
			return false;
	return true;
}

/* The first input's facts, and then those that replace some of them. */
static int write_host(struct merger *merger, const struct chunk_sink *out)
{
	const byte_vec *own = &merger->boots.items[0]->first->facts;
	const char *text = (const char *)own->items;
	s64 start = INT64_MAX;
	fact_vec facts = {};
	int err;

	for (size_t at = 0; at < own->count; at += strlen(text + at) + 1)
		if (text[at])
			vec_push(&facts, xstrdup(text + at));
	vec_push(&facts, xasprintf("merged=%zu", merger->inputs.count));
	vec_push(&facts, xasprintf("sched=%s", widest_sched(merger)));
	vec_push(&facts, xasprintf("sample_hz=%u", merger->sample_hz));
	if (!is_of_one_recording(merger))
		vec_push(&facts, xstrdup("mixed=1"));
	add_boot_facts(merger, &facts);
	vec_push(&facts, NULL);
	vec_for_each(input, &merger->inputs)
		start = MIN(start, (*input)->merged_start);
	err = write_host_chunk(out, start, (const char *const *)facts.items);
	vec_for_each(fact, &facts)
		free(*fact);
	vec_free(&facts);
	return err;
}

static int write_clock_points(struct merger *merger, const struct chunk_sink *out)
{
	struct boot *boot = merger->boots.items[0];
	int err = 0;

	vec_for_each(point, &boot->points) {
		point->monotonic += boot->shift;
		err = err ?: write_clock_chunk(out, point, 0);
	}
	time_map__of_points(&merger->to_raw, &boot->points, POINT_FIELD(monotonic),
			    POINT_FIELD(raw));
	return err;
}

static bool may_repeat_kernel_events(const struct merger *merger, const struct input *input)
{
	vec_for_each(other, &merger->inputs)
		if (*other != input && (*other)->boot == input->boot &&
		    (*other)->has_kernel_events && inputs_overlap(input, *other))
			return true;
	return false;
}

static int write_records(struct merger *merger, struct chunk_sink out)
{
	struct repeats *repeats = repeats__new(merger, out);
	struct sorter *kernel = NULL;
	int err = sorter__new(&kernel);

	vec_for_each(input, &merger->inputs)
		err = err
			      ?: merger__rewrite(merger, *input, out,
						 may_repeat_kernel_events(merger, *input)
							 ? sorter__sink(kernel)
							 : out);
	err = err ?: sorter__write(kernel, repeats__sink(repeats));
	err = err ?: repeats__finish(repeats);
	sorter__free(kernel);
	repeats__free(repeats);
	tracepoints__deinit(&merger->tracepoints);
	return err;
}

/* Without an end, the trace tells its readers that something is missing. */
static int write_end(struct merger *merger, const struct chunk_sink *out)
{
	s64 end = 0;

	vec_for_each(input, &merger->inputs) {
		if ((*input)->is_damaged)
			return 0;
		end = MAX(end, (*input)->merged_end);
	}
	return write_end_chunk(out, end);
}

static int write_trace(struct merger *merger, struct chunk_sink out)
{
	struct sorter *sorter;
	struct chunk_sink sink;
	int err = sorter__new(&sorter);

	if (err)
		return err;
	sink = sorter__sink(sorter);
	err = write_host(merger, &sink);
	err = err ?: write_clock_points(merger, &sink);
	err = err ?: merger__write_coverage(merger, sink);
	err = err ?: write_records(merger, sink);
	err = err ?: write_end(merger, &sink);
	err = err ?: sorter__write(sorter, out);
	sorter__free(sorter);
	return err;
}

static void tell_fit(const struct input *input)
{
	const struct fit *fit = &input->fit;
	char drift[64] = "drift unknown, as they are close together";

	if (fit->has_drift)
		snprintf(drift, sizeof(drift), "drift %.1f ppm", input->to_boot.drift * 1e6);
	log_note("%s: aligned by %s sync marker%s; %s; error %s%s", input->name,
		 format_count(fit->marks).text, fit->marks == 1 ? "" : "s", drift,
		 fit->error == ERROR_UNKNOWN ? "unknown, as they are too few" : "within ",
		 fit->error == ERROR_UNKNOWN ? "" : format_duration(fit->error).text);
	if (fit->late)
		log_note("%s: delayed bursts of markers that were set aside: %zu", input->name,
			 fit->late);
}

static void tell_outcome(const struct merger *merger, const struct input *input)
{
	const struct boot *boot = input->boot;

	if (input->fit.marks)
		tell_fit(input);
	else if (merger->inputs.count > 1 && !input__is_native(input))
		log_note("%s: on a shared clock, so there is no alignment error", input->name);
	if (boot->number && boot->first == input)
		log_note(
			"%s: host %u (%s), aligned by its real-time clock, whose error is not known; its pids start at %u and its CPUs at %u",
			input->name, boot->number, input__fact(input, "name="),
			boot->number * IDS_PER_HOST, boot->first_cpu);
	if (input->repeated_events || input->repeated_records)
		log_note("%s: left out %s ITT and %s kernel events that another input covers",
			 input->name, format_count(input->repeated_events).text,
			 format_count(input->repeated_records).text);
}

static void merger__deinit(struct merger *merger)
{
	merger__free_runs(merger);
	vec_for_each(input, &merger->inputs)
		input__free(*input);
	vec_for_each(boot, &merger->boots) {
		vec_free(&(*boot)->points);
		free(*boot);
	}
	vec_free(&merger->inputs);
	vec_free(&merger->boots);
	time_map__deinit(&merger->to_raw);
}

int merge_recordings(char *const *paths, size_t count, enum clock_name stated_clock,
		     struct chunk_sink out)
{
	struct merger merger = {};
	int err = 0;

	for (size_t i = 0; !err && i < count; i++)
		err = add_input(&merger, paths[i]);
	vec_for_each(input, &merger.inputs)
		if (!(*input)->evidence.clock && !(*input)->evidence.marks.count)
			(*input)->evidence.clock = stated_clock;
	merger.sample_hz = err ? 0 : first_sample_hz(&merger);
	err = err ?: merger__align(&merger);
	err = err ?: survey_inputs(&merger);
	err = err ?: write_trace(&merger, out);
	for (size_t i = 0; !err && i < merger.inputs.count; i++)
		tell_outcome(&merger, merger.inputs.items[i]);
	merger__deinit(&merger);
	return err;
}
