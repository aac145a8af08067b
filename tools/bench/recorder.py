# SPDX-License-Identifier: BSD-3-Clause
"""What the recorder itself takes: memory, time to start and stop, CPU, wake-ups and file size."""

import re
import signal
import time
from collections.abc import Iterator
from pathlib import Path

from emitting import TRACE
from rounds import Figures, Rounds
from rows import Row
from running import PROGRAMS, scheduled, size_of
from tracers import attached, check, record
from windows import LEAD_IN_SECONDS, SETTLING_SECONDS, stepper

from harness import attach

RATE = 3600  # of paced.c
NAMES, FORKS = 50_000, 1000
IDLE_SECONDS = 0.7


def field_of(path: str, name: str) -> int:
    return int(re.findall(rf"^{name}\s+(\d+)", Path(path).read_text(), re.MULTILINE)[0])


def footprint(rounds: Rounds) -> Iterator[Row]:
    with stepper("paced") as server:

        def session(*options: str) -> Figures:
            start = time.monotonic()
            recorder = attach(server.pid, options=options)
            ready = time.monotonic()
            server.step(RATE // 4)
            peak = field_of(f"/proc/{recorder.process.pid}/status", "VmHWM:") * 1024 / 1e6
            stop = time.monotonic()
            trace = recorder.stop(signal.SIGTERM)
            end = time.monotonic()
            check(trace, RATE // 4, "request")
            return {"memory": peak, "start": ready - start, "stop": end - stop}

        got = rounds.interleave(session, lambda: {"stacks": session("-g")["memory"]})
    yield Row("The recorder's resident memory", "MB", got["memory"], at_most=64)
    yield Row("- with `-g`", "MB", got["stacks"], at_most=96)
    yield Row("Start of `record` to ready", "s", got["start"], at_most=0.07)
    yield Row("Signal to exit", "s", got["stop"], at_most=0.5)


def flight(rounds: Rounds) -> Iterator[Row]:
    options = ("--flight", "64M", "--trigger", "request", "--over", "1s")
    percents = []
    with stepper("paced") as server:
        for _ in rounds:
            with attached(server.pid, *options, tasks=RATE // 4 + RATE, name="request") as recorder:
                server.step(RATE // 4)
                before = scheduled(recorder).seconds
                seconds = RATE * server.step(RATE)
                percents.append(100 * (scheduled(recorder).seconds - before) / seconds)
    title = f"`--flight` with a trigger, at {RATE:,} requests a second"
    yield Row(title, "% of a CPU", percents, at_most=1)


def idle(rounds: Rounds) -> Iterator[Row]:
    def interrupts() -> float:
        before = field_of("/proc/stat", "intr")
        time.sleep(IDLE_SECONDS)
        return (field_of("/proc/stat", "intr") - before) / IDLE_SECONDS

    def alone() -> Figures:
        time.sleep(LEAD_IN_SECONDS + SETTLING_SECONDS)
        return {"alone": interrupts()}

    def watched() -> Figures:
        with attached(server.pid, tasks=0) as recorder:
            time.sleep(LEAD_IN_SECONDS + SETTLING_SECONDS)
            before = scheduled(recorder).turns
            rate = interrupts()
            return {"watched": rate, "turns": (scheduled(recorder).turns - before) / IDLE_SECONDS}

    with stepper("paced") as server:
        got = rounds.interleave(alone, watched)
    yield Row("Interrupts of an idle machine", "a second", got["alone"])
    yield Row("- with a recorder attached", "a second", got["watched"], "none", got["alone"])
    yield Row("- wake-ups of the recorder", "a second", got["turns"])


def forks(_: Rounds) -> Iterator[Row]:
    def size(names: int, children: int) -> int:
        command = (PROGRAMS / "forks", names, children)
        record(TRACE, *command, tasks=children, options=("--sched", "none"))
        return size_of(TRACE)

    whole = size(NAMES, FORKS)
    copies = (whole - size(1, FORKS)) / (size(NAMES, 1) - size(1, 1))
    title = f"The trace of {FORKS:,} forks of a parent with {NAMES:,} names"
    yield Row(title, "kB", [whole / 1e3], is_single=True)
    yield Row("- what the names add to it", "x one fork", [copies], at_most=1.5, is_single=True)
