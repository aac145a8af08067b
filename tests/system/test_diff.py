# SPDX-License-Identifier: BSD-3-Clause
"""`diff` on real recordings. tests/unit/test_comparison.c measures its error rates."""

import itertools
import json

import pytest

from harness import program, record, seatrace

US = 1000


def requests(running_us=1000, blocked_us=1000, last="setup", options=()):
    words = ("requests", running_us, blocked_us, last)
    return record(program("workloads"), *words, options=options).path


def diff(*arguments, status=0):
    result = json.loads(seatrace("diff", "--json", *arguments, status=status).stdout)
    return {row["name"]: row for row in result["tasks"]}


def verdicts(rows):
    return {name: row["verdict"] for name, row in rows.items()}


@pytest.mark.only_on_host
@pytest.mark.parametrize("cause", ["running", "blocked"])
def test_planted_regression_fires_and_names_its_cause(cause):
    old, new = requests(), requests(**{f"{cause}_us": 1600}, last="migrate")
    gate = ("--ignore-runnable", "--fail-above")
    rows = diff(old, new, *gate, 10, status=3)
    assert verdicts(rows) == {
        "request": "slower",
        "migrate": "appeared",
        "setup": "went",
        "steady": "same",
        "empty": "same",
    }
    assert rows["request"]["cause"] == cause
    assert rows["request"]["old"]["count"] == rows["request"]["new"]["count"] == 60
    assert rows["request"]["new"]["p50_ns"] - rows["request"]["old"]["p50_ns"] == pytest.approx(
        600 * US, rel=0.25
    )
    assert rows["migrate"]["old"] is rows["setup"]["new"] is rows["setup"]["change"] is None
    assert f"an instance, mostly {cause}.\n" in seatrace("diff", old, new).stdout
    assert diff(new, old, *gate, 10)["request"]["verdict"] == "faster"
    assert diff(old, new, *gate, "50%")["request"]["verdict"] == "same"
    assert diff(old, new, *gate, 10, "--min-change", "1ms")["request"]["verdict"] == "same"
    assert verdicts(diff(old, new, *gate, 10, "--task", "steady")) == {"steady": "same"}


@pytest.mark.only_on_host
def test_repeated_runs_do_not_fire():
    for old, new in itertools.permutations([requests() for _ in range(4)], 2):
        assert verdicts(diff(old, new, "--fail-above", 10, "--ignore-runnable")) == {
            "request": "same",
            "steady": "same",
            "empty": "same",
            "setup": "too_few",
        }


def test_no_cause_is_named_without_scheduler_data():
    old, new = requests(), requests(5000, options=["--sched", "none"])
    row = diff(old, new, "--fail-above", 10, "--task", "request", status=3)["request"]
    assert (row["verdict"], row["cause"]) == ("slower", None)


def test_gate_says_when_it_cannot_judge():
    trace = requests()
    gate = ("diff", trace, trace, "--fail-above", 10)
    assert "judged nothing" in seatrace(*gate, "--task", "setup").stderr
    assert "has no task to compare" in seatrace(*gate, "--domain", "none", status=1).stderr
    assert "missing.data" in seatrace("diff", trace, "missing.data", status=1).stderr
    assert f"{trace}: --from is past" in seatrace("diff", trace, trace, "--from", "1h").stderr


@pytest.mark.parametrize(
    "arguments",
    ["a", "a b c", "- -", "a b --fail-above -1", "a b --fail-above nan", "a b --min-change x"],
)
def test_wrong_usage(arguments):
    assert "seatrace diff --help" in seatrace("diff", *arguments.split(), status=2).stderr
