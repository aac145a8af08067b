# SPDX-License-Identifier: BSD-3-Clause
"""The body of tools/soak."""

import argparse
import contextlib
import ctypes
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

RECORDERS = {
    "flight": ["--flight", "1M", "--trigger", "request", "--over", "200ms", "--keep", "3"],
    "rotate": ["--rotate", "1M", "--keep", "3", "-g", "-F", "99"],
}
SAMPLES = 90
ROWS = 10
HASH_MAPS = {1, 5}  # an LRU map has all its memory from the start, and is meant to fill
TASK_STORAGE = 29
PIDFD_THREAD = os.O_EXCL

libbpf = ctypes.CDLL("libbpf.so.1")
Process = subprocess.Popen[str]


@dataclass
class Gauge:
    owner: str
    name: str
    read: Callable[[], int]
    slack: int
    values: list[int] = field(default_factory=list)

    def growth(self) -> int:
        """From the middle third to the last. In the first, buffers and caches fill."""
        third = len(self.values) // 3
        middle, last = self.values[third:-third], self.values[-third:]
        return statistics.median_low(last) - statistics.median_low(middle)


def numbers_in(path: Path) -> dict[str, int]:
    pairs = re.findall(r"^(\w+):\s+(\d+)\b", path.read_text(), re.MULTILINE)
    return {key: int(value) for key, value in pairs}


def status(pid: int, *keys: str) -> int:
    numbers = numbers_in(Path(f"/proc/{pid}/status"))
    return sum(numbers[key] for key in keys)


