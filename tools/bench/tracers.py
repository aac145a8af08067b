# SPDX-License-Identifier: BSD-3-Clause
"""How each tracer records a program, and how its trace is checked."""

import os
import re
import signal
import socket
import struct
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from running import Run, expect_count, remove, run, scheduled

from harness import Trace, attach, collector, seatrace_binary, start

TRACY_PORT = 8086
TRACY_PROTOCOL = 76  # of Tracy 0.13
TRACY_WELCOME = b"\x01"


def check(trace: Trace, tasks: int, name: str = "") -> None:
    """It is whole, and has just so many tasks with `name` in their names."""
    if trace.info["lost_total"] or not trace.info["complete"]:
        raise RuntimeError(f"the time of a trace with loss does not count: {trace.info['lost']}")
    rows = (row for row in trace.report if row["domain"] != "seatrace.process")
    expect_count("the trace", sum(row["count"] for row in rows if name in row["name"]), tasks)


def record_unchecked(trace: Path, *command: object, options: Sequence[str] = ()) -> Run:
    remove(trace)
    return run(seatrace_binary(), "record", "-o", trace, *options, "--", *command)


def record(trace: Path, *command: object, tasks: int, options: Sequence[str] = ()) -> Run:
    result = record_unchecked(trace, *command, options=options)
    check(Trace(trace), tasks)
    return result


def save_to(folder: Path, *command: object, tasks: int) -> Run:
    folder.mkdir()
    settings = {"INTEL_LIBITTNOTIFY64": collector(), "INTEL_SEA_SAVE_TO": folder / "trace"}
    result = run(*command, env=settings)
    check(Trace(folder), tasks)
    remove(folder)
    return result


@contextmanager
def attached(
    pid: int, *options: str, tasks: int, name: str = "", switches: int = 0
) -> Iterator[int]:
    """Gives the recorder's pid."""
    recorder = attach(pid, options=options)
    yield recorder.process.pid
    trace = recorder.stop(signal.SIGTERM)
    check(trace, tasks, name)
    if trace.info["sched_events"] < switches:
        raise RuntimeError("the trace lacks switches")
    remove(trace.path)


@contextmanager
def perf_attached(pid: int, switches: int = 1) -> Iterator[None]:
    trace = Path("perf.data")
    events = ["-e", "sched:sched_switch,sched:sched_waking", "-m", "32M", "--no-bpf-event"]
    on_command = ["--delay", "-1", "--control", "fd:0,1"]
    perf = start("perf", "record", "-BN", *events, *on_command, "-o", trace, "-p", pid)
    assert perf.stdout
    print("enable", file=perf.stdin, flush=True)
    if "ack" not in perf.stdout.readline():
        raise RuntimeError(f"perf did not start: {perf.communicate()[1]}")
    yield
    perf.terminate()
    perf.wait()  # before its pipes close, which would end it in mid-write
    counts = run("perf", "report", "--stats", "-i", trace).output
    if "LOST" in counts or int(re.findall(r"SAMPLE events: +(\d+)", counts)[0]) < switches:
        raise RuntimeError(f"perf lost events: {counts}")
    remove(trace)


def record_with_uftrace(trace: Path, *command: object, tasks: int) -> Run:
    remove(trace)
    result = run("uftrace", "record", "--no-libcall", "--no-event", "-d", trace, *command)
    report = run("uftrace", "report", "-d", trace, "-f", "call").output
    expect_count(str(trace), sum(map(int, re.findall(r"(\d+) +task\d", report))), tasks)
    return result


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
        before = scheduled(daemon).seconds
        result = run(*command, env=home)
        run("lttng", "--no-sessiond", "stop", env=home)
        result.cpu_seconds += scheduled(daemon).seconds - before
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
