// SPDX-License-Identifier: BSD-3-Clause
/* The tasks, as CSV. The columns are the keys of the JSON. */
#include "render/report_rows.h"
#include "util/csv.h"

static void write_header(struct csv *csv, const struct report_rows *rows)
{
	csv__words(csv, "domain,name");
	if (rows->split.by_caller)
		csv__words(csv, "depth");
	if (rows->split.by_thread)
		csv__words(csv, "pid,tid,thread");
	if (rows->split.argument)
		csv__words(csv, "value");
	if (breakdown_options__splits(&rows->split))
		csv__words(csv, "rest");
	if (rows->view->histograms)
		csv__words(csv, "from_ns,to_ns,count");
	else
		for (enum measure measure = 0; measure < MEASURES; measure++)
			csv__words(csv, measure_keys[measure]);
	csv__end_line(csv);
}

static void write_identity(struct csv *csv, const struct breakdown_options *split,
			   const struct breakdown_row *row)
{
	csv__text(csv, row->stats.label->domain);
	csv__text(csv, row->stats.label->name);
	if (split->by_caller)
		csv__unsigned(csv, row->depth);
	if (row->thread) {
		csv__unsigned(csv, row->thread->process->pid);
		csv__unsigned(csv, row->thread->tid);
		csv__text(csv, row->thread->name);
	} else if (split->by_thread) {
		csv__words(csv, ",,");
	}
	if (split->argument)
		csv__text(csv, row->value);
	if (breakdown_options__splits(split))
		csv__words(csv, row->is_rest ? "true" : "false");
}

static void write_measures(struct csv *csv, const struct report_rows *rows,
			   struct breakdown_row *row)
{
	write_identity(csv, &rows->split, row);
	for (enum measure measure = 0; measure < MEASURES; measure++) {
		csv__field(csv);
		if (row__has(row, measure))
			output__unsigned(csv->out, row__measure(row, measure));
	}
	csv__end_line(csv);
}

static void write_bins(struct csv *csv, const struct report_rows *rows,
		       const struct breakdown_row *row)
{
	struct duration_bins bins;

	if (!row__bin(row, &bins))
		return;
	for (u32 i = 0; i < bins.count; i++) {
		write_identity(csv, &rows->split, row);
		csv__unsigned(csv, bins.bins[i].from);
		csv__unsigned(csv, bins.bins[i].to);
		csv__unsigned(csv, bins.bins[i].count);
		csv__end_line(csv);
	}
}

void write_rows_csv(struct output *out, const struct report_rows *rows)
{
	struct csv csv = { .out = out };

	write_header(&csv, rows);
	vec_for_each(row, &rows->shown) {
		if (rows->view->histograms)
			write_bins(&csv, rows, *row);
		else
			write_measures(&csv, rows, *row);
	}
}
