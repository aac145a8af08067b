# SPDX-License-Identifier: BSD-3-Clause
"""`diff` on real recordings. tests/unit/test_comparison.c measures its error rates."""

import itertools
import json
from pathlib import Path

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


def is_unchanged(row):
    """On a busy machine one stalled instance can move a mean past the margin."""
    low, high = sorted(row[side]["mean_ns"] for side in ("old", "new"))
    mean_moved = high - low >= max(low // 10, US)
    return row["verdict"] == "same" or (row["verdict"] == "inconclusive" and mean_moved)


@pytest.mark.only_on_host
@pytest.mark.parametrize("cause", ["running", "blocked"])
def test_planted_regression_fires_and_names_its_cause(cause):
    old, new = requests(), requests(**{f"{cause}_us": 1600}, last="migrate")
    gate = ("--ignore-runnable", "--fail-above")
    rows = diff(old, new, *gate, 10, status=3)
    assert is_unchanged(rows.pop("steady")) and is_unchanged(rows.pop("empty"))
    assert verdicts(rows) == {"request": "slower", "migrate": "appeared", "setup": "went"}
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
    assert diff(old, new, *gate, 10, "--task", "steady").keys() == {"steady"}


@pytest.mark.only_on_host
def test_repeated_runs_do_not_fire():
    for old, new in itertools.permutations([requests() for _ in range(4)], 2):
        rows = diff(old, new, "--fail-above", 10, "--ignore-runnable")
        assert rows.pop("setup")["verdict"] == "too_few"
        assert rows.keys() == {"request", "steady", "empty"}
        assert all(map(is_unchanged, rows.values()))


def written(name, durations_us, ends=True):
    """ftrace text with one `frame` after another."""
    lines = []
    for number, duration in enumerate(durations_us):
        for time, mark in ((number + 1, "B|7|frame"), (number + 1 + duration / 1e6, "E|7")):
            lines.append(f"game-7 (7) [000] .... {time:.6f}: tracing_mark_write: {mark}\n")
    if not ends:
        lines[-1] = lines[-1].replace("E|7", "C|7|count|1")
    Path(name).write_text("# tracer: nop\n" + "".join(lines))
    return name


def test_a_hitch_is_inconclusive_and_fails_its_own_gate():
    old = written("old", [10_000] * 100)
    new = written("new", [10_000] * 99 + [90_000])
    row = diff(old, new, "--fail-above", 5)["frame"]
    assert (row["verdict"], row["change"]["percent"]) == ("inconclusive", pytest.approx(8))
    row = diff(old, new, "--fail-slower-than", "33ms", status=3)["frame"]
    assert (row["over_limit"], row["new"]["max_ns"]) == (1, 90_000 * US)
    said = seatrace("diff", old, new, "--fail-slower-than", "33ms", status=3).stdout
    assert "frame took longer than 33.0 ms in 1 instance, and up to 90.0 ms" in said
    assert diff(old, new, "--fail-slower-than", "90ms")["frame"]["over_limit"] == 0
    assert diff(new, old, "--fail-slower-than", "33ms")["frame"]["over_limit"] == 0
    hung = written("hung", [10_000, 90_000], ends=False)
    assert diff(old, hung, "--fail-slower-than", "33ms", status=3)["frame"]["new"]["cut"] == 1


def test_several_runs_outvote_one_on_a_slow_machine():
    def runs(side, *paces):
        return [written(f"{side}{pace}", [pace] * 20) for pace in paces]

    old = runs("old", 1000, 1010, 1020)
    unlucky, slower = runs("new", 990, 1015, 1500), runs("new", 1100, 1110, 1120)
    assert diff(old[0], unlucky[-1], "--fail-above", 5, status=3)["frame"]["verdict"] == "slower"
    assert diff(*old, "--vs", *unlucky, "--fail-above", 5)["frame"]["verdict"] == "inconclusive"
    row = diff(*old, "--fail-above", 5, "--vs", *slower, status=3)["frame"]
    assert (row["old"]["count"], row["change"]["mean_ns"]) == (60, 100 * US)


def test_no_cause_is_named_without_scheduler_data():
    old, new = requests(), requests(5000, options=["--sched", "none"])
    row = diff(old, new, "--fail-above", 10, "--task", "request", status=3)["request"]
    assert (row["verdict"], row["cause"]) == ("slower", None)


def test_gate_says_when_it_cannot_judge():
    trace = requests()
    gate = ("diff", trace, trace, "--fail-above", 10)
    assert "judged nothing" in seatrace(*gate, "--task", "setup").stderr
    assert "has no task to compare" in seatrace(*gate, "--domain", "none", status=1).stderr
    unmarked = record("true").path
    said = seatrace("diff", trace, unmarked, "--fail-above", 10, status=1).stderr
    assert f"{unmarked} has no task to compare" in said
    assert "missing.data" in seatrace("diff", trace, "missing.data", status=1).stderr
    assert f"{trace}: --from is past" in seatrace("diff", trace, trace, "--from", "1h").stderr


@pytest.mark.parametrize(
    "arguments",
    [
        *("a", "a b c", "- -", "--vs a b", "a b --vs", "a --vs b --vs c"),
        *("a b --fail-above -1", "a b --fail-above nan", "a b --min-change x"),
        "a b --fail-slower-than 0",
    ],
)
def test_wrong_usage(arguments):
    assert "seatrace diff --help" in seatrace("diff", *arguments.split(), status=2).stderr
