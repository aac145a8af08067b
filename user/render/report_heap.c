// SPDX-License-Identifier: BSD-3-Clause
#include "export/json_values.h"
#include "render/report_sections.h"
#include "util/table.h"
#include "util/units.h"

#define MAX_LEAK_ROWS 20

static void put_usage(struct json *json, const struct heap_usage *usage)
{
	json__unsigned(json, "allocations", usage->allocations);
	json__unsigned(json, "allocated_bytes", usage->allocated_bytes);
	json__unsigned(json, "live_blocks", usage->live_blocks);
	json__unsigned(json, "live_bytes", usage->live_bytes);
	json__unsigned(json, "peak_bytes", usage->peak_bytes);
}

static void put_heap(struct json *json, const struct process_heap *heap)
{
	json__open(json, NULL, '{');
	json__unsigned(json, "pid", heap->pid);
	json__string(json, "name", heap->name);
	put_usage(json, &heap->usage);
	json__unsigned(json, "unknown_frees", heap->unknown_frees);
	json__unsigned(json, "untracked", heap->untracked);
	json__open(json, "tasks", '[');
	vec_for_each(task, &heap->tasks) {
		json__open(json, NULL, '{');
		json__label(json, (*task)->label);
		put_usage(json, &(*task)->own);
		json__open(json, "with_children", '{');
		put_usage(json, &(*task)->with_children);
		json__close(json, '}');
		json__close(json, '}');
	}
	json__close(json, ']');
	json__open(json, "leaks", '[');
	vec_for_each(leak, &heap->leaks) {
		json__open(json, NULL, '{');
		json__unsigned(json, "size", leak->size);
		json__unsigned(json, "count", leak->count);
		json__unsigned(json, "bytes", leak->size * leak->count);
		json__close(json, '}');
	}
	json__close(json, ']');
	json__close(json, '}');
}

void put_heaps(struct json *json, const struct allocations *allocations)
{
	json__open(json, "heaps", '[');
	vec_for_each(heap, &allocations->heaps)
		put_heap(json, *heap);
	json__close(json, ']');
}

static void add_task_rows(struct table *table, void *context)
{
	const struct process_heap *heap = context;

	vec_for_each(row, &heap->tasks) {
		const struct task_heap *task = *row;

		table__cell(table, format_count(task->own.allocations).text);
		table__cell(table, format_count(task->own.live_bytes).text);
		table__cell(table, format_count(task->own.peak_bytes).text);
		table__cell(table, format_count(task->with_children.live_bytes).text);
		table__cell(table, format_count(task->with_children.peak_bytes).text);
		table__cell(table, task->label ? task->label->domain : "");
		table__cell(table, task->label ? task->label->name : "(no task)");
	}
}

static void add_leak_rows(struct table *table, void *context)
{
	const struct process_heap *heap = context;

	for (size_t i = 0; i < MIN(heap->leaks.count, MAX_LEAK_ROWS); i++) {
		const struct leak *leak = &heap->leaks.items[i];

		table__cell(table, format_count(leak->size * leak->count).text);
		table__cell(table, format_count(leak->count).text);
		table__cell(table, format_count(leak->size).text);
	}
}

static void print_note(struct output *out, const char *what, u64 count)
{
	if (count)
		output__printf(out, "%s: %s\n", what, format_count(count).text);
}

static void print_heap(struct output *out, struct process_heap *heap)
{
	static const struct column task_columns[] = {
		{ .title = "ALLOCATIONS" },
		{ .title = "LIVE" },
		{ .title = "PEAK" },
		{ .title = "LIVE+NESTED" },
		{ .title = "PEAK+NESTED" },
		{ .title = "DOMAIN", .left = true },
		{ .title = "NAME", .left = true },
	};
	static const struct column leak_columns[] = {
		{ .title = "LEAKED" },
		{ .title = "BLOCKS" },
		{ .title = "SIZE" },
	};

	output__text(out, "Heap of ");
	output__name(out, heap->name);
	output__printf(out, " (%u), in bytes: %s live at the end, %s at the peak\n", heap->pid,
		       format_count(heap->usage.live_bytes).text,
		       format_count(heap->usage.peak_bytes).text);
	if (heap->tasks.count)
		print_table(out, task_columns, ARRAY_SIZE(task_columns), add_task_rows, heap);
	if (heap->leaks.count) {
		output__char(out, '\n');
		print_table(out, leak_columns, ARRAY_SIZE(leak_columns), add_leak_rows, heap);
	}
	print_note(out, "More sizes, which --json lists",
		   heap->leaks.count - MIN(heap->leaks.count, MAX_LEAK_ROWS));
	print_note(out, "Frees of blocks whose allocation was not seen", heap->unknown_frees);
	print_note(out, "Allocations left out, for too many live blocks", heap->untracked);
}

bool print_heaps(struct output *out, const struct allocations *allocations, bool follows_table)
{
	vec_for_each(heap, &allocations->heaps) {
		if (follows_table)
			output__char(out, '\n');
		print_heap(out, *heap);
		follows_table = true;
	}
	return follows_table;
}
