# SPDX-License-Identifier: BSD-3-Clause
"""Threads that preempt each other inside the probes keep their own events."""

import pytest

from harness import program, record

NAMES = ["t0", "t1", "t2", "t3"]


@pytest.mark.also_in_guest
@pytest.mark.on_many_cpus
def test_threads_that_share_one_cpu_are_recorded_exactly():
    trace = record(program("family"), "one-cpu")
    assert trace.counts == dict.fromkeys(NAMES, 150_000)
    assert trace.info["itt_events"] == 1_200_000
    assert not any(trace.info["lost"].values()), trace.summary


@pytest.mark.on_many_cpus
def test_spare_hooks_step_in_for_preempted_ones():
    trace = record(program("family"), "crowded-births")
    assert not any(trace.info["lost"].values()), trace.summary
    pid = trace.told[0]["pid"]
    events = [event["type"] for event in trace.events("fork", "exit", pid=pid)]
    assert (events.count("fork"), events.count("exit")) == (2 + 1000, 1 + 2 + 1000)
