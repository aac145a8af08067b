// SPDX-License-Identifier: BSD-3-Clause
/* Finds each input's boot and recording, and puts all times on one clock. */
#include "merge/internal.h"
#include "util/log.h"
#include "util/units.h"

/* Without boot ids, recordings of one host are of one boot if they agree so far on its time. */
#define BOOT_TIME_SLACK (5 * NS_PER_S)
/* Markers that are this much coarser than the finest add nothing. */
#define COARSE_FACTOR 100

static const size_t point_fields[] = {
	[CLOCK_NAME_MONOTONIC] = POINT_FIELD(monotonic),
	[CLOCK_NAME_RAW] = POINT_FIELD(raw),
	[CLOCK_NAME_BOOT] = POINT_FIELD(boot),
	[CLOCK_NAME_REAL] = POINT_FIELD(real),
};

static bool are_of_one_boot(const struct input *a, const struct input *b)
{
	const char *id = input__fact(a, "boot="), *other_id = input__fact(b, "boot=");
	const struct clock_point *x = a->points.items, *y = b->points.items;
	u64 difference = (x->real - x->boot) - (y->real - y->boot);

	if (*id && *other_id)
		return !strcmp(id, other_id);
	return !strcmp(input__fact(a, "name="), input__fact(b, "name=")) &&
	       difference + BOOT_TIME_SLACK <= 2 * BOOT_TIME_SLACK;
}

/* Two containers can each have a pid 1, so they count as two hosts. */
static bool may_share_pids(const struct input *a, const struct input *b)
{
	u64 namespace = strtoull(input__fact(a, "pid_namespace="), NULL, 10);
	u64 other = strtoull(input__fact(b, "pid_namespace="), NULL, 10);

	return !namespace || !other || namespace == other;
}

static struct boot *add_boot(struct merger *merger, const struct input *first)
{
	struct boot *boot = xmalloc(sizeof(*boot));

	*boot = (struct boot){ .first = first,
			       .clock = CLOCK_NAME_MONOTONIC,
			       .number = merger->boots.count };
	vec_push(&merger->boots, boot);
	return boot;
}

static void join_own_boot(struct merger *merger, struct input *input)
{
	vec_for_each(boot, &merger->boots)
		if (!input->boot && are_of_one_boot((*boot)->first, input) &&
		    may_share_pids((*boot)->first, input))
			input->boot = *boot;
	input->boot = input->boot ?: add_boot(merger, input);
	vec_for_each(point, &input->points)
		vec_push(&input->boot->points, *point);
}

static bool boot__knows(const struct boot *boot, enum clock_name clock)
{
	return clock != CLOCK_NAME_UNKNOWN && (boot->points.count || clock == boot->clock);
}

static void boot__map_from(const struct boot *boot, enum clock_name clock, struct time_map *map)
{
	if (clock != boot->clock)
		time_map__of_points(map, &boot->points, point_fields[clock],
				    POINT_FIELD(monotonic));
}

static bool align_by_marks(struct input *input, const struct boot *boot)
{
	struct time_map maps[ARRAY_SIZE(point_fields)] = {};
	VEC(struct sync_mark) marks = {};
	u64 finest = UINT32_MAX, resolution = 0;

	for (enum clock_name clock = CLOCK_NAME_MONOTONIC; clock < ARRAY_SIZE(maps); clock++)
		boot__map_from(boot, clock, &maps[clock]);
	vec_for_each(mark, &input->evidence.marks)
		if (boot__knows(boot, mark->clock))
			finest = MIN(finest, MAX(mark->resolution, NS_PER_US));
	vec_for_each(mark, &input->evidence.marks) {
		if (!boot__knows(boot, mark->clock) || mark->resolution >= finest * COARSE_FACTOR)
			continue;
		resolution = MAX(resolution, mark->resolution);
		vec_push(&marks, (struct sync_mark){ time_from_wire(mark->time),
						     time_from_wire(time_map__at(&maps[mark->clock],
										 mark->reading)) });
	}
	if (marks.count)
		input->fit = fit_marks(marks.items, marks.count, (s64)resolution, &input->to_boot);
	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		time_map__deinit(&maps[i]);
	vec_free(&marks);
	return input->fit.marks;
}

static bool align_to(struct input *input, struct boot *boot)
{
	time_map__deinit(&input->to_boot);
	input->fit = (struct fit){};
	input->boot = boot;
	if (!boot__knows(boot, input->evidence.clock))
		return align_by_marks(input, boot);
	boot__map_from(boot, input->evidence.clock, &input->to_boot);
	return true;
}

static bool overlaps_its_boot(const struct merger *merger, struct input *input)
{
	s64 start = input__time(input, input->start), end = input__time(input, input->end);

	vec_for_each(other, &merger->inputs)
		if (input__is_native(*other) && (*other)->boot == input->boot &&
		    start <= input__time(*other, (*other)->end) &&
		    end >= input__time(*other, (*other)->start))
			return true;
	return false;
}

static int cannot_align(const struct input *input)
{
	return fail(
		EINVAL,
		"cannot align %s: it shares no known clock with the other inputs, and has no time-sync marker.\n"
		"Record it with 'perf record -k mono' or 'trace-cmd record -C mono', or write 'mono' to ftrace's trace_clock;\n"
		"or let the program mark ftrace's recording, with INTEL_SEA_FEATURES=systrace.\n"
		"If it is text that was recorded so, print it with 'perf script --header', or give --clock mono",
		input->name);
}

