# SPDX-License-Identifier: BSD-3-Clause
"""Reader threads, an output that stalls, and CPUs that come and go."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from harness import (
    Recorder,
    Server,
    Trace,
    attach,
    collector,
    program,
    record,
    seatrace,
    seatrace_binary,
    start,
    wait_until,
)

pytestmark = pytest.mark.stress

EVENTS_IN_A_BATCH = 2048  # at most


def may_refuse_task_storage():
    """See "Loss" in docs/recording.md."""
    is_preemptible = "preempt=full" in Path("/proc/cmdline").read_text().split()
    return is_preemptible and os.uname().release.startswith("6.1.")


def test_sixty_four_threads_flat_out():
    trace = record(program("crowd"), "regular", 64, 78_128)
    lost = trace.info["lost"]
    if lost["unread"] and may_refuse_task_storage():
        missing = 2 * 64 * 78_128 - trace.info["itt_events"]
        assert lost["itt"] <= missing <= lost["unread"] * EVENTS_IN_A_BATCH
    else:
        assert trace.info["lost_events"] == 0
        assert trace.counts == {"work": 64 * 78_128}


def test_events_that_hardly_compress():
    trace = record(program("crowd"), "irregular", 1, 1_000_000)
    assert trace.info["lost_events"] == 0
    assert (len(trace.counts), sum(trace.counts.values())) == (1000, 1_000_000)


def threads_of(pid):
    return len(os.listdir(f"/proc/{pid}/task"))


@pytest.mark.parametrize("readers", [1, 2, 1000])
def test_any_number_of_readers_reads_every_cpu(readers):
    server = Server()
    recorder = attach(server.pid, env={"SEATRACE_READERS": readers})
    assert threads_of(recorder.process.pid) == 2 + min(readers, os.cpu_count())
    cpus = os.sched_getaffinity(0)
    for cpu in cpus:
        os.sched_setaffinity(server.pid, {cpu})
        server.emit(f"on{cpu}", 20_000)
    assert recorder.stop().counts == {f"on{cpu}": 20_000 for cpu in cpus}


def test_bad_number_of_readers():
    result = seatrace("record", "--", "true", env={"SEATRACE_READERS": "0"}, status=125)
    assert "SEATRACE_READERS is '0'" in result.stderr


def stall(*arguments):
    """Records to a pipe that nobody reads, until the recorder has said so."""
    read_end, write_end = os.pipe()
    recorder = start(seatrace_binary(), "record", "-o", "-", *arguments, stdout=write_end)
    os.close(write_end)
    assert "the output has stalled" in recorder.stderr.readline()
    return recorder, os.fdopen(read_end, "rb")


@pytest.mark.only_on_host
def test_stalled_output_costs_counted_events_and_bounded_memory():
    tasks = 16_000_000
    script = f'"$0" irregular 1 {tasks} && touch done'
    recorder, output = stall("--buffer-size", "8M", "--", "sh", "-c", script, program("crowd"))
    wait_until(Path("done").exists)
    status = Path(f"/proc/{recorder.pid}/status").read_text()
    assert int(re.search(r"RssAnon:\s*(\d+)", status)[1]) < (96 + 4 * os.cpu_count()) * 1024
    with output:
        Path("trace").write_bytes(output.read())
    assert "lost" in recorder.communicate()[1]
    assert recorder.returncode == 0
    info = Trace(Path("trace")).info
    assert info["lost"]["itt"] > 0
    assert info["itt_events"] + info["lost"]["itt"] == 3 * tasks


def test_sigint_ends_a_recorder_whose_output_has_stalled():
    recorder, output = stall("--", program("crowd"), "irregular", 1, 100_000)
    with output:
        recorder.send_signal(signal.SIGINT)
        assert "it had stalled" in recorder.communicate()[1]
        assert recorder.returncode == 125
        Path("trace").write_bytes(output.read())
    seatrace("info", "trace")


@pytest.fixture
def last_cpu():
    cpu = os.sysconf("SC_NPROCESSORS_CONF") - 1
    switch = Path(f"/sys/devices/system/cpu/cpu{cpu}/online")
    before = switch.read_text()
    yield cpu, switch
    switch.write_text(before)


def rings_of(pid, kind):
    return {line for line in Path(f"/proc/{pid}/maps").read_text().splitlines() if kind in line}


@pytest.mark.only_in_guest
@pytest.mark.parametrize("at_first", ["0", "1"], ids=["offline-at-first", "offline-for-a-moment"])
@pytest.mark.on_many_cpus
def test_cpu_that_comes_online(last_cpu, at_first):
    cpu, switch = last_cpu
    switch.write_text(at_first)
    server = Server()
    server.emit("unrecorded", 1)
    recorder = attach(
        server.pid, options=["-F", "200", "-e", "syscalls:sys_enter_gettid", "--buffer-size", "4M"]
    )
    server.emit("before", 1000)
    pid = recorder.process.pid
    perf_rings, bpf_rings = rings_of(pid, "perf_event"), rings_of(pid, "bpf-map")
    switch.write_text("0")
    switch.write_text("1")
    os.sched_setaffinity(server.pid, {cpu})
    server.emit("meanwhile", 5000)
    wait_until(lambda: rings_of(pid, "perf_event") - perf_rings)
    wait_until(lambda: at_first == "1" or rings_of(pid, "bpf-map") - bpf_rings)
    server.emit("plugged", 1000)
    server.ask("compute", "sampled", 200)
    os.sched_setaffinity(server.pid, {0, cpu})
    switch.write_text("0")
    server.emit("after", 1000)
    trace = recorder.stop()

    counts = trace.counts
    assert (counts["before"], counts["plugged"], counts["after"]) == (1000, 1000, 1000)
    assert trace.info["itt_events"] + trace.info["lost"]["itt"] == 2 * 8001
    assert at_first == "0" or counts["meanwhile"] == 5000
    assert {sample["cpu"] for sample in trace.events("sample", task="sampled")} == {cpu}
    assert trace.info["lost"]["stack"] > 0
    assert len(trace.events("kernel")) == 5, "the server asks for its id in each answer"


@pytest.mark.only_in_guest
@pytest.mark.in_one_guest
def test_collector_that_is_mapped_on_a_cpu_that_came_online(last_cpu, monkeypatch):
    cpu, switch = last_cpu
    switch.write_text("0")
    monkeypatch.setenv("INTEL_LIBITTNOTIFY64", str(Path("copy.so").resolve()))
    server = Server(with_collector=False)
    monkeypatch.delenv("INTEL_LIBITTNOTIFY64")
    recorder = Recorder("-a", "--sched", "none", "--buffer-size", "4M")
    switch.write_text("1")
    os.sched_setaffinity(server.pid, {cpu})
    shutil.copy(collector(), "copy.so")
    server.emit("early", 1)
    wait_until(
        lambda: server.emit("late", 1) and "late" in seatrace("report", recorder.path).stdout
    )
    assert recorder.stop().info["lost"]["unread"] >= 1
