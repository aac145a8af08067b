// SPDX-License-Identifier: BSD-3-Clause
/* Says when, and of whom, the merged trace has every switch. */
#include "merge/internal.h"

typedef VEC(struct record_coverage) coverage_vec;

/* Lost events break a few turns of any thread. */
#define WHOLE_TURNS_PER_BROKEN 10

/* A thread's stays on a CPU. Of a broken one, the switch at one end is missing. */
struct turns {
	u64 whole, broken;
};

static struct turns *turns_of(struct input *input, u32 tid)
{
	return spending__entry(input->spending, &input->turns, tid, sizeof(struct turns));
}

/* Another tool does not say which threads it followed, but only their turns are all whole. */
void input__note_switch(struct input *input, const struct record_switch *record, u32 cpu)
{
	u32 *running;

	input->has_switches = true;
	if (input__is_native(input) || cpu == CHUNK_NO_CPU)
		return;
	/* It holds the tid plus 1, so that 0 stands for no switch yet. */
	running = vec_at(&input->running, cpu);
	if (*running == record->head.tid + 1) {
		turns_of(input, record->head.tid)->whole++;
	} else if (*running) {
		turns_of(input, record->head.tid)->broken++;
		turns_of(input, *running - 1)->broken++;
	}
	*running = record->next_tid + 1;
}

const char *input__sched(const struct input *input)
{
	const char *sched = input__fact(input, "sched=");

	if (!strcmp(sched, "none") || (!input->has_switches && !input__is_native(input)))
		return "none";
	return !strcmp(sched, "target") ? "target" : "all";
}

static void add_coverage(coverage_vec *records, struct input *input)
{
	const char *sched = input__sched(input);
	struct record_coverage record = { .head = { RECORD_HEAD(RECORD_COVERAGE, record), 0,
						    input->merged_start },
					  .until = input->merged_end,
					  .host = input->boot->number };

	/* A merged trace brings its own. */
	if (!strcmp(sched, "none") || *input__fact(input, "merged="))
		return;
	if (!strcmp(sched, "all")) {
		vec_push(records, record);
	} else {
		map_for_each(entry, &input->targets) {
			record.pid = input__id(input, entry->key);
			vec_push(records, record);
		}
		record.pid = 0;
		map_for_each(entry, &input->turns) {
			const struct turns *turns = entry->value;

			record.head.tid = input__id(input, entry->key);
			if (entry->key && turns->broken * WHOLE_TURNS_PER_BROKEN <= turns->whole)
				vec_push(records, record);
		}
	}
	record.head.tid = 0;
	record.head.time = record.until;
	vec_push(records, record);
}

/* Where one part of a recording follows another, its coverage begins before the other's ends. */
static int compare_coverage(const void *left, const void *right)
{
	const struct record_coverage *a = left, *b = right;

	return COMPARE(a->head.time, b->head.time) ?:
	       COMPARE(b->until, a->until) ?: COMPARE(a->pid, b->pid) ?: COMPARE(a->head.tid, b->head.tid);
}

int merger__write_coverage(struct merger *merger, struct chunk_sink out)
{
	struct chunk_builder builder;
	coverage_vec records = {};
	int err = 0;

	vec_for_each(input, &merger->inputs)
		add_coverage(&records, *input);
	vec_sort(&records, compare_coverage);
	chunk_builder__init(&builder, out, CHUNK_EVENTS, CHUNK_NO_CPU);
	vec_for_each(record, &records)
		err = err ?: chunk_builder__add(&builder, &record->head);
	err = err ?: chunk_builder__flush(&builder);
	chunk_builder__deinit(&builder);
	vec_free(&records);
	return err;
}
