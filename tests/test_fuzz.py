# SPDX-License-Identifier: BSD-3-Clause
"""Replays each fuzz target's corpus, through every reading command, under ASan and UBSan."""

import pytest

from harness import BUILD, TOP, run

TARGETS = [source.stem.removeprefix("fuzz_") for source in sorted(TOP.glob("tests/fuzz/fuzz_*.c"))]


@pytest.mark.second_tier
@pytest.mark.parametrize("target", TARGETS)
def test_corpus(target):
    inputs = sorted((TOP / "tests/fuzz/corpus" / target).iterdir())
    assert inputs
    fuzzer = (BUILD / f"fuzz/fuzz_{target}", "-close_fd_mask=3", "-timeout=60")
    log = run(*fuzzer, *inputs, env={"FUZZ_EVERY_COMMAND": 1}).stderr
    assert log.count("Executed ") == len(inputs)
