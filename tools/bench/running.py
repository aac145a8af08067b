# SPDX-License-Identifier: BSD-3-Clause
"""Runs commands, and measures them from outside."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, start

PROGRAMS = BUILD / "bench"


@dataclass
class Run:
    output: str
    seconds: float
    cpu_seconds: float  # with its children
    peak_mb: float


def words(*command: object) -> list[str]:
    return [str(word) for word in command]


def run(*command: object, env: Mapping[str, object] | None = None, to: Path | None = None) -> Run:
    """Standard output goes to the file `to`, if there is one."""
    with (
        open(to, "w") if to else tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
        tempfile.NamedTemporaryFile("r") as peak,
    ):
        # A child of ours would count this interpreter's memory as its own.
        timed = words("/usr/bin/time", "-o", peak.name, "-f", "%M", *command)
        began = time.monotonic()
        process = start(*timed, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"failed: {' '.join(words(*command))}\n{errors.read()}")
        output.seek(0)
        text = "" if to else output.read()
        return Run(text, seconds, usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024 / 1e6)


def on_cpu(index: int) -> list[object]:
    """The words that keep a command to one of our CPUs."""
    return ["taskset", "-c", sorted(os.sched_getaffinity(0))[index]]


@dataclass
class Scheduled:
    seconds: float = 0
    turns: int = 0


def scheduled(pid: int) -> Scheduled:
    """How long and how often a process and its living descendants have been on a CPU."""
    total = Scheduled()
    for thread in Path(f"/proc/{pid}/task").iterdir():
        ns, _, turns = map(int, (thread / "schedstat").read_text().split())
        children = map(int, (thread / "children").read_text().split())
        for part in (Scheduled(ns / 1e9, turns), *map(scheduled, children)):
            total.seconds += part.seconds
            total.turns += part.turns
    return total


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def remove(path: Path) -> None:
    """Before the kernel begins to write it back, which would disturb the next run."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def expect_count(what: str, found: int, emitted: int) -> None:
    if found != emitted:
        raise RuntimeError(f"{what} holds {found:,} of {emitted:,}")
