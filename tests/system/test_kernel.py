# SPDX-License-Identifier: BSD-3-Clause
"""Corners of the kernel in which events could go missing, or be wrong, with no sign of it."""

import os
import re
import sys
from pathlib import Path

import pytest

from harness import Recorder, Server, attach, program, record, seatrace, wait_until
from harness.privileges import HAS_UPROBE_LINKS
from harness.processes import end_all

NO_CHILDREN = ["--no-children"]
LAPSED = "has outlived its main thread"


def with_faults(**variables):
    preload = {"LD_PRELOAD": program("kernel_faults.so")}
    return preload | {"ASAN_OPTIONS": "verify_asan_link_order=0"} | variables


@pytest.mark.also_in_guest
@pytest.mark.parametrize("scenario", ["main-ends-first", "main-ends-slowly"])
def test_probes_that_lapse_with_the_main_thread_count_as_loss(scenario):
    trace = record(program("family"), scenario, options=NO_CHILDREN)
    assert trace.counts["main"] == 1000
    assert trace.info["lost"]["unread"] >= 1
    assert trace.summary.count(LAPSED) == 1


def test_probes_that_lapse_at_an_exec_are_replaced():
    script = (
        "import os, sys, threading\n"
        "input()\n"
        "threading.Thread(target=os.execv, args=(sys.argv[1], sys.argv[1:])).start()\n"
    )
    recorder = Recorder(*NO_CHILDREN, "--", sys.executable, "-c", script, program("server"))
    process = recorder.process
    print(file=process.stdin, flush=True)
    process.stdout.readline()

    def emit(name, count):
        print("emit", name, count, file=process.stdin, flush=True)
        return process.stdout.readline()

    wait_until(lambda: emit("early", 1) and "early" in seatrace("report", recorder.path).stdout)
    emit("late", 100)
    trace = recorder.wait()
    assert trace.counts["late"] == 100
    assert trace.info["lost"]["unread"] >= 1
    assert LAPSED in trace.summary


def test_no_probe_lapses_when_all_threads_end_together():
    script = (
        "import os, signal, threading\n"
        "for _ in range(20): threading.Thread(target=signal.pause).start()\n"
        "os._exit(0)\n"
    )
    assert record(sys.executable, "-c", script, options=NO_CHILDREN).info["lost_events"] == 0


def test_link_whose_pid_means_one_thread_is_put_on_all_processes():
    options = [*NO_CHILDREN, "-u", f"{program('calls')}:leaf"]
    env = with_faults(OLD_PID_FILTER=1)
    trace = record(program("calls"), "forking", options=options, env=env)
    assert trace.counts == {"leaf": 1}
    assert re.findall(r"link for pid (\d+)", trace.summary) == ["0"] * HAS_UPROBE_LINKS


@pytest.mark.parametrize(("hook", "kind"), [("on_fork", "process"), ("on_waking", "sched")])
def test_hooks_that_the_kernel_skips_are_counted_once(hook, kind):
    trace = record("sleep", "0.25", env=with_faults(SKIPPED_HOOK=hook))
    assert trace.info["lost"][kind] == sum(trace.info["lost"].values()) == 7


@pytest.mark.parametrize("is_committed", [True, False])
def test_end_of_a_recording_waits_for_a_preempted_reservation(is_committed):
    server = Server()
    Path("reserved").touch()
    recorder = attach(server.pid, env=with_faults())
    server.emit("hidden", 100)
    if is_committed:
        Path("reserved").unlink()
    trace = recorder.stop()
    expected = ({"hidden": 100}, 0) if is_committed else ({}, 1)
    assert (trace.counts, trace.info["lost"]["unread"]) == expected


@pytest.fixture
def quota():
    root = Path("/sys/fs/cgroup")
    (root / "cgroup.subtree_control").write_text("+cpu")
    (group := root / f"real-time-{os.getpid()}").mkdir()
    yield group
    (group / "cpu.max").write_text("max")
    end_all()
    wait_until(lambda: "populated 0" in (group / "cgroup.events").read_text())
    group.rmdir()


@pytest.mark.only_in_guest
@pytest.mark.in_one_guest
def test_real_time_thread_is_never_throttled(quota):
    hog, *urgent = servers = [Server() for _ in range(3)]
    for server in servers:
        os.sched_setaffinity(server.pid, {1})
        (quota / "cgroup.procs").write_text(str(server.pid))
    for server in urgent:
        os.sched_setscheduler(server.pid, os.SCHED_RR, os.sched_param(1))
    recorder = attach(
        *(server.pid for server in servers), options=["--sched", "target", "--buffer-size", "4M"]
    )
    hog.ask("spin", "spin")
    (quota / "cpu.max").write_text("1000 1000000")
    wait_until(lambda: "nr_throttled 0" not in (quota / "cpu.stat").read_text())
    for server in urgent:
        print("compute turns 250", file=server.process.stdin, flush=True)
    for server in urgent:
        server.read_answer()
    switches = recorder.stop().events("switch")
    assert {event["next_tid"] for event in switches if event["tid"] == urgent[0].pid} >= {
        urgent[1].pid
    }
    assert {event["tid"] for event in switches if event.get("throttled")} == {hog.pid}
