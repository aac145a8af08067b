// SPDX-License-Identifier: BSD-3-Clause
#include <time.h>

#include "cli/reading.h"
#include "export/words.h"
#include "store/reader.h"
#include "timeline/identities.h"
#include "util/json.h"
#include "util/table.h"
#include "util/units.h"

struct listed_process {
	const struct process *process;	 /* NULL for one that is not listed */
	const struct identity *identity; /* or NULL */
	VEC(const struct thread *) threads;
};

struct info {
	const struct trace_summary *summary;
	u64 size;
	bool shows_inner_pids, shows_outer_pids, shows_cgroups;
	VEC(struct listed_process) processes;
};

static bool is_listed(struct reading *reading, const struct process *process)
{
	vec_for_each(pid, &reading->pids)
		if (*pid == process->pid)
			return true;
	return !reading->pids.count && process->pid && (process->is_target || process->itt_events);
}

static void list_processes(struct info *info, struct reading *reading)
{
	const struct timeline *timeline = reading->timeline;
	size_t listed = 0;

	for (size_t i = 0; i < timeline__process_count(timeline); i++)
		if (is_listed(reading, timeline__process(timeline, i)))
			vec_at(&info->processes, i)->process = timeline__process(timeline, i);
	for (size_t i = 0; i < timeline__thread_count(timeline); i++) {
		const struct thread *thread = timeline__thread(timeline, i);
		struct listed_process *owner = vec_at(&info->processes, thread->process->index);

		if (owner->process)
			vec_push(&owner->threads, thread);
	}
	vec_for_each(entry, &info->processes)
		if (entry->process)
			info->processes.items[listed++] = *entry;
	info->processes.count = listed;
	vec_for_each(entry, &info->processes) {
		const struct identity *identity = timeline__identity(timeline, entry->process);
		u32 pid = entry->process->pid % IDS_PER_HOST;

		entry->identity = identity;
		info->shows_inner_pids |= identity && identity->inner_pid != pid;
		info->shows_outer_pids |= identity && identity->outer_pid != pid;
		info->shows_cgroups |= identity && strcmp(identity->cgroup, "/") != 0;
	}
}

static s64 real_start(const struct trace_summary *summary)
{
	return (s64)((u64)summary->start + summary->real_offset);
}

static void put_host(struct json *json, const struct host *host)
{
	json__open(json, "host", '{');
	json__string(json, "name", host->name);
	json__string(json, "kernel", host->kernel);
	json__string(json, "machine", host->machine);
	json__unsigned(json, "cpus", host->cpus);
	json__string(json, "recorder", host->recorder);
	json__string(json, "command", host->command);
	if (*host->trigger)
		json__string(json, "trigger", host->trigger);
	json__string(json, "sched", host->sched);
	json__close(json, '}');
}

