// SPDX-License-Identifier: BSD-3-Clause
// Which task was slow, and why.

const MOST_FRAMES_SHOWN = 24;

/**
 * A cause's text has its names in backquotes.
 * @param {string} text
 */
function sentence(text) {
	return text.replace(/^[a-z]/, first => first.toUpperCase()).concat(".")
		.split(/(?<=^|[ (])`(.*?)`(?=s?(?:[ ,;:)']|\.$))/)
		.map((part, index) => index % 2 ? quoted(part) : part);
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

/** @param {Instance} instance @param {Report} report */
function explanation(instance, report) {
	const args = Object.entries(instance.args)
		.flatMap(([key, value]) => [" ", quoted(`${key}=${value}`)]);

	return [
		make("h3", "", ...headline(instance)),
		make("p", "note", `At ${formatMoment(instance.start_ns)} on `, quoted(instance.thread),
			` (tid ${instance.tid} of pid ${instance.pid}), in domain `, quoted(instance.domain),
			args.length ? ", with" : "", ...args, ". ",
			instance.outlier ? "+ is time beyond a typical instance." : "All of its time is listed."),
		...remarks(instance, report.trace),
		make("ol", "causes",
			...instance.causes.map(cause => causeItem(cause, instance.outlier ? "+" : ""))),
		instance.lanes.some(lane => lane.stretches.length) ? new Timeline(instance, report).element : "",
	];
}

/** The list of slow instances, and the one of them that is being explained. */
class Findings {
	/** @param {Report} report */
	constructor(report) {
		const listed = report.instances.slice(0, report.listed);

		this.report = report;
		this.longest = Math.max(...listed.map(instance => instance.duration_ns), 1);
		/** @type {Instance | undefined} */
		this.worst = listed.find(instance => instance.trigger || instance.outlier) || listed[0];
		/** @type {Map<Instance, HTMLElement>} */
		this.choices = new Map();
		this.list = make("div", "choices");
		this.card = make("div", "card");
		this.card.tabIndex = -1;
		if (!this.worst)
			return;
		fillSection("slow", make("div", "findings", this.list, this.card));
		listed.forEach(instance => this.addChoice(instance));
		this.show(this.worst);
	}

	/** @param {Instance} instance */
	addChoice(instance) {
		const bar = splitBar(instance);
		const choice = make("button", "choice", make("span", "clipped", quoted(instance.name)),
			make("b", "", formatDuration(instance.duration_ns)), make("span", "note clipped",
				`at ${formatMoment(instance.start_ns, 3)} on ${visible(instance.thread)}`), bar);

		bar.style.width = `${Math.min(Math.max(100 * instance.duration_ns / this.longest, 1), 100)}%`;
		choice.title = `${visible(instance.name)} on ${visible(instance.thread)}`;
		choice.onclick = () => this.show(instance);
		this.choices.set(instance, this.list.appendChild(choice));
	}

	/** @param {Instance} instance */
	show(instance) {
		if (!this.choices.has(instance))
			this.addChoice(instance);
		for (const [each, choice] of this.choices) {
			choice.ariaPressed = String(each === instance);
			// On a phone the list is a row.
			if (each === instance)
				this.list.scrollLeft = choice.offsetLeft - this.list.offsetLeft - choice.offsetWidth / 2;
		}
		this.card.replaceChildren(...explanation(instance, this.report));
	}

	/**
	 * For a click elsewhere in the page.
	 * @param {Instance} instance
	 */
	reveal(instance) {
		this.show(instance);
		byId("slow").scrollIntoView();
		this.card.focus({ preventScroll: true });
	}
}
