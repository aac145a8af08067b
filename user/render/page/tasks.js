// SPDX-License-Identifier: BSD-3-Clause
// The table of tasks.

/** @param {Task[]} tasks @returns {Column<Task>[]} */
function taskColumns(tasks) {
	const scale = new Scale(tasks);
	/** @type {(title: string, hint: string, key: "count" | "cut") => Column<Task>} */
	const count = (title, hint, key) =>
		({ title, hint, key: task => task[key], cell: task => formatCount(task[key]) });
	/** @type {(title: string, hint: string, key: keyof Task & `${string}_ns`) => Column<Task>} */
	const time = (title, hint, key) => ({ title, hint, key: task => task[key],
		cell: task => task.count ? formatDuration(task[key]) : "" });
	/** @type {(title: string, hint: string, state: State) => Column<Task>} */
	const share = (title, hint, state) => ({ title, hint,
		key: task => timeIn(task, state) / (task.total_ns || 1),
		// Where nothing is known, 0% running would be a claim.
		cell: task => task.unknown_ns < task.total_ns ?
			formatShare(timeIn(task, state), task.total_ns) : "" });
	/** @type {(task: Task) => string} */
	const mostly = task => largestFirst(task.reasons).slice(0, 1).map(reasonTitle).join("");

	return [
		{ title: "Task", hint: "Its name and domain", key: task => task.name,
			cell: task => nameCell(task.name, task.domain) },
		count("Count", "Instances that were seen whole", "count"),
		...tasks.some(task => task.cut) ?
			[count("Cut", "Instances whose start or end was not seen; in no other column", "cut")] : [],
		time("Total", "The sum of the durations", "total_ns"),
		time("Self", "The total without nested tasks", "self_ns"),
		time("p50", "The median", "p50_ns"),
		time("p99", "The 99th percentile", "p99_ns"),
		time("Max", "The longest", "max_ns"),
		{ title: "Spread", hint: "Durations, on one scale for all rows; sorts by Max over p50",
			key: task => task.max_ns / (task.p50_ns || 1), cell: task => smallHistogram(task, scale) },
		share("Running", "On a CPU", "running"),
		share("Runnable", "Waiting for a CPU", "runnable"),
		share("Blocked", "Asleep", "blocked"),
		{ title: "Split", hint: "Sorts by the time spent runnable or blocked",
			key: task => task.runnable_ns + task.blocked_ns, cell: splitBar },
		{ title: "Mostly", hint: "The reason with the most time", key: mostly, cell: mostly },
	];
}

/** @param {Report} report @param {Findings} findings */
function drawTasks(report, findings) {
	if (!report.tasks.length)
		return;
	fillSection("tasks", tableCard(stateLegend(), {
		items: report.tasks,
		columns: taskColumns(report.tasks),
		sortedBy: "Total",
		words: task => `${task.domain}:${task.name}`,
		details: task => [
			make("p", "whole", quoted(task.name), " in domain ", quoted(task.domain)),
			reasonLegend(task.reasons),
			...task.count ? new TaskCharts(task, report, findings).elements : [],
		],
		noun: "names",
		leftOut: report.tasks_left_out,
		lesser: "with the smallest totals",
	}));
}
