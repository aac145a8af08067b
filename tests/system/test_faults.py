# SPDX-License-Identifier: BSD-3-Clause
"""Whatever happens to the recorder or its output, the program goes on and the trace opens."""

import contextlib
import ctypes
import functools
import json
import os
import re
import signal
import struct
import time
from pathlib import Path

import pytest

from harness import (
    NOBODY,
    TOP,
    Recorder,
    Server,
    Trace,
    attach,
    collector,
    program,
    record,
    run,
    seatrace,
    seatrace_binary,
    start,
    wait_until,
)
from harness.saving import OUT

pytestmark = pytest.mark.stress

MODES = {"plain": [], "rotate": ["--rotate", "1M"], "flight": ["--flight", "1m"]}
# For the disks and pipes below, even where a steady clock packs a task into a tenth of a byte.
TOO_MANY_TASKS = 6_000_000
NEXT_ID_COMMANDS = {"prog": 11, "map": 12, "link": 31}


@functools.cache
def system_calls():
    macros = run("cc", "-dM", "-E", "-include", "asm/unistd.h", "-xc", "/dev/null").stdout
    values = dict(re.findall(r"#define __NR_?(\w+) (?:__NR)?(\w+)\n", macros))
    return {name: values.get(value, value) for name, value in values.items()}


def bpf_objects_of(pid):
    text = ""
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):  # such as the one for --ready-fd
            text += path.read_text()
    return {(kind, int(id)) for kind, id in re.findall(r"(?m)^(prog|map|link)_id:\s(\d+)", text)}


def is_loaded(kind, id):
    """Asks for the next id, which unlike opening the object does not keep it alive."""
    attributes = (ctypes.c_uint32 * 3)(id - 1)
    call = int(system_calls()["bpf"])
    failed = ctypes.CDLL(None).syscall(call, NEXT_ID_COMMANDS[kind], attributes, 12)
    return not failed and attributes[1] == id


def batch_probe():
    """The addresses of the probe and of its semaphore, within the collector."""
    notes = run("readelf", "-n", collector()).stdout
    found = re.search(r"Name: batch\n.*Location: (\w+),.*Semaphore: (\w+)", notes)
    return [int(address, 16) for address in found.groups()]


def semaphore_of(pid):
    offset = batch_probe()[1]
    base = re.search(r"(?m)^(\w+)-.*libseatrace\.so", Path(f"/proc/{pid}/maps").read_text())[1]

    def read():
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
            return struct.unpack("H", os.pread(memory.fileno(), 2, int(base, 16) + offset))[0]

    return read


def start_saving(steps, **variables):
    """Returns once the program has reached its first `wait` or `steady`."""
    env = {f"INTEL_SEA_{name}": value for name, value in variables.items()}
    env |= {"INTEL_LIBITTNOTIFY64": collector(), "SEATRACE_TRACE_MARKER": "marker"}
    Path("marker").touch()
    process = start(program("saving"), *steps.split(), env=env)
    assert process.stdout.readline(), process.communicate()
    return process


def finish(process):
    output, errors = process.communicate("\n")
    assert process.returncode == 0, errors
    return output


def assert_opens_incomplete(path):
    assert "is incomplete" in seatrace("report", path).stderr
    assert not Trace(path).info["complete"]


def assert_unharmed(server):
    assert server.emit("afterwards", 50_000)["count"] == 50_000
    server.quit()


@pytest.mark.parametrize("options", [["-g"], MODES["rotate"]], ids=["plain", "rotate"])
def test_a_killed_recorder_leaves_its_trace_and_nothing_else(options):
    server = Server()
    server.emit("unrecorded", 1)
    semaphore = semaphore_of(server.pid)
    recorder = attach(server.pid, options=options)
    objects = bpf_objects_of(recorder.process.pid)
    assert {kind for kind, _ in objects} == NEXT_ID_COMMANDS.keys()
    assert semaphore() and all(is_loaded(*each) for each in objects)
    server.emit("work", 1000)
    time.sleep(1)  # the promise under test
    recorder.process.kill()
    trace = recorder.wait(status=-signal.SIGKILL)

    assert trace.counts == {"work": 1000}
    assert_opens_incomplete(trace.path)
    assert semaphore() == 0
    wait_until(lambda: not any(is_loaded(*each) for each in objects))
    assert_unharmed(server)


