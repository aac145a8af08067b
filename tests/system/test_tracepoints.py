# SPDX-License-Identifier: BSD-3-Clause
"""record -e: any tracepoint, through an instance of our own."""

import json
import os
import re
import signal
import sqlite3
import sys
from collections import Counter
from pathlib import Path

import pytest

from harness import (
    NOBODY,
    Recorder,
    Server,
    Trace,
    attach,
    collector,
    open_files,
    perfetto_sql,
    program,
    record,
    run,
    seatrace,
    seatrace_binary,
    start,
    wait_until,
)
from harness.processes import end_all

pytestmark = pytest.mark.usefixtures("tracefs")

TRACEFS = Path("/sys/kernel/tracing")
CLOSE = ["-e", "syscalls:sys_enter_close"]
MARK = 2**32 - 77
CALLS = 26 + 100 + 1000
# For each number that it reads, it makes so many calls, in a thread that was there before.
CALLER = """
import os, sys, threading
def serve():
    print(flush=True)
    for line in sys.stdin:
        for _ in range(int(line)):
            os.getppid()
        print(flush=True)
threading.Thread(target=serve).start()
"""


def marked(trace):
    events = trace.events("kernel", name="sys_enter_close")
    return [event for event in events if event["fields"]["fd"] % 2**32 == MARK]


def caller():
    process = start(sys.executable, "-c", CALLER)
    process.stdout.readline()
    return process


def call(process, count):
    print(count, file=process.stdin, flush=True)
    process.stdout.readline()


def instances_of(recorder):
    links = " ".join(map(str, open_files(recorder.process.pid)))
    found = {TRACEFS / name for name in re.findall(r"instances/seatrace-\w+", links)}
    assert found
    assert all(path.exists() for path in found)
    return found


@pytest.mark.also_in_guest
def test_threads_and_children_in_every_reader():
    trace = record(program("syscalls"), options=[*CLOSE, "-e", "syscalls:sys_*_clos[e]"])
    calls = marked(trace)
    assert sorted(Counter(event["tid"] for event in calls).values()) == [26, 100, 1000]
    assert Counter(event["task"] for event in calls) == {"request": 26, None: 1100}
    failures = [e for e in trace.events("kernel", name="sys_exit_close") if e["fields"]["ret"] < 0]
    assert [event["fields"]["ret"] for event in failures] == [-9] * CALLS
    events = trace.events("kernel", system="syscalls")
    assert {event["pid"] for event in events} == {it["pid"] for it in trace.info["processes"]}
    assert trace.info["tracepoint_events"] == len(events)
    assert trace.info["lost"]["tracepoint"] == 0

    slowest = json.loads(seatrace("why", trace.path, "--json").stdout)["instances"][0]
    assert slowest["tracepoints"] == [
        {"system": "syscalls", "name": name, "own": 7, "elsewhere": 0}
        for name in ("sys_enter_close", "sys_exit_close")
    ]
    assert "on its thread: 7 syscalls:sys_enter_close, 7 " in seatrace("why", trace.path).stdout
    chrome = json.loads(trace.export("chrome").read_text())["traceEvents"]
    assert sum(event.get("cat") == "syscalls" for event in chrome) == len(events)
    assert trace.export("systrace").read_text().count("|syscalls:") == len(events)
    query = """SELECT count(*) FROM kernel_events JOIN kernel_fields ON event_id = id
               WHERE name = 'sys_exit_close' AND key = 'ret' AND value = -9"""
    assert sqlite3.connect(trace.export("sqlite")).execute(query).fetchall() == [(CALLS,)]


@pytest.mark.second_tier
def test_perfetto():
    trace = record(program("syscalls"), options=["-e", "syscalls:sys_exit_close"])
    query = """select count(*), count(distinct track_id), sum(depth) from slice
               where category = 'syscalls' and extract_arg(arg_set_id, 'debug.ret') = -9"""
    assert perfetto_sql(trace.export(), query) == [[[CALLS, 3, 26]]]


