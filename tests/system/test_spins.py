# SPDX-License-Identifier: BSD-3-Clause
"""With default options, a spin on a lock that sync calls describe is a wait for its holder."""

import json

import pytest

from harness import program, record, seatrace


def request(trace):
    output = seatrace("why", trace.path, "--json", "--task", "request").stdout
    return json.loads(output)["instances"][0]


def test_a_spin_that_is_interrupted_is_all_for_the_holder():
    trace = record(program("spins"), "held")
    instance = request(trace)
    (spin,) = (cause for cause in instance["causes"] if cause["reason"] == "spin")
    assert spin["by"]["tid"] == trace.told[0]["holder"]
    assert spin["sync"] == "table"
    assert spin["ns"] > 0.7 * instance["running_ns"]
    assert {row["name"] for row in trace.report} == {"request", "checkpoint"}


@pytest.mark.parametrize("scenario", ["signalled", "barrier"])
def test_a_wait_for_what_is_no_lock_is_no_spin(scenario):
    causes = request(record(program("spins"), scenario))["causes"]
    assert causes
    assert "spin" not in {cause["reason"] for cause in causes}


def test_a_lock_that_nobody_waits_for_makes_no_events():
    trace = record(program("spins"), "uncontended")
    assert [process["itt_events"] for process in trace.info["processes"]] == [2]
