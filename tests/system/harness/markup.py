# SPDX-License-Identifier: BSD-3-Clause
"""Runs marked-up Python and Java programs, and reduces a trace to what the program said."""

import sys
from pathlib import Path
from typing import Any

from .paths import BUILD, TOP
from .trace import Trace

PYTHON_PACKAGE = TOP / "user/bindings/python"


def python(*arguments: object, path: Path = PYTHON_PACKAGE) -> list[object]:
    return ["env", f"PYTHONPATH={path}", sys.executable, "-B", *arguments]


def java(folder: str, name: str, *options: str) -> list[object]:
    class_path = f"{BUILD}/lib/seatrace.jar:{BUILD / folder}"
    return ["java", "-Xcheck:jni", "-XX:-UsePerfData", *options, "-cp", class_path, name]


def spans(trace: Trace, *keys: str) -> list[tuple[Any, ...]]:
    """In the order of their ends. All must be whole."""
    ends = trace.events("end")
    assert not any(end["cut"] for end in ends)
    return [(end["name"], *map(end.get, keys)) for end in ends]


def arguments(trace: Trace) -> list[tuple[Any, ...]]:
    return [(each["task"], each["key"], each["value"]) for each in trace.events("metadata")]


def samples(trace: Trace) -> list[tuple[Any, ...]]:
    return [(each["name"], each["value"]) for each in trace.events("counter")]


def markers(trace: Trace) -> list[tuple[Any, ...]]:
    return [(each["name"], each["scope"]) for each in trace.events("marker")]
