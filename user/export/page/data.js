// SPDX-License-Identifier: BSD-3-Clause
// What page.c writes. Times are nanoseconds.

/**
 * @typedef {"running" | "runnable" | "blocked" | "unknown"} State
 * @typedef {Record<`${State}_ns`, number>} Split
 * @typedef {{pid: number, tid: number, thread: string}} Thread
 * @typedef {[start: number, length: number, state: State, task: string | null]} Stretch
 * @typedef {[from: number, to: number, count: number]} Bin
 * @typedef {Thread & {stretches: Stretch[]}} Lane
 *
 * @typedef {Split & {
 *   domain: string, name: string, count: number, cut: number, total_ns: number, self_ns: number,
 *   p50_ns: number, p99_ns: number, max_ns: number, bins: Bin[],
 * }} Task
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
 *   oversubscribed: boolean, runnable_threads: number,
 * }} Instance
 *
 * @typedef {"task" | "function" | "kernel" | "other"} FrameKind
 * @typedef {[depth: number, name: string, kind: FrameKind, weight: number]} FlameRow
 * @typedef {{of: "tasks" | "samples" | "blocked", rows: FlameRow[], left_out: number}} Flame
 *
 * @typedef {{
 *   path: string, command: string, host: string, kernel: string, machine: string, cpus: number,
 *   recorder: string, sched: string, start_realtime_ms: number | null, duration_ns: number,
 *   complete: boolean, itt_events: number, sched_events: number, lost: Record<string, number>,
 *   notes: {text: string, count: number}[],
 *   filter: {from_ns: number, to_ns: number, pids: number[], domain: string | null},
 * }} Trace
 *
 * @typedef {{
 *   trace: Trace, tasks: Task[], tasks_left_out: number, instances: Instance[], flames: Flame[],
 * }} Report
 */

/** @type {State[]} */
const STATES = ["running", "runnable", "blocked", "unknown"];

/** @param {Split} split @param {State} state */
function timeIn(split, state) {
	return split[`${state}_ns`];
}
