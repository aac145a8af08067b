# SPDX-License-Identifier: BSD-3-Clause
"""merge, of real recordings: seatrace's own, and ftrace's from an instance of the test's."""

import gzip
import os
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from harness import (
    BUILD,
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
)
from harness.saving import OUT, save

STATES = ("running_ns", "runnable_ns", "blocked_ns", "unknown_ns")
PIPELINE = BUILD / "examples/pipeline"


def merge(*inputs, name="merged.data", **options):
    paths = [getattr(each, "path", each) for each in inputs]
    trace = Trace(Path(name), summary=seatrace("merge", "-o", name, *paths, **options).stderr)
    assert trace.info["complete"]
    return trace


def switches(trace):
    """Each one's thread, and its time on the monotonic clock."""
    zero = trace.info["start_monotonic_ns"]
    return [(event["tid"], zero + event["time_ns"]) for event in trace.events("switch")]


def anomalies(trace):
    return {key: count for key, count in trace.info["anomalies"].items() if count}


class Ftrace:
    """Records the scheduler's events of one command and its threads."""

    def __init__(self, folder):
        self.folder = folder

    def set(self, name, value):
        (self.folder / name).write_text(f"{value}\n")

    def command(self, *command, clock="local", marker=True, **variables):
        self.set("trace_clock", clock)
        self.set("options/event-fork", 1)
        self.set("options/record-tgid", 1)
        env = {f"INTEL_SEA_{name}": value for name, value in variables.items()}
        env["INTEL_LIBITTNOTIFY64"] = collector()
        env["SEATRACE_TRACE_MARKER"] = self.folder / "trace_marker" if marker else "/dev/null"
        script = (
            'echo $$ > "$0/set_event_pid"; for event in switch waking wakeup_new; do '
            'echo 1 > "$0/events/sched/sched_$event/enable"; done; exec "$@"'
        )
        settings = [f"{name}={value}" for name, value in env.items()]
        return ["sh", "-c", script, self.folder, "env", *settings, *command]

    def text(self):
        self.set("tracing_on", 0)
        Path("ftrace.txt").write_bytes((self.folder / "trace").read_bytes())
        return Path("ftrace.txt")


@pytest.fixture
def ftrace(instance):
    return Ftrace(instance)


def alignment_error_ns(trace):
    number, unit = re.search(r"error within ([\d.]+) (\S+)", trace.summary).groups()
    return float(number) * {"ns": 1, "us": 1e3, "µs": 1e3, "ms": 1e6}[unit]


