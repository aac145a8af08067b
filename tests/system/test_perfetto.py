# SPDX-License-Identifier: BSD-3-Clause
"""Perfetto's own trace processor reads the export, and finds what the trace holds."""

import sqlite3
from collections import Counter

import pytest

from harness import BUILD, perfetto_sql, program, record
from harness.awkward import NAMES

pytestmark = pytest.mark.second_tier

SLICES = """select category, name, count(*) from slice
            where dur >= 0 and category != 'seatrace' group by 1, 2"""


def rows_of(trace):
    return sorted([row["domain"], row["name"], row["count"]] for row in trace.report)


def arrivals_of(trace):
    """Some kernels leave out a switch, and a thread is then seen only as it leaves."""
    running = {}
    for switch in trace.events("switch"):
        cpu = switch["cpu"]
        if running.get(cpu) != switch["tid"]:
            yield cpu, switch["pid"], switch["tid"]
        yield cpu, switch["next_pid"], switch["next_tid"]
        running[cpu] = switch["next_tid"]


def test_tasks_cpu_tracks_and_thread_states():
    trace = record(BUILD / "examples/pipeline")
    pid = trace.info["processes"][0]["pid"]
    workers = f"join thread using (utid) join process using (upid) where pid = {pid} and tid != pid"
    slices, runs, states = perfetto_sql(
        trace.export(),
        SLICES,
        f"select cpu, thread.name, count(*) from sched {workers} group by 1, 2",
        f"select distinct state from thread_state {workers}",
    )
    assert sorted(slices) == rows_of(trace)
    assert {name for _, name, _ in runs} == {"worker-1", "worker-2", "worker-3"}
    arrivals = [cpu for cpu, process, tid in arrivals_of(trace) if process == pid != tid]
    assert sum(count for _, _, count in runs) == len(arrivals)
    assert {cpu for cpu, _, _ in runs} == set(arrivals)
    assert {state for (state,) in states} >= {"Running", "R", "S"}


def test_waker():
    trace = record(program("scheduling"), "futex")
    (told,) = trace.told
    wakers, nameless = perfetto_sql(
        trace.export(),
        f"""select waker.tid from thread_state state
            join thread woken on woken.utid = state.utid
            join thread waker on waker.utid = state.waker_utid
            where woken.tid = {told["waiter"]}""",
        "select count(*) from ftrace_event where name is null",
    )
    assert nameless == [[0]]
    assert [told["waker"]] in wakers


@pytest.mark.parametrize(
    "command",
    [
        "annotations overlapped",
        "annotations across-threads",
        "annotations submitted-frames",
        "family fork",
        "onednn",
        "openmp",
    ],
)
def test_same_counts(command):
    name, *arguments = command.split()
    trace = record(program(name), *arguments, env={"OMP_WAIT_POLICY": "passive"})
    (slices,) = perfetto_sql(trace.export(), SLICES)
    # Instants are slices too: markers, JIT code, and metadata that no span took.
    instants = Counter(
        (event["domain"], event.get("key", event.get("name")))
        for event in trace.events("marker", "code") + trace.events("metadata", task=None)
    )
    assert rows_of(trace) != []
    assert sorted(slices) == sorted(rows_of(trace) + [[*key, n] for key, n in instants.items()])


def test_counters_markers_and_arguments():
    script = '"$0" counters && "$0" markers && "$0" metadata'
    counters, markers, arguments = perfetto_sql(
        record("sh", "-c", script, program("annotations")).export(),
        """select value from counter join counter_track track on track.id = track_id
           where name like '%queue' order by ts""",
        """select slice.name, track.type from slice join track on track.id = track_id
           where dur = 0 order by ts""",
        "select extract_arg(arg_set_id, 'debug.text') from slice where name = 'described'",
    )
    assert counters == [[1], [11], [10], [6], [100], [101]]
    assert markers == [
        ["global", "track"],
        ["process", "process_track"],
        ["thread", "thread_track"],
        ["task", "thread_track"],
    ]
    assert arguments == [["whole"]]


def test_times_by_state_match_the_report():
    trace = record(BUILD / "examples/pipeline")
    # Where a kernel omits a switch, Perfetto shows the thread as parked and we do not.
    times, gaps = perfetto_sql(
        trace.export(),
        """select slice.name,
                  case when state = 'Running' then 'running_ns'
                       when state in ('R', 'R+') then 'runnable_ns' else 'blocked_ns' end,
                  sum(min(slice.ts + slice.dur, state.ts + state.dur) - max(slice.ts, state.ts))
           from slice join thread_track on thread_track.id = track_id
           join thread_state state using (utid)
           where state.ts < slice.ts + slice.dur and state.ts + state.dur > slice.ts
           and category != 'seatrace'
           group by 1, 2""",
        """select total(dur) from thread_state where state = 'P' and dur > 0 and utid in
           (select utid from thread_track join slice on track_id = thread_track.id)""",
    )
    found = {(name, key): ns for name, key, ns in times}
    rows = [row for row in trace.report if any(name == row["name"] for name, _ in found)]
    assert {row["name"] for row in rows} == {e["name"] for e in trace.events("end", kind="task")}
    for row in rows:
        for key in ("running_ns", "runnable_ns", "blocked_ns"):
            assert abs(found.get((row["name"], key), 0) - row[key]) <= gaps[0][0], (row, key)


def test_stacks_samples_and_awkward_names():
    trace = record(program("exported"), *NAMES, options=["-g", "-F", 1000])
    database = sqlite3.connect(trace.export("sqlite"))
    names, leaves, waits = perfetto_sql(
        trace.export(),
        "select name from slice where category = 'test' and dur > 0 and depth = 1 order by ts",
        """select frame.name, count(*) from perf_sample
           join stack_profile_callsite site on site.id = callsite_id
           join stack_profile_frame frame on frame.id = frame_id group by 1""",
        """select count(*), sum(dur) from slice
           where extract_arg(arg_set_id, 'debug.stack') like '%nanosleep%'""",
    )
    assert names == [[name] for name in NAMES]
    assert "spin_for_export" in dict(leaves)
    assert dict(leaves) == dict(
        database.execute(
            """select function, count(*) from samples join stacks on stacks.id = stack_id
               join frames on frames.id = frame_id where depth = 0 group by 1"""
        )
    )
    assert (
        tuple(waits[0])
        == database.execute(
            """select count(*), sum(duration_ns) from states where stack_id in (select stacks.id
           from stacks join frames on frames.id = frame_id where function like '%nanosleep%')"""
        ).fetchone()
    )
