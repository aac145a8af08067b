# SPDX-License-Identifier: BSD-3-Clause
"""NVTX, from NVIDIA's own headers and Python package."""

import re
import sys
from pathlib import Path

import pytest

from harness import TOP, Trace, collector, record, run, seatrace_binary
from harness.markup import arguments, markers, spans

pytestmark = [pytest.mark.second_tier, pytest.mark.only_on_host]


def conda_package(name):
    script = f". tools/lib/setup.sh && conda_package {name}"
    return Path(run("bash", "-c", script, cwd=TOP).stdout.strip())


@pytest.fixture(scope="module")
def ranges(tmp_path_factory):
    (include,) = conda_package("nvtx-headers").glob("targets/*/include")
    path = tmp_path_factory.mktemp("nvtx") / "ranges"
    run("cc", "-D_GNU_SOURCE", "-isystem", include, TOP / "tests/system/nvtx/ranges.c", "-o", path)
    return path


def test_every_call(ranges):
    trace = record(ranges)
    assert trace.output == "0 0 1 1 0 1 0\n"
    assert spans(trace, "domain", "kind", "depth") == [
        ("wide \U0001f600", "nvtx", "task", 2),
        ("registered", "bibliothèque", "task", 1),
        ("(payload)", "nvtx", "task", 1),
        ("outer", "nvtx", "task", 0),
        ("moving", "nvtx", "overlapped", 0),
        ("on worker", "nvtx", "task", 0),
        ("started", "bibliothèque", "overlapped", 0),
    ]
    assert arguments(trace) == [
        ("registered", "payload", -3),
        ("registered", "category", "io"),
        (None, "loss", 0.25),
        ("moving", "payload", 1.5),
        ("moving", "category", 2),
    ]
    assert markers(trace) == [("mark", "thread"), ("loss", "thread")]
    assert {"main thread", "worker"} <= set(
        re.findall(r'"name": ?"([^"]*)"', trace.export("chrome").read_text())
    )
    assert not any(trace.info["anomalies"].values())


def test_ranges_that_cross_keep_their_times(ranges):
    trace = record(ranges, "crossing")
    pushed, popped = (
        [event["time_ns"] for event in trace.events("marker", name=name)]
        for name in ("pushed", "popped")
    )
    assert trace.counts == dict.fromkeys("012345", 1)
    for i in range(6):
        (begin,), (end,) = (trace.events(edge, name=str(i)) for edge in ("begin", "end"))
        # A time that the program gives is on another clock, which leaves a little doubt.
        assert pushed[i + 1] < begin["time_ns"] + end["duration_ns"] < popped[i + 1] + 500_000


def test_the_filter_and_a_folder(ranges):
    Path("filter").write_text("#nvtx\n")
    env = {"INTEL_SEA_FILTER": "filter", "INTEL_SEA_SAVE_TO": "saved/run"}
    result = run(ranges, env=env | {"NVTX_INJECTION64_PATH": collector()})
    assert result.stdout == "0 0 1 1 0 1 0\n"
    assert Trace(Path("saved")).counts == {"registered": 1, "started": 1}


def test_another_tool_keeps_the_variable():
    trace = record("printenv", "NVTX_INJECTION64_PATH", env={"NVTX_INJECTION64_PATH": "other.so"})
    assert trace.output == "other.so\n"


def test_the_recipe():
    page = (TOP / "docs/getting-started.md").read_text().split("### ")[1]
    program, commands = re.findall(r"```\w+\n(.*?)```", page, re.S)
    Path("train.py").write_text(program)
    (packages,) = conda_package("nvtx").glob("lib/python3.11/site-packages")
    path = f"{seatrace_binary().parent}:{Path(sys.executable).parent}"
    env = {"PATH": path, "PYTHONPATH": packages}
    answer = run("/bin/sh", "-ec", commands.replace("sudo ", ""), env=env).stdout
    assert "`load`" in answer
    trace = Trace(Path("seatrace.data"))
    assert trace.counts == {"step": 20, "load": 20}
    assert arguments(trace) == [("step", "payload", step) for step in range(20)]