def descriptors(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def bpf_maps(pid: int) -> Iterator[dict[str, int]]:
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if "map_type" in (facts := numbers_in(path)):
                yield facts


def map_kib(pid: int) -> int:
    return sum(facts["memlock"] for facts in bpf_maps(pid)) // 1024


def count_keys(fd: int, facts: dict[str, int]) -> int:
    key, count = ctypes.create_string_buffer(facts["key_size"]), 0
    while not libbpf.bpf_map_get_next_key(fd, key if count else None, key):
        count += 1
    return count


def count_tasks(fd: int, facts: dict[str, int]) -> int:
    """Task storage has no list, so each task is looked up; before Linux 6.9, each leader."""
    value, count = ctypes.create_string_buffer(facts["value_size"]), 0
    for process in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            for tid in os.listdir(f"/proc/{process}/task"):
                pidfd = os.pidfd_open(int(tid), 0 if tid == process else PIDFD_THREAD)
                count += not libbpf.bpf_map_lookup_elem(
                    fd, ctypes.byref(ctypes.c_int(pidfd)), value
                )
                os.close(pidfd)
    return count


def entries(pid: int, types: set[int], count: Callable[[int, dict[str, int]], int]) -> int:
    total = 0
    for facts in bpf_maps(pid):
        if facts["map_type"] in types:
            fd = libbpf.bpf_map_get_fd_by_id(facts["map_id"])
            if fd < 0:
                sys.exit(f"soak: cannot open a BPF map: {os.strerror(-fd)}")
            total += count(fd, facts)
            os.close(fd)
    return total


def recorder_gauges(name: str, pid: int) -> list[Gauge]:
    return [
        Gauge(name, "KiB", partial(status, pid, "RssAnon", "VmSwap"), 1024),
        Gauge(name, "fds", partial(descriptors, pid), 2),
        Gauge(name, "map KiB", partial(map_kib, pid), 64),
        Gauge(name, "keys", partial(entries, pid, HASH_MAPS, count_keys), 8),
        Gauge(name, "tasks", partial(entries, pid, {TASK_STORAGE}, count_tasks), 32),
    ]


def start(stack: contextlib.ExitStack, *command: object, **env: str) -> Process:
    """Returns once the command has printed its first line."""
    process = subprocess.Popen(
        [str(word) for word in command],
        env=os.environ | env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    stack.enter_context(process)
    stack.callback(process.kill)
    if not (process.stdout and process.stdout.readline()):
        sys.exit(f"soak: {command[0]} did not start")
    return process


def start_churn(stack: contextlib.ExitStack, build: Path, folder: Path, kind: str) -> Process:
    """Probes go by file, so with a collector of its own it shares them with nobody."""
    (folder / kind).mkdir()
    collector = shutil.copy(build / "lib/libseatrace.so", folder / kind)
    return start(stack, build / "tests/programs/churn", kind, INTEL_LIBITTNOTIFY64=str(collector))


def print_row(label: object, cells: list[str] | list[int]) -> None:
    print(f"{label:>7}", *(f"{cell:>7}" for cell in cells), flush=True)


def watch(gauges: list[Gauge], processes: list[Process], seconds: int) -> None:
    print_row("", [gauge.owner for gauge in gauges])
    print_row("seconds", [gauge.name for gauge in gauges])
    began = time.monotonic()
    for sample in range(1, SAMPLES + 1):
        time.sleep(max(began + seconds * sample / SAMPLES - time.monotonic(), 0))
        for process in processes:
            if process.poll() is not None:
                sys.exit(f"soak: {process.args!r} ended early, with status {process.returncode}")
        for gauge in gauges:
            gauge.values.append(gauge.read())
        if sample % (SAMPLES // ROWS) == 0:
            print_row(round(time.monotonic() - began), [gauge.values[-1] for gauge in gauges])
    print_row("growth", [gauge.growth() for gauge in gauges])
    print_row("allowed", [gauge.slack for gauge in gauges])


def soak(stack: contextlib.ExitStack, build: Path, seconds: int) -> list[str]:
    """Returns what is wrong."""
    seatrace = build / "bin/seatrace"
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="seatrace-soak-")))
    target = start_churn(stack, build, folder, "processes")
    dormant = start_churn(stack, build, folder, "threads")
    recorders, gauges = {}, []
    for name, options in RECORDERS.items():
        common = ["--sched", "target", "--ready-fd", 1, "-p", target.pid, "-o", folder / name]
        recorders[name] = start(stack, seatrace, "record", *common, *options)
        gauges += recorder_gauges(name, recorders[name].pid)
    gauges.append(Gauge("dormant", "KiB", partial(status, dormant.pid, "RssAnon", "VmSwap"), 128))
    gauges.append(Gauge("dormant", "virtual", partial(status, dormant.pid, "VmSize"), 1024))
    watch(gauges, [target, dormant, *recorders.values()], seconds)

    faults = [f"{g.owner} {g.name} grew by {g.growth()}" for g in gauges if g.growth() > g.slack]
    for name, recorder in recorders.items():
        recorder.send_signal(signal.SIGINT)
        if recorder.wait():
            faults.append(f"the {name} recorder ended with status {recorder.returncode}")
        if not (traces := list(folder.glob(f"{name}.*"))):
            faults.append(f"the {name} recorder wrote no numbered file; soak for longer")
        for trace in traces:
            report = subprocess.run([seatrace, "report", trace], capture_output=True, check=False)
            if report.returncode:
                faults.append(f"{trace.name} cannot be read: {report.stderr.decode()}")
    return faults


def duration(text: str) -> int:
    if not (match := re.fullmatch(r"([1-9]\d*)([smh]?)", text)):
        raise argparse.ArgumentTypeError("give a time such as 90s, 10m or 8h")
    return int(match[1]) * {"m": 60, "h": 3600}.get(match[2], 1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/soak", usage="%(prog)s [DURATION]")
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("duration", type=duration, nargs="?", default="10m", help="default 10m")
    arguments = parser.parse_args()
    with contextlib.ExitStack() as stack:
        faults = soak(stack, arguments.build.resolve(), arguments.duration)
    if faults:
        sys.exit("\n".join(f"soak: {fault}" for fault in faults))
    print("soak: everything stayed flat")


if __name__ == "__main__":
    main()
