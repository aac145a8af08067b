// SPDX-License-Identifier: BSD-3-Clause
// The trace's facts, the theme, and the start.

/**
 * Empty if the whole trace was read.
 * @param {Trace} trace
 */
function describeFilter({ filter }) {
	return [
		filter.from_ns ? `--from ${filter.from_ns / 1e9}s` : "",
		filter.to_ns ? `--to ${filter.to_ns / 1e9}s` : "",
		filter.pids.length ? `--pid ${filter.pids.join(",")}` : "",
		filter.domain === null ? "" : `--domain ${visible(filter.domain)}`,
	].filter(Boolean).join(" ");
}

/**
 * Empty if nothing was lost.
 * @param {Trace} trace
 */
function describeLoss({ lost }) {
	/** @type {Record<string, string>} */
	const words = { itt: "ITT events", sched: "scheduler events", unread: "batches of ITT events" };

	return Object.entries(lost).filter(([, count]) => count)
		.map(([what, count]) => `${formatCount(count)} ${words[what] || `${what} events`}`).join(", ");
}

/** @param {Report} report */
function drawFacts({ trace, hidden, much_is_hidden: muchIsHidden }) {
	const loss = describeLoss(trace), filter = describeFilter(trace);
	const started = trace.start_realtime_ms === null ? "" : new Date(trace.start_realtime_ms).toUTCString();
	const facts = [
		["File", trace.path],
		["Command", trace.command],
		["Host", `${trace.host}, Linux ${trace.kernel}, ${trace.machine}, ` +
			`${trace.cpus} CPU${trace.cpus === 1 ? "" : "s"}`],
		["Recorder", `seatrace ${trace.recorder}, --sched ${trace.sched}`],
		["Started", started],
		["Duration", formatDuration(trace.duration_ns)],
		["Events", `${formatCount(trace.itt_events)} ITT, ${formatCount(trace.sched_events)} scheduler`],
		["Lost", loss || "nothing"],
		["Unknown", hidden || ""],
		...trace.notes.map(note => ["Note", `${note.text}: ${formatCount(note.count)}`]),
	];
	const warnings = [
		trace.complete ? "" : "The trace is cut off or damaged. This is what could be read.",
		loss && `The recording lost ${loss}, so counts may be low; ${trace.loss_advice}.`,
		muchIsHidden ? `Unknown: ${hidden}.` : "",
		filter && `This is only part of the trace: ${filter}`,
	];

	document.title = `${visible(trace.path)} · seatrace`;
	byId("subject").textContent = byId("subject").title = visible(trace.command || trace.path);
	byId("warnings").append(...warnings.filter(Boolean).map(text => make("li", "", text)));
	fillSection("trace", make("dl", "card", ...facts.filter(([, text]) => text)
		.flatMap(([title, text]) => [make("dt", "", title), make("dd", "", visible(text))])));
}

function followTheme() {
	const system = matchMedia("(prefers-color-scheme: dark)"), button = byId("theme");
	const use = (/** @type {boolean} */ isDark) => {
		document.documentElement.classList.toggle("dark", isDark);
		button.textContent = `Theme: ${isDark ? "dark" : "light"}`;
	};

	system.onchange = () => use(system.matches);
	button.onclick = () => use(!document.documentElement.classList.contains("dark"));
	use(system.matches);
}

function main() {
	/** @type {Report} */
	const report = JSON.parse(byId("data").textContent || "");
	const findings = new Findings(report);

	followTheme();
	for (const draw of [drawAnswer, drawTasks, drawProcesses, drawFlames, drawFacts])
		draw(report, findings);
}

main();
