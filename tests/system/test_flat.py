# SPDX-License-Identifier: BSD-3-Clause
"""The flat API."""

import re

import pytest

from harness import TOP, collector, program, record, run
from harness.markup import arguments, markers, samples, spans


def flat(name="flat"):
    return ["env", f"LD_LIBRARY_PATH={collector().parent}", program(name)]


@pytest.mark.parametrize("name", ["flat", "flat-seapi"])
def test_every_function_under_both_library_names(name):
    trace = record(*flat(name))
    assert [span for span in spans(trace, "kind", "depth", "track") if span[0] != "timed"] == [
        ("inner", "task", 1, None),
        ("outer", "task", 0, None),
        ("zero", "overlapped", 0, None),
        ("seven", "overlapped", 0, None),
    ]
    (timed,) = trace.events("end", name="timed")
    assert (timed["track_group"], timed["track"]) == ("group", "track")
    assert timed["duration_ns"] == pytest.approx(5000, abs=10)
    (inner,), (outer,) = (trace.events("begin", name=task) for task in ("inner", "outer"))
    assert inner["parent_id"] == outer["id"]
    assert arguments(trace) == [
        ("outer", "number", 0.5),
        ("inner", "text", "words"),
        ("outer", "blob", "00ff"),
        ("inner", "least", -(2**63)),
        ("outer", "most", 2**64 - 1),
        ("inner", "double", 0.25),
        ("inner", "__sea_cut", "no command"),
    ]
    assert samples(trace) == [("sample", 2.5), ("counter", 1.5)]
    assert markers(trace) == [("marker", "global")]


def test_names_itself_in_the_environment_unless_another_collector_is():
    assert run(*flat()).stdout == f"{collector().resolve()}\n"
    assert run(*flat(), env={"INTEL_LIBITTNOTIFY64": "other.so"}).stdout == "other.so\n"


def test_exports_match_the_header_and_the_java_class():
    symbols = run("nm", "-D", "--defined-only", collector()).stdout
    header = (TOP / "include/seatrace.h").read_text()
    java = (TOP / "user/bindings/java/com/intel/sea/IntelSEAPI.java").read_text()
    assert set(re.findall(r" (itt_\w+)", symbols)) == set(re.findall(r"(itt_\w+)\(", header))
    natives = set(re.findall(r"native \w+ (\w+)\(", java))
    assert set(re.findall(r"Java_com_intel_sea_IntelSEAPI_(\w+)", symbols)) == natives
