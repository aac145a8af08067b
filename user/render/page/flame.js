// SPDX-License-Identifier: BSD-3-Clause
// Flame graphs, with the root on top.

const FRAME_PIXELS = 22;
const NARROWEST_FRAME = 0.001;

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {FrameKind} kind
 * @property {number} depth
 * @property {number} start The weight to its left.
 * @property {number} weight With that of its children.
 * @property {Frame | undefined} parent
 * @property {Frame[]} children
 */

/** @param {FlameRow[]} rows Each comes before its children; the first is the root. */
function frameTree(rows) {
	/** @type {Frame[]} */
	const path = [];

	for (const [depth, name, kind, weight] of rows) {
		const parent = path[depth - 1], before = parent && parent.children[parent.children.length - 1];
		const start = before ? before.start + before.weight : parent ? parent.start : 0;

		path[depth] = { name, kind, depth, start, weight, parent, children: [] };
		if (parent)
			parent.children.push(path[depth]);
	}
	return path[0];
}

/** @param {Frame} frame */
function frameName(frame) {
	return visible(frame.name) + (frame.kind === "kernel" ? " [kernel]" : "");
}

class FlameGraph {
	/** @param {Flame} flame */
	constructor(flame) {
		const [title, about] = {
			tasks: ["Tasks", "Nested tasks. Width is time, on or off a CPU."],
			unnested: ["Overlapped tasks and frames",
				"These do not nest, so they are drawn apart. Width is the sum of their durations."],
			samples: ["On a CPU", "Sampled stacks, by process and task. A sample counts for one period."],
			blocked: ["Blocked", "Where threads slept, by process and task. Width is time."],
		}[flame.of];

		this.root = this.zoomed = this.current = frameTree(flame.rows);
		this.wanted = "";
		/** @type {Map<Frame, HTMLElement>} */
		this.boxes = new Map();
		this.graph = make("div", "flame");
		this.readout = make("p", "note readout",
			"Click or Enter zooms, arrows move, and Escape shows all.");
		this.element = make("div", "card", make("div", "tools",
			make("div", "", make("h3", "", title), make("span", "note", about)),
			searchBox("Highlight", wanted => this.highlight(wanted)),
			toolButton("All", "Show all", () => this.draw(this.root))),
		make("div", "", this.graph, this.readout),
		flame.left_out ? make("p", "note", `The ${formatCount(flame.left_out)} narrowest boxes ` +
				"are left out. Their parents include their time.") : "");
		this.element.id = `flame-${flame.of}`;
		bindKeys(this.graph, {
			ArrowUp: () => this.focus(this.current.parent),
			ArrowDown: () => this.focus([...this.current.children].sort((a, b) => b.weight - a.weight)[0]),
			ArrowLeft: () => this.step(-1),
			ArrowRight: () => this.step(1),
			Escape: () => this.zoom(this.root),
		});
		this.draw(this.root);
	}

	/** @param {Frame} frame */
	matches(frame) {
		return Boolean(this.wanted && frame.parent) && frameName(frame).toLowerCase().includes(this.wanted);
	}

	/** @param {string} wanted */
	highlight(wanted) {
		/** @type {(frame: Frame) => number} */
		const matched = frame => this.matches(frame) ? frame.weight :
			frame.children.reduce((sum, child) => sum + matched(child), 0);

		this.wanted = wanted;
		this.draw(this.zoomed);
		this.readout.textContent = wanted && `Matches: ${this.amount(matched(this.root))}`;
	}

	/** @param {number} weight */
	amount(weight) {
		return `${formatDuration(weight)}, ${formatShare(weight, this.root.weight)}`;
	}

	/** @param {Frame | undefined} frame */
	focus(frame) {
		const box = frame && this.boxes.get(frame);

		if (box)
			box.focus();
	}

	/** @param {number} direction */
	step(direction) {
		const level = [...this.boxes.keys()].filter(frame => frame.depth === this.current.depth);

		this.focus(level[level.indexOf(this.current) + direction]);
	}

	/** @param {Frame} frame */
	zoom(frame) {
		this.draw(frame);
		this.focus(frame);
	}

	/**
	 * The whole graph is one stop for the Tab key.
	 * @param {Frame} frame
	 */
	makeCurrent(frame) {
		this.current = frame;
		for (const [each, box] of this.boxes)
			box.tabIndex = each === frame ? 0 : -1;
	}

	/** @param {Frame} frame @param {number} left @param {number} width */
	addBox(frame, left, width) {
		const name = frameName(frame);
		const box = make("button", "frame", name);

		box.classList.toggle("function", frame.kind === "function" || frame.kind === "kernel");
		box.classList.toggle("above", frame.depth < this.zoomed.depth);
		box.classList.toggle("match", this.matches(frame));
		box.style.top = `${frame.depth * FRAME_PIXELS}px`;
		box.title = box.ariaLabel = `${name}: ${this.amount(frame.weight)}`;
		box.onclick = () => this.zoom(frame);
		// A box also enters a pointer that is at rest, when the keys scroll the page.
		box.onpointermove = () => this.readout.replaceChildren(box.title);
		box.onfocus = () => {
			this.makeCurrent(frame);
			this.readout.replaceChildren(box.title);
		};
		this.boxes.set(frame, place(tint(box, frame.name, frame.kind), left, width));
	}

	/** @param {Frame} zoomed */
	draw(zoomed) {
		let deepest = 0;
		/** @param {Frame} frame */
		const descend = frame => {
			const width = frame.weight / zoomed.weight;

			if (width < NARROWEST_FRAME && !this.matches(frame))
				return;
			this.addBox(frame, (frame.start - zoomed.start) / zoomed.weight, width);
			deepest = Math.max(deepest, frame.depth);
			frame.children.forEach(descend);
		};

		this.zoomed = zoomed;
		this.boxes.clear();
		for (let above = zoomed.parent; above; above = above.parent)
			this.addBox(above, 0, 1);
		descend(zoomed);
		this.makeCurrent(zoomed);
		this.graph.replaceChildren(...this.boxes.values());
		this.graph.style.height = `${(deepest + 1) * FRAME_PIXELS}px`;
	}
}

/** @param {Report} report */
function drawFlames({ flames }) {
	/** @type {Record<string, string>} */
	const advice = {
		samples: "Record with -F to see the functions that ran.",
		blocked: "Record with -g to see the stacks on which threads were blocked.",
	};

	fillSection("flames",
		...flames.filter(flame => flame.rows.length).map(flame => new FlameGraph(flame).element),
		make("p", "note", flames.filter(flame => !flame.rows.length && flame.of in advice)
			.map(flame => advice[flame.of]).join(" ")));
}