def test_texts_and_arrays_are_read_without_privileges():
    options = ["-e", "sched:sched_process_exec", "-e", "raw_syscalls:sys_enter"]
    trace = record(program("syscalls"), options=options)
    (execution,) = trace.events("kernel", name="sched_process_exec")
    assert execution["fields"]["filename"] == str(program("syscalls"))
    arguments = [event["fields"]["args"] for event in trace.events("kernel", name="sys_enter")]
    assert {len(each) for each in arguments} == {6}
    assert sum(each[0] % 2**32 == MARK for each in arguments) >= CALLS
    with trace.path.open() as file:
        text = seatrace("dump", "-", stdin=file, user=NOBODY.pw_uid).stdout
    assert f'filename="{program("syscalls")}"' in text


def test_only_the_targets_and_exact_loss():
    target, bystander = caller(), caller()
    options = ["-e", "syscalls:sys_enter_getppid", "--buffer-size", "64K", "--sched", "none"]
    recorder = attach(target.pid, options=options)
    call(bystander, 100)
    recorder.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, recorder.process.pid, os.WSTOPPED)
    call(target, 50000)
    recorder.process.send_signal(signal.SIGCONT)
    trace = recorder.stop()
    events, lost = trace.events("kernel"), trace.info["lost"]["tracepoint"]
    assert {event["pid"] for event in events} == {target.pid}
    assert lost > 0
    assert len(events) + lost == 50000
    assert f"lost {lost:,} tracepoint events" in trace.summary


@pytest.fixture
def group():
    mounts = map(str.split, Path("/proc/mounts").read_text().splitlines())
    path = next(Path(m[1]) for m in mounts if m[2] == "cgroup2") / f"seatrace-late-{os.getpid()}"
    path.mkdir()
    yield path
    end_all()
    wait_until(lambda: "populated 0" in (path / "cgroup.events").read_text())
    path.rmdir()


@pytest.mark.parametrize("ends", [False, True])
def test_a_target_that_is_followed_late_counts_as_loss(group, ends):
    joiner = caller()
    recorder = Recorder("--cgroup", group, "-e", "syscalls:sys_enter_getppid")
    recorder.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, recorder.process.pid, os.WSTOPPED)
    (group / "cgroup.procs").write_text(str(joiner.pid))
    call(joiner, 10)
    if ends:
        joiner.communicate()
    recorder.process.send_signal(signal.SIGINT)
    trace = recorder.stop(signal.SIGCONT)
    assert (trace.events("kernel"), trace.info["lost"]["tracepoint"]) == ([], 1)
    assert "one lost tracepoint event for each, 1 in all" in trace.summary


def test_children_of_a_member_are_not_late(group):
    script = 'echo $$ > "$0"; echo; read line; "$1"; "$1"'
    member = start("sh", "-c", script, group / "cgroup.procs", program("syscalls"))
    member.stdout.readline()
    recorder = Recorder("--cgroup", group, *CLOSE)
    member.communicate("\n")
    trace = recorder.stop()
    assert (len(marked(trace)), trace.info["lost"]["tracepoint"]) == (2 * CALLS, 0)
    assert trace.events("kernel", system="sched") == []
    assert "missed" not in trace.summary


@pytest.mark.only_in_guest
@pytest.mark.in_one_guest
def test_samples_and_tracepoints_of_the_whole_machine():
    bystander = start("sh", "-c", "while :; do :; done")
    recorder = Recorder("-a", "-F", 100, "--sched", "target", *CLOSE)
    target = start(program("stacks"), "crunch", env={"INTEL_LIBITTNOTIFY64": collector()})
    target.communicate()
    trace = recorder.stop()
    assert bystander.poll() is None
    samples = trace.events("sample")
    assert {sample["pid"] for sample in samples} >= {target.pid, bystander.pid}
    stacks = (sample["stack"] for sample in samples if sample.get("task") == "crunch")
    assert "crunch" in {frame["function"] for stack in stacks for frame in stack}
    assert (trace.info["lost"]["stack"], trace.info["lost"]["tracepoint"]) == (0, 0)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("sched:sched_swich", "did you mean sched:sched_switch?"),
        ("sched_switch", "did you mean sched:sched_switch?"),
        ("irq:sys_enter_getppid", "did you mean syscalls:sys_enter_getppid?"),
        ("../../nothing:like*this", "available_events"),
    ],
)
def test_wrong_name(name, advice):
    error = seatrace("record", "-o", "out", "-e", name, "--", "true", status=125).stderr
    assert f"no tracepoint matches '{name}'" in error
    assert advice in error
    assert not Path("out").exists()


