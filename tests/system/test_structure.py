# SPDX-License-Identifier: BSD-3-Clause
"""Ids, functions, clocks, tracks, events, sync objects, code and control, in every output."""

import shutil
from pathlib import Path

import pytest

from harness import perfetto_sql, program, record, run, seatrace

MS = 1_000_000
RELATIONS = [
    "unknown",
    "dependent_on",
    "sibling_of",
    "parent_of",
    "continuation_of",
    "child_of",
    "continued_by",
    "predecessor_to",
]
PLACES = """select slice.name, track.name, count(*) from slice
            join track on track.id = track_id where track.name is not 'Reasons' group by 1, 2"""


def play(scenario, *options):
    trace = record(program("structure"), scenario, options=options)
    assert trace.info["lost_events"] == 0
    assert not any(trace.info["anomalies"].values())
    return trace


def names(events):
    return [event["name"] for event in events]


def test_relations():
    trace = play("relations")
    *each, early, current, _ = trace.events("relation")
    assert [(r["id"][1], r["relation"], r["tail_id"][1]) for r in each] == [
        (100 + kind, word, 200 + kind) for kind, word in enumerate(RELATIONS)
    ]
    assert (early["head"], early["tail"]) == (None, None)
    assert (current["head"], current["tail"]) == ("current", "reused")
    assert [event["action"] for event in trace.events("id")] == ["create", "destroy", "create"]
    rows = trace.section("relations")
    assert sum(row["count"] for row in rows) == 11
    assert {row["relation"] for row in rows} == set(RELATIONS)
    assert "1 test current child_of reused" in trace.report_lines


@pytest.mark.second_tier
def test_relations_are_flows():
    (flows,) = perfetto_sql(
        play("relations").export(),
        """select a.name, b.name, extract_arg(a.arg_set_id, 'debug.relation_1') from flow
           join slice a on a.id = slice_out join slice b on b.id = slice_in order by a.ts""",
    )
    assert flows == [
        *(["head", "tail", f"{word} 0:{200 + kind}:0"] for kind, word in enumerate(RELATIONS)),
        ["early", "late", "predecessor_to 0:2:0"],
        ["late", "0:3:0", "dependent_on 0:3:0"],
        ["reused", "current", None],
    ]


def test_functions_keep_their_symbols_when_the_program_is_gone():
    copy = Path(shutil.copy(program("structure"), ".")).resolve()
    trace = record(copy, "functions")
    copy.unlink()
    assert trace.counts == {"functions": 1, "qsort": 1, "0x1234": 1}


def test_function_without_a_symbol_is_named_by_file_and_address():
    run("strip", "-o", "stripped", program("structure"))
    symbols = run("nm", program("structure")).stdout.splitlines()
    (address,) = (int(line.split()[0], 16) for line in symbols if line.endswith(" functions"))
    assert f"stripped+{address:#x}" in record("./stripped", "functions").counts


def test_jit_methods_and_modules_name_code():
    trace = play("code")
    order = ["Script::first", "Script::second", "Script::first"]
    assert names(trace.events("end")) == [*order, "kernels.bin"]
    assert [(e["action"], e["name"], e["address"], e["size"]) for e in trace.events("code")] == [
        *(
            (action, name, 0x1000, size)
            for name in order
            for action, size in (("jit_load", 0x100), ("jit_unload", 0))
        ),
        ("module_load", "kernels.bin", 0x4000, 0x2000),
        ("module_unload", "kernels.bin", 0x4000, 0),
    ]


def test_clock_domains():
    trace = play("clocks")
    kinds = ("begin", "end", "id", "relation", "marker", "counter")
    begin, end, *timed, reset_begin, reset_end, after_reset, _, _ = trace.events(*kinds)
    assert len(timed) == 12
    zero = timed[0]["time_ns"] - MS
    # The program's times are on the raw clock, whose rate differs a little from the trace's.
    slack = MS // 20
    assert begin["time_ns"] - slack <= zero <= end["time_ns"] + slack
    assert [event["time_ns"] - zero for event in timed] == pytest.approx(
        [tick * MS for tick in range(1, 13)], abs=slack
    )
    assert reset_begin["time_ns"] - slack <= after_reset["time_ns"] <= reset_end["time_ns"] + slack
    for name, duration in {"outer": 5, "clocks": 2, "transfer": 2, "no clock": 3}.items():
        assert trace.row(name)["total_ns"] == pytest.approx(duration * MS, abs=slack)
    assert trace.row("outer")["self_ns"] == pytest.approx(3 * MS, abs=slack)


