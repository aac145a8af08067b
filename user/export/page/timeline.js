// SPDX-License-Identifier: BSD-3-Clause
// A slow instance's thread and its culprits, side by side.

const NARROWEST_VIEW_NS = 100;
const LEAST_DRAG_PIXELS = 4;

/**
 * Joins the neighbours that lie in one task.
 * @param {Stretch[]} stretches
 */
function taskRuns(stretches) {
	/** @type {{start: number, end: number, task: string}[]} */
	const runs = [];

	for (const [start, length, , task] of stretches) {
		const last = runs[runs.length - 1];

		if (last && last.task === task && last.end === start)
			last.end += length;
		else if (task !== null)
			runs.push({ start, end: start + length, task });
	}
	return runs;
}

/** @param {number} from @param {number} to @param {number} most */
function axisTicks(from, to, most) {
	const least = Math.max((to - from) / most, 1);
	const power = 10 ** Math.floor(Math.log10(least));
	const step = power * ([1, 2, 5].find(factor => factor * power >= least) || 10);
	const ticks = [];

	for (let time = Math.ceil(from / step) * step; time < to - least * 0.7; time += step) {
		const digits = Math.max(3, Math.floor(Math.log10(time || 1)) - Math.log10(power) + 1);
		const tick = make("span", "", time ? formatDuration(time, digits) : "0");

		ticks.push(place(tick, (time - from) / (to - from), 0));
	}
	return ticks;
}

class Timeline {
	/** @param {Instance} instance */
	constructor(instance) {
		this.instance = instance;
		this.from = 0;
		this.to = instance.duration_ns;
		this.axis = make("div", "axis");
		this.range = make("span", "note range");
		this.readout = make("p", "note readout",
			"Drag to zoom, or use + − ← → and 0. Point at a stretch for its details.");
		this.tracks = instance.lanes.map(() => make("div", "track"));

		const lanes = make("div", "timeline", make("div", "lane", make("span"), this.axis),
			...instance.lanes.map((lane, index) => this.makeLane(lane, this.tracks[index])));
		const zoomIn = () => this.move(0, 0.5), zoomOut = () => this.move(0, 2);
		const earlier = () => this.move(-0.25, 1), later = () => this.move(0.25, 1);
		const reset = () => this.show(0, instance.duration_ns);

		lanes.tabIndex = 0;
		lanes.setAttribute("role", "group");
		lanes.ariaLabel = "Timeline. Plus and minus zoom, arrows move, and 0 shows all.";
		bindKeys(lanes, { "+": zoomIn, "=": zoomIn, "-": zoomOut, "0": reset, Escape: reset,
			ArrowLeft: earlier, ArrowRight: later });
		this.range.ariaLive = "polite";
		this.element = make("div", "", make("div", "tools",
			make("div", "legend", ...STATES.map(state => stateLabel(state))), this.range,
			toolButton("←", "Earlier", earlier), toolButton("→", "Later", later),
			toolButton("+", "Zoom in", zoomIn), toolButton("−", "Zoom out", zoomOut),
			toolButton("All", "Show all", reset)), lanes, this.readout);
		new ResizeObserver(() => this.drawAxis()).observe(this.axis);
		reset();
	}

	/** @param {Lane} lane @param {HTMLElement} track */
	makeLane(lane, track) {
		const role = lane.tid === this.instance.tid ? "its thread" : "culprit";
		const name = make("div", "clipped", quoted(lane.thread));

		name.title = `${visible(lane.thread)}, tid ${lane.tid} of pid ${lane.pid}`;
		track.setAttribute("role", "img");
		track.ariaLabel = STATES.map(state => `${state} ${formatDuration(lane.stretches.reduce(
			(sum, stretch) => sum + (stretch[2] === state ? stretch[1] : 0), 0))}`).join(", ");
		track.onpointerover = ({ target }) => {
			if (target instanceof HTMLElement && target.title)
				this.readout.textContent = `${visible(lane.thread)}: ${target.title}`;
		};
		track.onpointerdown = event => this.drag(track, event);
		return make("div", "lane",
			make("div", "", name, make("div", "note clipped", `${role}, tid ${lane.tid}`)), track);
	}

	/** @param {HTMLElement} track @param {PointerEvent} down */
	drag(track, down) {
		const { left, width } = track.getBoundingClientRect();
		const selection = make("div", "selection");
		const covered = (/** @type {PointerEvent} */ event) => [down.clientX, event.clientX]
			.map(x => Math.min(Math.max((x - left) / width, 0), 1)).sort((a, b) => a - b);

		if (down.button)
			return;
		track.setPointerCapture(down.pointerId);
		track.onpointermove = event => {
			const [start, end] = covered(event);

			track.append(place(selection, start, end - start));
		};
		track.onpointerup = track.onpointercancel = event => {
			const [start, end] = covered(event), span = this.to - this.from;

			track.onpointermove = track.onpointerup = track.onpointercancel = null;
			selection.remove();
			if (event.type === "pointerup" && (end - start) * width >= LEAST_DRAG_PIXELS)
				this.show(this.from + start * span, (end - start) * span);
		};
	}

	/** @param {number} shift @param {number} scale Both relative to what is in view. */
	move(shift, scale) {
		const span = this.to - this.from;

		this.show(this.from + span * (shift + (1 - scale) / 2), span * scale);
	}

	/** @param {number} from @param {number} wanted */
	show(from, wanted) {
		const whole = this.instance.duration_ns;
		const span = Math.min(Math.max(wanted, NARROWEST_VIEW_NS), whole);

		this.from = Math.min(Math.max(from, 0), whole - span);
		this.to = this.from + span;
		this.range.textContent = `${formatDuration(span)} in view`;
		this.drawAxis();
		this.instance.lanes.forEach((lane, index) => this.drawLane(lane, this.tracks[index]));
	}

	drawAxis() {
		const most = Math.max(this.axis.clientWidth / 80, 2);

		this.axis.replaceChildren(...axisTicks(this.from, this.to, most));
	}

	/** @param {Lane} lane @param {HTMLElement} track */
	drawLane(lane, track) {
		/** @type {(box: HTMLElement, start: number, end: number, what: string) => void} */
		const add = (box, start, end, what) => {
			const left = Math.max(start, this.from), right = Math.min(end, this.to);
			const span = this.to - this.from;

			box.title = `${what} for ${formatDuration(end - start)}, from ${formatDuration(start)}`;
			if (left < right)
				track.append(place(box, (left - this.from) / span, (right - left) / span));
		};

		track.replaceChildren();
		for (const { start, end, task } of taskRuns(lane.stretches))
			add(tint(make("div", "task", visible(task)), task, "task"), start, end,
				`in ${visible(task)}`);
		for (const [start, length, state] of lane.stretches)
			add(make("div", state), start, start + length, state);
	}
}