class SmallDisk:
    """A tmpfs at `disk`, in a mount namespace that ends with the test."""

    def __init__(self, size):
        script = f"mkdir disk && mount -t tmpfs -o size={size} tmpfs disk && echo && read line"
        holder = start("unshare", "--mount", "sh", "-c", script)
        assert holder.stdout.readline()
        self.enter = ["nsenter", "--target", holder.pid, "--mount", "--wd"]
        self.path = Path(f"/proc/{holder.pid}/cwd/disk")

    def record(self, *arguments):
        return Recorder("-o", "disk/trace", *arguments, prefix=self.enter)


@pytest.mark.parametrize("mode", MODES)
def test_a_full_disk(mode):
    disk, server = SmallDisk("256k"), Server()
    # One late round can be larger than a small part, and would rightly begin another.
    options = ["--rotate", "1G"] if mode == "rotate" else MODES[mode]
    recorder = disk.record("-p", server.pid, "--sched", "target", *options)
    # Within a round, a file is in order only for each CPU.
    os.sched_setaffinity(server.pid, {0})
    server.emit("first", 1000)
    server.emit("work", TOO_MANY_TASKS)
    if mode == "flight":
        recorder.process.terminate()
    said = recorder.wait(status=1).summary
    assert re.search("No space left on device; free some space.*can be read", said)
    assert os.listdir(disk.path) == ["trace"]
    assert_opens_incomplete(disk.path / "trace")
    assert Trace(disk.path / "trace").counts["first"] == 1000
    assert_unharmed(server)


def test_a_disk_that_is_full_between_two_parts():
    disk, server = SmallDisk("1m"), Server()
    recorder = disk.record("-p", server.pid, "--sched", "none", *MODES["rotate"])
    wait_until(lambda: (disk.path / "trace").stat().st_size)
    # The part keeps room to end in, and the next gets none.
    run("fallocate", "--keep-size", "--length", "1m", disk.path / "trace")
    server.emit("work", 1000)
    recorder.process.send_signal(signal.SIGUSR2)
    said = recorder.wait(status=1).summary
    assert "No space left" in said and "the latest is disk/trace.1" in said
    assert os.listdir(disk.path) == ["trace.1"]
    assert Trace(disk.path / "trace.1").counts == {"work": 1000}


def test_a_command_does_not_start_on_a_full_disk():
    disk = SmallDisk("4k")
    (disk.path / "filler").write_text("x")
    command = (seatrace_binary(), "record", "-o", "disk/trace", "--", "touch", "started")
    said = run(*disk.enter, *command, status=125).stderr
    assert "No space left" in said and "the command was not started" in said
    assert "can be read" not in said
    assert not Path("started").exists()


def test_a_command_outlives_a_full_disk():
    steps = [f"tasks:work:{TOO_MANY_TASKS}", "wait", "tasks:work:50000", "wait"]
    recorder = SmallDisk("64k").record("--", program("saving"), *steps).process
    assert recorder.wait() == 125
    output, said = recorder.communicate("\n")
    assert "the command goes on unrecorded" in said
    assert len(output.splitlines()) == 2


def test_the_status_of_a_command_is_told_when_its_trace_fails():
    arguments = ("record", "-o", "/dev/full", *MODES["flight"], "--", "sh", "-c", "exit 7")
    assert "the command has ended, with status 7" in seatrace(*arguments, status=125).stderr


def record_to_fifo(server, mode):
    os.mkfifo("fifo")
    read_end = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    recorder = Recorder("-o", "fifo", "-p", server.pid, "--sched", "none", *MODES[mode])
    os.set_blocking(read_end, True)
    server.emit("work", TOO_MANY_TASKS)
    if mode == "flight":
        recorder.process.terminate()
    return recorder, os.fdopen(read_end, "rb")


@pytest.mark.parametrize("mode", ["plain", "flight"])
def test_a_closed_pipe(mode):
    server = Server()
    recorder, pipe = record_to_fifo(server, mode)
    with pipe:
        Path("trace").write_bytes(pipe.read(200_000))
    assert "Broken pipe; keep the program that reads it" in recorder.wait(status=1).summary
    assert_opens_incomplete(Path("trace"))
    assert_unharmed(server)


def test_a_stalled_dump_is_told_of_and_can_be_given_up():
    server = Server()
    recorder, pipe = record_to_fifo(server, "flight")
    assert "the output has stalled" in recorder.process.stderr.readline()
    recorder.process.terminate()
    assert_unharmed(server)
    assert "it had stalled" in recorder.wait(status=1).summary
    with pipe:
        Path("trace").write_bytes(pipe.read())
    assert_opens_incomplete(Path("trace"))


