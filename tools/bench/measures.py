# SPDX-License-Identifier: BSD-3-Clause
"""One round of each group of measures. Each yields the names and values of its figures."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from running import Run, expect_count, remove, run, size_of, words
from tracers import Seatrace, record_with_lttng, record_with_uftrace, run_with_tracy

Figures = Iterator[tuple[str, float]]

PAIRS = 5_000_000
PIPE_LOOPS = 200_000
TRACE = Path("trace")


class Measures:
    def __init__(self, build: Path) -> None:
        self.programs = build / "bench"
        self.seatrace = Seatrace(build)

    def work(self, variant: str = "", pairs: int = PAIRS, threads: int = 1) -> list[object]:
        return [self.programs / f"pairs{variant}", pairs, threads]

    def floor(self) -> tuple[str, float]:
        return "floor", float(run(self.programs / "floor").output)

    def costs(self, tracer: str, result: Run) -> Figures:
        yield f"pair {tracer}", float(result.output)
        yield f"cpu {tracer}", result.cpu_seconds * 1e9 / PAIRS
        yield f"bytes {tracer}", size_of(TRACE) / PAIRS
        remove(TRACE)

    def pair(self) -> Figures:
        yield self.floor()
        yield from self.costs("seatrace", self.seatrace.record(TRACE, *self.work(), tasks=PAIRS))
        for threads in (2, 64):
            pairs = PAIRS + -PAIRS % (8 * threads)
            result = self.seatrace.record(TRACE, *self.work("", pairs, threads), tasks=pairs)
            yield f"pair {threads} threads", float(result.output)
        result = self.seatrace.record(TRACE, *self.work("-intel"), tasks=PAIRS)
        yield "pair intel", float(result.output)
        result = self.seatrace.save_to(Path("folder"), *self.work(), tasks=PAIRS)
        yield "pair folder", float(result.output)

    def peers(self) -> Figures:
        result = record_with_uftrace(TRACE, *self.work("-uftrace"), tasks=PAIRS)
        yield from self.costs("uftrace", result)
        result = record_with_lttng(TRACE.resolve(), *self.work("-lttng"), tasks=PAIRS)
        yield from self.costs("lttng", result)
        yield "pair tracy", float(run_with_tracy(*self.work("-tracy")).output)

    def dormant(self) -> Figures:
        yield self.floor()
        for name, variant in (("seatrace", ""), ("intel", "-intel"), ("lttng", "-lttng")):
            result = run(*self.work(variant, 10 * PAIRS), env=self.seatrace.collector)
            yield f"dormant {name}", float(result.output)

    def irregular(self) -> Figures:
        """This can outrun the recorder, so its loss is a figure and no failure."""
        yield self.floor()
        events = 3 * PAIRS
        result = self.seatrace.record_unchecked(TRACE, self.programs / "irregular", PAIRS)
        info = self.seatrace.ask("info", TRACE)
        lost = info["lost"]["itt"]
        expect_count(f"{TRACE}, with its loss,", info["itt_events"] + lost, events)
        if not info["lost_events"]:
            self.seatrace.expect_tasks(TRACE, PAIRS)
        yield "lost irregular", 100 * lost / events
        yield "report irregular", run(self.seatrace.program, "report", TRACE).seconds
        yield from self.costs("irregular", result)
        result = self.seatrace.record(TRACE, self.programs / "calls", PAIRS, tasks=PAIRS)
        yield from zip(("p50", "p99.9", "p99.99"), map(float, result.output.split()), strict=True)

    def scheduler(self) -> Figures:
        pipe = ["perf", "bench", "--format=simple", "sched", "pipe", "-l"]
        one_cpu = ["taskset", "-c", max(os.sched_getaffinity(0))]
        tracepoints = "sched:sched_switch,sched:sched_waking"
        for place, loops in (("pinned", PIPE_LOOPS), ("free", PIPE_LOOPS // 4)):
            command = [*(one_cpu if place == "pinned" else []), *pipe, loops]
            yield f"pipe {place} untraced", float(run(*command).output) * 1e6 / loops
            result = self.seatrace.record(TRACE, *command, tasks=0)
            if self.seatrace.ask("info", TRACE)["sched_events"] < 2 * loops:
                sys.exit(f"{TRACE} lacks switches")
            yield f"pipe {place} seatrace", float(result.output) * 1e6 / loops
            remove(TRACE)
            result = run(
                "perf", "record", "-BN", "-m", "64M", "-e", tracepoints, "-o", TRACE, *command
            )
            counts = run("perf", "report", "--stats", "-i", TRACE).output
            if "LOST" in counts or int(re.findall(r"SAMPLE events: +(\d+)", counts)[0]) < loops:
                sys.exit("perf lost events")
            yield f"pipe {place} perf", float(result.output) * 1e6 / loops
            remove(TRACE)

    def read(self, size: str, output: Path) -> Figures:
        commands: dict[str, list[object]] = {
            "report": ["report"],
            "why": ["why"],
            "chrome": ["export", "-f", "chrome", "-o", "-"],
            "perfetto": ["export", "-f", "perfetto", "-o", "-"],
        }
        for name, command in commands.items():
            result = run(self.seatrace.program, *command, TRACE, to=output)
            yield f"{name}{size}", result.seconds
            yield f"memory {name}{size}", result.peak_mb

    def reading(self) -> Figures:
        """Output is thrown away, so that the disk is not what is measured."""
        nowhere = Path(os.devnull)
        self.seatrace.record(TRACE, *self.work(), tasks=PAIRS)
        yield from self.read("", nowhere)
        self.seatrace.record(TRACE, *self.work("", 10 * PAIRS), tasks=10 * PAIRS)
        yield from self.read(" x10", nowhere)
        record_with_uftrace(TRACE, *self.work("-uftrace"), tasks=PAIRS)
        yield "report uftrace", run("uftrace", "report", "-d", TRACE).seconds
        yield "chrome uftrace", run("uftrace", "dump", "--chrome", "-d", TRACE, to=nowhere).seconds
        remove(TRACE)

    def turnaround(self) -> Figures:
        """On a process that has its collector loaded, so that a probe is attached."""
        environment = os.environ | {name: str(it) for name, it in self.seatrace.collector.items()}
        endless = words(self.programs / "matmul", 1 << 40)
        environment["OMP_NUM_THREADS"] = "1"
        with subprocess.Popen(endless, env=environment) as target:
            while "libseatrace" not in Path(f"/proc/{target.pid}/maps").read_text():
                time.sleep(0.01)
            remove(TRACE)
            command = words(self.seatrace.program, "record", "-o", TRACE, "-p", target.pid)
            start = time.monotonic()
            with subprocess.Popen(
                [*command, "--ready-fd", "1"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            ) as recorder:
                assert recorder.stdout
                recorder.stdout.readline()
                ready = time.monotonic()
                time.sleep(0.2)
                recorder.send_signal(signal.SIGINT)
                stop = time.monotonic()
                recorder.wait()
                end = time.monotonic()
            target.kill()
        info = self.seatrace.lossless_info(TRACE)
        if not info["itt_events"] or not info["complete"]:
            sys.exit(f"{TRACE} is not whole")
        yield "start", ready - start
        yield "stop", end - stop

    def real(self) -> Figures:
        """oneDNN marks a product on each of its threads."""
        for program, steps, task, each in (
            ("matmul", 2_000, "matmul", 2),
            ("stencil", 10_000, " parallel ", 1),
        ):
            command = ["env", "OMP_NUM_THREADS=2", self.programs / program, steps]
            for _ in range(3):
                yield f"{program} untraced", float(run(*command).output) / 1e3
                result = self.seatrace.record(TRACE, *command, tasks=each * steps, name=task)
                yield f"{program} seatrace", float(result.output) / 1e3
