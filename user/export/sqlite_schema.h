/* SPDX-License-Identifier: BSD-3-Clause */
/* The tables of the SQLite export. docs/export.md explains them, and a test holds it to that. */
#pragma once

/* TABLE(name, columns), in which every comma separates two columns. */
#define SQLITE_TABLES(TABLE)                                                                    \
	TABLE(trace, "key TEXT PRIMARY KEY, value")                                             \
	TABLE(processes,                                                                        \
	      "id INTEGER PRIMARY KEY, pid INT, parent_pid INT, name TEXT, is_target INT")      \
	TABLE(threads, "id INTEGER PRIMARY KEY, tid INT, process_id INT, name TEXT, comm TEXT") \
	TABLE(tracks, "id INTEGER PRIMARY KEY, process_id INT, name TEXT, group_name TEXT")     \
	TABLE(labels, "id INTEGER PRIMARY KEY, domain TEXT, name TEXT")                         \
	TABLE(spans,                                                                            \
	      "id INTEGER PRIMARY KEY, kind TEXT, label_id INT, thread_id INT, track_id INT, "  \
	      "parent_id INT, depth INT, start_ns INT, duration_ns INT, self_ns INT, "          \
	      "running_ns INT, runnable_ns INT, blocked_ns INT, unknown_ns INT, cut TEXT, "     \
	      "itt_id TEXT, itt_parent_id TEXT")                                                \
	TABLE(span_causes, "span_id INT, state TEXT, cause TEXT, duration_ns INT")              \
	TABLE(arguments, "span_id INT, key TEXT, position INT, value")                          \
	TABLE(counters, "time_ns INT, label_id INT, thread_id INT, value, unit TEXT")           \
	TABLE(points,                                                                           \
	      "id INTEGER PRIMARY KEY, kind TEXT, time_ns INT, label_id INT, thread_id INT, "   \
	      "track_id INT, detail TEXT, itt_id TEXT, other_itt_id TEXT, address INT, "        \
	      "size INT")                                                                       \
	TABLE(point_values, "point_id INT, position INT, x, value")                             \
	TABLE(states, "thread_id INT, state TEXT, start_ns INT, duration_ns INT, cpu INT, "     \
		      "reason TEXT, woken_by TEXT, waker_id INT, stack_id INT, cause TEXT, "    \
		      "syscall TEXT, object TEXT")                                              \
	TABLE(samples,                                                                          \
	      "time_ns INT, cpu INT, thread_id INT, span_id INT, stack_id INT, period_ns INT")  \
	TABLE(kernel_events, "id INTEGER PRIMARY KEY, time_ns INT, cpu INT, thread_id INT, "    \
			     "span_id INT, system TEXT, name TEXT, in_interrupt INT")           \
	TABLE(kernel_fields, "event_id INT, key TEXT, position INT, value")                     \
	TABLE(stacks, "id INT, depth INT, frame_id INT")                                        \
	TABLE(frames, "id INTEGER PRIMARY KEY, function TEXT, module TEXT, is_kernel INT")      \
	TABLE(losses, "what TEXT, start_ns INT, duration_ns INT, cpu INT, thread_id INT, count INT")

/* Nobody sees the file until it is whole, so it needs no journal. */
#define SQLITE_OPENING                                                                          \
	"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;" \
	"PRAGMA page_size = 16384; PRAGMA user_version = 1; BEGIN;"

#define SQLITE_CLOSING                                                                               \
	"CREATE INDEX arguments_by_span ON arguments (span_id);"                                     \
	"CREATE INDEX causes_by_span ON span_causes (span_id);"                                      \
	"CREATE INDEX states_by_thread ON states (thread_id, start_ns);"                             \
	"CREATE INDEX stacks_by_id ON stacks (id, depth);"                                           \
	"CREATE VIEW tasks AS SELECT domain, labels.name, pid, tid, threads.name AS thread, spans.*" \
	" FROM spans JOIN labels ON labels.id = label_id JOIN threads ON threads.id = thread_id"     \
	" JOIN processes ON processes.id = process_id WHERE cut IS NULL;"                            \
	"COMMIT;"
