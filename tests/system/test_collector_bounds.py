# SPDX-License-Identifier: BSD-3-Clause
"""What the collector keeps out: domains that are off, and names beyond its memory."""

from pathlib import Path

import pytest

from harness import collector, program, record, run

pytestmark = pytest.mark.stress


@pytest.mark.parametrize("call", ["task", "marker", "counter", "metadata"])
@pytest.mark.parametrize(
    "name", ["filtered", pytest.param("filtered-intel", marks=pytest.mark.second_tier)]
)
def test_the_call_that_loads_the_collector_is_filtered_too(name, call):
    Path("domains").write_text("#off\n")
    Path("lines").touch()
    settings = "INTEL_SEA_FILTER=domains INTEL_SEA_FEATURES=systrace SEATRACE_TRACE_MARKER=lines"
    trace = record("env", *settings.split(), program(name), call)
    assert (trace.counts, trace.info["itt_events"]) == ({"shown": 1}, 2)
    lines = Path("lines").read_text()
    assert "shown" in lines and "hidden" not in lines


@pytest.mark.only_on_host
@pytest.mark.parametrize(("count", "length"), [(5_000_000, 8), (100_000, 4000)])
def test_names_stay_within_their_memory(count, length):
    result = run(program("many_names"), count, length, env={"INTEL_LIBITTNOTIFY64": collector()})
    assert 200 << 10 < int(result.stdout) <= 256 << 10