static void put_merged_hosts(struct json *json, const struct trace_summary *summary)
{
	json__open(json, "hosts", '[');
	for (u32 i = 0; i < summary->host_count; i++) {
		json__open(json, NULL, '{');
		json__string(json, "name", summary->hosts[i].name);
		json__unsigned(json, "pid_offset", (u64)i * IDS_PER_HOST);
		json__unsigned(json, "first_cpu", summary->hosts[i].first_cpu);
		json__unsigned(json, "cpus", summary->hosts[i].cpus);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void put_process(struct json *json, const struct trace_summary *summary,
			struct listed_process *entry)
{
	json__open(json, NULL, '{');
	json__unsigned(json, "pid", entry->process->pid);
	if (host_of_id(summary, entry->process->pid)) {
		json__unsigned(json, "host", entry->process->pid / IDS_PER_HOST);
		json__unsigned(json, "real_pid", entry->process->pid % IDS_PER_HOST);
	}
	if (entry->identity) {
		json__unsigned(json, "inner_pid", entry->identity->inner_pid);
		json__unsigned(json, "outer_pid", entry->identity->outer_pid);
		json__unsigned(json, "pid_namespace", entry->identity->pid_namespace);
		json__string(json, "cgroup", entry->identity->cgroup);
		json__unsigned(json, "cgroup_id", entry->identity->cgroup_id);
	}
	json__string(json, "name", entry->process->name);
	json__unsigned(json, "itt_events", entry->process->itt_events);
	json__open(json, "threads", '[');
	vec_for_each(thread, &entry->threads) {
		json__open(json, NULL, '{');
		json__unsigned(json, "tid", (*thread)->tid);
		json__string(json, "name", (*thread)->name);
		json__close(json, '}');
	}
	json__close(json, ']');
	json__close(json, '}');
}

static void print_json(struct output *out, struct info *info)
{
	const struct trace_summary *summary = info->summary;
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	json__signed(&json, "duration_ns", summary->end - summary->start);
	json__signed(&json, "start_monotonic_ns", summary->start);
	json__signed(&json, "start_realtime_ns", real_start(summary));
	json__bool(&json, "complete", summary->complete);
	json__unsigned(&json, "size_bytes", info->size);
	json__unsigned(&json, "events", summary->itt_events + summary->sched_events);
	json__unsigned(&json, "itt_events", summary->itt_events);
	json__unsigned(&json, "sched_events", summary->sched_events);
	json__unsigned(&json, "unseen_switches", summary->unseen_switches);
	json__unsigned(&json, "process_events", summary->process_events);
	json__unsigned(&json, "tracepoint_events", summary->tracepoints);
	json__unsigned(&json, "blocking_stacks", summary->blocking_stacks);
	json__unsigned(&json, "samples", summary->samples);
	json__unsigned(&json, "sample_hz", summary->host.sample_hz);
	json__unsigned(&json, "lost_events", lost_events(summary));
	json__open(&json, "lost", '{');
	for (int what = 0; what < LOSS_KINDS; what++)
		json__unsigned(&json, loss_word(what), summary->lost[what]);
	json__close(&json, '}');
	json__open(&json, "anomalies", '{');
	for (int i = 0; i < ANOMALIES; i++)
		json__unsigned(&json, anomaly_words[i].key, summary->anomalies[i]);
	json__close(&json, '}');
	put_host(&json, &summary->host);
	if (summary->host_count)
		put_merged_hosts(&json, summary);
	json__open(&json, "processes", '[');
	vec_for_each(entry, &info->processes)
		put_process(&json, summary, entry);
	json__close(&json, ']');
	json__end_line(&json);
}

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

static void print_text(struct output *out, struct info *info, const char *path)
{
	const struct trace_summary *summary = info->summary;
	const struct host *host = &summary->host;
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
		   lost_events(summary) || lost[LOSS_STACK] || lost[LOSS_PROCESS] ||
				   lost[LOSS_TRACEPOINT]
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
	for (int i = 0; i < ANOMALIES; i++)
		if (summary->anomalies[i])
			print_fact(out, "Note",
				   xasprintf("%s: %s", anomaly_words[i].text,
					     format_count(summary->anomalies[i]).text));
	if (info->processes.count)
		print_processes(out, info);
}

static int show_info(struct reading *reading, bool as_json)
{
	struct info info = { .summary = timeline__summary(reading->timeline) };
	int err = timeline__play(reading->timeline, reading->reader, &(struct observer){});

	if (err)
		return err;
	info.size = trace_reader__size(reading->reader);
	list_processes(&info, reading);
	if (as_json)
		print_json(&reading->out, &info);
	else
		print_text(&reading->out, &info, reading->path);
	vec_for_each(entry, &info.processes)
		vec_free(&entry->threads);
	vec_free(&info.processes);
	return 0;
}

int info_main(int argc, char **argv)
{
	bool as_json = false;
	const struct command_syntax syntax = {
		.about =
			"Usage: seatrace info [FILE] [OPTION...]\n"
			"\n"
			"Shows where and when a trace was recorded, its processes, and how many events\n"
			"it holds and lost.",
		.options_help = "      --json           Print JSON, which also lists the threads\n",
		.examples = "  seatrace info\n"
			    "  seatrace info server.data --json | jq .lost_events\n",
		.options = (struct command_option[]){ { "json", .flag = &as_json }, {} },
	};
	struct reading reading;

	if (!reading__parse(&reading, &syntax, argc, argv))
		return reading__finish(&reading, 0);
	return reading__finish(&reading,
			       reading__open(&reading, "-") ?: show_info(&reading, as_json));
}
