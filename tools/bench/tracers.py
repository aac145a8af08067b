# SPDX-License-Identifier: BSD-3-Clause
"""How each tracer records a program, and how its trace is checked."""

import json
import os
import re
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from running import Run, expect_count, remove, run

TRACY_PORT = 8086
TRACY_PROTOCOL = 76  # of Tracy 0.13
TRACY_WELCOME = b"\x01"


class Seatrace:
    def __init__(self, build: Path) -> None:
        self.program = build / "bin/seatrace"
        self.collector = {"INTEL_LIBITTNOTIFY64": build / "lib/libseatrace.so"}

    def ask(self, command: str, trace: Path) -> Any:
        return json.loads(run(self.program, command, "--json", trace).output)

    def lossless_info(self, trace: Path) -> Any:
        info = self.ask("info", trace)
        if info["lost_events"]:
            facts = run(self.program, "info", trace).output
            sys.exit(f"{facts}\nthis recording lost events, so its time does not count")
        return info

    def expect_tasks(self, trace: Path, tasks: int, name: str = "") -> None:
        rows = self.ask("report", trace)["tasks"]
        expect_count(str(trace), sum(row["count"] for row in rows if name in row["name"]), tasks)

    def check(self, trace: Path, tasks: int, name: str = "") -> None:
        self.lossless_info(trace)
        self.expect_tasks(trace, tasks, name)

    def record_unchecked(self, trace: Path, *command: object) -> Run:
        remove(trace)
        return run(self.program, "record", "-o", trace, "--", *command)

    def record(self, trace: Path, *command: object, tasks: int, name: str = "") -> Run:
        result = self.record_unchecked(trace, *command)
        self.check(trace, tasks, name)
        return result

    def save_to(self, folder: Path, *command: object, tasks: int) -> Run:
        folder.mkdir()
        result = run(*command, env=self.collector | {"INTEL_SEA_SAVE_TO": folder / "trace"})
        self.check(folder, tasks)
        remove(folder)
        return result


def record_with_uftrace(trace: Path, *command: object, tasks: int) -> Run:
    remove(trace)
    result = run("uftrace", "record", "--no-libcall", "--no-event", "-d", trace, *command)
    report = run("uftrace", "report", "-d", trace, "-f", "call").output
    expect_count(str(trace), sum(map(int, re.findall(r"(\d+) +task\d", report))), tasks)
    return result


def cpu_seconds_of_family(pid: int) -> float:
    threads = list(Path(f"/proc/{pid}/task").iterdir())
    own = sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
    children = (child for thread in threads for child in (thread / "children").read_text().split())
    return own + sum(cpu_seconds_of_family(int(child)) for child in children)


@contextmanager
def lttng_daemon() -> Iterator[int]:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    daemon = subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet", "--sig-parent"])
    try:
        if not signal.sigtimedwait([signal.SIGUSR1], 30):
            raise TimeoutError("lttng-sessiond did not start")
        yield daemon.pid
    finally:
        daemon.terminate()
        daemon.wait()


def record_with_lttng(trace: Path, *command: object, tasks: int) -> Run:
    """The daemons' CPU time is added, for as long as the session is active."""
    remove(trace)
    home = {"LTTNG_HOME": os.getcwd()}
    with lttng_daemon() as daemon:
        for request in (
            f"create bench --output {trace}",
            "enable-channel --userspace --subbuf-size 4M --num-subbuf 8 events",
            "enable-event --userspace --channel events bench:*",
            "start",
        ):
            run("lttng", "--no-sessiond", *request.split(), env=home)
        before = cpu_seconds_of_family(daemon)
        result = run(*command, env=home)
        run("lttng", "--no-sessiond", "stop", env=home)
        result.cpu_seconds += cpu_seconds_of_family(daemon) - before
        run("lttng", "--no-sessiond", "destroy", env=home)
    counts = run("babeltrace2", trace, "-c", "sink.utils.counter", "-p", "step=+0").output
    expect_count(str(trace), int(re.findall(r"(\d+) Event message", counts)[0]), 2 * tasks)
    return result


def discard_tracy_events() -> bytes:
    """Stands in for a viewer, without which the client would only pile up its events."""
    for _ in range(10_000):
        with suppress(ConnectionRefusedError), socket.socket() as viewer:
            viewer.connect(("127.0.0.1", TRACY_PORT))
            viewer.sendall(b"TracyPrf" + struct.pack("<I", TRACY_PROTOCOL))
            answer = viewer.recv(1)
            # The client waits for a last word from its viewer, or for it to hang up.
            viewer.settimeout(0.5)
            with suppress(TimeoutError, ConnectionResetError):
                while viewer.recv(1 << 20):
                    pass
            return answer
        time.sleep(0.001)
    return b""


def run_with_tracy(*command: object) -> Run:
    settings = {"TRACY_NO_SAMPLING": 1, "TRACY_NO_SYS_TRACE": 1, "TRACY_NO_INVARIANT_CHECK": 1}
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(discard_tracy_events)
        result = run(*command, env=settings)
    if answer.result() != TRACY_WELCOME:
        raise ConnectionError("Tracy's client refused the viewer; check TRACY_PROTOCOL")
    return result
