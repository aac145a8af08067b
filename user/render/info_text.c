// SPDX-License-Identifier: BSD-3-Clause
/* `info`, for people. */
#include <time.h>

#include "render/info.h"
#include "render/losses.h"
#include "util/table.h"
#include "util/units.h"

static char *describe_stacks(const struct trace_summary *summary)
{
	if (!summary->host.sample_hz)
		return xasprintf("%s of blocked threads",
				 format_count(summary->blocking_stacks).text);
	return xasprintf("%s of blocked threads, %s samples at %u Hz",
			 format_count(summary->blocking_stacks).text,
			 format_count(summary->samples).text, summary->host.sample_hz);
}

/* Frees the text. */
static void print_fact(struct output *out, const char *title, char *text)
{
	output__printf(out, "%-10s ", title);
	output__name(out, text);
	output__char(out, '\n');
	free(text);
}

static char *describe_start(const struct trace_summary *summary)
{
	time_t seconds = real_start(summary) / NS_PER_S;
	char text[64] = "unknown";
	struct tm local;

	if (summary->real_offset && localtime_r(&seconds, &local))
		strftime(text, sizeof(text), "%F %T %z", &local);
	return xstrdup(text);
}

static char *describe_counts(u64 itt, u64 sched, u64 process)
{
	return xasprintf("%s ITT, %s scheduler, %s process", format_count(itt).text,
			 format_count(sched).text, format_count(process).text);
}

static void add_pid_cell(struct table *table, u32 pid)
{
	char text[16] = "-";

	if (pid)
		snprintf(text, sizeof(text), "%u", pid);
	table__cell(table, text);
}

static void add_process_rows(struct table *table, void *context)
{
	struct info *info = context;

	vec_for_each(entry, &info->processes) {
		const struct identity *identity = entry->identity;

		add_pid_cell(table, entry->process->pid);
		if (info->shows_inner_pids)
			add_pid_cell(table, identity ? identity->inner_pid : 0);
		if (info->shows_outer_pids)
			add_pid_cell(table, identity ? identity->outer_pid : 0);
		table__cell(table, format_count(entry->threads.count).text);
		table__cell(table, format_count(entry->process->itt_events).text);
		table__cell(table, entry->process->name);
		if (info->shows_cgroups)
			table__cell(table, identity ? identity->cgroup : "-");
	}
}

/* Columns that would tell nothing are left out. */
static void print_processes(struct output *out, struct info *info)
{
	struct column columns[7] = { { .title = "PID" } };
	size_t count = 1;

	if (info->shows_inner_pids)
		columns[count++].title = "INNER PID";
	if (info->shows_outer_pids)
		columns[count++].title = "OUTER PID";
	columns[count++].title = "THREADS";
	columns[count++].title = "ITT EVENTS";
	columns[count++] = (struct column){ .title = "PROCESS", .left = true };
	if (info->shows_cgroups)
		columns[count++] = (struct column){ .title = "CGROUP", .left = true };
	output__char(out, '\n');
	print_table(out, columns, count, add_process_rows, info);
}

static void print_hosts(struct output *out, const struct trace_summary *summary)
{
	const struct host *host = &summary->host;

	if (!summary->host_count && !*host->name && !*host->kernel)
		print_fact(out, "Host",
			   xasprintf("unknown, %u CPU%s", host->cpus, host->cpus == 1 ? "" : "s"));
	else if (!summary->host_count)
		print_fact(out, "Host",
			   xasprintf("%s, Linux %s, %s, %u CPU%s", host->name, host->kernel,
				     host->machine, host->cpus, host->cpus == 1 ? "" : "s"));
	for (u32 i = 0; i < summary->host_count; i++)
		print_fact(out, i ? "" : "Hosts",
			   xasprintf("%s: pids plus %u, CPUs plus %u", summary->hosts[i].name,
				     i * IDS_PER_HOST, summary->hosts[i].first_cpu));
}

void info__print_text(struct output *out, struct info *info, const char *path)
{
	const struct trace_summary *summary = info->summary;
	const struct host *host = &summary->host;
	char *hidden = describe_hidden_time(&info->times);
	const u64 *lost = summary->lost;

	print_fact(out, "File",
		   xasprintf("%s, %s, %s", path, format_size(info->size).text,
			     summary->complete ? "complete" : "cut off or damaged"));
	print_hosts(out, summary);
	print_fact(out, "Recorder",
		   xasprintf("seatrace %s, --sched %s", host->recorder, host->sched));
	if (*host->trigger)
		print_fact(out, "Trigger", xstrdup(host->trigger));
	if (*host->command)
		print_fact(out, "Command", xstrdup(host->command));
	print_fact(out, "Started", describe_start(summary));
	print_fact(out, "Duration", xstrdup(format_duration(summary->end - summary->start).text));
	print_fact(out, "Events",
		   describe_counts(summary->itt_events, summary->sched_events,
				   summary->process_events));
	if (summary->blocking_stacks || summary->samples)
		print_fact(out, "Stacks", describe_stacks(summary));
	if (summary->tracepoints)
		print_fact(
			out, "Kernel",
			xasprintf("%s tracepoint events", format_count(summary->tracepoints).text));
	print_fact(out, "Lost",
		   lost_of_any_kind(lost)
			   ? describe_counts(lost[LOSS_ITT], lost[LOSS_SCHED], lost[LOSS_PROCESS])
			   : xstrdup("nothing"));
	if (lost[LOSS_STACK])
		print_fact(out, "", xasprintf("stacks: %s", format_count(lost[LOSS_STACK]).text));
	if (lost[LOSS_TRACEPOINT])
		print_fact(out, "",
			   xasprintf("tracepoint events: %s",
				     format_count(lost[LOSS_TRACEPOINT]).text));
	if (lost[LOSS_UNREAD])
		print_fact(out, "",
			   xasprintf("batches of ITT events that could not be read: %s",
				     format_count(lost[LOSS_UNREAD]).text));
	if (hidden)
		print_fact(out, "Unknown", hidden);
	for (int i = 0; i < ANOMALIES; i++)
		if (summary->anomalies[i])
			print_fact(out, "Note",
				   xasprintf("%s: %s", anomaly_words[i].text,
					     format_count(summary->anomalies[i]).text));
	if (info->processes.count)
		print_processes(out, info);
}