def state_of(folder):
    names = ["trace", "trace_clock", "trace_options", "tracing_on", "set_event", "set_event_pid"]
    state = {name: (folder / name).read_text() for name in [*names, "buffer_size_kb"]}
    # A line's thread shows as <...> until the kernel has noted its name, at some later switch.
    return state | {"trace": re.sub(r"(?m)^ *\S+(?=-\d+ )", "", state["trace"])}


def check_beside(folder):
    other = caller()
    (folder / "set_event_pid").write_text(" ".join(os.listdir(f"/proc/{other.pid}/task")))
    (folder / "set_event").write_text("syscalls:sys_enter_getppid")
    call(other, 5)
    before = state_of(folder)
    assert before["trace"].count("sys_getppid") == 5
    options = [*CLOSE, "-e", "syscalls:sys_enter_getppid"]
    assert len(marked(record(program("syscalls"), options=options))) == CALLS
    assert state_of(folder) == before
    call(other, 3)
    assert (folder / "trace").read_text().count("sys_getppid") == 8


def test_beside_another_instance():
    folder = TRACEFS / f"instances/seatrace-test-{os.getpid()}"
    folder.mkdir()
    try:
        check_beside(folder)
    finally:
        folder.rmdir()


@pytest.mark.only_in_guest
def test_beside_the_top_level():
    try:
        check_beside(TRACEFS)
    finally:
        for name in ("set_event", "set_event_pid", "trace"):
            (TRACEFS / name).write_text("")


@pytest.mark.parametrize("ending", ["exit", "SIGTERM"])
def test_nothing_is_left(ending):
    server = Server()
    recorder = attach(server.pid, options=CLOSE)
    instances = instances_of(recorder)
    if ending == "exit":
        server.quit()
        recorder.wait()
    else:
        recorder.stop(signal.SIGTERM)
    assert not any(path.exists() for path in instances)


@pytest.mark.parametrize("wrapper", [[], ["unshare", "--pid", "--fork", "--mount-proc"]])
def test_sweep_takes_only_what_is_abandoned(wrapper):
    target = caller()
    options = ["-e", "syscalls:sys_enter_getppid"]
    alive, killed = attach(target.pid, options=options), attach(target.pid, options=options)
    kept, abandoned = instances_of(alive), instances_of(killed)
    killed.process.kill()
    killed.process.wait()
    start(*wrapper, seatrace_binary(), "record", "-o", "out", "--", "true").communicate()
    assert not any(path.exists() for path in abandoned)
    assert all(path.exists() for path in kept)
    call(target, 10)
    assert len(alive.stop().events("kernel")) == 10


def test_no_children_has_threads_but_no_children():
    calls = marked(record(program("syscalls"), options=[*CLOSE, "--no-children"]))
    assert len({event["pid"] for event in calls}) == 1
    assert sorted(Counter(event["tid"] for event in calls).values()) == [26, 100]


def test_refused_in_a_pid_namespace():
    command = [seatrace_binary(), "record", "-o", "out", *CLOSE, "--", "true"]
    error = run("unshare", "--pid", "--fork", "--mount-proc", *command, status=125).stderr
    assert "pid namespace" in error


def test_without_a_mount():
    script = f'umount -l {TRACEFS} && cat /proc/mounts >before && "$@" && cmp before /proc/mounts'
    command = [seatrace_binary(), "record", "-o", "out", *CLOSE, "--", program("syscalls")]
    run("unshare", "--mount", "--propagation", "private", "sh", "-c", script, "sh", *command)
    assert len(marked(Trace(Path("out")))) == CALLS


@pytest.mark.only_in_guest
def test_interrupts_of_the_whole_machine():
    trace = record("sleep", "0.5", options=["-e", "irq:softirq_entry", *CLOSE])
    targets = {process["pid"] for process in trace.info["processes"]}
    interrupts = trace.events("kernel", system="irq")
    assert "TIMER" in {event["fields"]["vec"] for event in interrupts}
    assert any(event["tid"] == 0 and event["interrupt"] for event in interrupts)
    assert {event["pid"] for event in trace.events("kernel", system="syscalls")} == targets