/* Another tool's recording does not tell its boot. `likeliest` is that of the input before it. */
static int place_foreign(struct merger *merger, struct input *input, struct boot *likeliest)
{
	if (!align_to(input, likeliest))
		return merger->inputs.count > 1 ? cannot_align(input) : 0;
	if (!likeliest->points.count || overlaps_its_boot(merger, input))
		return 0;
	if (merger->boots.count == 1) {
		log_warning(
			"%s shares no moment with %s. If it is from another boot or host, its times are wrong",
			input->name, likeliest->first->name);
		return 0;
	}
	vec_for_each(boot, &merger->boots)
		if (align_to(input, *boot) && overlaps_its_boot(merger, input))
			return 0;
	return fail(
		EINVAL,
		"cannot tell which host %s is from: it shares no moment with any seatrace recording; record both at once",
		input->name);
}

static bool tells_clock(const struct input *input, enum clock_name clock)
{
	vec_for_each(mark, &input->evidence.marks)
		if (mark->clock == clock)
			return true;
	return input->evidence.clock == clock;
}

/* With no clock points, nothing relates two clocks, so the inputs must agree on one. */
static enum clock_name commonest_clock(const struct merger *merger)
{
	enum clock_name best = CLOCK_NAME_UNKNOWN;
	size_t most = 0;

	/* Times since 1970 are beyond what a trace holds. */
	for (enum clock_name clock = CLOCK_NAME_MONOTONIC; clock < CLOCK_NAME_REAL; clock++) {
		size_t count = 0;

		vec_for_each(input, &merger->inputs)
			count += tells_clock(*input, clock);
		best = count > most ? clock : best;
		most = MAX(most, count);
	}
	return best;
}

static s64 real_offset(const struct boot *boot)
{
	return (s64)(boot->points.items->real - boot->points.items->monotonic);
}

/* The first boot keeps its times, unless another's events would then come before its 0. */
static void shift_boots(struct merger *merger)
{
	s64 base = real_offset(merger->boots.items[0]);

	vec_for_each(input, &merger->inputs) {
		s64 offset = real_offset((*input)->boot);

		if (input__time(*input, (*input)->start) + offset - base < NS_PER_S)
			base = MIN(base, offset);
	}
	vec_for_each(boot, &merger->boots)
		(*boot)->shift = MIN(real_offset(*boot) - base, TIME_MAX);
}

static int number_cpus(struct merger *merger)
{
	u32 next = 0;

	vec_for_each(input, &merger->inputs) {
		struct boot *boot = (*input)->boot;
		s64 stated = 0;

		if (*input == boot->first || input__is_native(*input))
			parse_integer(input__fact(*input, "cpus="), 0, CHUNK_MAX_CPUS, &stated);
		boot->cpus = MAX(boot->cpus, MAX((*input)->cpus, (u32)stated));
	}
	vec_for_each(boot, &merger->boots) {
		(*boot)->first_cpu = next;
		next += (*boot)->cpus;
	}
	if (merger->boots.count > MAX_HOSTS || next > CHUNK_MAX_CPUS)
		return fail(E2BIG, "a trace holds up to %d hosts and %d CPUs; merge fewer at once",
			    MAX_HOSTS, CHUNK_MAX_CPUS);
	return 0;
}

/* Our own recordings tell more of an event than other tools' do. */
static void sort_by_rank(struct merger *merger)
{
	size_t count = merger->inputs.count;
	struct input **named = xmemdup(merger->inputs.items, count * sizeof(struct input *));
	u32 rank = 0;

	for (int is_native = 1; is_native >= 0; is_native--) {
		for (size_t i = 0; i < count; i++) {
			if (input__is_native(named[i]) != is_native)
				continue;
			named[i]->rank = rank;
			merger->inputs.items[rank++] = named[i];
		}
	}
	free(named);
}

/* What was merged with something else has events that the recording's other files do not. */
static const char *recording_of(const struct input *input)
{
	return *input__fact(input, "mixed=") ? "" : input__fact(input, "recording=");
}

static void find_siblings(struct merger *merger, struct input *input)
{
	const char *recording = recording_of(input);

	input->recording = input;
	for (u32 rank = 0; *recording && rank < input->rank; rank++) {
		struct input *other = merger->inputs.items[rank];

		if (other->boot == input->boot && !strcmp(recording_of(other), recording)) {
			input->recording = other;
			input->has_siblings = other->has_siblings = true;
			return;
		}
	}
}

int merger__align(struct merger *merger)
{
	struct boot *likeliest;
	int err = 0;

	vec_for_each(input, &merger->inputs) {
		if (*input__fact(*input, "host=") && merger->inputs.count > 1)
			return fail(
				EINVAL,
				"%s already holds several hosts; merge the recordings that it was made of, all at once",
				(*input)->name);
		if (input__is_native(*input))
			join_own_boot(merger, *input);
	}
	vec_for_each(boot, &merger->boots)
		thin_clock_points(&(*boot)->points);
	if (!merger->boots.count)
		add_boot(merger, merger->inputs.items[0])->clock = commonest_clock(merger);
	likeliest = merger->boots.items[0];
	vec_for_each(input, &merger->inputs) {
		if (input__is_native(*input))
			likeliest = (*input)->boot;
		else
			err = err ?: place_foreign(merger, *input, likeliest);
	}
	if (err)
		return err;
	if (merger->boots.count > 1)
		shift_boots(merger);
	sort_by_rank(merger);
	vec_for_each(item, &merger->inputs) {
		struct input *input = *item;

		input->earliest = input->merged_start = input__time(input, input->start);
		input->latest = input->merged_end = input__time(input, input->end);
		find_siblings(merger, input);
	}
	return number_cpus(merger);
}