def test_tracks():
    trace = play("tracks")
    assert trace.counts == {"host": 1, "kernel": 1, "step": 3000, "poll": 1, "copy": 2}
    assert {
        (e["name"], e["depth"], e.get("track"), e.get("track_group")) for e in trace.events("end")
    } == {
        ("host", 0, None, None),
        ("poll", 1, None, None),
        ("kernel", 0, "queue", "GPU"),
        ("copy", 1, "queue", "GPU"),
        ("step", 0, "fiber", None),
    }
    assert trace.row("kernel")["unknown_ns"] == trace.row("kernel")["total_ns"]


def test_events_and_marks():
    trace = play("events")
    assert trace.counts == {"load": 3, "phase": 1, "epoch": 1}
    assert {(e["name"], e["kind"]) for e in trace.events("end")} == {
        ("load", "event"),
        ("phase", "mark"),
        ("epoch", "mark"),
    }
    assert trace.section("markers") == [
        {"domain": "events", "name": "ping", "count": 100},
        {"domain": "marks", "name": "note", "count": 1},
    ]
    assert [e["value"] for e in trace.events("metadata")] == ["warm-up", "never off"]


def test_sync_objects_give_waits_and_holds():
    trace = play("sync", "--sync")
    assert trace.counts == {
        "locking": 1,
        "hold table": 2,
        "wait table": 1,
        "wait index": 1,
        "wait gate": 1,
    }
    first, second = trace.events("end", kind="hold")
    (wait,) = trace.events("end", name="wait table")
    assert first["tid"] != wait["tid"] == second["tid"]
    assert min(first["duration_ns"], wait["duration_ns"]) >= 10 * MS
    assert trace.row("locking")["self_ns"] == trace.row("locking")["total_ns"]


def test_sync_objects_are_recorded_only_on_request():
    trace = play("sync")
    assert not trace.events("sync")
    # The task, the barrier, and one event each for the long wait and for the hold behind it.
    assert trace.info["itt_events"] == 2 + len(trace.events("barrier")) + 2 == 5


def test_detach_ends_the_recording_for_good():
    trace = play("detach")
    assert trace.counts == {"before": 2}
    assert trace.row("across")["cut"] == 1
    assert [event["type"] for event in trace.events("detach", "resume")] == ["detach"]


def test_thread_ignore():
    trace = play("ignore")
    assert trace.counts == {"before": 2, "other": 4}
    assert trace.events("marker") == []


def test_start_paused():
    trace = record(program("structure"), "resume", options=["--start-paused"])
    assert names(trace.events("begin")) == ["measured"] * 5
    assert seatrace("report", trace.path).stderr == ""
    assert play("resume").counts == {"warm-up": 3000, "across": 1, "measured": 5}


@pytest.mark.second_tier
@pytest.mark.parametrize(
    ("arguments", "places"),
    [
        ("functions", {("functions", None): 1, ("qsort", None): 1, ("0x1234", None): 1}),
        (
            "code",
            {("Script::first", None): 2, ("Script::second", None): 1, ("kernels.bin", None): 1}
            | {("Script::first", "Code"): 4, ("Script::second", "Code"): 2}
            | {("kernels.bin", "Code"): 2},
        ),
        (
            "tracks",
            {("host", None): 1, ("poll", None): 1, ("step", "fiber"): 3000}
            | {("kernel", "queue"): 1, ("copy", "queue"): 2, ("fence", "queue"): 1},
        ),
        (
            "events",
            {("load", "Events"): 3, ("ping", None): 100, ("note", None): 1}
            | {("phase", "Marks"): 1, ("epoch", "Marks"): 1, ("text", "Metadata"): 1},
        ),
        (
            "sync --sync",
            {("locking", None): 1, ("hold table", "Sync holds"): 2}
            | {(f"wait {name}", "Sync waits"): 1 for name in ("table", "index", "gate")}
            | {("table", "Sync objects"): 1, ("index", "Sync objects"): 2}
            | {("gate", "Sync objects"): 1},
        ),
        ("detach", {("before", None): 2, ("across", None): 1, ("detach", "Collection"): 1}),
    ],
    ids=["functions", "code", "tracks", "events", "sync", "detach"],
)
def test_perfetto_tracks(arguments, places):
    (rows,) = perfetto_sql(play(*arguments.split()).export(), PLACES)
    assert {(name, track): count for name, track, count in rows} == places


@pytest.mark.second_tier
def test_perfetto_has_the_times_of_a_clock_domain():
    (rows,) = perfetto_sql(
        play("clocks").export(),
        """select name, round((ts - min(ts) over ()) / 1e6), round(dur / 1e6), depth from slice
           where name in ('outer', 'clocks', 'tick', 'transfer') order by ts""",
    )
    assert rows == [
        ["outer", 0, 5, 0],
        ["clocks", 1, 2, 1],
        ["tick", 4, 0, 1],
        ["transfer", 6, 2, 0],
    ]
