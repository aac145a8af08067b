# SPDX-License-Identifier: BSD-3-Clause
"""INTEL_SEA_SAVE_TO keeps every event, however the program goes on or ends."""

import signal
from pathlib import Path

import pytest

from harness import Trace, attach, program, run, start
from harness.saving import KILLED, OUT, save, saving_options


def assert_clean(trace):
    assert trace.info["complete"]
    assert trace.info["lost_events"] == 0
    assert not any(trace.info["anomalies"].values())


@pytest.mark.parametrize(
    ("ending", "status", "more"),
    [
        ("sigkill", KILLED, {}),
        ("sigsegv", -signal.SIGSEGV, {}),
        ("_exit", 0, {}),
        ("exec", 0, {}),
        ("exec-self", 0, {"after exec": 1000}),
        ("atexit", 0, {"late": 10}),
    ],
)
def test_every_ending_keeps_every_task(ending, status, more):
    run(program("endings"), ending, status=status, **saving_options())
    trace = Trace(OUT)
    assert trace.counts == {"work": 1000} | more
    assert trace.info["host"]["sched"] == "none"
    assert trace.info["host"]["command"].endswith(f"endings {ending}")
    assert_clean(trace)


@pytest.mark.parametrize("how", ["fork", "clone"])
def test_killed_children_record_under_their_own_ids(how):
    trace = save(f"tasks:parent:400 {how}:child:1000 tasks:parent:600 kill")
    assert trace.counts == {"parent": 1000, "child": 1000}
    assert_clean(trace)
    for name in ("parent", "child"):
        ((pid, tid),) = {(event["pid"], event["tid"]) for event in trace.events("end", name=name)}
        assert pid == tid
        assert Trace(OUT / f"run-{pid}").counts == {name: 1000}
    threads = [thread for process in trace.info["processes"] for thread in process["threads"]]
    assert sorted(thread["name"] for thread in threads) == ["child", "saving"]


def test_threads_hand_their_files_on():
    trace = save("thread:short:10 " * 300 + "kill")
    assert trace.counts == {"short": 3000}
    assert len({event["tid"] for event in trace.events("end", thread="short")}) == 300
    assert len(list(OUT.glob("*/*.lane"))) <= 2


def test_busy_threads_and_many_names():
    trace = save("threads:busy:50000 names:name:9000 fork:child:1 kill")
    assert trace.counts == {"busy": 400000, "child": 1} | {f"name {i}": 1 for i in range(9000)}
    assert_clean(trace)


def test_many_threads_at_one_time():
    trace = save("crowd:member:500 kill")
    assert trace.counts == {"member": 500}
    assert_clean(trace)


def test_signal_handlers():
    trace = save("tasks:first:1 interrupted:work:500 kill")
    assert trace.counts == trace.told[0] | {"first": 1}
    assert_clean(trace)


def test_a_kill_at_any_moment_doubles_and_drops_nothing():
    for attempt in range(10):
        folder = Path(f"try{attempt}")
        options = saving_options(SAVE_TO=folder / "run")
        process = start(program("saving"), "forever:work:5000", **options)
        process.stdout.readline()
        process.kill()
        process.wait()
        trace = Trace(folder)
        assert trace.counts["work"] == trace.info["itt_events"] // 2 >= 5000
        # The thread's own count of its events, from the batch in its lane.
        fill = next(folder.glob("*/*.lane")).read_bytes()[8:16]
        assert trace.info["itt_events"] == int.from_bytes(fill, "little") >> 16
        assert_clean(trace)


@pytest.mark.parametrize("milliseconds", [1, 150])
def test_times_are_right_after_sigkill(milliseconds):
    trace = save(f"timed:nap:{milliseconds} kill")
    (told,) = trace.told
    assert told["least"] - 20000 <= trace.row("nap")["total_ns"] <= told["most"] + 20000


def test_a_recorder_and_the_folder_both_get_everything():
    steps = "tasks:early:10 wait tasks:both:20000 fork:child:1000 thread:thread:1000 kill"
    process = start(program("saving"), *steps.split(), **saving_options())
    process.stdout.readline()
    assert Trace(OUT).counts == {"early": 10}
    recorder = attach(process.pid)
    process.communicate("\n")
    both = {"both": 20000, "child": 1000, "thread": 1000}
    assert recorder.wait().counts == both
    assert Trace(OUT).counts == both | {"early": 10}


def test_the_program_can_close_and_reuse_every_descriptor():
    trace = save("tasks:work:20000 reuse:own tasks:work:20000 names:name:3000")
    assert trace.counts["work"] == 40000
    assert Path("own").read_bytes() == b""


def test_functions_are_named():
    assert save("function kill").counts == {"function_task": 1}


@pytest.mark.parametrize(("prefix", "pattern"), [("run", "run-*"), ("a/b/", "a/b/pid-*")])
def test_prefixes(prefix, pattern):
    save("tasks:work:5", SAVE_TO=prefix)
    (folder,) = Path().glob(pattern)
    assert folder.stat().st_mode & 0o777 == 0o700
    assert Trace(folder).counts == {"work": 5}
