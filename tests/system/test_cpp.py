# SPDX-License-Identifier: BSD-3-Clause
"""itt_notify.hpp."""

from collections import Counter

import pytest

from harness import TOP, program, record, run
from harness.markup import arguments, samples, spans

SOURCE = TOP / "tests/system/programs/scopes.cpp"


def test_scopes_nest_and_arguments_go_to_the_innermost():
    trace = record(program("scopes"), "nesting")
    assert spans(trace, "kind", "depth", "track_group", "track") == [
        ("inner", "task", 1, None, None),
        ("region", "region", 0, None, None),
        ("on second", "task", 0, None, "second"),
        ("on first", "task", 0, "group", "first"),
        ("outer", "task", 0, None, None),
    ]
    assert arguments(trace) == [
        (None, "orphan", 0.5),
        ("outer", "first", 1),
        ("region", "second", 2.5),
        ("inner", "from callee", 1),
        ("outer", "after throw", 3),
        ("outer", "from track", 4),
    ]
    assert samples(trace) == []


def test_arguments_of_a_task_that_the_c_call_began():
    trace = record(program("scopes"), "mixed")
    assert arguments(trace) == [("job", "n", 1), ("job", "n", 2), ("job", "n", 3)]


def test_ids_and_parents():
    trace = record(program("scopes"), "ids")
    (request,), (step,) = (trace.events("begin", name=name) for name in ("request", "step"))
    assert step["parent_id"] == request["id"] and step["tid"] != request["tid"]
    assert arguments(trace) == [("step", "n", 1)]


def test_values():
    found = arguments(record(program("scopes"), "values"))
    assert {task for task, _, _ in found} == {"values"}
    assert {key: value for _, key, value in found} == {
        "__file__": str(SOURCE.relative_to(TOP)),
        "__line__": SOURCE.read_text().split("\n").index("\tITT_FUNCTION_TASK();") + 1,
        "least": -(2**63),
        "most": 2**64 - 1,
        "float": 0.25,
        "bool": 1,
        "enum": 7,
        "buffer": "buffer",
        "string": "café",
        "empty": "",
        "pointer": 4096,
    }


def test_computed_names():
    trace = record(program("scopes"), "names")
    assert spans(trace) == [("nay",), ("task 0",), ("yes",), ("task 1",)]
    assert samples(trace) == [("counter 0", 0.5), ("counter 1", 1.5)]


def test_task_objects():
    trace = record(program("scopes"), "objects")
    assert spans(trace, "kind") == [("scope", "task"), ("region", "region"), ("task", "task")]
    assert arguments(trace) == [("task", "of task", 1), ("region", "of region", "text")]


def test_threads():
    trace = record(program("scopes"), "threads")
    assert trace.counts == {"work": 4000}
    assert Counter(arguments(trace)) == {("work", "i", i): 4 for i in range(1000)}


def test_scope_that_ends_on_another_thread():
    assert record(program("scopes"), "migration").counts == {"fiber": 1}


@pytest.mark.only_on_host
@pytest.mark.parametrize("flags", ["-std=c++20", "-std=c++11 -DINTEL_NO_ITTNOTIFY_API"])
def test_clang_has_no_warnings(flags):
    warnings = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]
    command = ["clang++", "-fsyntax-only", f"-I{TOP}/include", *warnings, *flags.split(), SOURCE]
    assert run(*command).stderr == ""
