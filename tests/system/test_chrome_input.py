# SPDX-License-Identifier: BSD-3-Clause
"""Chrome's trace event JSON, opened as a trace."""

import gzip
import json
import math
import random
from pathlib import Path

import pytest

from harness import TOP, Trace, program, record, seatrace
from harness.awkward import NAMES


def event(phase, ts, name="job", **more):
    return {"ph": phase, "ts": ts, "name": name, "cat": "app", "pid": 1, "tid": 2} | more


def opened(content):
    if not isinstance(content, (str, bytes)):
        content = json.dumps(content, indent=1)
    Path("input").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Trace(Path("input"))


def complaint(content, status=0):
    return seatrace("report", opened(content).path, status=status).stderr


def tasks(trace):
    return sorted((e["name"], e["kind"], e["depth"], e["duration_ns"]) for e in trace.events("end"))


EVENTS = [
    event("X", 0, "outer", dur=1000),
    event("X", 0, "first", dur=100.001),
    event("B", 200, "second"),
    event("X", 250, "inner", dur=10),
    event("E", 300, "second"),
    event("X", 900, "crossing", dur=500),
    event("b", 10, "request", id="0x1"),
    event("e", 2000, "request", id="0x1", tid=3),
]
TASKS = [
    ("crossing", "overlapped", 0, 500_000),
    ("first", "task", 1, 100_001),
    ("inner", "task", 2, 10_000),
    ("outer", "task", 0, 1_000_000),
    ("request", "overlapped", 0, 1_990_000),
    ("second", "task", 1, 100_000),
]


def test_tasks_nest_in_whatever_order_they_come():
    chance = random.Random(1)
    for _ in range(5):
        assert tasks(opened({"traceEvents": chance.sample(EVENTS, len(EVENTS))})) == TASKS


TEXT = json.dumps(EVENTS, indent=1)
FORMS = {
    "array": TEXT,
    "open array": TEXT[:-1] + ",",
    "last comma": TEXT[:-1] + ",]",
    "empty last event": TEXT[:-1] + ",{}]",
    "among other keys": f'{{"a": [{{"ph": "i", "ts": 1}}], "traceEvents": {TEXT}, "b": {{}}}}',
    "bom and crlf": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "utf-16": TEXT.encode("utf-16"),
    "gzip": gzip.compress(TEXT.encode()),
    "numbers as strings": [{key: str(it) for key, it in each.items()} for each in EVENTS],
    "ids with a point": [each | {"pid": 1.0} for each in EVENTS[:3]] + EVENTS[3:],
    "NaN": [each | {"args": {'"NaN\\': math.nan, "low": -math.inf}} for each in EVENTS],
    "negative times": [each | {"ts": each["ts"] - 500} for each in EVENTS],
    "times since 1970": [each | {"ts": each["ts"] + 18 * 10**14} for each in EVENTS],
}


@pytest.mark.parametrize("form", FORMS)
def test_as_people_save_it(form):
    assert tasks(opened(FORMS[form])) == TASKS
    assert complaint(FORMS[form]) == ""


def test_arguments_markers_and_counters():
    arguments = {"n": -3, "share": 0.5, "file": "a\nb", "dims": [[1, 2], {"k": "v"}], "ok": True}
    trace = opened(
        [
            event("B", 1, args=arguments),
            event("i", 2, "ping", s="g"),
            event("E", 3, args={"late": 2**63}),
            event("C", 4, "depth", args={"value": 7}),
            event("C", 5, "pets", args={"cats": 1.5, "dogs": 2}),
        ]
    )
    expected = arguments | {"dims": '[[1,2],{"k":"v"}]', "ok": "true", "late": 2**63}
    assert {e["key"]: e["value"] for e in trace.events("metadata", task="job")} == expected
    assert [(e["name"], e["scope"]) for e in trace.events("marker")] == [("ping", "global")]
    counters = [(e["name"], e["value"]) for e in trace.events("counter")]
    assert counters == [("depth", 7), ("pets cats", 1.5), ("pets dogs", 2)]


