# SPDX-License-Identifier: BSD-3-Clause
"""A task's time is split into running, runnable and blocked, and wake-ups have their cause."""

import pytest

from harness import program, record

MS = 1_000_000


def wakes_during(trace, task, tid):
    """The wake-up that ended the last sleep in each instance of the task."""
    wakes, last = [], None
    for event in trace.events("begin", "wake", "end", tid=tid):
        if event["type"] == "end" and event["name"] == task:
            wakes.append(last)
        last = event if event["type"] == "wake" else None
    return wakes


@pytest.mark.parametrize("sched", ["all", "target"])
def test_sleep_is_blocked(sched):
    trace = record(program("scheduling"), "sleep", options=["--sched", sched])
    row = trace.row("sleep")
    assert row["count"] == 5
    assert row["unknown_ns"] == 0
    # On a busy machine, one may be preempted after its timer has started.
    blocked = sorted(end["blocked_ns"] for end in trace.events("end"))
    assert blocked[2] >= 19 * MS
    assert row["running_ns"] < row["blocked_ns"] / 4


def test_sharing_a_cpu_is_runnable_and_agrees_with_schedstat():
    trace = record(program("scheduling"), "compete")
    (kernel,) = trace.told
    row = trace.row("compete")
    assert row["runnable_ns"] > row["running_ns"] / 2
    assert row["running_ns"] == pytest.approx(kernel["running_ns"], rel=0.05)
    assert row["runnable_ns"] == pytest.approx(kernel["runnable_ns"], rel=0.05)
    assert row["blocked_ns"] + row["unknown_ns"] < row["total_ns"] / 100
    # The kernel says R+ only for a thread that it preempted inside the kernel.
    assert {"R", "R+"} & {event["state"] for event in trace.events("switch", tid=kernel["tid"])}


@pytest.mark.also_in_guest
def test_timer_wakes_from_an_interrupt_and_blames_no_thread():
    trace = record(program("scheduling"), "sleep")
    tid = trace.told[0]["tid"]
    wakes = wakes_during(trace, "sleep", tid)
    assert len(wakes) == 5
    for wake in wakes:
        assert wake["context"] in ("hardirq", "softirq")
        assert wake["by"] is None
    assert len(trace.events("switch", tid=tid, state="S")) >= 5


@pytest.mark.also_in_guest
@pytest.mark.on_many_cpus
def test_futex_wake_names_the_waker():
    trace = record(program("scheduling"), "futex")
    (told,) = trace.told
    (wake,) = wakes_during(trace, "wait", told["waiter"])
    assert wake["context"] == "thread"
    assert wake["by"] == {"pid": told["waiter"], "tid": told["waker"], "thread": "gatekeeper"}
    assert len(trace.events("rename", tid=told["waker"])) == 1


@pytest.mark.parametrize(("sched", "has_others"), [("all", True), ("target", False)])
def test_whose_switches_are_recorded(sched, has_others):
    trace = record(program("scheduling"), "sleep", options=["--sched", sched])
    pid = trace.told[0]["tid"]
    involved = [pid in (event["pid"], event["next_pid"]) for event in trace.events("switch")]
    assert any(involved)
    assert (not all(involved)) == has_others


def test_without_scheduler_events_time_is_unknown():
    trace = record(program("scheduling"), "sleep", options=["--sched", "none"])
    row = trace.row("sleep")
    assert trace.info["sched_events"] == 0
    assert row["count"] == 5
    assert row["unknown_ns"] == row["total_ns"] >= 100 * MS
