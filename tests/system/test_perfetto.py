# SPDX-License-Identifier: BSD-3-Clause
"""Perfetto's own trace processor reads the export, and finds what the trace holds."""

from collections import Counter

import pytest

from harness import BUILD, perfetto_sql, program, record

pytestmark = pytest.mark.second_tier

SLICES = "select category, name, count(*) from slice where dur >= 0 group by 1, 2"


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
    (wakers,) = perfetto_sql(
        trace.export(),
        f"""select waker.tid from thread_state state
            join thread woken on woken.utid = state.utid
            join thread waker on waker.utid = state.waker_utid
            where woken.tid = {told["waiter"]}""",
    )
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
