// SPDX-License-Identifier: BSD-3-Clause
// Which task was slow, and why.

const MOST_FRAMES_SHOWN = 24;

/**
 * A cause's text has its names in backquotes.
 * @param {string} text
 */
function sentence(text) {
	return text.replace(/^[a-z]/, first => first.toUpperCase()).concat(".")
		.split(/(?<=^| )`(.*?)`(?=[ ,]|\.$)/)
		.map((part, index) => index % 2 ? make("code", "", part) : part);
}

/** @param {Instance} instance */
function headline(instance) {
	const typical = formatDuration(instance.typical_ns);
	const hasPeers = instance.count > (instance.cut ? 0 : 1);

	return [
		quoted(instance.name),
		` took ${instance.cut ? "at least " : ""}${formatDuration(instance.duration_ns)}`,
		!hasPeers ? "" : instance.outlier ? `, where ${typical} is typical` :
			`; about ${typical} is typical`,
	];
}

/** @param {Instance} instance @param {Trace} trace */
function remarks(instance, trace) {
	const excuses = { running: ": it had more work", runnable: ": it lost its CPU",
		blocked: ": it was blocked", unknown: "" };
	const { last } = instance;
	const lines = [];

	if (last)
		lines.push(make("p", "", quoted(last.thread), ` came last of ${last.threads} threads, ` +
			`by ${formatDuration(last.late_ns)}${excuses[last.kind]}.`));
	if (instance.oversubscribed)
		lines.push(make("p", "", "More threads were runnable than there were CPUs: " +
			`${instance.runnable_threads} on average, for ${trace.cpus}.`));
	if (instance.unknown_ns > instance.duration_ns / 20)
		lines.push(make("p", "", `${formatDuration(instance.unknown_ns)} of it has no ` +
			"scheduler data, or belongs to no one thread."));
	return lines;
}

/** @param {Cause} cause @param {string} sign */
function causeItem(cause, sign) {
	const words = make("div", "", ...sentence(cause.text));
	const frames = cause.stack.slice(0, MOST_FRAMES_SHOWN).map(visible);

	if (cause.stack.length > frames.length)
		frames.push(`${cause.stack.length - frames.length} more`);
	if (frames.length)
		words.append(make("p", "note", `at ${frames.join(" ← ")}`));
	for (const { name, ns } of cause.functions)
		words.append(make("p", "note", `${sign}${formatDuration(ns)} in `, quoted(name)));
	return make("li", "", make("b", "", sign + formatDuration(cause.ns)), stateLabel(cause.kind),
		words);
}

/** @param {Instance} instance @param {Trace} trace */
function explanation(instance, trace) {
	return [
		make("h3", "", ...headline(instance)),
		make("p", "note", `At ${(instance.start_ns / 1e9).toFixed(6)} s on `, quoted(instance.thread),
			` (tid ${instance.tid} of pid ${instance.pid}), in domain `, quoted(instance.domain), ". ",
			instance.outlier ? "+ is time beyond a typical instance." : "All of its time is listed."),
		...remarks(instance, trace),
		make("ol", "causes",
			...instance.causes.map(cause => causeItem(cause, instance.outlier ? "+" : ""))),
		instance.lanes.some(lane => lane.stretches.length) ? new Timeline(instance).element : "",
	];
}

/** @param {Report} report */
function drawAnswer({ instances, trace }) {
	const worst = instances.find(instance => instance.outlier) || instances[0];

	if (!worst) {
		byId("answer").append(make("h1", "", "No whole task to explain"), make("p", "muted",
			describeFilter(trace) ? "Widen or drop --from, --to, --pid and --domain." :
				"The program must begin and end ITT tasks while it is recorded."));
		return;
	}
	byId("answer").append(make("h1", "", ...headline(worst)),
		...worst.causes.slice(0, 1).map(cause => make("p", "", ...sentence(cause.text))),
		...remarks(worst, trace),
		worst.outlier ? "" : make("p", "muted", "No instance stands out from others of its name."));
}

/** @param {Report} report */
function drawFindings({ instances, trace }) {
	const card = make("div", "card");
	const longest = Math.max(...instances.map(instance => instance.duration_ns), 1);
	const choices = instances.map(instance => {
		const bar = splitBar(instance);
		const choice = make("button", "choice", make("span", "clipped", quoted(instance.name)),
			make("b", "", formatDuration(instance.duration_ns)), make("span", "note clipped",
				`at ${(instance.start_ns / 1e9).toFixed(3)} s on ${visible(instance.thread)}`), bar);

		bar.style.width = `${Math.max(100 * instance.duration_ns / longest, 1)}%`;
		choice.onclick = () => {
			for (const other of choices)
				other.ariaPressed = String(other === choice);
			card.replaceChildren(...explanation(instance, trace));
		};
		return choice;
	});

	if (!choices.length) {
		byId("slow").append(make("p", "muted", "None."));
		return;
	}
	byId("slow").append(choices.length === 1 ? card :
		make("div", "findings", make("div", "choices", ...choices), card));
	choices[Math.max(instances.findIndex(instance => instance.outlier), 0)].click();
}
