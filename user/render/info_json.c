// SPDX-License-Identifier: BSD-3-Clause
/* `info --json`. */
#include "export/words.h"
#include "render/info.h"
#include "render/losses.h"
#include "util/json.h"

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

void info__print_json(struct output *out, struct info *info)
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
	json__unsigned(&json, "thread_time_ns", info->times.total_ns);
	json__unsigned(&json, "hidden_ns", thread_times__hidden_ns(&info->times));
	json__unsigned(&json, "process_events", summary->process_events);
	json__unsigned(&json, "tracepoint_events", summary->tracepoints);
	json__unsigned(&json, "blocking_stacks", summary->blocking_stacks);
	json__unsigned(&json, "samples", summary->samples);
	json__unsigned(&json, "sample_hz", summary->host.sample_hz);
	json__unsigned(&json, "lost_events",
		       summary->lost[LOSS_ITT] + summary->lost[LOSS_SCHED] +
			       summary->lost[LOSS_UNREAD]);
	json__unsigned(&json, "lost_total", lost_of_any_kind(summary->lost));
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
