// SPDX-License-Identifier: BSD-3-Clause
// What page.c writes. Times are nanoseconds.

/**
 * @typedef {"running" | "runnable" | "blocked" | "unknown"} State
 * @typedef {Record<`${State}_ns`, number>} Split
 * @typedef {{pid: number, tid: number, thread: string}} Thread
 * @typedef {[start: number, length: number, state: State, task: string | null, reason?: string]} Stretch
 * @typedef {Thread & {stretches: Stretch[]}} Lane
 * @typedef {{domain: string, name: string}} Label
 * @typedef {{kind: State, reason: string, ns: number}} Reason
 * @typedef {Reason & {start_ns: number, pid: number, tid: number, task: string | null}} Leg
 *
 * Both ends of a bin are included. `start` and `ns` are those of the slowest instance.
 * @typedef {[from: number, to: number, count: number, start?: number, ns?: number]} Bin
 * @typedef {[index: number, count: number, mean: number, start: number, ns: number]} TaskColumn
 * @typedef {Label & {unit: string | null, columns: [index: number, highest: number, last: number][]}} Counter
 *
 * @typedef {Split & Label & {
 *   count: number, cut: number, total_ns: number, self_ns: number, p50_ns: number, p99_ns: number,
 *   max_ns: number, reasons: Reason[], bins: Bin[], columns: TaskColumn[],
 * }} Task
 *
 * @typedef {Reason & {text: string}} Wait
 * @typedef {Split & {pid: number, process: string, reasons: Reason[], waits: Wait[]}} Times
 * @typedef {Times & {threads: number}} Process
 * @typedef {{process: string, function: string, module: string, samples: number, ns: number}} HotFunction
 *
 * @typedef {Label & {
 *   count: number, slow: number, groups: {count: number, text: string}[],
 *   args: {name: string, value: unknown, or_more: boolean, slow_share: number, other_share: number}[],
 * }} Tail
 *
 * @typedef {{
 *   kind: State, ns: number, text: string, stack: string[],
 *   functions: {name: string, ns: number}[],
 * }} Cause
 *
 * @typedef {Split & Thread & {
 *   domain: string, name: string, start_ns: number, duration_ns: number, count: number,
 *   typical_ns: number, outlier: boolean, cut: boolean, causes: Cause[], lanes: Lane[],
 *   last: (Thread & {threads: number, late_ns: number, kind: State}) | null,
 *   oversubscribed: boolean, runnable_threads: number, path: Leg[], args: Record<string, unknown>,
 *   trigger?: string,
 * }} Instance
 *
 * @typedef {"process" | "task" | "function" | "kernel" | "other"} FrameKind
 * @typedef {[depth: number, name: string, kind: FrameKind, weight: number]} FlameRow
 * @typedef {{of: "tasks" | "unnested" | "samples" | "blocked", rows: FlameRow[], left_out: number}} Flame
 *
 * @typedef {{
 *   path: string, command: string, host: string, kernel: string, machine: string, cpus: number,
 *   recorder: string, sched: string, start_realtime_ms: number | null, duration_ns: number,
 *   complete: boolean, itt_events: number, sched_events: number, lost: Record<string, number>,
 *   loss_advice: string, notes: {text: string, count: number}[],
 *   filter: {from_ns: number, to_ns: number, pids: number[], domain: string | null},
 * }} Trace
 *
 * The first `listed` instances are those of `why`. `examples` has one's place for each group of a tail.
 * @typedef {{
 *   trace: Trace, instances: Instance[], listed: number, tails: Tail[], examples: number[][],
 *   tasks: Task[], tasks_left_out: number, counters: Counter[],
 *   trends: {from_ns: number, to_ns: number, columns: number},
 *   processes: Process[], process_count: number, threads: (Times & Thread)[], thread_count: number,
 *   functions: HotFunction[], function_count: number, sampled_ns: number,
 *   hidden: string | null, much_is_hidden: boolean, flames: Flame[],
 * }} Report
 */

/** @type {State[]} */
const STATES = ["running", "runnable", "blocked", "unknown"];

/** @param {Split} split @param {State} state */
function timeIn(split, state) {
	return split[`${state}_ns`];
}

/** @param {Label} a @param {Label} b */
function isSameTask(a, b) {
	return a.name === b.name && a.domain === b.domain;
}

/** @param {Reason[]} reasons */
function largestFirst(reasons) {
	return [...reasons].sort((a, b) => b.ns - a.ns);
}

/**
 * Where nothing but the state is known, it is the state's word.
 * @param {Reason} reason
 */
function reasonTitle({ kind, reason }) {
	return reason === "unknown" ? kind : reason;
}