def test_threads_stay_apart_whatever_their_ids():
    ids = [(1, 2), (3, 2), (0, 0), ("Spans", "PyTorch Profiler"), (-1, 2**40)]
    events = [event("X", 5, dur=10, pid=pid, tid=tid) for pid, tid in ids]
    events.append(event("M", 0, "process_name", args={"name": "a process with a long name"}))
    events.append(event("M", 0, "thread_name", args={"name": "a thread with a long name"}))
    trace = opened(events)
    assert [end["depth"] for end in trace.events("end", cut=False)] == [0] * 5
    assert len({end["pid"] for end in trace.events("end")}) == 5
    names = {it["name"]: it["threads"] for it in trace.info["processes"]}
    assert names["a process with a long name"] == [{"tid": 2, "name": "a thread with a long name"}]
    assert names["Spans"][0]["name"] == "PyTorch Profiler"


def test_async_events_of_one_id_are_paired_by_name():
    edges = [("b", 0, "A"), ("b", 1, "B"), ("b", 2, "C")]
    edges += [("e", 3, ""), ("e", 4, "A"), ("e", 9, "B")]
    trace = opened([event(*edge, id=1) for edge in edges])
    assert {name: ns for name, _, _, ns in tasks(trace)} == {"A": 4000, "B": 8000, "C": 1000}


def test_what_follows_a_last_comma_is_read():
    line = "a-2 [000] 0.000001: sched_switch: prev_comm=a prev_pid=2 prev_prio=120 prev_state=S"
    line += " ==> next_comm=b next_pid=3 next_prio=120\n"
    whole = json.dumps({"traceEvents": [event("X", 0, dur=5)], "systemTraceEvents": line})
    assert opened(whole.replace("}]", "},\n]")).info["sched_events"] == 1


def test_what_is_left_out_is_counted():
    odd = [event("s", 1), event("f", 2), {"ph": "X"}, event("E", 5000), event("B", 6000, "open")]
    said = complaint(EVENTS + odd)
    assert "2 events are left out, since their phases (sf)" in said
    assert "the first is event 11" in said
    assert "1 ends of tasks have no begin" in said
    assert opened(EVENTS + odd).counts == {task[0]: 1 for task in TASKS}


@pytest.mark.parametrize(("tail", "cause"), [('{"ph": "X", "na', "cut off"), ("oops", "line 3 ")])
def test_the_events_before_damage_are_used(tail, cause):
    text = f'{{"traceEvents": [\n{json.dumps(EVENTS[0])},\n{tail}'
    assert cause in complaint(text)
    assert (opened(text).counts, opened(text).info["complete"]) == ({"outer": 1}, False)


def test_other_json_and_limits():
    assert "is JSON, but holds no events" in complaint({"nodes": [{"id": 1}]}, status=1)
    assert "nested more than" in complaint('[{"args":{"a":' + "[" * 100_000, status=1)
    series = {str(n): 1 for n in range(300_000)}
    flood = json.dumps([event("C", 1, "x" * 1000, args=series)], separators=(",", ":"))
    assert "more events and names than" in complaint(flood, status=1)


def summary(trace):
    keys = ("domain", "name", "count", "total_ns", "running_ns", "runnable_ns", "blocked_ns")
    return sorted([row[key] for key in keys] for row in trace.report)


def test_our_export_reads_back():
    trace = record(program("exported"), *NAMES)
    back = Trace(trace.export("chrome"))
    assert summary(back) == summary(trace)
    assert [e["value"] for e in back.events("counter")] == [
        e["value"] for e in trace.events("counter")
    ]
    assert seatrace("report", back.path).stderr == ""


@pytest.mark.parametrize("sample", ["flight", "loss", "markup", "merged"])
def test_exports_with_cuts_and_loss_read_back(sample):
    trace = opened((TOP / f"tests/samples/v1/{sample}.data").read_bytes())
    back = Trace(trace.export("chrome"))
    assert back.counts == trace.counts
    assert back.info["lost"] == trace.info["lost"]
