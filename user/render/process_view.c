// SPDX-License-Identifier: BSD-3-Clause
#include "render/process_view.h"

#include "export/words.h"
#include "render/cells.h"
#include "render/reason_view.h"
#include "symbols/short_name.h"
#include "util/units.h"

/* A second wait is named if it has this much of its state. */
#define NOTABLE_PERCENT 20

static const char *subject_of(const struct wait_sum *wait)
{
	if (wait->by && (wait->reason == REASON_THREAD || wait->reason == REASON_CPU_TAKEN))
		return wait->by;
	if (wait->reason == REASON_CPU_TAKEN)
		return "(unknown)";
	return wait->reason == REASON_UNENDED ? "(not yet woken)" : reason_title(wait->reason);
}

/* What it waited for, as "gzip (read on a pipe)" or "a time-out in epoll_wait", for free(). */
static char *describe_wait(const struct wait_sum *wait)
{
	const char *call = wait->syscall, *object = wait->object;

	if (call && object && !strncmp(object, call, strlen(call)))
		call = NULL;
	if (!call && !object)
		return xstrdup(subject_of(wait));
	/* The object of these says more than their reason does. */
	if (wait->reason == REASON_UNENDED || (wait->reason == REASON_TIMER && object))
		return call && object ? xasprintf("%s in %s", object, call)
				      : xstrdup(object ?: call);
	if (call && object)
		return xasprintf("%s (%s on %s)", subject_of(wait), call, object);
	return xasprintf("%s (%s)", subject_of(wait), object ?: call);
}

static void put_times(struct json *json, const struct listed_times *times)
{
	struct reason_split split = reason_times__split(times->reasons, times->state_ns);

	for (int state = 0; state < THREAD_STATES; state++)
		json__unsigned(json, state_time_key(state), times->state_ns[state]);
	put_reasons(json, &split);
	json__open(json, "waits", '[');
	vec_for_each(wait, &times->waits) {
		char *text = describe_wait(wait);

		json__open(json, NULL, '{');
		put_kind_and_reason(json, wait->reason);
		json__string(json, "by", wait->by);
		json__string(json, "syscall", wait->syscall);
		json__string(json, "object", wait->object);
		json__unsigned(json, "ns", wait->ns);
		json__string(json, "text", text);
		json__close(json, '}');
		free(text);
	}
	json__close(json, ']');
}

static void open_row(struct json *json, const struct process_times *process)
{
	json__open(json, NULL, '{');
	json__unsigned(json, "pid", process->sum.id);
	json__string(json, "process", process->sum.name);
}

void put_processes(struct json *json, const struct process_list *list, struct process_limits limits)
{
	const struct process_times *processes = list->processes.items;
	size_t count = MIN(list->processes.count, limits.processes);

	json__open(json, "processes", '[');
	for (size_t i = 0; i < count; i++) {
		open_row(json, &processes[i]);
		json__unsigned(json, "threads", processes[i].threads.count);
		put_times(json, &processes[i].sum);
		json__close(json, '}');
	}
	json__close(json, ']');
	json__open(json, "threads", '[');
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < MIN(processes[i].threads.count, limits.threads); j++) {
			const struct listed_times *thread = &processes[i].threads.items[j];

			open_row(json, &processes[i]);
			json__unsigned(json, "tid", thread->id);
			json__string(json, "thread", thread->name);
			put_times(json, thread);
			json__close(json, '}');
		}
	}
	json__close(json, ']');
}

static void add_waits(struct table *table, const struct listed_times *times,
		      enum thread_state state)
{
	struct output text;
	size_t named = 0;

	output__open_memory(&text);
	vec_for_each(wait, &times->waits) {
		unsigned int percent = rounded_percent(wait->ns, times->state_ns[state]);
		char *words;

		if (reason__state(wait->reason) != state)
			continue;
		if (named == 2 || (named && percent < NOTABLE_PERCENT))
			break;
		output__text(&text, named++ ? ", " : "");
		words = describe_wait(wait);
		output__text(&text, words);
		output__printf(&text, " %u%%", percent);
		free(words);
	}
	output__char(&text, '\0');
	table__cell(table, text.buffer);
	output__discard(&text);
}

