# SPDX-License-Identifier: BSD-3-Clause
"""A small file costs little memory and time, whatever it holds."""

import gzip
import json
from pathlib import Path

import pytest

from harness import program, run, seatrace_binary

FORMATS = ["perfetto", "chrome", "systrace", "sqlite", "dot", "folded"]
COMMANDS = {
    "info": ["info", "trace"],
    "report": ["report", "trace"],
    "html": ["report", "trace", "--html", "out"],
    "why": ["why", "trace"],
    "dump": ["dump", "trace"],
    "diff": ["diff", "trace", "trace"],
    **{name: ["export", "trace", "-f", name, "-o", "out"] for name in FORMATS},
    "merge": ["merge", "trace", "trace", "-o", "out"],
}


def capped(*arguments, **options):
    caps = [f"--as={1 << 30}", "--cpu=30", f"--fsize={1 << 30}"]
    return run("prlimit", *caps, seatrace_binary(), *arguments, **options)


def forge(kind):
    with open("trace", "wb") as file:
        run(program("forge"), kind, stdout=file)
    assert Path("trace").stat().st_size < 3 << 20


@pytest.mark.parametrize(
    ("kind", "excess"), [("expansion", "compressed data"), ("overlaps", "damaged chunks")]
)
def test_every_command_refuses(kind, excess):
    forge(kind)
    for command in COMMANDS.values():
        assert f"trace has more {excess} than" in capped(*command, status=1).stderr
        assert not Path("out").exists()


@pytest.mark.parametrize(
    ("kind", "excess"),
    [("threads", "threads"), ("stacks", "definitions"), ("gaps", "gaps"), ("disorder", "gaps")],
)
def test_floods_are_refused(kind, excess):
    forge(kind)
    assert f"trace has more {excess}" in capped("report", "trace", status=1).stderr


@pytest.mark.parametrize("kind", ["names", "tracks"])
def test_a_greedy_process_is_cut(kind):
    forge(kind)
    assert json.loads(capped("info", "trace", "--json").stdout)["anomalies"]["over_budget"] > 0
    rows = json.loads(capped("report", "trace", "--pid", 200, "--json").stdout)["tasks"]
    assert [(row["name"], row["count"]) for row in rows] == [("007", 1)]


def test_extreme_times_and_ids():
    forge("extremes")
    for command in COMMANDS.values():
        capped(*command)


@pytest.mark.parametrize("start", [b"SEATRACE\1\0\0\0\x10\0\0\0", b"# tracer: nop\n#\n"])
@pytest.mark.parametrize("source", ["trace", "-"])
def test_gzip_that_unpacks_too_far(start, source):
    Path("trace").write_bytes(gzip.compress(start) + gzip.compress(b"\n" * (1 << 20)) * 4096)
    with open("trace") as file:
        assert "unpacks to more than" in capped("info", source, stdin=file, status=1).stderr
