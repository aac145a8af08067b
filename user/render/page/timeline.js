// SPDX-License-Identifier: BSD-3-Clause
// A slow instance's path, the threads that it crosses and its culprits, side by side.

const NARROWEST_VIEW_NS = 100;
const LEAST_DRAG_PIXELS = 4;
const MOST_LANES = 12;
const SVG = "http://www.w3.org/2000/svg";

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

/** @param {Leg} leg @param {Instance} instance @returns {Stretch} */
function stretchOf(leg, instance) {
	return [leg.start_ns - instance.start_ns, leg.ns, leg.kind, leg.task, reasonTitle(leg)];
}

/** @param {Lane} lane @param {Instance} instance */
function isOnPath(lane, instance) {
	return instance.path.some(leg => leg.tid === lane.tid);
}

/**
 * A thread that the path only passes through has no lane in the data, so its legs make one.
 * @param {Instance} instance @param {Report} report
 */
function lanesOf(instance, { threads }) {
	const lanes = [...instance.lanes];

	for (const { pid, tid } of instance.path) {
		if (lanes.length >= MOST_LANES || lanes.some(lane => lane.tid === tid))
			continue;
		lanes.push({ pid, tid, thread: (threads.find(it => it.tid === tid) || { thread: `${tid}` }).thread,
			stretches: instance.path.filter(leg => leg.tid === tid).map(leg => stretchOf(leg, instance)) });
	}
	// The line of the path should cross no lane that it has nothing to do with.
	const isAside = (/** @type {Lane} */ lane) => Number(!isOnPath(lane, instance));

	return [lanes[0], ...lanes.slice(1).sort((a, b) => isAside(a) - isAside(b))];
}

class Timeline {
	/** @param {Instance} instance @param {Report} report */
	constructor(instance, report) {
		this.instance = instance;
		this.lanes = lanesOf(instance, report);
		this.from = 0;
		this.to = instance.duration_ns;
		this.axis = make("div", "axis");
		this.range = make("span", "note range");
		this.readout = make("p", "note readout",
			"Drag to zoom, or use + − ← → and 0. Point at a stretch for its details.");
		this.legs = instance.path.map(leg => stretchOf(leg, instance));
		this.pathTrack = this.makeTrack("The path", this.legs);
		this.tracks = this.lanes.map(lane => this.makeTrack(visible(lane.thread), lane.stretches));
		this.overlay = document.createElementNS(SVG, "svg");
		this.line = this.overlay.appendChild(document.createElementNS(SVG, "path"));

		const lanes = make("div", "timeline", make("div", "lane", make("span"), this.axis),
			make("div", "lane path", make("div", "", make("b", "", "Path"),
				make("div", "note clipped", "where its time went")), this.pathTrack),
			...this.lanes.map((lane, index) => this.makeLane(lane, this.tracks[index])), this.overlay);
		const zoomIn = () => this.move(0, 0.5), zoomOut = () => this.move(0, 2);
		const earlier = () => this.move(-0.25, 1), later = () => this.move(0.25, 1);
		const reset = () => this.show(0, instance.duration_ns);

		lanes.tabIndex = 0;
		lanes.setAttribute("role", "group");
		lanes.ariaLabel = "Timeline. Plus and minus zoom, arrows move, and 0 shows all.";
		bindKeys(lanes, { "+": zoomIn, "=": zoomIn, "-": zoomOut, "0": reset, Escape: reset,
			ArrowLeft: earlier, ArrowRight: later });
		this.range.ariaLive = "polite";
		this.element = make("div", "", make("div", "tools", stateLegend(), this.range,
			toolButton("←", "Earlier", earlier), toolButton("→", "Later", later),
			toolButton("+", "Zoom in", zoomIn), toolButton("−", "Zoom out", zoomOut),
			toolButton("All", "Show all", reset)), lanes, this.readout);
		new ResizeObserver(() => this.drawGuides()).observe(this.axis);
		reset();
	}

	/** @param {string} name @param {Stretch[]} stretches */
	makeTrack(name, stretches) {
		const track = make("div", "track");

		track.setAttribute("role", "img");
		track.ariaLabel = STATES.map(state => `${state} ${formatDuration(stretches.reduce(
			(sum, stretch) => sum + (stretch[2] === state ? stretch[1] : 0), 0))}`).join(", ");
		track.onpointerover = ({ target }) => {
			if (target instanceof HTMLElement && target.title)
				this.readout.textContent = `${name}: ${target.title}`;
		};
		track.onpointerdown = event => this.drag(track, event);
		return track;
	}

	/** @param {Lane} lane @param {HTMLElement} track */
	makeLane(lane, track) {
		const role = lane.tid === this.instance.tid ? "its thread" :
			isOnPath(lane, this.instance) ? "on its path" : "culprit";

		return make("div", "lane thread", make("div", "", make("div", "clipped", quoted(lane.thread)),
			make("div", "note clipped", `${role}, tid ${lane.tid}`)), track);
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
		this.drawGuides();
		this.drawTrack(this.pathTrack, this.legs);
		this.lanes.forEach((lane, index) => this.drawTrack(this.tracks[index], lane.stretches));
	}

	/** The parts that depend on the layout. */
	drawGuides() {
		const most = Math.max(this.axis.clientWidth / 80, 2);

		this.axis.replaceChildren(...axisTicks(this.from, this.to, most));
		if (this.instance.path.some(leg => leg.tid !== this.instance.tid))
			this.drawLine();
	}

	/** It runs under the lane of whichever thread the path is on, and breaks where that has none. */
	drawLine() {
		const origin = this.overlay.getBoundingClientRect();
		const boxes = new Map(this.lanes.map((lane, index) =>
			[lane.tid, this.tracks[index].getBoundingClientRect()]));
		let isJoined = false;
		const steps = this.instance.path.map((leg, index) => {
			const [start, length] = this.legs[index], box = boxes.get(leg.tid), verb = isJoined ? "L" : "M";

			isJoined = Boolean(box) && start < this.to && start + length > this.from;
			if (!box || !isJoined)
				return "";
			const [left, right] = [start, start + length].map(time => box.left - origin.left +
				box.width * Math.min(Math.max((time - this.from) / (this.to - this.from), 0), 1));

			return `${verb}${left} ${box.bottom - origin.top + 3}H${right}`;
		});

		this.line.setAttribute("d", steps.join(""));
	}

	/** @param {HTMLElement} track @param {Stretch[]} stretches */
	drawTrack(track, stretches) {
		/** @type {(box: HTMLElement, start: number, end: number, what: string) => void} */
		const add = (box, start, end, what) => {
			const left = Math.max(start, this.from), right = Math.min(end, this.to);
			const span = this.to - this.from;

			box.title = `${what} for ${formatDuration(end - start)}, from ${formatDuration(start)}`;
			if (left < right)
				track.append(place(box, (left - this.from) / span, (right - left) / span));
		};

		track.replaceChildren();
		for (const { start, end, task } of taskRuns(stretches))
			add(tint(make("div", "task", visible(task)), task, "task"), start, end,
				`in ${visible(task)}`);
		for (const [start, length, state, , reason] of stretches)
			add(make("div", state), start, start + length, reason ? `${state} (${reason})` : state);
	}
}
