# SPDX-License-Identifier: BSD-3-Clause
"""The views of `report`, and hostile names in what `report`, `diff` and `why` print."""

import csv
import io
import json
import subprocess
from collections import Counter

import pytest

from harness import program, record, seatrace, seatrace_binary

SUMS = ["count", "cut", "total_ns", "self_ns", "running_ns", "runnable_ns", "blocked_ns"]
HOSTILE = ["</script>", "=1+1", 'a"b\\', "two\nlines", "\x1b[31mred\r", "@x,y", " -1", "+1", "%s%n"]


def play(*words):
    trace = record(program("workloads"), *words)
    assert trace.info["lost_events"] == 0
    return trace


def report(trace, *options):
    return json.loads(seatrace("report", trace.path, "--json", *options).stdout)


def breakdown(trace, *options):
    """The split rows, which must add up to the plain ones."""
    result = report(trace, *options)
    for task in result["tasks"]:
        label = (task["domain"], task["name"])
        parts = [row for row in result["breakdown"] if (row["domain"], row["name"]) == label]
        assert [sum(row[key] for row in parts) for key in SUMS] == [task[key] for key in SUMS]
    return result["breakdown"]


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def read_csv(trace, *options):
    command = [seatrace_binary(), "report", trace.path, "--csv", *options]
    text = subprocess.check_output(command).decode()
    rows = list(csv.DictReader(io.StringIO(text, newline=""), strict=True))
    assert text.count("\r\n") == text.count("\r") == len(rows) + 1
    return rows


def test_tree():
    trace = play("nested")
    assert pick(breakdown(trace, "--tree", "--sort", "count"), "depth", "name", "count", "cut") == [
        (0, "parse", 2000, 0),
        (0, "request", 6, 1),
        (1, "parse", 17, 0),
        (1, "query", 6, 0),
        (2, "parse", 6, 0),
    ]
    rows = breakdown(trace, "--tree", "--domain", "test", "--sort", "name")
    assert pick(rows, "depth", "count") == [(0, 2000), (0, 6), (1, 23)]
    rows = report(trace, "--tree", "--task", "db:*")["breakdown"]
    assert pick(rows, "depth", "name", "count") == [(0, "query", 6), (1, "parse", 6)]
    lines = seatrace("report", trace.path, "--tree", "--task", "request", "-n", 1).stdout
    header, *lines = lines.splitlines()
    assert [line[header.index("NAME") :] for line in lines[:3]] == [
        "request",
        "  query",
        "    parse",
    ]
    assert lines[-1] == "Rows left out by --limit: 1"


def test_range_cuts_instances_in_every_view():
    trace = play("nested")
    inside = f"{trace.events('end', name='query')[0]['time_ns'] - 1000}ns"
    for view in ("--tree", "--threads", "--by=size"):
        rows = [row for row in breakdown(trace, view, "--from", inside) if row["name"] == "query"]
        assert [sum(row[key] for row in rows) for key in ("count", "cut")] == [5, 1]


def test_threads():
    trace = play("nested")
    rows = breakdown(trace, "--threads", "--task", "query", "--sort", "thread")
    assert pick(rows, "pid", "tid", "thread") == sorted(pick(trace.told, "pid", "tid", "thread"))
    assert pick(rows, "count") == [(3,), (3,)]
    assert len(breakdown(trace, "--threads", "--tree")) == 11


def test_onednn_time_by_shape():
    assert sorted(pick(breakdown(play("shapes"), "--by", "shape"), "name", "value", "count")) == [
        ("convolution", "mb1_ic3oc8_ih9oh7kh3sh1dh0ph0", 2),
        ("matmul", "32x32:32x32", 5),
        ("matmul", "8x64:64x16", 3),
    ]


