# SPDX-License-Identifier: BSD-3-Clause
"""`export -f pprof`, as `go tool pprof` reads it."""

import gzip
import re
from collections import Counter

import pytest

from harness import program, record, run, seatrace

pytestmark = [pytest.mark.second_tier, pytest.mark.only_on_host]


@pytest.fixture
def trace():
    return record(program("fleet"), "profiled", "--password=hunter2", options=["-g", "-F", 999])


def pprof(path, *options):
    result = run("go", "tool", "pprof", "-symbolize=none", "-unit=ns", *options, path)
    assert result.stderr == ""
    return result.stdout


def stacks(path, graph):
    """Nanoseconds by the line that the folded export would have."""
    totals = Counter()
    for block in re.split(r"-+\+-+\n", pprof(path, "-traces", f"-sample_index={graph}"))[1:-1]:
        labels = dict(re.findall(r"^ *(\w+):  (.*)", block, re.M))
        ns, frames = re.search(r"^ *(\d+)(?:ns)?   (.*)", block, re.M | re.S).groups()
        names = [line.strip() for line in reversed(frames.splitlines())]
        totals[";".join(names + [f"[{labels['kind']}]"] * (graph == "tasks"))] += int(ns)
    return +totals


@pytest.mark.parametrize("graph", ["samples", "blocked", "tasks"])
@pytest.mark.parametrize("options", [[], ["--from", "40ms", "--to", "70ms"], ["--domain", "none"]])
def test_it_has_the_totals_of_the_folded_export(trace, graph, options):
    seatrace("export", trace.path, "-f", "pprof", "-o", "profile", *options)
    folded = seatrace("export", trace.path, "-f", "folded", "--graph", graph, "-o", "-", *options)
    expected = Counter()
    for line in folded.stdout.replace("_[k]", "").splitlines():
        stack, ns = line.rsplit(" ", 1)
        expected[stack] += int(ns)
    assert expected or options
    assert stacks("profile", graph) == expected


def test_labels_and_build_ids(trace):
    path = trace.export("pprof")
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program("fleet")).stdout)[1]
    assert pprof(path, "-top").startswith(f"File: fleet\nBuild ID: {build_id}\n")
    assert "Type: samples" in pprof(path, "-top")
    focus = ["-tagfocus=task=inner", "-tagignore=kind=running|runnable", "-sample_index=tasks"]
    tags = pprof(path, "-tags", *focus)
    total = re.search(r"reason: Total ([\d.]+)ns", tags)[1]
    assert float(total) == trace.row("inner")["blocked_ns"] > 19e6
    assert re.search(r"process: Total .*\n.*: fleet\n", tags)
    assert b"hunter2" not in gzip.decompress(path.read_bytes())
