# SPDX-License-Identifier: BSD-3-Clause
"""A program that makes every ITT call fares the same with our static part as with Intel's."""

import re
from collections import Counter

import pytest

from harness import TOP, program, record, run

NOT_FROM_ITT = {"switch", "wake", "fork", "exec", "exit", "rename"}


def entry_points():
    table = (TOP / "user/loader/entry_points.txt").read_text()
    return re.findall(r"^[a-z].*?(\w+)\(", table, re.MULTILINE)


def printed(name, kind):
    """The lines of one kind from the independent collector."""
    env = {"INTEL_LIBITTNOTIFY64": program("collector-v2.so")}
    lines = run(program(name), env=env).stdout.splitlines()
    return [line.removeprefix(f"{kind} ") for line in lines if line.startswith(f"{kind} ")]


def recorded(name):
    """The ITT events, less what differs from run to run."""
    trace = record(program(name), options=["--sync", "--heap"])
    assert trace.info["lost_events"] == 0
    assert not any(trace.info["anomalies"].values())
    return [
        {
            key: value
            for key, value in event.items()
            if key not in ("pid", "tid", "thread") and not key.endswith("_ns")
        }
        for event in trace.dump
        if event["type"] not in NOT_FROM_ITT
    ]


def test_program_reaches_every_slot():
    slots = {line.rsplit(" ", 1)[0] for line in printed("conformance", "slot")}
    assert set(printed("conformance", "call")) == slots
    assert len(slots) == len(entry_points()) == 156
    listed = {"__itt_" + name.replace("fsync_", "sync_") for name in entry_points()}
    assert {slot.split()[0] for slot in slots} == listed


def test_events():
    events = recorded("conformance")
    assert Counter(event["type"] for event in events) == {
        **{"begin": 23, "end": 23, "marker": 3, "group": 1, "id": 4, "relation": 4},
        **{"counter": 18, "histogram": 2, "metadata": 12, "sync": 20, "heap": 4, "code": 5},
        **{"pause": 2, "resume": 2, "detach": 1},
    }
    early, late = (
        [
            event | {"domain": None, "name": None}
            for event in events
            if event.get("domain") == domain
        ]
        for domain in ("early", "late")
    )
    assert early == late
    assert [event["value"] for event in early if event.get("unit") == "bytes"] == [
        *(100, 101, 111, 110, 105)
    ]
    texts = [event["value"] for event in events if event.get("key") == "text"]
    assert texts == ["file 7 0.25", str(2**40), "of a thread", "of the process"]


@pytest.mark.second_tier
def test_same_events_as_with_intel():
    assert recorded("conformance") == recorded("conformance-intel")


@pytest.mark.second_tier
def test_same_slots_and_calls_as_with_intel():
    assert sorted(printed("conformance", "slot")) == sorted(printed("conformance-intel", "slot"))
    for kind in ("init", "early", "call"):
        assert printed("conformance", kind) == printed("conformance-intel", kind)
