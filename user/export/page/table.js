// SPDX-License-Identifier: BSD-3-Clause
// The table of tasks, and their distributions.

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} hint
 * @property {(task: Task) => number | string} key What it is sorted by.
 * @property {(task: Task) => Node | string} cell
 */

/** A logarithmic scale of durations, which spans at least a doubling. */
class Scale {
	/** @param {Task[]} tasks Those that must fit on it. */
	constructor(tasks) {
		const whole = tasks.filter(task => task.count);

		this.start = Math.log1p(Math.min(...whole.map(({ bins }) => bins[0][0])));
		this.span = Math.max(Math.LN2,
			...whole.map(({ bins }) => Math.log1p(bins[bins.length - 1][1]) - this.start));
	}

	/** @param {number} ns */
	fractionOf(ns) {
		return (Math.log1p(ns) - this.start) / this.span;
	}

	/** @param {number} fraction */
	durationAt(fraction) {
		return Math.expm1(this.start + fraction * this.span);
	}
}

/** @param {Task} task */
function fullestBin(task) {
	return Math.max(...task.bins.map(([, , count]) => count));
}

/** @param {Task} task @param {Scale} scale */
function histogram(task, scale) {
	const tallest = Math.log1p(fullestBin(task));
	const chart = make("div", "histogram", ...task.bins.map(([from, to, count]) => {
		const bar = make("div");

		// On a linear scale the few slow instances, which matter most, would vanish.
		bar.style.height = `${100 * Math.log1p(count) / tallest}%`;
		bar.title = `${formatCount(count)} from ${formatDuration(from)} to ${formatDuration(to)}`;
		return place(bar, scale.fractionOf(from), scale.fractionOf(to) - scale.fractionOf(from));
	}));

	chart.setAttribute("role", "img");
	chart.ariaLabel = `Durations up to ${formatDuration(task.max_ns)}`;
	return chart;
}

/** @param {Task} task @param {number} columns */
function detailsRow(task, columns) {
	const panel = make("div", "", make("p", "", quoted(task.name), " in domain ", quoted(task.domain)));
	const cell = make("td", "", panel), scale = new Scale([task]);
	const ticks = Math.max(Math.floor(byId("tasks").clientWidth / 120), 3);

	if (task.count)
		panel.append(splitLegend(task), histogram(task, scale),
			make("div", "axis", ...Array.from({ length: ticks }, (_, tick) =>
				place(make("span", "", formatDuration(scale.durationAt(tick / ticks))), tick / ticks, 0))),
			make("p", "note", "Instances by duration. Both scales are logarithmic; the tallest bar " +
				`holds ${formatCount(fullestBin(task))}.`));
	cell.colSpan = columns;
	return make("tr", "details", cell);
}

/** @param {Task[]} tasks @returns {Column[]} */
function taskColumns(tasks) {
	const scale = new Scale(tasks);
	/** @type {(title: string, hint: string, key: "count" | "cut") => Column} */
	const count = (title, hint, key) =>
		({ title, hint, key: task => task[key], cell: task => formatCount(task[key]) });
	/** @type {(title: string, hint: string, key: keyof Task & `${string}_ns`) => Column} */
	const time = (title, hint, key) => ({ title, hint, key: task => task[key],
		cell: task => task.count ? formatDuration(task[key]) : "" });
	/** @type {(title: string, hint: string, state: State) => Column} */
	const share = (title, hint, state) => ({ title, hint,
		key: task => timeIn(task, state) / (task.total_ns || 1),
		// Where nothing is known, 0% running would be a claim.
		cell: task => task.unknown_ns < task.total_ns ?
			formatShare(timeIn(task, state), task.total_ns) : "" });

	return [
		{ title: "Task", hint: "Its name and domain", key: task => task.name, cell: quotedTask },
		count("Count", "Instances that were seen whole", "count"),
		...tasks.some(task => task.cut) ?
			[count("Cut", "Instances whose start or end was not seen; in no other column", "cut")] : [],
		time("Total", "The sum of the durations", "total_ns"),
		time("Self", "The total without nested tasks", "self_ns"),
		time("p50", "The median", "p50_ns"),
		time("p99", "The 99th percentile", "p99_ns"),
		time("Max", "The longest", "max_ns"),
		{ title: "Spread", hint: "Durations, on one scale for all rows; sorts by Max over p50",
			key: task => task.max_ns / (task.p50_ns || 1), cell: task => histogram(task, scale) },
		share("Running", "On a CPU", "running"),
		share("Runnable", "Waiting for a CPU", "runnable"),
		share("Blocked", "Asleep", "blocked"),
		{ title: "Split", hint: "Sorts by the time spent runnable or blocked",
			key: task => task.runnable_ns + task.blocked_ns, cell: splitBar },
	];
}

/** @param {Task} task */
function quotedTask(task) {
	return make("span", "", quoted(task.name), " ", make("span", "note", visible(task.domain)));
}

/**
 * A body of its own keeps a row and its details together.
 * @param {Task} task @param {Column[]} columns
 */
function taskBody(task, columns) {
	const toggle = make("button", "clipped", columns[0].cell(task));
	const name = make("th", "", toggle);
	const body = make("tbody", "", make("tr", "row", name,
		...columns.slice(1).map(column => make("td", "", column.cell(task)))));

	name.scope = "row";
	toggle.ariaExpanded = "false";
	toggle.onclick = () => {
		if (body.rows.length > 1)
			body.deleteRow(1);
		else
			body.append(detailsRow(task, columns.length));
		toggle.ariaExpanded = String(body.rows.length > 1);
	};
	return body;
}

/** @param {Report} report */
function drawTasks({ tasks, tasks_left_out: leftOut }) {
	const columns = taskColumns(tasks);
	const rows = tasks.map(task => ({ task, body: taskBody(task, columns) }));
	const head = make("tr"), table = make("table", "", make("thead", "", head));
	const status = make("p", "note");

	/** @param {string} wanted */
	function filter(wanted) {
		for (const { task, body } of rows)
			body.hidden = !visible(`${task.domain}:${task.name}`).toLowerCase().includes(wanted);
		status.textContent = `${formatCount(rows.filter(row => !row.body.hidden).length)} of ` +
			`${formatCount(tasks.length + leftOut)} names.` + (!leftOut ? "" :
			` The ${formatCount(leftOut)} with the smallest totals are left out; ` +
			"seatrace report lists them all.");
	}

	/** @param {Column} column @param {HTMLElement} header */
	function sort({ key }, header) {
		const ascends = header.ariaSort ? header.ariaSort === "descending" : header === head.cells[0];

		for (const other of head.cells)
			other.removeAttribute("aria-sort");
		header.ariaSort = ascends ? "ascending" : "descending";
		rows.sort((a, b) => (ascends ? 1 : -1) *
			(Number(key(a.task) > key(b.task)) - Number(key(a.task) < key(b.task))));
		table.append(...rows.map(row => row.body));
	}

	for (const column of columns) {
		const button = make("button", "", column.title);
		const header = head.appendChild(make("th", "", button));

		header.scope = "col";
		button.title = column.hint;
		button.onclick = () => sort(column, header);
		if (column.title === "Total")
			sort(column, header);
	}
	status.ariaLive = "polite";
	filter("");
	byId("tasks").append(make("div", "card", make("div", "tools",
		make("div", "legend", ...STATES.map(state => stateLabel(state))),
		searchBox("Filter by name", filter)), make("div", "scroller", table), status));
}
