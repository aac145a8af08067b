# SPDX-License-Identifier: BSD-3-Clause
"""Events in trace_marker, the time-sync lines, and the per-event probes."""

import fcntl
import json
import os
import re
import signal
import time
from pathlib import Path

import pytest

from harness import (
    NOBODY,
    TOP,
    attach,
    collector,
    program,
    record,
    run,
    seatrace_binary,
    start,
)
from harness.markup import python
from harness.trace import Trace, json_lines

MANUAL = (TOP / "docs/in-other-tracers.md").read_text()
RECIPES = re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)
SYNC = re.compile(
    r"((?:IntelSEAPI_Time_Sync: \d+\n){5})"
    r"trace_event_clock_sync: parent_ts=(\d+\.\d{9})\n"
    r"trace_event_clock_sync: realtime_ts=(\d+)\n"
)
TASKS = {"outer": 500, "inner": 1000}
MARKER = Path("marker")


def recipe(word):
    (found,) = [text for text in RECIPES if word in text]
    return found


def loading(**variables):
    return {"INTEL_LIBITTNOTIFY64": collector().resolve()} | variables


def to_file(**variables):
    MARKER.touch()
    return loading(SEATRACE_TRACE_MARKER=MARKER, **variables)


def sink(**variables):
    return to_file(INTEL_SEA_FEATURES="systrace", **variables)


def without_pids(lines):
    return [re.sub(r"\|\d+", "", line, count=1) for line in lines]


def events():
    return without_pids(SYNC.sub("", MARKER.read_text()).splitlines())


def task_counts(trace):
    return {name: trace.row(name)["count"] for name in TASKS}


@pytest.mark.second_tier
def test_the_ftrace_recipe_opens_in_perfetto(tracefs):
    Path("app").symlink_to(program("traced"))
    shell = start("sh", "-ec", recipe("tracing_on"), env=loading())
    try:
        assert shell.communicate() == ("", "")
    finally:
        if (left := tracefs / f"instances/app-{shell.pid}").exists():
            left.rmdir()
    queries = (
        "select name, value from stats where severity != 'info' and value > 0",
        "select name, count(*), max(depth) from slice where dur >= 0 group by 1 order by 1",
        "select value from counter c join counter_track t on t.id = c.track_id"
        " where name = 'test:level' order by ts",
        "select count(*) > 0 from sched",
    )
    output = run(TOP / "tools/perfetto-sql", "app.ftrace", *queries).stdout
    errors, slices, counters, switches = json_lines(output)
    assert errors == [["systrace_parse_failure", 10]]  # the IntelSEAPI_Time_Sync lines
    assert slices == [
        ["test:inner", 1000, 1],
        ["test:outer", 500, 0],
        ["test:region", 1, 0],
        ["test:request", 30, 0],
        ["test:tick", 7, 0],
    ]
    assert [float(value) for (value,) in counters] == [2.0**63, -3]
    assert switches == [[1]]


def exported_events(trace):
    lines = trace.export("systrace").read_text().splitlines()
    return without_pids(m[1] for line in lines if (m := re.search(r"write: (.\|.*)", line)))


def test_lines_are_those_of_the_export():
    trace = record(program("traced"), env=sink())
    assert task_counts(trace) == TASKS
    assert sorted(events()) == sorted(exported_events(trace))


def test_names_cannot_forge_lines():
    names = [b"a\nE|1\r\n", b"x|y:z\\", b"</script>\x1b\x7f\t", "é€😀\u2028\u202e\x85".encode()]
    names += [b"\xff\xc0\x80\xed\xa0\x80\xe2\x82", b"\nIntelSEAPI_Time_Sync: 1\n"]
    Path("names").write_bytes(b"".join(name + b"\0" for name in names))
    with open("names") as stdin:
        trace = record(program("traced"), "names", env=sink(), stdin=stdin)
    assert len(events()) == 2 * len(names)
    assert events() == exported_events(trace)


def test_long_names_are_cut_between_characters():
    Path("names").write_text("€" * 2000 + "\0" + "|" * 2000 + "\0")
    with open("names") as stdin:
        run(program("traced"), "names", env=sink(), stdin=stdin)
    bar = r"\x7c"
    assert events() == [f"B|{'€' * 66}:{'€' * 246}", "E", f"B|{bar * 50}:{bar * 185}", "E"]


