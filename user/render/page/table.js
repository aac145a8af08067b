// SPDX-License-Identifier: BSD-3-Clause
// A table that sorts and filters, and whose rows open.

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {string} hint
 * @property {(item: Item) => number | string} key What it is sorted by.
 * @property {(item: Item) => Node | string} cell
 */

/**
 * @template Item
 * @typedef {object} TablePlan
 * @property {Item[]} items
 * @property {Column<Item>[]} columns The first names the row.
 * @property {string} sortedBy A column's title.
 * @property {(item: Item) => string} words What the filter looks in.
 * @property {(item: Item) => (Node | string)[]} details
 * @property {string} noun For the items.
 * @property {number} leftOut
 * @property {string} lesser What sets apart those that are left out.
 */

const NAME_ORDER = new Intl.Collator("en", { numeric: true });

/** @param {number | string} a @param {number | string} b */
function compareKeys(a, b) {
	return typeof a === "number" && typeof b === "number" ? a - b : NAME_ORDER.compare(`${a}`, `${b}`);
}

/** @param {string} name @param {string} note */
function nameCell(name, note) {
	const cell = make("span", "", make("code", "", visible(name)), " ", make("span", "note", visible(note)));

	cell.title = `${visible(name)} (${visible(note)})`;
	return cell;
}

/**
 * A body of its own keeps a row and its details together.
 * @template Item
 * @param {Item} item @param {TablePlan<Item>} plan
 */
function tableBody(item, { columns, details }) {
	const toggle = make("button", "clipped", columns[0].cell(item));
	const name = make("th", "", toggle);
	const body = make("tbody", "", make("tr", "row", name,
		...columns.slice(1).map(column => make("td", "", column.cell(item)))));

	name.scope = "row";
	toggle.ariaExpanded = "false";
	toggle.onclick = () => {
		if (body.rows.length > 1) {
			body.deleteRow(1);
		} else {
			const cell = make("td", "", make("div", "", ...details(item)));

			cell.colSpan = columns.length;
			body.append(make("tr", "details", cell));
			body.scrollIntoView({ block: "nearest" });
		}
		toggle.ariaExpanded = String(body.rows.length > 1);
	};
	return body;
}

/**
 * @template Item
 * @param {Node} caption @param {TablePlan<Item>} plan
 */
function tableCard(caption, plan) {
	const { items, columns, leftOut } = plan;
	const rows = items.map(item => ({ item, body: tableBody(item, plan) }));
	const head = make("tr"), table = make("table", "", make("thead", "", head));
	const status = make("p", "note");

	/** @param {string} wanted */
	function filter(wanted) {
		for (const { item, body } of rows)
			body.hidden = !visible(plan.words(item)).toLowerCase().includes(wanted);
		status.textContent = `${formatCount(rows.filter(row => !row.body.hidden).length)} of ` +
			`${formatCount(items.length + leftOut)} ${plan.noun}.` + (!leftOut ? "" :
			` The ${formatCount(leftOut)} ${plan.lesser} are left out; ` +
			"seatrace report --json lists them all.");
	}

	/** @param {Column<Item>} column @param {HTMLElement} header */
	function sort({ key }, header) {
		const isText = items.some(item => typeof key(item) === "string");
		const ascends = header.ariaSort ? header.ariaSort === "descending" : isText;

		for (const other of head.cells)
			other.removeAttribute("aria-sort");
		header.ariaSort = ascends ? "ascending" : "descending";
		rows.sort((a, b) => (ascends ? 1 : -1) * compareKeys(key(a.item), key(b.item)));
		table.append(...rows.map(row => row.body));
	}

	for (const column of columns) {
		const button = make("button", "", column.title);
		const header = head.appendChild(make("th", "", button));

		header.scope = "col";
		button.title = column.hint;
		button.onclick = () => sort(column, header);
		if (column.title === plan.sortedBy)
			sort(column, header);
	}
	status.ariaLive = "polite";
	filter("");
	return make("div", "card", make("div", "tools", caption, searchBox("Filter by name", filter)),
		make("div", "scroller", table), status);
}
