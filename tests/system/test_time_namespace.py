# SPDX-License-Identifier: BSD-3-Clause
"""A trace has the kernel's times, whichever time namespaces the recorder and its target are in."""

import time
from pathlib import Path

import pytest

from harness import program, run, seatrace_binary
from harness.privileges import nobody_with
from harness.trace import Trace

AHEAD = ["unshare", "--time", "--fork", "--monotonic=1000", "--boottime=5000"]
BEHIND = ["unshare", "--time", "--fork", "--monotonic=-2"]


def assert_right(around_recorder, around_target):
    Path().chmod(0o777)
    recorder = [*around_recorder, seatrace_binary(), "record", "-o", "trace"]
    before = time.monotonic_ns()
    run(*recorder, "--", *around_target, program("ticks"))
    after = time.monotonic_ns()
    trace = Trace(Path("trace"))
    assert trace.counts == {"first": 1, "given": 1, "tick": 20}
    ticks, given = trace.row("tick"), trace.row("given")
    assert 20_000_000 <= ticks["total_ns"] <= given["total_ns"] < after - before
    assert ticks["blocked_ns"] > 10_000_000
    assert before < trace.info["start_monotonic_ns"] < after


@pytest.mark.also_in_guest
def test_recorder_and_target_in_two_namespaces():
    assert_right(AHEAD, BEHIND)


@pytest.mark.parametrize(("recorder", "target"), [(AHEAD, []), (BEHIND, []), ([], AHEAD)])
def test_one_namespace(recorder, target):
    assert_right(recorder, target)


def test_recording_through_a_folder():
    assert_right([*AHEAD, *nobody_with()], [])
