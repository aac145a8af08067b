// SPDX-License-Identifier: BSD-3-Clause
/* Says when, and of whom, the merged trace has every switch. */
#include "merge/internal.h"

typedef VEC(struct record_coverage) coverage_vec;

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
						    input__time(input, input->start) },
					  .until = input__time(input, input->end),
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
	}
	record.pid = 0;
	record.head.time = record.until;
	vec_push(records, record);
}

/* Where one part of a recording follows another, its coverage begins before the other's ends. */
static int compare_coverage(const void *left, const void *right)
{
	const struct record_coverage *a = left, *b = right;

	return COMPARE(a->head.time, b->head.time) ?:
	       COMPARE(b->until, a->until) ?: COMPARE(a->pid, b->pid);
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
