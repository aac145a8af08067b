# SPDX-License-Identifier: BSD-3-Clause
"""Dumps, parts and merges of recordings that have every kind of probe at once."""

import os
import signal
from pathlib import Path

import pytest

from harness import NOBODY, Recorder, Server, Trace, attach, program, seatrace, wait_until
from harness.privileges import LEAST, nobody_with

pytestmark = pytest.mark.stress

AS_NOBODY = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []}
AROUND = {"outer": 1, "queued": 1, "hold": 1}


@pytest.fixture
def server():
    return Server("long_lived")


def everything(*options):
    functions = [f"--function={program('long_lived')}:{name}" for name in ("hold", "step")]
    return ["-g", "-F", "999", "-e", "syscalls:sys_enter_getppid", *functions, *options]


def next_file(recorder, number):
    path = Path(f"{recorder.path}.{number}")
    recorder.process.send_signal(signal.SIGUSR2)
    wait_until(lambda: path.exists() or recorder.process.poll() is not None)
    return Trace(path)


def merge(*traces):
    seatrace("merge", "-o", "merged.data", *(trace.path for trace in traces))
    return Trace(Path("merged.data"))


def work(server, steps):
    server.ask("work", "-", steps)
    server.ask("compute", "-", 20)


def functions_in(trace, kind):
    return {frame["function"] for event in trace.events(kind) for frame in event["stack"]}


def assert_has_steps(trace, server, steps, others=None):
    assert trace.info["complete"]
    assert not any(trace.info["anomalies"].values())
    assert trace.counts == {"step": steps, "job": steps} | (others or {})
    assert trace.row("step")["domain"] == "long_lived"
    assert {end["track"] for end in trace.events("end") if end["name"] == "job"} == {"queue"}
    calls = trace.events("kernel", tid=server.pid)
    assert [call["name"] for call in calls] == ["sys_enter_getppid"] * steps
    assert {"hold", "main"} <= functions_in(trace, "sample")
    assert {"usleep", "step", "hold", "main"} <= functions_in(trace, "blocked")
    (process,) = (each for each in trace.info["processes"] if each["pid"] == server.pid)
    assert process["inner_pid"] == server.pid
    assert process["cgroup"].startswith("/")


def assert_begins_inside(trace):
    begins = [(begin["name"], begin["depth"], begin["thread"]) for begin in trace.events("begin")]
    assert set(begins) == {
        ("outer", 0, "keeper"),
        ("hold", 1, "keeper"),
        ("step", 2, "keeper"),
        ("queued", 0, "keeper"),
        ("job", 1, "keeper"),
    }


def test_dump_has_the_definitions_that_left_the_buffer(server):
    recorder = attach(server.pid, options=everything("--flight", "1s"))
    server.ask("open", "-")
    work(server, 7)
    number = 1
    while "step" in next_file(recorder, number).counts:
        number += 1
    work(server, 10)
    dump = next_file(recorder, number + 1)
    recorder.stop()
    assert_has_steps(dump, server, 10)
    assert_begins_inside(dump)


def test_parts_stand_alone_and_join(server):
    recorder = attach(server.pid, options=everything("--rotate", "1G"))
    server.ask("open", "-")
    parts = []
    for number in (1, 2, 3):
        work(server, 10 * number)
        parts.append(next_file(recorder, number))
    server.ask("close", "-")
    last = recorder.stop()
    for number, part in enumerate(parts, 1):
        assert_has_steps(part, server, 10 * number)
        assert_begins_inside(part)
    merged = merge(last, *parts)
    assert_has_steps(merged, server, 60, AROUND)
    for kind in ("sample", "kernel"):
        assert len(merged.events(kind)) == sum(len(each.events(kind)) for each in (*parts, last))
    assert_has_steps(merge(parts[0], parts[2]), server, 40)


def test_dumps_that_overlap_join(server):
    recorder = attach(server.pid, options=everything("--flight", "64M"))
    server.ask("open", "-")
    work(server, 10)
    dump = next_file(recorder, 1)
    work(server, 20)
    server.ask("close", "-")
    assert_has_steps(merge(dump, recorder.stop()), server, 30, AROUND)


def test_two_recorders_of_one_process_join(server):
    first = attach(server.pid, options=everything())
    server.ask("open", "-")
    work(server, 10)
    second = attach(server.pid, options=everything())
    work(server, 20)
    inner = second.stop()
    work(server, 40)
    server.ask("close", "-")
    assert_has_steps(merge(first.stop(), inner), server, 70, AROUND)


def test_recorder_that_takes_over_from_another_joins(server):
    first = attach(server.pid, options=everything())
    server.ask("open", "-")
    work(server, 40)
    second = attach(server.pid, options=everything())
    work(server, 10)
    earlier = first.stop()
    work(server, 20)
    server.ask("close", "-")
    assert_has_steps(merge(earlier, second.stop()), server, 70, AROUND)


def test_recordings_of_two_processes_keep_their_own_stacks():
    servers = {10: Server("long_lived"), 20: Server("long_lived")}
    recorders = [attach(server.pid, options=everything()) for server in servers.values()]
    for steps, server in servers.items():
        server.ask("open", "-")
        work(server, steps)
        server.ask("close", "-")
        server.quit()
    traces = [recorder.wait() for recorder in recorders]
    merged = merge(*traces)
    assert merged.counts == {"step": 30, "job": 30} | dict.fromkeys(AROUND, 2)
    for kind, key in (("sample", "stack"), ("kernel", "name")):
        apart = [(each["tid"], str(each[key])) for trace in traces for each in trace.events(kind)]
        assert apart
        together = [(each["tid"], str(each[key])) for each in merged.events(kind)]
        assert sorted(together) == sorted(apart)


@pytest.mark.parametrize("option", ["--flight", "--rotate"])
def test_without_privileges_nothing_runs(option):
    os.chmod(".", 0o777)
    result = seatrace("record", option, "1M", "--", "touch", "ran", status=125, **AS_NOBODY)
    assert "need root, or CAP_BPF and CAP_PERFMON" in result.stderr
    assert not os.listdir()


def test_flight_with_capabilities_alone():
    os.chmod(".", 0o777)
    recorder = Recorder("--flight", "1M", "--", program("server"), prefix=nobody_with(*LEAST))
    print("emit work 100", file=recorder.process.stdin, flush=True)
    while "work" not in (line := recorder.process.stdout.readline()):
        assert line
    dump = next_file(recorder, 1)
    assert dump.counts == {"work": 100}
    assert dump.path.stat().st_uid == NOBODY.pw_uid
    assert recorder.wait().counts == {"work": 100}