def test_tasks_stay_paired_when_tracing_is_switched_off(instance):
    env = sink(INTEL_SEA_VERBOSE=1, TRACING_ON=instance / "tracing_on")
    env["SEATRACE_TRACE_MARKER"] = instance / "trace_marker"
    said = run(program("traced"), "switched_off", env=env).stderr
    lines = without_pids(re.findall(r"write: (.\|.*)", (instance / "trace").read_text()))
    assert lines == ["B|test:outer", "B|test:ends while off", "E", "B|test:after", "E", "E"]
    assert "4 events did not reach trace_marker" in said


def test_tasks_stay_paired_across_a_pause():
    run(program("traced"), "paused", env=sink())
    assert events() == [
        *("B|test:outer", "B|test:ends in pause", "E", "B|test:after", "E"),
        *("I|test:still in outer", "E"),
    ]


def test_deep_tasks_and_a_stray_end():
    run(program("traced"), "deep", env=sink())
    assert events() == ["B|test:deep"] * 200 + ["E"] * 200


def test_a_reused_descriptor_is_left_alone():
    run(program("traced"), "reuse_descriptors", env=sink())
    assert Path("own").read_text() == ""
    assert events() == ["B|test:before", "E", "B|test:reused", "E", "B|test:closed", "E"]


def test_a_child_writes_its_own_pid():
    told = map(json.loads, run(program("traced"), "forks", env=sink()).stdout.splitlines())
    begins = re.findall(r"^B.*", MARKER.read_text(), re.MULTILINE)
    assert begins == [f"B|{each['pid']}|test:{each['name']}" for each in told]
    assert len(begins) == 2


def test_a_file_size_limit_does_not_kill():
    run(program("traced"), "limited", env=sink())
    assert 1900 < MARKER.stat().st_size <= 2000


def test_lack_of_permission_is_told_only_when_asked(instance):
    env = loading(INTEL_SEA_FEATURES="systrace", SEATRACE_TRACE_MARKER=instance / "trace_marker")
    nobody = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []}
    assert run(program("traced"), env=env, **nobody).stderr == ""
    said = run(program("traced"), env=env | {"INTEL_SEA_VERBOSE": 1}, **nobody).stderr
    assert said.count(f"cannot write to {instance}/trace_marker: Permission denied") == 1