def test_folder_and_ftrace_split_tasks_as_record_does(ftrace):
    recorded = record(*ftrace.command(PIPELINE, SAVE_TO=OUT / "run"))
    text = ftrace.text()
    merged = merge(OUT, text)
    assert merged.counts == recorded.counts
    for expected in recorded.report:
        row = merged.row(expected["name"])
        for state in STATES:
            assert abs(row[state] - expected[state]) <= 0.05 * expected["total_ns"], state
    assert alignment_error_ns(merged) < 10_000

    # Both tracers stamp the same switches, which tells the true error.
    ours = {}
    for tid, time in switches(recorded):
        ours.setdefault(tid, []).append(time)
    misses = sorted(
        min(abs(time - other) for other in ours[tid])
        for tid, time in switches(merged)
        if tid in ours
    )
    assert misses[len(misses) // 2] < 10_000

    everything = merge(text, OUT, recorded, name="all.data")
    assert everything.info["itt_events"] == recorded.info["itt_events"]
    assert everything.counts == recorded.counts
    extra = everything.info["sched_events"] - recorded.info["sched_events"]
    assert 0 <= extra <= merged.info["sched_events"] * 0.05


def test_pieces_of_one_text_lose_nothing_at_the_seam():
    def turn(i):
        prev, following = (7, 8) if i % 2 else (8, 7)
        return (
            f"a-{prev} [000] d..2. 100.{i * 5:06}: sched_switch: prev_comm=a prev_pid={prev} "
            f"prev_prio=120 prev_state=R ==> next_comm=a next_pid={following} next_prio=120\n"
        )

    sync = "a-7 [001] ..... 100.{0:06}: tracing_mark_write: "
    sync += "trace_event_clock_sync: parent_ts=9.{0:06}\n"
    for name, first, end in ("one", 0, 100), ("two", 100, 200), ("middle", 50, 150):
        Path(name).write_text(sync.format(first * 5) + "".join(map(turn, range(first, end))))
    assert merge("one", "two").info["sched_events"] == 200
    assert merge("one", "two", "middle").info["sched_events"] == 200


def test_delayed_markers_and_drift_do_not_move_events(ftrace):
    run(*ftrace.command(program("scheduling"), "sleep", clock="mono", SAVE_TO=OUT / "run"))
    text = ftrace.text()
    stamp = re.compile(r" (\d+\.\d{6}): ")

    def skew(line):
        return stamp.sub(lambda time: f" {float(time[1]) * 1.0003 + 5000:.6f}: ", line, 1)

    lines = text.read_text().splitlines(keepends=True)
    first = next(i for i, line in enumerate(lines) if "Time_Sync" in line)
    lines[first] = re.sub(r"\d+$", lambda ns: str(int(ns[0]) - 2_000_000), lines[first])
    Path("skewed.txt").write_text("".join(map(skew, lines)))
    merged = merge(OUT, "skewed.txt")
    assert -350 < float(re.search(r"drift (\S+) ppm", merged.summary)[1]) < -250
    for (_, got), (_, wanted) in zip(switches(merged), switches(Trace(text)), strict=True):
        assert abs(got - wanted) < 10_000


def test_tasks_in_a_folder_and_in_marker_text_count_once(ftrace):
    steps = ("tasks:main:300", "thread:other:200")
    run(*ftrace.command(program("saving"), *steps, SAVE_TO=OUT / "run", FEATURES="systrace"))
    text = ftrace.text()
    assert Trace(text).counts == {"main": 300, "other": 200}
    assert merge(text, OUT).counts == {"main": 300, "other": 200}


def test_an_unknown_clock_is_refused(ftrace):
    run(*ftrace.command(program("scheduling"), "sleep", marker=False, SAVE_TO=OUT / "run"))
    message = seatrace("merge", "-o", "merged.data", OUT, ftrace.text(), status=1).stderr
    assert "cannot align ftrace.txt" in message
    assert "perf record -k mono" in message
    assert "trace_clock" in message
    assert not list(Path().glob("*merged.data*"))
    alone = merge("ftrace.txt", name="alone.data")
    assert "cannot align" in seatrace("merge", "-o", "x", OUT, alone.path, status=1).stderr


def test_two_recorders_of_one_process():
    server = Server()
    first = attach(server.pid)
    server.emit("early", 5000)
    second = attach(server.pid)
    server.emit("both", 20000)
    first = first.stop()
    server.emit("late", 5000)
    second = second.stop()
    for inputs in (first, second), (second, first):
        merged = merge(*inputs)
        assert merged.counts == {"early": 5000, "both": 20000, "late": 5000}
        assert not anomalies(merged)
        assert merged.row("both")["unknown_ns"] <= second.row("both")["unknown_ns"] + 1000
    # A recorder can lose its CPU between noting the time and turning its hooks on or off.
    overlap = range(
        min(time for _, time in switches(second)) + 10**6,
        max(time for _, time in switches(first)) - 10**6,
    )

    def count(trace):
        return sum(time in overlap for _, time in switches(trace))

    assert count(second) <= count(merged) <= count(second) * 1.05 + 2


def test_no_event_moves_by_a_rounding():
    trace = record(program("fleet"), "requests")

    def times(each):
        return [(event["tid"], event["time_ns"]) for event in each.events("begin", "end")]

    assert sorted(times(merge(trace))) == sorted(times(trace))


def test_a_task_that_spans_two_parts_becomes_whole():
    save("cut:one tasks:a:9000 begin:long nap::60 cut:two tasks:b:9000 end")
    parts = sorted(OUT.glob("*/cut-*"), reverse=True)
    assert all("long" not in Trace(part).counts for part in parts)
    merged = merge(*parts)
    assert merged.counts == {"a": 9000, "b": 9000, "long": 1}
    assert merged.row("long")["total_ns"] >= 60e6
    assert not anomalies(merged)


def test_names_and_stacks_stay_with_their_recording():
    first = record(program("scheduling"), "sleep", options=["-g"])
    second = record(program("scheduling"), "futex", options=["-g"])
    merged = merge(first, second, first)
    assert "counts once" in merged.summary
    assert merged.counts == {"sleep": 5, "wait": 1}

    def stacks(trace):
        return {line.rsplit(" ", 1)[0] for line in trace.export("folded").read_text().splitlines()}

    assert stacks(merged) == stacks(first) | stacks(second)
    assert merge(merged, second, name="again.data").counts == merged.counts


def test_states_are_known_only_where_an_input_has_the_switches():
    OUT.mkdir()
    server = Server()
    covered = attach(server.pid, options=["--sched", "target"])
    env = {"INTEL_LIBITTNOTIFY64": collector(), "INTEL_SEA_SAVE_TO": OUT / "run"}
    run(program("scheduling"), "sleep", env=env)
    covered = covered.stop()
    earlier = record(program("scheduling"), "futex")
    run(program("saving"), "begin:later", "nap::20", "end", env=env)
    merged = merge(OUT, covered, earlier)
    for name in "sleep", "later":
        assert merged.row(name)["unknown_ns"] == merged.row(name)["total_ns"]
    assert merged.row("wait")["unknown_ns"] == 0


def save_on_host(name, uptime_s):
    """Namespaces give it a name and a monotonic clock of its own, and the same pid each time."""
    env = {"INTEL_LIBITTNOTIFY64": collector(), "INTEL_SEA_SAVE_TO": f"{name}/run"}
    script = f'echo {name} > /proc/sys/kernel/hostname; exec "$@"'
    unshare = ["unshare", "--uts", "--pid", "--time", "--fork", "--monotonic", uptime_s]
    steps = [f"tasks:{name}:100", "timed"]
    run(*unshare, "sh", "-c", script, "sh", program("saving"), *steps, env=env)
    (path,) = Path(name).glob("*/*.process")
    data = bytearray(path.read_bytes())
    data[40:80] = name.encode().ljust(40, b"\0")
    path.write_bytes(data)
    return Trace(Path(name))


def test_hosts_meet_on_the_real_time_clock():
    hosts = [save_on_host("front", 0), save_on_host("back", 86400)]
    merged = merge(*hosts)
    cpus = hosts[0].info["host"]["cpus"]
    assert merged.info["hosts"] == [
        {"name": "front", "pid_offset": 0, "first_cpu": 0, "cpus": cpus},
        {"name": "back", "pid_offset": 10**7, "first_cpu": cpus, "cpus": cpus},
    ]
    assert [
        (each["pid"], each["host"], each["real_pid"], each["name"])
        for each in merged.info["processes"]
    ] == [(1, 0, 1, "saving@front"), (10**7 + 1, 1, 1, "saving@back")]

    def real_times(trace):
        return sorted(trace.info["start_realtime_ns"] + event["time_ns"] for event in trace.dump)

    wanted = sorted(real_times(hosts[0]) + real_times(hosts[1]))
    assert max(abs(a - b) for a, b in zip(real_times(merged), wanted, strict=True)) < 10_000
    assert "several hosts" in seatrace("merge", "-o", "x", merged.path, "back", status=1).stderr


def test_containers_with_the_same_pids_stay_apart():
    """Both live at once, since the kernel reuses the number of a namespace that has ended."""
    container = ["unshare", "--pid", "--fork", "--mount-proc"]
    env = {"INTEL_LIBITTNOTIFY64": collector(), "INTEL_SEA_SAVE_TO": "saved/run"}
    recorder = [seatrace_binary(), "record", "-o", "recorded", "--"]
    servers = [
        start(*container, "sh", "-c", '"$0"; :', program("server"), env=env),
        start(*container, *recorder, program("server")),
    ]
    for server in servers:
        print("begin open 0", "emit work 10", sep="\n", file=server.stdin, flush=True)
        assert "work" in [server.stdout.readline() for _ in range(3)][-1]
    for server in servers:
        server.communicate()
    inputs = Trace(Path("saved")), Trace(Path("recorded"))
    assert [{end["pid"] for end in each.events("end")} for each in inputs] == [{2}, {2}]
    merged = merge(*inputs)
    ends = Counter((end["pid"], end["depth"]) for end in merged.events("end", name="work"))
    assert ends == {(2, 1): 10, (10**7 + 2, 1): 10}


def test_gzip_and_pipes():
    trace = record(program("endings"), "_exit")
    packed = Path("trace.gz")
    packed.write_bytes(gzip.compress(trace.path.read_bytes()))
    assert Trace(packed).counts == {"work": 1000}
    with packed.open() as file:
        assert merge("-", stdin=file).counts == {"work": 1000}
    assert Path("merged.data").stat().st_mode & 0o777 == 0o600
    Path("noise").write_bytes(random.Random(1).randbytes(5000))
    assert "noise is not a" in seatrace("merge", "-o", "x", trace.path, "noise", status=1).stderr
    assert "overwrite" in seatrace("merge", "-o", packed, packed, status=1).stderr
    assert "-o" in seatrace("merge", packed, status=2).stderr


@pytest.mark.parametrize(
    ("kind", "excess"),
    [
        ("writers", "threads and processes"),
        ("restarts", "gaps"),
        ("jumps", "gaps"),
        ("threads", "events at one moment"),
        ("facts", "facts about its host"),
        ("formats", "formats of tracepoints"),
    ],
)
def test_floods_are_refused_in_little_memory_and_time(kind, excess):
    with open("one", "wb") as file:
        run(program("forge"), kind, stdout=file)
    # Cut off, so that it is not left out as the same recording.
    Path("two").write_bytes(Path("one").read_bytes()[:-1])
    caps = [f"--as={1 << 30}", "--cpu=30"]
    command = [seatrace_binary(), "merge", "-o", "out", "one", "two"]
    assert f"has more {excess}" in run("prlimit", *caps, *command, status=1).stderr
    assert sorted(os.listdir()) == ["one", "two"]