static void add_times(struct table *table, const struct listed_times *times, const char *indent)
{
	char *name = xasprintf("%s%s", indent, times->name);

	for (int state = 0; state < THREAD_STATES; state++)
		table__cell(table, times->state_ns[state]
					   ? format_duration((s64)times->state_ns[state]).text
					   : "");
	table__cell(table, name);
	add_waits(table, times, STATE_RUNNABLE);
	add_waits(table, times, STATE_BLOCKED);
	free(name);
}

struct process_table {
	const struct process_list *list;
	struct process_limits limits;
};

static size_t count_thread_rows(const struct process_times *process, struct process_limits limits)
{
	return process->threads.count > 1 ? MIN(process->threads.count, limits.threads) : 0;
}

size_t count_process_rows(const struct process_list *list, struct process_limits limits)
{
	size_t rows = 0;

	for (size_t i = 0; i < MIN(list->processes.count, limits.processes); i++)
		rows += 1 + count_thread_rows(&list->processes.items[i], limits);
	return rows;
}

static void add_process_rows(struct table *table, void *context)
{
	const struct process_table *shown = context;

	for (size_t i = 0; i < MIN(shown->list->processes.count, shown->limits.processes); i++) {
		const struct process_times *process = &shown->list->processes.items[i];

		add_id_cell(table, process->sum.id);
		table__cell(table, "");
		add_times(table, &process->sum, "");
		for (size_t j = 0; j < count_thread_rows(process, shown->limits); j++) {
			add_id_cell(table, process->sum.id);
			add_id_cell(table, process->threads.items[j].id);
			add_times(table, &process->threads.items[j], "  ");
		}
	}
}

void print_processes(struct output *out, const struct process_list *list,
		     struct process_limits limits)
{
	static const struct column columns[] = {
		{ .title = "PID" },
		{ .title = "TID", .optional = true },
		{ .title = "RUNNING" },
		{ .title = "RUNNABLE" },
		{ .title = "BLOCKED" },
		{ .title = "UNKNOWN", .optional = true },
		{ .title = "PROCESS", .left = true },
		{ .title = "RUNNABLE BEHIND", .left = true, .optional = true },
		{ .title = "BLOCKED ON", .left = true, .optional = true },
	};

	print_table(out, columns, ARRAY_SIZE(columns), add_process_rows,
		    &(struct process_table){ list, limits });
}

void put_functions(struct json *json, const struct hot_functions *functions, size_t most)
{
	json__open(json, "functions", '[');
	for (size_t i = 0; i < MIN(functions->rows.count, most); i++) {
		const struct hot_function *row = functions->rows.items[i];

		json__open(json, NULL, '{');
		json__string(json, "process", row->process);
		json__string(json, "function", row->frame->function);
		json__string(json, "module", row->frame->module);
		json__unsigned(json, "samples", row->samples);
		json__unsigned(json, "ns", row->ns);
		json__close(json, '}');
	}
	json__close(json, ']');
}

struct function_table {
	const struct hot_functions *functions;
	size_t most;
};

static void add_function_rows(struct table *table, void *context)
{
	const struct function_table *shown = context;

	for (size_t i = 0; i < MIN(shown->functions->rows.count, shown->most); i++) {
		const struct hot_function *row = shown->functions->rows.items[i];
		const char *slash = strrchr(row->frame->module, '/');
		char *name = short_function_name(row->frame->function);

		table__cell(table, format_count(row->samples).text);
		table__cell(table, format_share(row->ns, shown->functions->ns).text);
		table__cell(table, format_duration((s64)row->ns).text);
		table__cell(table, row->process);
		table__cell(table, slash ? slash + 1 : row->frame->module);
		table__cell(table, name);
		free(name);
	}
}

void print_functions(struct output *out, const struct hot_functions *functions, size_t most)
{
	static const struct column columns[] = {
		{ .title = "SAMPLES" },
		{ .title = "SHARE" },
		{ .title = "SELF" },
		{ .title = "PROCESS", .left = true },
		{ .title = "MODULE", .left = true },
		{ .title = "FUNCTION", .left = true },
	};

	print_table(out, columns, ARRAY_SIZE(columns), add_function_rows,
		    &(struct function_table){ functions, most });
}
