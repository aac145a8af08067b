# SPDX-License-Identifier: BSD-3-Clause
"""What `report`, `info`, `top` and folded stacks tell of processes, threads and reasons."""

import json
from pathlib import Path

from harness import TOP, Server, Trace, program, record, seatrace, seatrace_binary, start
from harness.ftrace_text import APP, GZIP, IDLE, RSYNC, imported, mark, switch, wake

MS = 10**6
STATES = ("running", "runnable", "blocked", "unknown")


def thread(trace, tid, *options):
    rows = json.loads(seatrace("report", trace.path, "--json", *options).stdout)["threads"]
    (row,) = (row for row in rows if row["tid"] == tid)
    return row


def times(row):
    return [row[f"{state}_ns"] / MS for state in STATES]


def waits(row):
    return [(wait["reason"], wait["by"], wait["ns"] / MS) for wait in row["waits"]]


def reasons(row):
    return {each["reason"]: each["ns"] / MS for each in row["reasons"]}


CROWDED = [
    switch(0, IDLE, "R", APP),
    switch(1, APP, "R", GZIP),
    switch(11, GZIP, "S", RSYNC),
    switch(19, RSYNC, "S", APP),
    switch(21, APP, "S", IDLE),
]


def test_a_file_without_markers_says_who_waited_behind_whom():
    trace = imported(*CROWDED)
    assert times(thread(trace, 100)) == [3, 18, 0, 0]
    assert waits(thread(trace, 100)) == [("cpu_taken", "gzip", 10), ("cpu_taken", "rsync", 8)]
    assert [row["process"] for row in trace.section("processes")] == ["app", "gzip", "rsync"]
    assert trace.report_lines[1].startswith("100 3.00 ms 18.0 ms - - app gzip 56%, rsync 44%")
    assert trace.info["hidden_ns"] == 0


def test_a_merge_of_other_tracers_files_has_their_threads():
    seatrace("merge", "-o", "merged", imported(*CROWDED).path)
    assert times(thread(Trace(Path("merged")), 100)) == [3, 18, 0, 0]


def test_without_wake_ups_no_cpu_is_taken_to_be_idle():
    """That is how perf shows a thread's switches to a user without root."""
    trace = imported(
        *(switch(0, IDLE, "R", APP), mark(0, "request"), switch(1, APP, "R", IDLE)),
        *(switch(21, IDLE, "R", APP), mark(22)),
    )
    (instance,) = json.loads(seatrace("why", trace.path, "--json").stdout)["instances"]
    assert (instance["causes"][0]["kind"], instance["causes"][0]["reason"]) == (
        "runnable",
        "unknown",
    )
    assert "cpu_idle" not in reasons(trace.row("request"))


def test_filters_and_limits():
    trace = imported(*CROWDED)
    part = thread(trace, 100, "--from", "5ms", "--to", "15ms")
    assert times(part) == [0, 10, 0, 0]
    text = seatrace("report", trace.path, "--pid", 200).stdout
    assert ("gzip" in text, "app" in text) == (True, False)
    assert seatrace("report", trace.path, "-n", 1).stdout.endswith("which -n can add: 2\n")


def test_a_wait_is_blamed_on_the_cpu_where_it_lay():
    trace = imported(
        switch(0, IDLE, "R", APP),
        switch(0, IDLE, "R", RSYNC, cpu=1),
        switch(1, APP, "S", GZIP),
        wake(5, RSYNC, APP, target=0, cpu=1),
        switch(12, RSYNC, "S", APP, cpu=1),
        switch(13, APP, "S", IDLE, cpu=1),
        switch(13, GZIP, "S", IDLE),
    )
    assert waits(thread(trace, 100))[:2] == [("cpu_taken", "gzip", 7), ("thread", "rsync", 4)]


def test_nobody_is_blamed_across_a_hidden_switch():
    trace = imported(*CROWDED[:2], *CROWDED[3:])
    assert waits(thread(trace, 100)) == [("cpu_taken", None, 18)]


def test_time_that_the_kernel_hid_is_told():
    lines = [switch(0, IDLE, "R", APP), mark(0, "warm"), mark(1), switch(2, APP, "S", IDLE)]
    lines += [mark(10, "compute"), mark(60), switch(62, APP, "S", IDLE)]
    trace = imported(*lines)
    assert (trace.info["hidden_ns"], trace.info["thread_time_ns"]) == (60 * MS, 62 * MS)
    for command in ("info", "report"):
        text = seatrace(command, trace.path).stdout
        assert "60.0 ms of the threads' time (96.8%), because the kernel hid a switch" in text