def test_a_pipe_is_refused():
    os.mkfifo(MARKER)
    with open(os.open(MARKER, os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        said = run(program("traced"), env=sink(INTEL_SEA_VERBOSE=1)).stderr
        assert pipe.read() == ""
    assert "Not a regular file" in said


def clocks():
    kinds = (time.CLOCK_MONOTONIC_RAW, time.CLOCK_MONOTONIC, time.CLOCK_REALTIME)
    raw, monotonic, real = map(time.clock_gettime_ns, kinds)
    return raw, monotonic, real // 10**6


@pytest.mark.parametrize(
    ("scenario", "variables", "count"),
    [
        ("everything", {}, 0),
        ("everything", {"INTEL_SEA_SAVE_TO": "saved"}, 2),
        ("ask_for_sync", {}, 1),
        ("ask_for_sync", {"INTEL_SEA_FEATURES": "systrace"}, 3),
    ],
)
def test_when_the_collector_syncs_time(scenario, variables, count):
    before = clocks()
    run(program("traced"), scenario, env=to_file(**variables))
    after = clocks()
    syncs = SYNC.findall(MARKER.read_text())
    assert (len(syncs), events()) == (count, [])
    for raws, monotonic, real in syncs:
        for raw in re.findall(r"\d+", raws):
            read = (int(raw), int(monotonic.replace(".", "")), int(real))
            assert all(a <= b <= c for a, b, c in zip(before, read, after, strict=True))


def test_python_syncs_time_through_the_flat_api():
    run(*python("-c", "import seatrace; seatrace.ITT('d').time_sync()"), env=to_file())
    assert len(SYNC.findall(MARKER.read_text())) == 1


def test_record_syncs_time_while_it_runs():
    wait = "until [ $(grep -c parent_ts marker) -ge 2 ]; do sleep 0.1; done"
    record("sh", "-c", wait, env=to_file())
    assert len(SYNC.findall(MARKER.read_text())) >= 3
    assert events() == []


@pytest.mark.parametrize("name", ["trace_marker", "missing"])
def test_record_is_silent_when_it_cannot_sync(instance, name):
    (instance / "tracing_on").write_text("0")
    trace = record(program("traced"), env={"SEATRACE_TRACE_MARKER": instance / name})
    assert task_counts(trace) == TASKS
    assert str(instance) not in trace.summary
    assert (instance / "tracing_on").read_text() == "0\n"
    assert "Sync" not in (instance / "trace").read_text()


def start_bpftrace(script, **variables):
    # An interval's first tick comes after every probe is attached.
    script = script.replace("usdt:", r"interval:ms:20 { print(\"ready\"); } usdt:", 1)
    script = script.replace("bpftrace", "exec bpftrace -B line -f json")
    tracer = start("sh", "-c", script, env={"LIB": collector().resolve()} | variables)
    assert any("ready" in line for line in tracer.stdout), tracer.stderr.read()
    return tracer


def printed_maps(tracer):
    lines = [json.loads(line) for line in tracer.stdout if line.strip()]
    assert tracer.wait() == 0
    maps = [line["data"] for line in lines if line["type"] in ("map", "hist")]
    return {name: content for each in maps for name, content in each.items()}


def bpftrace(word, beside_record):
    """Runs one of the manual's lines, and returns the maps that it prints."""
    app = start(program("traced"), "on_request", env=loading())
    assert app.stdout.readline() == "ready\n"
    recorder = attach(app.pid) if beside_record else None
    tracer = start_bpftrace(recipe(word), PID=app.pid)
    app.communicate("\n")
    if recorder:
        assert task_counts(recorder.wait()) == TASKS
    return printed_maps(tracer)


@pytest.mark.second_tier
def test_bpftrace_sees_a_program_that_starts_later():
    tracer = start_bpftrace(recipe("@tasks").replace("-p $PID", ""))
    run(program("traced"), env=loading())
    tracer.send_signal(signal.SIGINT)
    assert printed_maps(tracer) == {"@tasks": {"test,outer": 500, "test,inner": 1000}}


@pytest.mark.second_tier
@pytest.mark.parametrize("beside_record", [False, True])
def test_bpftrace_counts_tasks(beside_record):
    counts = bpftrace("@tasks", beside_record)["@tasks"]
    assert counts == {f"test,{name}": count for name, count in TASKS.items()}


@pytest.mark.second_tier
def test_bpftrace_pairs_ends_with_begins():
    histograms = bpftrace("@us", False)["@us"]
    assert {name: sum(b["count"] for b in bins) for name, bins in histograms.items()} == TASKS


@pytest.mark.second_tier
def test_bpftrace_sees_markers_and_counters():
    assert bpftrace("@markers", False) == {"@markers": {"tick": 7}}
    assert bpftrace("@counters", False) == {"@counters": {"level": -3}}


@pytest.fixture
def perf_event(tracefs):
    """The event's name is machine-wide, so runs take turns, and remove only their own."""
    events = tracefs / "uprobe_events"
    with events.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
        if str(collector().resolve()) in events.read_text():
            run("perf", "--buildid-dir", "ids", "probe", "--del", "sdt_seatrace:task_begin")


@pytest.mark.second_tier
@pytest.mark.parametrize("beside_record", [False, True])
def test_perf_counts_tasks(perf_event, beside_record):
    Path("app").symlink_to(program("traced"))
    script = 'perf() { command perf --buildid-dir "$PWD/ids" "$@"; }\n' + recipe("perf record")
    recorder = [seatrace_binary(), "record", "-o", "beside.data", "--"] if beside_record else []
    output = run(*recorder, "sh", "-ec", script, env=loading(LIB=collector().resolve())).stdout
    assert len(re.findall(r"sdt_seatrace:task_begin: .*arg2=", output)) == sum(TASKS.values())
    if beside_record:
        assert task_counts(Trace(Path("beside.data"))) == TASKS
