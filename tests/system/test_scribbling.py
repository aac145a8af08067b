# SPDX-License-Identifier: BSD-3-Clause
"""A program that forges its batch and its names spoils only its own events."""

import json
import os
import re
import struct
from collections import Counter
from pathlib import Path

import pytest

from harness import Trace, collector, program, record, run, seatrace, seatrace_binary

pytestmark = pytest.mark.stress

EXPECTED = {f"nap {number}": 10 for number in range(10)} | {"work": 1000}
ROOMY = ["--buffer-size", "64M"]
CAPS = ["prlimit", f"--data={1 << 30}", "--cpu=30"]


def scribbler(way, seed=1, files=()):
    symbols = run("nm", collector()).stdout
    probe = re.search(r"(\w+) t gate__show_batch", symbols)[1]
    return [program("scribbler"), way, probe, seed, *files]


def check_bystander(trace):
    pid = re.search(r"behaved: (\d+)", trace.summary)[1]
    rows = json.loads(seatrace("report", trace.path, "--pid", pid, "--json").stdout)["tasks"]
    assert {row["name"]: row["count"] for row in rows} == EXPECTED
    for row in rows:
        assert row["unknown_ns"] == 0
        # Half of what it asked for: it may be preempted on its way to sleep.
        assert row["name"] == "work" or row["blocked_ns"] > 10_000_000
    return pid


@pytest.mark.parametrize(
    ("way", "seed"), [("scribble", 1), ("scribble", 2), ("wild", 1), ("backdate", 1)]
)
def test_bystander_is_exact(way, seed):
    trace = record(*scribbler(way, seed), options=ROOMY)
    check_bystander(trace)
    assert trace.info["lost"]["itt"] < 1 << 45
    for command in (["report"], ["why"], ["dump"], ["export", "-o", "out"]):
        run(*CAPS, seatrace_binary(), *command, trace.path, errors="replace")


def test_hoarded_spans_and_arguments():
    trace = record(*scribbler("hoard"), options=ROOMY)
    pid = check_bystander(trace)
    assert trace.info["anomalies"]["too_deep"] == 600_000 - 524_288
    assert trace.info["anomalies"]["too_many_arguments"] > 0
    seatrace("export", trace.path, "--pid", pid, "-f", "chrome", "-o", "out.json")
    assert Path("out.json").read_text().count('"key":"value"') == 100


@pytest.mark.parametrize("way", ["scribble", "names"])
def test_flight_recorder(way):
    options = [*ROOMY, "--flight", "60s", "--trigger", "work", "--over", "10s"]
    trace = record(*scribbler(way, 3), options=options)
    check_bystander(trace)


def test_top():
    result = seatrace("top", "--json", "-i", "100ms", "--", *scribbler("scribble", 4))
    counts = Counter()
    for line in result.stdout.splitlines():
        for row in json.loads(line)["tasks"]:
            counts[row["name"]] += row["count"]
    assert {name: counts[name] for name in EXPECTED} == EXPECTED


def sparse_elf(name, count, sections, names=0):
    """Each section is (type, size, link)."""
    header = b"\x7fELF\2\1\1".ljust(16, b"\0")
    header += struct.pack("<HHIQQQIHHHHHH", 3, 62, 1, 0, 0, 64, 0, 64, 56, 0, 64, count, names)
    for kind, size, link in sections:
        header += struct.pack("<IIQQQQIIQQ", 0, kind, 0, 0, 1 << 20, size, link, 0, 4, 24)
    Path(name).write_bytes(header)
    os.truncate(name, 16 << 30)
    return Path(name).resolve()


def test_files_that_a_program_names():
    os.mkfifo("fifo")
    nothing, symtab, strtab, note = (0, 0, 0), 2, 3, 7
    files = [
        Path("fifo").resolve(),
        "/dev/zero",
        "/proc/version",
        Path.cwd(),
        sparse_elf("sections", 0, [(0, 100_000_000, 0)]),
        sparse_elf("note", 2, [nothing, (note, 8 << 30, 0)]),
        sparse_elf("names", 3, [nothing, (strtab, 8 << 30, 0), (1, 8, 0)], names=1),
        sparse_elf("tables", 1000, [nothing] + [(symtab, 24 << 20, 5000)] * 999),
        program("scribbler"),
    ]
    result = run(*CAPS, seatrace_binary(), "record", "-o", "t", "--", *scribbler("files", 1, files))
    trace = Trace(Path("t"), summary=result.stderr)
    check_bystander(trace)
    forged = [name for name in trace.counts if name not in EXPECTED]
    assert len(forged) == len(files)
    assert sum(name.startswith("_Z8doubling") for name in forged) == 1