@pytest.mark.only_in_guest
@pytest.mark.in_one_guest
def test_a_stalled_disk_is_told_of_and_costs_no_event():
    for name in "files", "disk":
        Path(name).mkdir()
    disk, server = start("unshare", "--mount", program("fuse_disk"), "files", "disk"), Server()
    assert disk.stdout.readline()
    enter = ["nsenter", "--target", disk.pid, "--mount", "--root", "--wd"]
    plain, flight = (
        Recorder("-o", f"disk/{name}", "-p", server.pid, "--sched", "none", *more, prefix=enter)
        for name, more in (("plain", []), ("flight", ["--flight", "1M"]))
    )
    server.emit("before", 1000)
    disk.send_signal(signal.SIGSTOP)
    flight.process.send_signal(signal.SIGUSR2)
    for recorder in plain, flight:
        while "the output has stalled" not in (line := recorder.process.stderr.readline()):
            assert line
    server.emit("during", 1000)
    assert_opens_incomplete(Path("files/plain"))

    disk.send_signal(signal.SIGCONT)
    plain.stop()
    assert "1 written, 0 lost" in flight.stop().summary
    assert Trace(Path("files/flight.1")).counts == {"before": 1000}
    for name in "plain", "flight":
        trace = Trace(Path("files", name))
        assert trace.info["complete"] and trace.counts == {"before": 1000, "during": 1000}
    assert_unharmed(server)


def test_a_trace_opens_with_any_one_chunk_damaged():
    whole = record(program("saving"), "tasks:work:1000", "nap::150").path.read_bytes()
    starts = [match.start() for match in re.finditer(b"\xf5CHK", whole)]
    assert len(starts) >= 5
    for at in starts:
        Path("trace").write_bytes(whole[:at] + b"\0" + whole[at + 1 :])
        said = seatrace("report", "trace").stderr
        assert ("is incomplete" if at == starts[-1] else "is damaged") in said


def test_a_newer_file_says_so():
    Path("trace").write_bytes(b"SEATRACE" + struct.pack("<II", 3, 16))
    for command in ("info", "report", "dump"):
        assert "use a newer seatrace" in seatrace(command, "trace", status=1).stderr


def file_offset(address):
    segments = run("readelf", "-lW", collector()).stdout
    for fields in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", segments):
        offset, start_address, size = (int(field, 16) for field in fields)
        if 0 <= address - start_address < size:
            return offset + address - start_address
    raise AssertionError(address)


@pytest.mark.only_on_host
def test_hundreds_of_attaches_while_the_program_emits():
    """A recorder takes long to load, so most are by a tool that does the same to the program."""
    process = start_saving("tasks:work:1 steady:work")
    semaphore = semaphore_of(process.pid)
    offsets = map(file_offset, batch_probe())
    flickers = int(run(program("flicker"), collector(), *offsets, process.pid, 300).stdout)
    assert flickers in (0, 300)
    options = ["-p", process.pid, "-d", "20ms", "--sched", "none", "--buffer-size", "256K"]
    for _ in range(1 if flickers else 25):
        assert semaphore() == 0
        wave = [start(seatrace_binary(), "record", "-o", f"t{i}", *options) for i in range(8)]
        for recorder in wave:
            finish(recorder)
    assert semaphore() == 0
    recorder = attach(process.pid)
    wait_until(lambda: Trace(recorder.path).counts)
    emitted = json.loads(finish(process))["count"]
    trace = recorder.wait()
    assert 0 < trace.counts["work"] < emitted
    assert trace.info["lost_events"] == 0


def allow_list(*rows):
    """From the manual's table, with the two calls that the program makes for itself."""
    text = (TOP / "docs/markup.md").read_text()
    names = {"exit_group", "futex"}
    for row in ("Always", *rows):
        (calls,) = re.findall(rf"(?m)^\|[^|]*{row}[^|]*\| (`\w+`, .*) \|$", text)
        names |= set(re.findall(r"`(\w+)`", calls))
    known = system_calls()
    numbers = [known.get(name) or known.get(f"{name}at") or known[f"f{name}at"] for name in names]
    return "allow:" + ",".join(numbers)