def test_by_argument():
    trace = play("arguments")
    assert pick(breakdown(trace, "--by", "size", "--sort", "name"), "value", "count", "cut") == [
        ("3,4", 1, 0),
        ("9", 3, 1),
        ("10", 3, 0),
        (None, 4, 0),
        ("2 kB", 1, 0),
    ]
    assert pick(breakdown(trace, "--by", "fd", "--task", "write"), "value") == [("7",)]
    warning = seatrace("report", trace.path, "--by", "shape").stderr
    assert "no task has the argument 'shape'; try size, text" in warning


def test_rows_beyond_the_limits_are_summed():
    rows = breakdown(play("many_values"), "--by", "size")
    assert Counter(pick(rows, "rest", "count")) == {(False, 1): 65536, (True, 70000 - 65536): 1}
    rows = breakdown(play("recursion"), "--tree")
    assert Counter(pick(rows, "rest", "count")) == {(False, 1): 128, (True, 5000 - 128): 1}


def test_histograms_count_each_whole_instance():
    trace = play("nested")
    for row in report(trace, "--histogram")["tasks"]:
        durations = [e["duration_ns"] for e in trace.events("end", name=row["name"], cut=False)]
        bins = pick(row["histogram"], "from_ns", "to_ns", "count")
        assert sum(count for _, _, count in bins) == len(durations) == row["count"]
        for low, high, count in bins:
            assert count == sum(low <= duration < high for duration in durations)
    text = seatrace("report", trace.path, "--histogram").stdout
    assert "Durations of test:request, without 1 cut\n" in text
    assert sum(int(row["count"]) for row in read_csv(trace, "--histogram")) == 2023 + 6 + 6


def test_sorting_and_limit():
    trace = play("nested")
    for key in [*SUMS, "p50_ns", "p99_ns", "max_ns"]:
        rows = report(trace, "--sort", key.removesuffix("_ns"), "-n", 2)["tasks"]
        assert pick(rows, key) == sorted(pick(trace.report, key), reverse=True)[:2]


def test_csv_has_what_json_has():
    trace = play("nested")
    for options in ([], ["--tree", "--threads"], ["--by", "size"]):
        result = report(trace, *options)
        assert read_csv(trace, *options) == [
            {
                key: "" if value is None else str(value).lower()
                for key, value in row.items()
                if key != "reasons"
            }
            for row in result.get("breakdown", result["tasks"])
        ]


def test_hostile_names_stay_text():
    trace = play("named", *HOSTILE)
    spelled = [name.replace("\x1b", "\\x1b").replace("\r", "\\r") for name in HOSTILE]
    cells = {"'" + name if name.strip()[0] in "=+-@" else name for name in spelled}
    rows = read_csv(trace, "--by", "word", "--threads")
    assert set(pick(rows, "domain", "name", "value")) == {(cell, cell, cell) for cell in cells}
    assert set(pick(read_csv(trace, "--counters"), "name", "last")) == {(c, "1") for c in cells}
    for command, key in [
        (["report"], "tasks"),
        (["report", "--counters"], "counters"),
        (["report", "--tree", "--histogram"], "breakdown"),
        (["report", "--by", "word", "--threads", "--histogram"], "breakdown"),
        (["diff", trace.path], "tasks"),
        (["why", "--task", "*", "-n", 20], "instances"),
    ]:
        text = seatrace(*command, trace.path).stdout
        assert text.replace("\n", "").isprintable()
        assert "two\n" not in text
        assert all(name.replace("\n", "\\n") in text for name in spelled)
        text = seatrace(*command, trace.path, "--json").stdout
        assert text.rstrip("\n").isprintable()
        assert {row["name"] for row in json.loads(text)[key]} == set(HOSTILE)


@pytest.mark.parametrize(
    "options",
    ["--csv --json", "--tree --by x", "--sort p5", "--sort=", "-n 0", "--by=", "--counters --tree"],
)
def test_wrong_usage(options):
    assert "seatrace report --help" in seatrace("report", *options.split(), status=2).stderr
