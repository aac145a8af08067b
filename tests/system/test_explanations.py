# SPDX-License-Identifier: BSD-3-Clause
"""A trace with no ITT events is no failure, and has a hint for whoever expected some."""

import pytest

from harness import Server, attach, program, record

REASONS = ["did not load the collector", "libgomp", "emitted nothing"]


def assert_explained(trace, reason):
    assert trace.info["itt_events"] == 0
    assert trace.info["sched_events"] > 0
    assert "no ITT events" in trace.summary
    assert reason in trace.summary
    assert "warning" not in trace.summary
    assert "next: seatrace why" in trace.summary


def test_command_without_markup():
    assert_explained(record("sleep", "0.01"), "did not load the collector")


def test_command_on_libgomp():
    trace = record(program("openmp-libgomp"), env={"OMP_WAIT_POLICY": "passive"})
    assert_explained(trace, "libgomp")


def test_command_that_loads_the_collector_and_emits_nothing():
    assert_explained(record(program("annotations"), "silent"), "emitted nothing")


@pytest.mark.parametrize(
    ("with_collector", "earlier_tasks", "reason"),
    [
        (False, 1, "did not load the collector"),
        (True, 0, "has yet to make an ITT call"),  # making handles loads nothing
        (True, 1, "emitted nothing"),
    ],
)
def test_running_process(with_collector, earlier_tasks, reason):
    server = Server(with_collector=with_collector)
    server.emit("earlier", earlier_tasks)
    recorder = attach(server.pid)
    server.emit("none", 0)
    trace = recorder.stop()
    assert_explained(trace, reason)
    assert trace.events("wake", tid=server.pid)


def test_trace_with_events_needs_no_explanation():
    summary = record(program("annotations"), "nested").summary
    assert [text for text in ["no ITT events", *REASONS] if text in summary] == []
