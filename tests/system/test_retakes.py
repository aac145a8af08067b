# SPDX-License-Identifier: BSD-3-Clause
"""A failed test gets another take if the kernel hid a switch, and for no other reason."""

import sys
from pathlib import Path

import pytest

from harness import TOP, run

pytestmark = pytest.mark.only_on_host

SUBJECT = """
from pathlib import Path
from harness.ftrace_text import APP, IDLE, imported, mark, switch

def test_it():
    with open("takes", "a") as takes:
        takes.write("x")
    is_hidden = len(Path("takes").read_text()) <= {spoiled}
    back = [] if is_hidden else [switch(9, IDLE, "R", APP)]
    start = [switch(0, IDLE, "R", APP), mark(0, "work"), switch(2, APP, "S", IDLE)]
    trace = imported(*start, *back, mark(60), switch(62, APP, "S", IDLE))
    assert trace.row("work")["unknown_ns"] == {expected}
"""


@pytest.mark.parametrize(
    ("spoiled", "expected", "takes", "status"),
    [(0, 0, 1, 0), (0, 1, 1, 1), (1, 0, 2, 0), (1, 1, 2, 1), (9, 0, 5, 1)],
)
def test_takes(spoiled, expected, takes, status):
    Path("test_subject.py").write_text(SUBJECT.format(spoiled=spoiled, expected=expected))
    command = [sys.executable, "-B", "-m", "pytest", "-p", "conftest"]
    output = run(*command, env={"PYTHONPATH": f"{TOP}/tests:{TOP}/tests/system"}, status=status)
    assert Path("takes").read_text() == "x" * takes
    assert output.stdout.count("the kernel hid a switch in a take") == min(spoiled, takes)
    assert output.stdout.splitlines()[-1] == f"{1 - status} passed, {status} failed"
