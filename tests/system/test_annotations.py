# SPDX-License-Identifier: BSD-3-Clause
"""Each kind of ITT call arrives with its values, through our header and through Intel's."""

import pytest

from harness import collector, program, record, run


@pytest.fixture(
    params=["annotations", pytest.param("annotations-intel", marks=pytest.mark.second_tier)]
)
def play(request):
    return lambda scenario: record(program(request.param), scenario)


def pick(events, *keys):
    return [tuple(event[key] for key in keys) for event in events]


def test_nested_tasks(play):
    trace = play("nested")
    assert sorted(pick(trace.report, "domain", "name", "count")) == [
        ("other", "inner", 10),
        ("test", "inner", 30),
        ("test", "outer", 10),
    ]
    depths = dict(pick(trace.events("begin"), "name", "depth"))
    assert depths["inner"] == depths["outer"] + 1
    inner_ns = sum(row["total_ns"] for row in trace.report if row["name"] == "inner")
    assert trace.row("outer")["self_ns"] == trace.row("outer")["total_ns"] - inner_ns
    assert trace.info["itt_events"] == 100


def test_domain_switched_off_by_the_program(play):
    assert play("disabled-domain").counts == {"before": 1, "after": 1}


def test_many_long_and_non_ascii_names(play):
    names = ['größe "測定"\\', "x" * 600, *(f"name-{i}" for i in range(5000))]
    assert play("names").counts == dict.fromkeys(names, 1)


def test_overlapped_tasks_end_by_id(play):
    assert pick(play("overlapped").events("begin", "end"), "type", "kind", "name") == [
        ("begin", "overlapped", "first"),
        ("begin", "overlapped", "second"),
        ("end", "overlapped", "first"),
        ("end", "overlapped", "second"),
    ]


def test_task_group(play):
    trace = play("groups")
    assert pick(trace.events("group"), "domain", "name") == [("test", "batch")]
    assert trace.counts == {"member": 1}


def test_regions_and_frames_may_end_on_another_thread(play):
    ends = play("across-threads").events("end")
    assert pick(ends, "kind", "name", "cut") == [
        ("region", "phase", False),
        ("frame", "test", False),
    ]


def test_frames(play):
    assert pick(play("frames").report, "domain", "name", "count") == [("test", "test", 5)]


def test_submitted_frames_are_placed_by_get_timestamp(play):
    trace = play("submitted-frames")
    names = ["within", "closed", "until now", "around"]
    assert trace.counts == dict.fromkeys(names, 1)
    assert [event["name"] for event in trace.events("end")][2:] == names[2:]
    within, closed, until_now, around = (trace.row(name)["total_ns"] for name in names)
    assert within * 0.99 < closed < until_now - 1_900_000 < around - 3_800_000


def test_markers_keep_their_scope(play):
    scopes = ["global", "process", "thread", "task"]
    assert pick(play("markers").events("marker"), "name", "scope") == [(s, s) for s in scopes]


def test_metadata(play):
    assert pick(play("metadata").events("metadata"), "task", "key", "value") == [
        ("described", "u64", 2**64 - 1),
        ("described", "s16", [-1, 2, -3]),
        ("described", "float", [0.5, -1.25]),
        ("described", "text", "whole"),
        ("described", "part", "part"),
    ]


def test_counters(play):
    assert pick(play("counters").events("counter", domain="test"), "name", "value") == [
        *(("queue", value) for value in (1, 11, 10, 6, 100, 101)),
        ("load", 0.75),
        ("drift", -5),
    ]


def test_the_last_thread_name_wins(play):
    trace = play("thread-names")
    (process,) = trace.info["processes"]
    assert sorted(pick(process["threads"], "tid", "name")) == sorted(
        pick(trace.told, "tid", "name")
    )


def test_pause_hides_tasks_but_keeps_names(play):
    trace = play("paused")
    assert trace.counts == {"before": 3, "after": 7}
    assert pick(trace.events("pause", "resume"), "type") == [("pause",), ("resume",)]


def test_the_end_of_a_task_begun_in_a_pause_closes_no_other(play):
    ends = play("pause-inside-tasks").events("end")
    assert pick(ends, "name") == [("inner",), ("last",), ("outer",)]


def test_collector_is_silent_without_a_recorder(tmp_path):
    env = {"INTEL_LIBITTNOTIFY64": collector()}
    result = run(program("annotations"), "names", env=env, cwd=tmp_path)
    assert (result.stdout, result.stderr, list(tmp_path.iterdir())) == ("", "", [])
