// SPDX-License-Identifier: BSD-3-Clause
// A task's durations, by length and over time. Each bar leads to an instance.

const MOST_COUNTERS_SHOWN = 6;

/** A logarithmic scale of durations, which spans at least a doubling. */
class Scale {
	/** @param {Task[]} tasks Those that must fit on it. */
	constructor(tasks) {
		const whole = tasks.filter(task => task.count);

		this.start = Math.log1p(Math.min(...whole.map(({ bins }) => bins[0][0])));
		// The last bar can be as thin as one instance, so it gets room to its right.
		this.span = 1.03 * Math.max(Math.LN2, ...whole.map(task => Math.log1p(task.max_ns) - this.start));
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

/** @param {number} height A fraction of its chart's. */
function fill(height, classes = "") {
	const element = make("span", classes);

	element.style.height = `${100 * height}%`;
	return element;
}

/** @param {HTMLElement} bar @param {Bin} bin @param {Task} task @param {Scale} scale */
function shapeBar(bar, [from, to, count], task, scale) {
	// On a linear scale the few slow instances, which matter most, would vanish.
	bar.append(fill(Math.log1p(count) / Math.log1p(fullestBin(task))));
	bar.title = `${formatCount(count)} from ${formatDuration(from)} to ${formatDuration(to)}`;
	return place(bar, scale.fractionOf(from), scale.fractionOf(to + 1) - scale.fractionOf(from));
}

/** @param {Task} task @param {Scale} scale */
function smallHistogram(task, scale) {
	const chart = make("div", "chart histogram",
		...task.bins.map(bin => shapeBar(make("div"), bin, task, scale)));

	chart.setAttribute("role", "img");
	chart.ariaLabel = `Durations up to ${formatDuration(task.max_ns)}`;
	return chart;
}

/**
 * The whole chart is one stop for the Tab key, and arrows move within it.
 * @param {string} classes @param {HTMLElement[]} bars
 */
function barChart(classes, bars) {
	const chart = make("div", `chart ${classes}`, ...bars);
	let current = bars.length - 1;

	bars.forEach((bar, index) => {
		bar.ariaLabel = bar.title;
		bar.tabIndex = index === current ? 0 : -1;
		bar.onfocus = () => {
			bars[current].tabIndex = -1;
			bar.tabIndex = 0;
			current = index;
		};
	});
	bindKeys(chart, {
		ArrowLeft: () => bars[Math.max(current - 1, 0)].focus(),
		ArrowRight: () => bars[Math.min(current + 1, bars.length - 1)].focus(),
	});
	return chart;
}

/** @param {Counter} counter @param {number} columns */
function counterChart(counter, columns) {
	const values = counter.columns.flatMap(([, highest, last]) => [highest, last]);
	const low = Math.min(...values, 0), high = Math.max(...values, 0);
	/** @type {(value: number) => string} */
	const amount = value => `${formatCount(value)} ${visible(counter.unit || "")}`.trim();
	/** @type {(value: number, from: number, to: number) => HTMLElement} */
	const step = (value, from, to) => {
		const bar = make("div", "", fill((value - low) / (high - low || 1)));

		bar.title = amount(value);
		return place(bar, from / columns, (to - from) / columns);
	};
	// A counter keeps its value until the next sample.
	const steps = counter.columns.flatMap(([index, highest, last], at) => {
		const [next] = counter.columns[at + 1] || [columns];

		return [step(highest, index, index + 1), ...next > index + 1 ? [step(last, index + 1, next)] : []];
	});

	return make("div", "counter", make("p", "note", quoted(counter.name),
		`, up to ${amount(Math.max(...values))}`), make("div", "chart", ...steps));
}

class TaskCharts {
	/** @param {Task} task @param {Report} report @param {Findings} findings */
	constructor(task, report, findings) {
		this.task = task;
		this.report = report;
		this.findings = findings;
		this.ticks = Math.max(Math.floor(byId("tasks").clientWidth / 120), 3);
		this.readout = make("p", "note readout", "A bar leads to its slowest instance.");
		this.readout.ariaLive = "polite";
		this.elements = [...this.histogram(), ...task.columns.length ? this.trend() : [], this.readout];
	}

	histogram() {
		const { task, ticks } = this, scale = new Scale([task]);
		const bars = task.bins.map(bin => {
			const [from, to, , start, ns] = bin, bar = shapeBar(make("button"), bin, task, scale);

			bar.onclick = () => this.lead(it => it.duration_ns >= from && it.duration_ns <= to, start, ns);
			return bar;
		});

		return [
			make("h4", "", "Instances by duration ", make("span", "note",
				`Both scales are logarithmic; the tallest bar holds ${formatCount(fullestBin(task))}.`)),
			barChart("histogram", bars),
			make("div", "axis", ...Array.from({ length: ticks }, (_, tick) =>
				place(make("span", "", formatDuration(scale.durationAt(tick / ticks))), tick / ticks, 0))),
		];
	}

	trend() {
		const { task, report: { trends, counters } } = this, top = task.max_ns || 1;
		const isOwn = (/** @type {Counter} */ counter) => Number(counter.domain === task.domain);
		const bars = task.columns.map(([index, count, mean, start, ns]) => {
			const bar = make("button", "", fill(ns / top, "slowest"), fill(mean / top));

			bar.title = `${formatDuration(ns)} at ${formatMoment(start)}` + (count === 1 ? "" :
				`, the slowest of ${formatCount(count)} whose mean is ${formatDuration(mean)}`);
			bar.onclick = () => this.lead(it => it.start_ns === start, start, ns);
			return place(bar, index / trends.columns, 1 / trends.columns);
		});

		return [
			make("h4", "", "Durations over time ", make("span", "note",
				`The top is ${formatDuration(top)}. ` +
				"A bar is pale up to its slowest, and solid up to its mean.")),
			barChart("trend", bars),
			...counters.filter(counter => counter.columns.length).sort((a, b) => isOwn(b) - isOwn(a))
				.slice(0, MOST_COUNTERS_SHOWN).map(counter => counterChart(counter, trends.columns)),
			make("div", "axis", ...axisTicks(trends.from_ns, trends.to_ns, this.ticks)),
		];
	}

	/**
	 * Only so many instances are explained in the page. For another, it gives the command.
	 * @param {(instance: Instance) => boolean} fits
	 * @param {number | undefined} start @param {number | undefined} ns Of the bar's slowest.
	 */
	lead(fits, start, ns) {
		const { task } = this;
		const [explained] = this.report.instances.filter(it => isSameTask(it, task) && !it.cut && fits(it))
			.sort((a, b) => b.duration_ns - a.duration_ns);
		const command = `seatrace why ${shellWord(this.report.trace.path)} --task ${shellWord(task.name)}`;

		if (explained)
			this.findings.reveal(explained);
		else if (start === undefined || ns === undefined)
			this.readout.replaceChildren("To explain the slowest: ", make("kbd", "", command));
		else
			this.readout.replaceChildren(`One took ${formatDuration(ns)} at ${formatMoment(start)}. ` +
				"To explain it: ",
			make("kbd", "", `${command} --from ${Math.max(start - 1, 0)}ns --to ${start + ns + 1}ns`));
	}
}

/** @param {string} text */
function shellWord(text) {
	return /^[\w./:-]+$/.test(text) ? text : `'${visible(text).replace(/'/g, "'\\''")}'`;
}
