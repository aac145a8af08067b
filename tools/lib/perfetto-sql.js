// SPDX-License-Identifier: BSD-3-Clause
// Drives the WebAssembly build of Perfetto's trace processor for tools/perfetto-sql.
// Arguments: the engine's script, a trace, and queries.
'use strict';
const fs = require('fs'), path = require('path');

function fail(message) {
  console.error(`perfetto-sql: ${String(message).trim()}`);
  process.exit(1);
}

// Just enough protobuf for the engine's request and reply messages.
const varint = (n) => (n < 128 ? [n] : [n & 127 | 128, ...varint(n >>> 7)]);
const numberField = (id, n) => Buffer.from([...varint(id << 3), ...varint(n)]);
const bytesField = (id, b) => Buffer.concat([Buffer.from([...varint(id << 3 | 2), ...varint(b.length)]), b]);

function readVarint(input) {
  for (let value = 0n, shift = 0n; ; shift += 7n) {
    const byte = input.data.readUInt8(input.at++);
    value |= BigInt(byte & 127) << shift;
    if (byte < 128) return value;
  }
}

// Returns every length-delimited field numbered id in the given messages.
function fields(messages, id) {
  const found = [];
  for (const data of messages) {
    for (const input = {data, at: 0}; input.at < data.length;) {
      const tag = Number(readVarint(input)), wire = tag & 7;
      const size = {1: 8, 5: 4}[wire] ?? Number(readVarint(input));
      if (tag === (id << 3 | 2)) found.push(data.subarray(input.at, input.at + size));
      if (wire !== 0) input.at += size;
    }
  }
  return found;
}

// The engine's script expects a web worker: give it the few globals it uses.
// Returns call(method, arguments), which gives back the reply messages.
async function start(script) {
  const self = {location: {href: ''}};
  class LocalFile {
    open(_, name) { this.response = fs.readFileSync(path.join(path.dirname(script), name)); }
    send() {}
  }
  const warn = (line) => /^\s*Loading trace|unsupported syscall/.test(line) || console.error(line);
  const log = {log: warn, warn, error: warn};
  new Function('self', 'importScripts', 'WorkerGlobalScope', 'XMLHttpRequest', 'console',
               fs.readFileSync(script, 'utf8'))(self, () => {}, {}, LocalFile, log);
  await new Promise(setImmediate);
  const replies = [], port = {postMessage: (data) => replies.push(data)};
  self.onmessage({data: port});
  return (method, args = Buffer.alloc(0)) => {
    port.onmessage({data: bytesField(1, Buffer.concat([numberField(2, method), args]))});
    return fields([Buffer.concat(replies.splice(0))], 1);
  };
}

function check(results, what) {
  const error = fields(results, 2).join('');
  if (error) fail(`${what}: ${error}`);
  return results;
}

function load(call, file) {
  const APPEND = 1, FINALIZE = 2;
  const fd = fs.openSync(file, 'r'), chunk = Buffer.alloc(16 << 20);
  let total = 0;
  for (let size; (size = fs.readSync(fd, chunk)) > 0; total += size)
    check(fields(call(APPEND, bytesField(101, chunk.subarray(0, size))), 201), file);
  if (!total) fail(`${file}: empty file`);
  const error = fields(fields(call(FINALIZE), 212), 1).join('');
  if (error) fail(`${file}: ${error}`);
}

// Returns the rows as JSON. A result batch lists each cell's type, and the values in one array
// per type. Integers are written digit by digit, as they may not fit a double.
function query(call, sql) {
  const QUERY = 3;
  const request = bytesField(103, bytesField(1, Buffer.from(sql)));
  const results = check(fields(call(QUERY, request), 203), 'SQL');
  const columns = fields(results, 1).length, rows = [];
  let row = [];
  for (const batch of fields(results, 3)) {
    const array = (id) => Buffer.concat(fields([batch], id));
    const ints = {data: array(2), at: 0}, doubles = {data: array(3), at: 0};
    const blobs = fields([batch], 4).values(), strings = String(array(5)).split('\0').values();
    const next = {
      1: () => 'null',
      2: () => BigInt.asIntN(64, readVarint(ints)),
      3: () => JSON.stringify(doubles.data.readDoubleLE(8 * doubles.at++)),
      4: () => JSON.stringify(strings.next().value),
      5: () => JSON.stringify(blobs.next().value.toString('hex')),
    };
    for (const type of array(1)) {
      if (row.push(next[type]()) < columns) continue;
      rows.push(`[${row}]`);
      row = [];
    }
  }
  return `[${rows}]`;
}

async function main([script, trace, ...queries]) {
  // On a small trace, optimising the engine's code takes longer than it saves.
  if (fs.statSync(trace).size < 8 << 20) require('v8').setFlagsFromString('--liftoff-only');
  const call = await start(script);
  load(call, trace);
  for (const sql of queries) console.log(query(call, sql));
}

main(process.argv.slice(2)).catch((error) => fail(error.message));
