// SPDX-License-Identifier: BSD-3-Clause
/* `info`: chooses the processes to list. */
#include "render/info.h"

#include "cli/reading.h"
#include "store/reader.h"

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

static int show_info(struct reading *reading, bool as_json)
{
	struct info info = { .summary = timeline__summary(reading->timeline),
			     .times = { reading->timeline, reading->filter.from != 0 } };
	const struct observer observer = thread_times__observer(&info.times);
	int err = timeline__play(reading->timeline, reading->reader, &observer);

	if (err) {
		thread_times__free(&info.times);
		return err;
	}
	thread_times__close(&info.times, timeline__now(reading->timeline));
	info.size = trace_reader__size(reading->reader);
	list_processes(&info, reading);
	if (as_json)
		info__print_json(&reading->out, &info);
	else
		info__print_text(&reading->out, &info, reading->path);
	vec_for_each(entry, &info.processes)
		vec_free(&entry->threads);
	vec_free(&info.processes);
	thread_times__free(&info.times);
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
			    "  seatrace info server.data --json | jq .lost_total\n",
		.options = (struct command_option[]){ { "json", .flag = &as_json }, {} },
	};
	struct reading reading;

	if (!reading__parse(&reading, &syntax, argc, argv))
		return reading__finish(&reading, 0);
	return reading__finish(&reading,
			       reading__open(&reading, "-") ?: show_info(&reading, as_json));
}
