# SPDX-License-Identifier: BSD-3-Clause
"""`record -- COMMAND` without root: a folder for the ITT events, and perf for the switches."""

import os
import re
import signal
from pathlib import Path

import pytest

from harness import (
    NOBODY,
    Recorder,
    Trace,
    perfetto_sql,
    program,
    record,
    run,
    seatrace,
    seatrace_binary,
    start,
)

AS_NOBODY = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []}
MS = 1_000_000
PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")


@pytest.fixture(autouse=True)
def perf_is_open_to_users(request):
    """Debian's kernels start at 3. The host's setting is not ours to change."""
    if not request.config.option.guest:
        yield
        return
    before = PARANOID.read_text()
    PARANOID.write_text("2")
    yield
    PARANOID.write_text(before)


@pytest.fixture(autouse=True)
def leaves_nothing_behind(sandbox, monkeypatch):
    os.chmod(".", 0o777)
    os.mkdir("tmp")
    os.chmod("tmp", 0o777)
    monkeypatch.setenv("TMPDIR", os.path.abspath("tmp"))
    yield
    assert os.listdir("tmp") == []


def assert_is_whole(trace, told):
    trace.assert_holds_exactly(told)
    assert f"recorded {trace.info['itt_events']:,} ITT events" in trace.summary
    assert trace.info["complete"]
    pids = [process["pid"] for process in trace.info["processes"]]
    assert len(pids) == len(set(pids))
    assert [row["unknown_ns"] for row in trace.report] == [0] * len(trace.report)


def start_server():
    """A recorder whose command has emitted 1,000 tasks, and waits."""
    recorder = Recorder("--", program("server"), **AS_NOBODY)
    print("emit work 1000", file=recorder.process.stdin, flush=True)
    assert recorder.process.stdout.readline() == "{}\n"
    assert "work" in recorder.process.stdout.readline()
    return recorder


@pytest.mark.parametrize(
    ("ending", "status", "more"),
    [
        ("sigkill", 128 + signal.SIGKILL, {}),
        ("exec", 0, {}),
        ("exec-self", 0, {"after exec": 1000}),
        ("atexit", 0, {"late": 10}),
    ],
)
def test_ending(ending, status, more):
    trace = record(program("endings"), ending, status=status, **AS_NOBODY)
    assert trace.counts == {"work": 1000} | more
    assert trace.info["lost_events"] == 0
    assert trace.path.stat().st_uid == NOBODY.pw_uid


@pytest.mark.parametrize("scenario", ["fork", "spawn", "short-threads", "main-ends-first"])
def test_family(scenario):
    trace = record(program("family"), scenario, **AS_NOBODY)
    assert_is_whole(trace, trace.told)


def test_daemons_are_waited_for_and_keep_their_switches():
    script = 'cd /; for i in $(seq 10); do "$0" daemon; done; exit 7'
    trace = record("sh", "-c", script, program("family"), status=7, **AS_NOBODY)
    assert len(trace.told) == 20
    assert_is_whole(trace, trace.told)


def test_a_child_that_the_recorder_was_started_with_is_not_waited_for():
    script = 'exec "$0" record -o trace -- "$1" daemon > >(cat)'
    result = run("bash", "-c", script, seatrace_binary(), program("family"), **AS_NOBODY)
    trace = Trace(Path("trace"), result.stdout, result.stderr)
    assert len(trace.told) == 2
    assert_is_whole(trace, trace.told)


@pytest.mark.parametrize("scenario", ["fork", "short-threads"])
def test_no_children(scenario):
    trace = record(program("family"), scenario, options=["--no-children"], **AS_NOBODY)
    assert_is_whole(trace, [line for line in trace.told if line["name"] != "child"])
    assert len(trace.info["processes"]) == 1


def test_forks_execs_and_exits_are_events():
    trace = record(program("family"), "spawn", **AS_NOBODY)
    children = [line["pid"] for line in trace.told if line["name"] == "child"]
    forks = trace.events("fork", parent_pid=trace.told[0]["pid"])
    assert [(fork["pid"], fork["thread"]) for fork in forks] == [(c, "family") for c in children]
    for child in children:
        life = trace.events("fork", "exec", "exit", pid=child)
        assert [event["type"] for event in life] == ["fork", "exec", "exit"]