SANDBOXES = {
    "attached": ([], {}),
    "loading": (["first ITT call"], {}),
    "folder": (["folder"], {"SAVE_TO": "out/run", "FEATURES": "stack sync heap", "RING": 100}),
    "ftrace": (["ftrace"], {"FEATURES": "systrace"}),
    "filter": (["INTEL_SEA_FILTER"], {"FILTER": "filter"}),
    "verbose": (["INTEL_SEA_VERBOSE", "INTEL_SEA_FILTER"], {"VERBOSE": 1, "FILTER": "no/filter"}),
}


@pytest.mark.parametrize("mode", SANDBOXES)
def test_the_documented_system_calls_are_enough(mode):
    rows, variables = SANDBOXES[mode]
    Path("filter").write_text("#off\n")
    # The helper thread starts before the filter does.
    before = "" if mode == "loading" else "helper:other:1"
    after = "" if mode == "loading" else "helper:other:3000"
    work = "tasks:work:20000 names:name:3000 function classes cut:one tasks:work:1"
    process = start_saving(f"{before} wait {allow_list(*rows)} {work} {after}", **variables)
    recorder = attach(process.pid, options=["--sync", "--heap"])
    finish(process)
    assert recorder.wait().counts["work"] == 20001
    assert mode != "folder" or Trace(OUT).counts["work"] == 20001
    assert mode != "ftrace" or Path("marker").read_text().count("work") >= 20001
    assert mode != "filter" or "test" in Path("filter").read_text()


def test_the_filter_kills_for_a_call_that_is_not_listed():
    process = start_saving(f"tasks:work:1 wait {allow_list()} tasks:work:20000", SAVE_TO="out/run")
    process.communicate("\n")
    assert process.returncode == -signal.SIGSYS


def test_the_program_can_close_all_its_descriptors():
    steps = "tasks:before:1 wait close tasks:work:20000 thread:work:10 fork:work:10"
    process = start_saving(steps, SAVE_TO="out/run", FEATURES="systrace", VERBOSE=1)
    recorder = attach(process.pid)
    finish(process)
    assert recorder.wait().counts == {"work": 20020}
    assert Trace(OUT).counts == {"before": 1, "work": 20020}
    assert Path("marker").read_text().count("B|") == 20021


@pytest.mark.parametrize(
    "name", ["plugin.so", pytest.param("plugin-intel.so", marks=pytest.mark.second_tier)]
)
@pytest.mark.parametrize("variables", [{}, {"SAVE_TO": "out/run"}], ids=["dormant", "folder"])
def test_plugins_can_be_unloaded(name, variables):
    """The host makes no call of its own, so only the plugins hold the collector."""
    plugins = f"plugin:{program(name)}:50"
    process = start_saving(f"{plugins} wait {plugins}", **variables)
    recorder = attach(process.pid)
    finish(process)
    trace = recorder.wait()
    assert trace.counts == {"plugged": 50}
    assert trace.events("counter", name="runs")[-1]["value"] == 100
    assert not variables or Trace(OUT).counts == {"plugged": 100}


@pytest.mark.parametrize("change", [f"user::{NOBODY.pw_uid}", "chroot:jail"])
@pytest.mark.parametrize(
    "then", ["", "thread:late:1000", "fork:child:1000", "cut:one tasks:cut:1000"]
)
def test_a_folder_out_of_reach_counts_its_loss(change, then):
    Path("jail").mkdir()
    steps = f"tasks:before:100 wait {change} {then} tasks:after:50000"
    finish(start_saving(steps, SAVE_TO="out/run"))
    trace = Trace(OUT)
    emitted = 2 * (50100 + 1000 * bool(then)) + then.startswith("cut")
    assert trace.counts["before"] == 100
    assert trace.info["lost_events"] > 0
    assert trace.info["itt_events"] + trace.info["lost_events"] == emitted
    assert "stopped" in seatrace("report", OUT).stderr
    assert not os.listdir("jail")


def test_tbb_tasks_are_cut_only_by_the_exit_of_their_worker():
    script = 'for i in $(seq 20); do "$0" "$@"; done'
    hasty = record("sh", "-c", script, program("tbb_exit"))
    exits = {(event["tid"], event["time_ns"]) for event in hasty.events("exit")}
    for event in hasty.events("end", name="tbb_flow_graph"):
        assert not event.get("cut") or (event["tid"], event["time_ns"]) in exits
    row = record("sh", "-c", script, program("tbb_exit"), "join").row("tbb_flow_graph")
    assert row["count"] >= 20 and row["cut"] == 0
