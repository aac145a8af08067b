// SPDX-License-Identifier: BSD-3-Clause
// What all sections are made of. Text from a trace only ever becomes a text node or a title.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} classes @param {(Node | string)[]} children
 */
function make(tag, classes = "", ...children) {
	const element = document.createElement(tag);

	if (classes)
		element.className = classes;
	element.append(...children);
	return element;
}

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * A section with nothing in it stays hidden.
 * @param {string} id @param {Node[]} children
 */
function fillSection(id, ...children) {
	byId(id).append(...children);
	byId(id).hidden = byId(`to-${id}`).hidden = !children.length;
}

/** @param {string} text @param {string} label @param {() => void} action */
function toolButton(text, label, action) {
	const button = make("button", "", text);

	button.title = button.ariaLabel = label;
	button.onclick = action;
	return button;
}

/** @param {string} label @param {(lowerCase: string) => void} action */
function searchBox(label, action) {
	const input = make("input");

	input.type = "search";
	input.placeholder = input.ariaLabel = label;
	input.oninput = () => action(input.value.trim().toLowerCase());
	return input;
}

/** @param {HTMLElement} element @param {Record<string, () => void>} actions */
function bindKeys(element, actions) {
	element.onkeydown = event => {
		if (event.key in actions && !event.ctrlKey && !event.metaKey && !event.altKey) {
			event.preventDefault();
			actions[event.key]();
		}
	};
}

/**
 * @param {HTMLElement} element
 * @param {number} left @param {number} width Fractions of its parent's width.
 */
function place(element, left, width) {
	element.style.left = `${left * 100}%`;
	element.style.width = `${width * 100}%`;
	return element;
}

/**
 * Spells out control characters, as the terminal output does.
 * @param {string} text
 */
function visible(text) {
	/** @type {Record<string, string>} */
	const short = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

	return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, character => {
		const code = character.charCodeAt(0).toString(16);

		return short[character] ||
			(code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`);
	});
}

/**
 * The style cuts a long name, and its tooltip has the rest.
 * @param {string} name
 */
function quoted(name) {
	const code = make("code", "", visible(name));

	code.title = visible(name);
	return code;
}

/** @param {number} ns From the start of the trace. */
function formatMoment(ns, digits = 6) {
	return `${(ns / 1e9).toFixed(digits)} s`;
}

/** @param {number} ns */
function formatDuration(ns, digits = 3) {
	const rounded = Number(ns.toPrecision(digits));
	const unit = [1e3, 1e6, 1e9].filter(limit => rounded >= limit).length;
	const value = ns / 1000 ** unit;

	return `${!unit || value >= 999.5 && digits === 3 && unit === 3 ? Math.round(value) :
		(rounded / 1000 ** unit).toPrecision(digits)} ${["ns", "µs", "ms", "s"][unit]}`;
}

/** @param {number} count */
function formatCount(count) {
	return count.toLocaleString("en-US");
}

/** @param {number} part @param {number} whole */
function formatShare(part, whole) {
	return `${(100 * part / (whole || 1)).toFixed(1)}%`;
}

/**
 * A name has the same colour everywhere.
 * @param {string} name
 */
function hueOf(name) {
	return [...name].reduce((hash, each) => (hash * 31 + each.charCodeAt(0)) % 9973, 7) % 90;
}

/** @param {HTMLElement} element @param {string} name @param {FrameKind} kind */
function tint(element, name, kind) {
	const first = { process: 0, task: 90, function: 5, kernel: 290, other: 0 }[kind];
	const spread = { process: 0, task: 1.8, function: 0.5, kernel: 0.4, other: 0 }[kind];

	element.classList.toggle("neutral", kind === "other" || kind === "process");
	element.style.setProperty("--hue", String(first + hueOf(name) * spread));
	return element;
}

/** @param {State} state */
function stateLabel(state, text = String(state)) {
	return make("span", "state", make("i", state), text);
}

function stateLegend() {
	return make("div", "legend", ...STATES.map(state => stateLabel(state)));
}

/** @param {Reason[]} reasons */
function reasonLegend(reasons) {
	return make("div", "legend reasons", ...largestFirst(reasons)
		.map(reason => stateLabel(reason.kind, `${reasonTitle(reason)} ${formatDuration(reason.ns)}`)));
}

/** @param {Split} split */
function splitBar(split) {
	const states = STATES.filter(state => timeIn(split, state));
	const bar = make("span", "split");

	for (const state of states)
		bar.appendChild(make("span", state)).style.flex = `${timeIn(split, state)} 0 0`;
	bar.setAttribute("role", "img");
	bar.title = states.map(state => `${state} ${formatDuration(timeIn(split, state))}`).join(", ");
	return bar;
}