def test_sleep_is_blocked():
    trace = record(program("scheduling"), "sleep", **AS_NOBODY)
    row = trace.row("sleep")
    assert (row["count"], row["unknown_ns"]) == (5, 0)
    assert sorted(end["blocked_ns"] for end in trace.events("end"))[2] >= 19 * MS
    assert row["running_ns"] < row["blocked_ns"] / 4
    assert re.search("without root: no wake-ups.*sudo", trace.summary)


def test_sharing_a_cpu_is_runnable_and_agrees_with_schedstat():
    trace = record(program("scheduling"), "compete", **AS_NOBODY)
    (kernel,) = trace.told
    row = trace.row("compete")
    assert row["runnable_ns"] > row["running_ns"] / 2
    assert row["running_ns"] == pytest.approx(kernel["running_ns"], rel=0.05)
    assert row["runnable_ns"] == pytest.approx(kernel["runnable_ns"], rel=0.05)


def test_sched_none():
    trace = record(program("scheduling"), "sleep", options=["--sched", "none"], **AS_NOBODY)
    row = trace.row("sleep")
    assert trace.info["sched_events"] == 0
    assert row["unknown_ns"] == row["total_ns"] >= 100 * MS


def test_perf_refused():
    command = (seatrace_binary(), "record", "--", program("family"), "daemon")
    result = run(program("refuse_perf"), *command, **AS_NOBODY)
    assert re.search("perf refuses.*not permitted.*not split", result.stderr)
    trace = Trace(Path("seatrace.data"))
    assert trace.counts == {"parent": 1000, "daemon": 1000}
    assert trace.info["sched_events"] == 0
    assert all(row["unknown_ns"] == row["total_ns"] for row in trace.report)


@pytest.mark.only_in_guest
def test_debians_default_keeps_the_tasks_and_names_the_fix():
    PARANOID.write_text("3")
    trace = record(program("family"), "daemon", **AS_NOBODY)
    assert "set kernel.perf_event_paranoid to 2, or use sudo" in trace.summary
    assert trace.counts == {"parent": 1000, "daemon": 1000}
    assert all(row["unknown_ns"] == row["total_ns"] for row in trace.report)


@pytest.mark.parametrize("lives_on", [True, False], ids=["reported-in-the-ring", "at-the-end"])
def test_lost_switches_are_counted(lives_on):
    """The command stops the recorder, and overfills a ring with 2 records for each of its naps."""
    script = (
        "import os, signal, time\n"
        "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
        "os.kill(os.getppid(), signal.SIGSTOP)\n"
        "for _ in range(3000): time.sleep(0.00005)\n"
        f"if {lives_on}: os.kill(os.getppid(), signal.SIGCONT); time.sleep(0.2)\n"
        "print(flush=True)\n"
    )
    recorder = Recorder("--buffer-size", "64K", "--", "/usr/bin/python3", "-c", script, **AS_NOBODY)
    recorder.process.stdout.readline()
    recorder.process.send_signal(signal.SIGCONT)
    trace = recorder.wait()
    lost = trace.info["lost_events"]
    assert lost > 0
    assert trace.info["sched_events"] + lost >= 5000
    assert f"lost {lost:,} scheduler events" in trace.summary


def test_start_paused():
    trace = record(program("annotations"), "paused", options=["--start-paused"], **AS_NOBODY)
    assert trace.counts == {"after": 7}


@pytest.mark.parametrize("options", [[], ["--sync"], ["--heap"]], ids=str)
def test_options_choose_the_same_events_as_with_root(options):
    with_root = record(program("conformance"), options=options)
    without = record(program("conformance"), options=options, **AS_NOBODY)
    assert without.info["itt_events"] == with_root.info["itt_events"] > 0


def test_options_are_added_to_the_features_of_the_user():
    command = ("sh", "-c", "echo $INTEL_SEA_FEATURES")
    env = {"INTEL_SEA_FEATURES": "stack"}
    trace = record(*command, options=["--sync", "--heap"], env=env, **AS_NOBODY)
    assert trace.output.split() == ["stack", "sync", "heap"]
    assert b"features=stack sync heap\0" in trace.path.read_bytes()


