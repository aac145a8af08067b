// SPDX-License-Identifier: BSD-3-Clause
// The tables of processes, threads and hot functions.

/** @param {Wait} wait */
function waitPhrase(wait) {
	return [wait.reason === "cpu_taken" ? "behind " : "on ", quoted(wait.text)];
}

/** @param {string} title @param {State} state @returns {Column<Times>} */
function waitColumn(title, state) {
	/** @type {(times: Times) => HTMLElement} */
	const cell = times => make("span", "wait clipped", ...times.waits.filter(wait => wait.kind === state)
		.slice(0, 1)
		.flatMap(wait => [`${formatShare(wait.ns, timeIn(times, state))} `, quoted(wait.text)]));

	return { title, hint: `The largest part of the time ${state}`, cell,
		key: times => (times.waits.find(wait => wait.kind === state) || { ns: 0 }).ns };
}

/** @returns {Column<Times>[]} */
function timeColumns() {
	/** @type {(title: string, hint: string, state: State) => Column<Times>} */
	const time = (title, hint, state) => ({ title, hint, key: times => timeIn(times, state),
		cell: times => timeIn(times, state) ? formatDuration(timeIn(times, state)) : "" });

	return [
		time("Running", "On a CPU", "running"),
		time("Runnable", "Waiting for a CPU", "runnable"),
		time("Blocked", "Asleep", "blocked"),
		{ title: "Split", hint: "Sorts by the time that is unknown", key: times => times.unknown_ns,
			cell: splitBar },
		waitColumn("Runnable behind", "runnable"),
		waitColumn("Blocked on", "blocked"),
	];
}

/** @param {Times} times */
function timeDetails(times) {
	const items = times.waits.map(wait => make("li", "", make("b", "", formatDuration(wait.ns)),
		stateLabel(wait.kind), make("div", "", ...waitPhrase(wait))));

	return [reasonLegend(times.reasons), make("ol", "causes whole", ...items)];
}

/** @param {Report} report */
function processCard({ processes, process_count: count }) {
	return tableCard(stateLegend(), {
		items: processes,
		columns: [
			{ title: "Process", hint: "Its name and id", key: row => row.process,
				cell: row => nameCell(row.process, `pid ${row.pid}`) },
			{ title: "Threads", hint: "Its times are their sums", key: row => row.threads,
				cell: row => formatCount(row.threads) },
			...timeColumns(),
		],
		sortedBy: "Running",
		words: row => `${row.process} ${row.pid}`,
		details: timeDetails,
		noun: "processes",
		leftOut: count - processes.length,
		lesser: "least busy",
	});
}

/** @param {Report} report */
function threadCard({ threads, thread_count: count }) {
	return tableCard(make("h3", "", "Threads"), {
		items: threads,
		columns: [
			{ title: "Thread", hint: "Its name and id", key: row => row.thread,
				cell: row => nameCell(row.thread, `tid ${row.tid} of ${row.process}`) },
			...timeColumns(),
		],
		sortedBy: "Running",
		words: row => `${row.process} ${row.thread} ${row.tid}`,
		details: timeDetails,
		noun: "threads",
		leftOut: count - threads.length,
		lesser: "least busy",
	});
}

/** @param {Report} report */
function functionCard({ functions, function_count: count, sampled_ns: whole }) {
	return tableCard(make("h3", "", "Hot functions"), {
		items: functions,
		columns: [
			{ title: "Function", hint: "The innermost of a sample", key: row => row.function,
				cell: row => nameCell(row.function, row.module.replace(/.*\//, "")) },
			{ title: "Self", hint: "Each sample counts for one period", key: row => row.ns,
				cell: row => formatDuration(row.ns) },
			{ title: "Share", hint: "Of all samples", key: row => row.ns,
				cell: row => formatShare(row.ns, whole) },
			{ title: "Process", hint: "Those of one name count as one", key: row => row.process,
				cell: row => quoted(row.process) },
		],
		sortedBy: "Self",
		words: row => `${row.process} ${row.module} ${row.function}`,
		details: row => [make("p", "whole", quoted(row.function), " in ", quoted(row.module))],
		noun: "functions",
		leftOut: count - functions.length,
		lesser: "with the fewest samples",
	});
}

/** @param {Report} report */
function drawProcesses(report) {
	fillSection("processes",
		...report.processes.length ? [processCard(report)] : [],
		...report.thread_count > report.process_count ? [threadCard(report)] : [],
		...report.functions.length ? [functionCard(report)] : []);
}
