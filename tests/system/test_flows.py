# SPDX-License-Identifier: BSD-3-Clause
"""What exports draw beside tasks: flows, phases, states that no switch tells, and reasons."""

import socket
import sqlite3
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from harness import TOP, Server, attach, perfetto_sql, program, record, seatrace, start, wait_until
from harness.trace import Trace

FLOWS = """select a.name, b.name from flow
           join slice a on a.id = slice_out join slice b on b.id = slice_in"""
LINKS = [
    ["request", "nested"],
    ["request", "elsewhere"],
    ["request", "related"],
    ["elsewhere", "overlapped"],
    ["overlapped", "step"],
    ["group", "member"],
    ["group", "member"],
    ["submitted last", "submitted first"],
]


def export(trace, format, *options):
    path = Path(f"export.{format}")
    seatrace("export", trace.path, "-f", format, "-o", path, *options)
    return path


def all_sleep(pid):
    return all(") S " in path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/stat"))


def query(path, sql):
    return sqlite3.connect(path).execute(sql).fetchall()


@pytest.mark.second_tier
@pytest.mark.parametrize("format", ["perfetto", "chrome"])
def test_parents_and_relations_are_flows(format):
    trace = record(program("linked"), "parents")
    (flows,) = perfetto_sql(export(trace, format), FLOWS)
    assert sorted(flows) == sorted([*LINKS, ["reused", "foreign"]])
    (flows,) = perfetto_sql(export(trace, format, "--domain", "test"), FLOWS)
    assert sorted(flows) == sorted(LINKS)


def test_relation_names_an_end_that_is_open_on_another_thread():
    trace = record(program("linked"), "parents")
    (relation,) = trace.events("relation")
    assert (relation["head"], relation["tail"]) == ("related", "request")
    assert "1 test related dependent_on request" in trace.report_lines


def test_chrome_flows_add_nothing_when_read_back():
    trace = record(program("linked"), "parents")
    back = Trace(export(trace, "chrome"))
    assert back.counts == trace.counts
    assert {row["name"] for row in back.section("markers")} == {"group", "dependent_on"}
    assert seatrace("report", back.path).stderr == ""


def test_task_marker_lasts_until_the_threads_next_in_its_domain():
    trace = record(program("linked"), "phases")
    assert trace.counts == {"load": 3, "draw": 2, "tick": 2, "crossing": 3}
    markers = [each for each in trace.events("marker", domain="test") if each["name"] != "alone"]
    phases = trace.events("end", kind="phase", domain="test")
    assert [(each["name"], each["time_ns"], each["duration_ns"]) for each in phases] == [
        (first["name"], second["time_ns"], second["time_ns"] - first["time_ns"])
        for first, second in pairwise(markers)
    ]


@pytest.mark.second_tier
def test_phases_have_lanes_of_their_own():
    (lanes,) = perfetto_sql(
        record(program("linked"), "phases").export(),
        """select track.name, slice.name, count(*), max(depth) from slice
           join thread_track track on track.id = track_id
           where dur > 0 and category != 'seatrace' group by 1, 2""",
    )
    assert lanes == [
        [None, "crossing", 3, 0],
        ["other phases", "tick", 2, 0],
        ["test phases", "draw", 2, 0],
        ["test phases", "load", 3, 0],
    ]


@pytest.mark.second_tier
def test_range_has_the_states_of_threads_that_never_switch():
    trace = record(program("linked"), "quiet")
    database = trace.export("sqlite")
    ((sleeper,),) = query(database, "select tid from threads where comm = 'sleeper'")
    ((main, since, length),) = query(
        database,
        """select tid, states.start_ns - value, states.duration_ns
           from tasks join states using (thread_id), trace
           where name = 'busy' and key = 'start_ns' and state = 'running'
           and states.start_ns + states.duration_ns > tasks.start_ns + 1000000
           order by states.start_ns limit 1""",
    )
    inside = "--from", f"{since + length // 4}ns", "--to", f"{since + length // 2}ns"
    for format in ("perfetto", "chrome", "systrace"):
        path = export(trace, format, *inside)
        states = perfetto_sql(
            path,
            f"""select distinct tid, state from thread_state join thread using (utid)
                where tid in ({main}, {sleeper}) and dur != 0 order by state""",
        )
        assert states == [[[main, "Running"], [sleeper, "S"]]], format
    assert query(
        export(trace, "sqlite", *inside),
        f"""select state, sum(duration_ns) from states join threads on id = thread_id
            where tid in ({main}, {sleeper}) group by 1""",
    ) == [(state, length // 2 - length // 4) for state in ("blocked", "running")]


@pytest.mark.second_tier
def test_reasons_of_stretches_and_spans():
    trace = record(program("linked"), "quiet")
    database = trace.export("sqlite")
    nap = trace.row("nap")
    causes = query(
        database,
        """select state, cause, span_causes.duration_ns
           from span_causes join tasks on id = span_id where name = 'nap'""",
    )
    for state in ("runnable", "blocked"):
        assert sum(ns for of, _, ns in causes if of == state) == nap[f"{state}_ns"]
    ((cause, syscall, what, slept),) = query(
        database,
        """select cause, syscall, object, duration_ns from states join threads on id = thread_id
           where comm = 'linked' and state = 'blocked' and tid = (select tid from tasks)
           order by duration_ns desc limit 1""",
    )
    assert (cause, syscall) == ("timer", "clock_nanosleep")
    assert slept > 100_000_000
    arguments, stretches = perfetto_sql(
        trace.export(),
        """select key, int_value from slice join args using (arg_set_id)
           where name = 'nap' and key like 'debug.%'""",
        f"""select slice.name, extract_arg(arg_set_id, 'debug.syscall'),
                   extract_arg(arg_set_id, 'debug.object')
            from slice join track on track.id = track_id
            where track.name = 'Reasons' and dur = {slept}""",
    )
    assert dict(arguments) == {f"debug.seatrace_{of}_{word}_ns": ns for of, word, ns in causes}
    assert stretches == [[cause, syscall, what]]


@pytest.mark.second_tier
def test_thread_that_sleeps_through_the_recording_has_its_state():
    server = Server()
    server.emit("work", 1)
    wait_until(lambda: all_sleep(server.pid))
    trace = attach(server.pid).stop()
    sql = f"""select distinct state from thread_state join thread using (utid)
              where tid = {server.pid} and dur != 0"""
    for format in ("perfetto", "systrace"):
        assert perfetto_sql(trace.export(format), sql) == [[["S"]]], format
    assert query(
        trace.export("sqlite"),
        f"select state from states join threads on id = thread_id where tid = {server.pid}",
    ) == [("blocked",)]


@pytest.mark.second_tier
def test_server_without_markup_has_its_requests_and_what_it_waited_on():
    server = start(sys.executable, TOP / "tests/system/programs/unmarked.py", "threads")
    port = int(server.stdout.readline())
    recorder = attach(server.pid)
    with socket.create_connection(("127.0.0.1", port)) as client, client.makefile("rb") as answers:
        peer = f"127.0.0.1:{client.getsockname()[1]}"
        for line in b"sleep\n", b"quick\n":
            client.sendall(line)
            assert answers.readline() == line
            wait_until(lambda: all_sleep(server.pid))
    trace = recorder.stop()
    # A tick that finds the server running inside the call gives a slice that waits on nothing.
    requests, objects = perfetto_sql(
        trace.export(),
        """select extract_arg(arg_set_id, 'debug.seatrace_blocked_timer_ns') > 2e8 from slice
           where category = 'seatrace.request' order by ts""",
        """select distinct extract_arg(arg_set_id, 'debug.object') from slice
           where extract_arg(arg_set_id, 'debug.syscall') = 'recvfrom' and name != 'syscall'""",
    )
    assert requests == [[1], [None]]
    ((what,),) = objects
    assert peer in what
    sql = """select distinct object from states join threads on threads.id = thread_id
             join processes on processes.id = process_id
             where is_target and state = 'blocked' and syscall = 'recvfrom'"""
    assert query(trace.export("sqlite"), sql) == [(what,)]