def test_standard_output_carries_only_the_trace():
    with open("piped.data", "wb") as file:
        command = ("record", "-o", "-", "--", program("family"), "child")
        result = seatrace(*command, stdout=file, **AS_NOBODY)
    assert '"child"' in result.stderr
    assert Trace(Path("piped.data")).counts == {"child": 1000}


def test_duration_cuts_off_a_busy_command():
    feeder = start("sh", "-c", "while echo emit work 1000; do sleep 0.001; done")
    trace = record(program("server"), options=["-d", "500ms"], stdin=feeder.stdout, **AS_NOBODY)
    assert trace.info["complete"]
    assert trace.counts["work"] >= 100
    assert trace.info["duration_ns"] >= 500 * MS
    assert f"recorded {trace.info['itt_events']:,} ITT events" in trace.summary


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_signal_ends_the_recording_and_then_the_command(how):
    recorder = start_server()
    recorder.process.send_signal(how)
    recorder.process.wait()
    assert recorder.wait(status=128 + how).counts == {"work": 1000}


def test_command_inherits_no_descriptor_of_the_recorder():
    recorder = Recorder("--", "sh", "-c", "ls /proc/$$/fd", **AS_NOBODY)
    assert recorder.wait().output.split() == ["0", "1", "2"]


def test_command_not_found():
    assert "absent" in seatrace("record", "--", "./absent", status=127, **AS_NOBODY).stderr


def test_folder_outlives_a_killed_recorder():
    recorder = start_server()
    recorder.process.kill()
    said = recorder.process.communicate()[1]
    folder = Path(re.search(r"wait in (\S+),", said)[1])
    assert folder.stat().st_mode & 0o777 == 0o700
    assert Trace(folder.rename("kept")).counts == {"work": 1000}


def test_folder_is_kept_if_the_trace_cannot_be_written():
    read_end, write_end = os.pipe()
    recorder = Recorder("-o", "-", "--", program("server"), stdout=write_end, **AS_NOBODY)
    os.close(read_end)
    os.close(write_end)
    said = recorder.process.communicate("emit work 1000\n")[1]
    assert recorder.process.returncode == 125
    folder = Path(re.search(r"kept in (\S+);", said)[1])
    assert Trace(folder.rename("kept")).counts == {"work": 1000}


def test_removal_follows_no_link():
    os.mkdir("precious")
    os.chmod("precious", 0o777)
    Path("precious/file").touch()
    script = '"$0" child; ln -s "$PWD/precious" "$TMPDIR"/seatrace-*/'
    assert record("sh", "-c", script, program("family"), **AS_NOBODY).counts == {"child": 1000}
    assert os.listdir("precious") == ["file"]


def test_a_child_that_outlives_the_recording_fills_no_folder():
    script = 'exec 3<&0; (read line <&3; "$0" child) &'
    options = ("--no-children", "--", "sh", "-c", script, program("family"))
    recorder = Recorder(*options, **AS_NOBODY)
    recorder.process.wait()
    assert recorder.process.communicate("go\n")[0].count('"child"') == 1
    (left,) = Path("tmp").iterdir()
    assert left.read_bytes() == b""
    left.unlink()


def test_exec_from_a_second_thread():
    script = (
        "import os, sys, threading, time\n"
        "threading.Thread(target=os.execv, args=(sys.argv[1], sys.argv[1:])).start()\n"
        "time.sleep(60)\n"
    )
    trace = record("/usr/bin/python3", "-c", script, program("family"), "child", **AS_NOBODY)
    assert_is_whole(trace, trace.told)
    assert [event["thread"] for event in trace.events("exec")] == ["python3", "family"]


@pytest.mark.second_tier
def test_perfetto_loads_it():
    trace = record(program("scheduling"), "sleep", **AS_NOBODY)
    tasks, sleeps = perfetto_sql(
        trace.export(),
        "select count(*) from slice where name = 'sleep'",
        "select count(*) >= 5 from thread_state where state = 'S'",
    )
    assert (tasks, sleeps) == ([[5]], [[1]])
