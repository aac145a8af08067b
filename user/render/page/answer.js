// SPDX-License-Identifier: BSD-3-Clause
// What the page leads with: a tail, or else one instance, or else the processes.

const MOST_GROUPS_TOLD = 3;

/** @param {Instance} instance @param {string} text @param {Findings} findings */
function linkTo(instance, text, findings) {
	const button = make("button", "link", text);

	button.onclick = () => findings.reveal(instance);
	return button;
}

/**
 * The worst instance may have a cause that no other has, so it gets a line of its own.
 * @param {Tail} tail @param {Instance[]} examples One for each group.
 * @param {Instance} worst @param {Findings} findings
 */
function tailAnswer(tail, examples, worst, findings) {
	// The heading has the name, which may be long.
	const words = (/** @type {string} */ text) => sentence(text.replace(/ `.*?`s /, " ones "));
	const groups = tail.groups.slice(0, MOST_GROUPS_TOLD).filter(group => group.count > 1)
		.map((group, index) =>
			make("p", "", ...words(group.text), " ", linkTo(examples[index], "Show one", findings)));
	const traits = tail.args.map(trait => make("p", "muted",
		`${Math.round(100 * trait.slow_share)}% of the slow ones have `,
		quoted(`${trait.name}${trait.or_more ? ">=" : "="}${trait.value}`),
		`, and ${Math.round(100 * trait.other_share)}% of the others.`));

	findings.show(examples[0]);
	return [
		make("h1", "", quoted(tail.name),
			` was slow ${formatCount(tail.slow)} times in ${formatCount(tail.count)}`),
		...groups,
		...traits,
		make("p", "", `The slowest took ${formatDuration(worst.duration_ns)}, where ` +
			`${formatDuration(worst.typical_ns)} is typical. `,
		...worst.causes.slice(0, 1).flatMap(cause => sentence(cause.text.replace(/^(?=[a-z])/, "it "))), " ",
		linkTo(worst, "Show it", findings)),
	];
}

/** @param {Instance} instance @param {Trace} trace */
function instanceAnswer(instance, trace) {
	return [
		make("h1", "", ...headline(instance)),
		...instance.causes.slice(0, 1).map(cause => make("p", "", ...sentence(cause.text))),
		...remarks(instance, trace),
		instance.outlier ? "" : make("p", "muted", "No instance stands out from others of its name."),
	];
}

/** @param {Process} busiest @param {Report} report */
function processAnswer(busiest, { functions, process_count: count }) {
	const hottest = functions.find(row => row.process === busiest.process);
	const lines = [];

	if (hottest)
		lines.push(make("p", "", "Its hottest function is ", quoted(hottest.function),
			`, with ${formatDuration(hottest.ns)}.`));
	for (const state of /** @type {State[]} */ (["runnable", "blocked"])) {
		const wait = busiest.waits.find(each => each.kind === state);

		if (wait && timeIn(busiest, state) > busiest.running_ns / 20)
			lines.push(make("p", "", `It was ${state} for ${formatDuration(timeIn(busiest, state))}, ` +
				`${formatDuration(wait.ns)} of it `, ...waitPhrase(wait), "."));
	}
	return [
		make("h1", "", quoted(busiest.process), ` ran for ${formatDuration(busiest.running_ns)}`,
			count > 1 ? `, the busiest of ${formatCount(count)} processes` : ""),
		...lines,
	];
}

/** @param {Report} report */
function sampleAnswer({ functions: [hottest], sampled_ns: whole }) {
	return [make("h1", "", quoted(hottest.function), " of ", quoted(hottest.process),
		` has ${formatShare(hottest.ns, whole)} of the samples`)];
}

/** @param {Report} report */
function answerWithoutTasks(report) {
	const [busiest] = report.processes, { trace } = report;

	if (busiest && (busiest.running_ns || busiest.waits.length))
		return processAnswer(busiest, report);
	if (report.functions.length)
		return sampleAnswer(report);
	return [make("h1", "", "Nothing ran that the trace tells of"), make("p", "muted",
		describeFilter(trace) ? "Widen or drop --from, --to, --pid and --domain." :
			"It has no whole task, and no scheduler events or samples of its processes.")];
}

/** @param {Report} report @param {Findings} findings */
function drawAnswer(report, findings) {
	const { instances, tails, trace } = report, { worst } = findings;
	const place = tails.findIndex(tail => worst && !worst.trigger && isSameTask(tail, worst) &&
		tail.groups[0].count > 1);
	const examples = (report.examples[place] || []).map(at => instances[at]);

	if (worst && examples.length) {
		byId("answer").append(...tailAnswer(tails[place], examples, worst, findings));
	} else if (worst && (worst.outlier || worst.trigger || trace.itt_events)) {
		byId("answer").append(...instanceAnswer(worst, trace));
	} else {
		byId("answer").append(...answerWithoutTasks(report));
		byId("slow").before(byId("processes"));
		byId("to-slow").before(byId("to-processes"));
	}
}
