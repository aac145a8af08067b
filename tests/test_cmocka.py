# SPDX-License-Identifier: BSD-3-Clause
"""Runs each program of tests/unit once, and reports each of its cases as a test."""

import functools
import re
import subprocess

import pytest

from harness import BUILD, TOP

CASES = {
    source.stem: re.findall(r"(?:cmocka_unit_test\w*|scene_test)\(\s*(\w+)", source.read_text())
    for source in sorted(TOP.glob("tests/unit/test_*.c"))
}


@functools.cache
def run_program(name, build):
    return subprocess.run(
        [build / "tests/unit" / name],
        cwd=TOP,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )


@pytest.mark.parametrize(
    ("program", "case"), [(program, case) for program, cases in CASES.items() for case in cases]
)
def test_case(program, case):
    result = run_program(program, BUILD)
    passed = re.findall(r"^\[ +OK \] (\w+)$", result.stdout, re.MULTILINE)
    assert case in passed, result.stdout
    # A failure that belongs to no case, such as a leak found at exit, fails them all.
    if set(passed) >= set(CASES[program]):
        assert result.returncode == 0, result.stdout


@pytest.mark.second_tier
@pytest.mark.parametrize("program", CASES)
def test_under_sanitizers(program):
    result = run_program(program, BUILD / "fuzz")
    assert result.returncode == 0, result.stdout