def test_time_of_lost_events_is_told():
    trace = imported(*CROWDED[:2], "CPU:0 [LOST 5 EVENTS]", *CROWDED[3:])
    assert trace.info["lost"]["sched"] == 5
    assert trace.info["hidden_ns"] >= thread(trace, 100)["unknown_ns"] >= 18 * MS
    assert "scheduler events were lost" in seatrace("report", trace.path).stdout


def test_the_warning_of_loss_agrees_with_info():
    path = TOP / "tests/samples/v1/loss.data"
    assert Trace(path).info["lost_total"] == 18369
    assert "lost 18,369 events (18,368 ITT; 1 process)" in seatrace("info", path).stderr


def requests(name, wait_ms):
    lines = [switch(0, IDLE, "R", APP)]
    for at in range(1, 2000, 50):
        end = at + 1 + wait_ms
        lines += [mark(at, "request"), switch(at + 1, APP, "S", GZIP), wake(end, GZIP, APP)]
        lines += [switch(end + 2, GZIP, "R", APP), mark(end + 3)]
    return imported(*lines, name=name)


def test_tasks_are_split_by_reason():
    trace = requests("text", 6)
    assert reasons(trace.row("request")) == {"work": 80, "cpu_taken": 80, "thread": 240}
    assert "trace_marker request thread 60%, work 20%, cpu_taken 20%" in trace.report_lines


def test_diff_names_the_reason():
    old, new = requests("old", 6).path, requests("new", 16).path
    (row,) = json.loads(seatrace("diff", old, new, "--json").stdout)["tasks"]
    assert (row["cause"], row["reason"]) == ("blocked", "thread")
    assert reasons(row["new"]) == {"work": 2, "cpu_taken": 2, "thread": 16}
    assert "it waited 10.0 ms more for another thread" in seatrace("diff", old, new).stdout


def test_only_long_signatures_are_shortened():
    signature = "shop::Tree<std::pair<int const, shop::Item> >::insert(shop::Item const&) const"
    kept = [
        "load(config)",
        "SELECT id::text, name FROM customers WHERE id IN (1, 2, 3, 4, 5, 6, 7)",
    ]
    names = [signature, *kept]
    trace = imported(*(each for at, it in enumerate(names) for each in (mark(at, it), mark(at))))
    assert set(trace.counts) == set(names)
    text = seatrace("report", trace.path).stdout
    assert all(f" {name}\n" in text for name in ["shop::Tree<...>::insert", *kept])


def test_samples_lie_under_their_processes():
    samples = [("a", 5, "f(int)"), ("a", 5, "f(int)"), ("b", 6, "g")]
    Path("text").write_text(
        "".join(
            f"{name} {pid} 1.00{at}000: 1000000 cpu-clock: 12 {function} (/bin/{name})\n"
            for at, (name, pid, function) in enumerate(samples)
        )
    )
    trace = Trace(Path("text"))
    rows = [(row["process"], row["samples"]) for row in trace.section("functions")]
    assert rows == [("a", 2), ("b", 1)]
    assert "2 66.7% 2.00 ms a a f" in trace.report_lines
    stacks = [it.rsplit(" ", 1)[0] for it in trace.export("folded").read_text().splitlines()]
    assert stacks == ["a;f(int)", "b;g"]


def test_an_unmarked_pipeline():
    trace = record("sh", "-c", "head -c 3000000 /dev/urandom | gzip >/dev/null")
    rows = {row["process"]: row for row in trace.section("processes")}
    assert rows.keys() == {"sh", "head", "gzip"}
    assert ("thread", "gzip") in [wait[:2] for wait in waits(rows["head"])]
    assert "gzip (write on a pipe)" in [wait["text"] for wait in rows["head"]["waits"]]
    for row in trace.section("threads"):
        total = sum(row[f"{state}_ns"] for state in STATES)
        assert sum(each["ns"] for each in row["reasons"]) == total <= trace.info["duration_ns"]
    assert "ITT" not in seatrace("report", trace.path).stdout


def test_threads_add_up_to_their_process():
    trace = record(program("scheduling"), "futex")
    (process,), threads = trace.section("processes"), trace.section("threads")
    assert process["threads"] == len(threads) > 1
    for key in (f"{state}_ns" for state in STATES):
        assert process[key] == sum(row[key] for row in threads)


def test_top_cuts_a_long_sleep_into_its_intervals():
    server = Server()
    top = start(seatrace_binary(), "top", "--json", "-i", "100ms", "-n", 100, "-p", server.pid)
    top.stdout.readline()
    server.emit("work", 1)
    rows = (row for interval in top.stdout for row in json.loads(interval)["threads"])
    next(row for row in rows if row["running_ns"])
    asleep = next(row for row in rows if row["blocked_ns"] == 100 * MS)
    for row in (asleep, next(rows)):
        assert (row["tid"], times(row)) == (server.pid, [0, 0, 100, 0])
