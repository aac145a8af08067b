# SPDX-License-Identifier: BSD-3-Clause
"""`why` finds causes that were planted in real programs, and measures them as the program does."""

import json
import os
from pathlib import Path
from statistics import median

import pytest

from harness import program, record, seatrace

SLOW_REQUEST = 9
MS = 1_000_000


def why(trace, *options):
    instances = json.loads(seatrace("why", trace.path, "--json", *options).stdout)["instances"]
    durations = [instance["duration_ns"] for instance in instances]
    assert durations == sorted(durations, reverse=True)
    for instance in instances:
        parts = ("running_ns", "runnable_ns", "blocked_ns", "unknown_ns")
        assert sum(instance[part] for part in parts) == instance["duration_ns"]
        sizes = [cause["ns"] for cause in instance["causes"]]
        assert sizes == sorted(sizes, reverse=True)
    return instances


def requests(trace):
    told = [line for line in trace.told if "request" in line]
    return [it | {"blocked": it["wall"] - it["running"] - it["runnable"]} for it in told]


def measured_delay(trace, measure):
    times = [request[measure] for request in requests(trace)]
    return times[SLOW_REQUEST] - median(times)


def thread(trace, name):
    (told,) = (line for line in trace.told if line.get("thread") == name)
    return told


def assert_by(cause, culprit, task):
    assert {key: cause["by"][key] for key in culprit} == culprit
    assert cause["by"]["task"] == task


def first_cause(trace, kind, reason, measure=None, task=None):
    instance = why(trace, *(("--task", task) if task else ()))[0]
    assert task or instance["name"] == "request"
    assert instance["outlier"]
    cause = instance["causes"][0]
    assert (cause["kind"], cause["reason"]) == (kind, reason)
    # The program cannot tell its planted rivals from whatever else wants the CPU.
    found = sum(it["ns"] for it in instance["causes"] if it["reason"] == reason)
    found = found if reason == "cpu_taken" else cause["ns"]
    # The program reads its clocks on both sides of each edge of the task, and can wait in between.
    measure = measure or kind
    measures = ["runnable_inside", "runnable"] if measure == "runnable" else [measure]
    delays = [measured_delay(trace, each) for each in measures]
    assert 0.9 * min(delays) <= found <= 1.1 * max(delays)
    assert cause["ns"] > found / 2
    return instance, cause


def test_cpu_hog():
    trace = record(program("causes"), "hog")
    _, cause = first_cause(trace, "runnable", "cpu_taken", task="request")
    assert_by(cause, thread(trace, "backup"), "compress")


def test_culprit_outside_the_filter():
    trace = record(program("causes"), "hog")
    (instance,) = why(trace, "--pid", thread(trace, "server")["pid"], "-n", 1)
    assert_by(instance["causes"][0], thread(trace, "backup"), "compress")


def test_mutex_holder():
    trace = record(program("causes"), "mutex", options=["--sync"])
    _, cause = first_cause(trace, "blocked", "thread")
    assert_by(cause, thread(trace, "db-1"), "checkpoint")
    assert cause["sync"] == "journal"


def test_holder_that_is_preempted():
    trace = record(program("causes"), "preempted-holder")
    _, cause = first_cause(trace, "blocked", "thread")
    assert_by(cause, thread(trace, "db-1"), "checkpoint")
    (link,) = cause["chain"]
    assert link["kind"] == "runnable"
    assert link["ns"] == pytest.approx(cause["ns"], rel=0.1)
    assert_by(link, thread(trace, "backup"), "compress")
    text = seatrace("why", trace.path).stdout
    places = [text.index(f"`{name}`") for name in ("request", "db-1", "checkpoint", "backup")]
    assert places == sorted(places)


def test_pipe_from_another_process():
    trace = record(program("causes"), "pipe")
    _, cause = first_cause(trace, "blocked", "thread")
    assert_by(cause, thread(trace, "producer"), "produce")


def test_timer_is_not_blamed_on_the_thread_that_it_interrupts():
    _, cause = first_cause(record(program("causes"), "timer"), "blocked", "timer")
    assert (cause["by"], cause["object"]) == (None, "its own timer")


def test_fsync():
    first_cause(record(program("causes"), "fsync"), "blocked", "disk")


def test_more_work_in_one_child():
    trace = record(program("causes"), "child-task")
    _, cause = first_cause(trace, "running", "work")
    assert cause["task"] == "parse"
    assert "parse" not in [instance["name"] for instance in why(trace)]


def test_oversubscription():
    trace = record(program("causes"), "oversubscription")
    instance, cause = first_cause(trace, "runnable", "cpu_taken")
    assert instance["oversubscribed"]
    assert cause["by"]["pid"] == instance["pid"]
    assert cause["by"]["threads"] >= 3
    assert "More threads were runnable than there were CPUs" in seatrace("why", trace.path).stdout


# The emulated CPUs take turns, so in a guest no two threads keep pace.
@pytest.mark.only_on_host
@pytest.mark.parametrize("task", [None, "solve parallel*"])
@pytest.mark.parametrize(
    ("scenario", "kind", "reason", "culprit"),
    [("more-work", "running", "work", "worker"), ("loses-cpu", "runnable", "cpu_taken", "backup")],
)
def test_openmp_straggler(scenario, kind, reason, culprit, task):
    trace = record(program("openmp_straggler"), scenario, env={"OMP_PROC_BIND": "true"})
    instance, cause = first_cause(trace, kind, reason, "wall", task)
    assert instance["last"]["tid"] == thread(trace, "worker")["tid"]
    assert (instance["last"]["kind"], instance["last"]["threads"]) == (kind, 2)
    assert instance["last"]["late_ns"] == pytest.approx(measured_delay(trace, "wall"), rel=0.1)
    assert cause["by"]["tid"] == thread(trace, culprit)["tid"]


@pytest.mark.only_on_host
def test_tbb_straggler():
    trace = record(program("tbb_straggler"))
    instance, cause = first_cause(trace, "running", "work", "wall", "tbb_parallel_for")
    assert instance["count"] == len(requests(trace))
    assert instance["last"]["tid"] == cause["tid"] == thread(trace, "worker")["tid"]
    assert instance["last"]["kind"] == "running"


@pytest.mark.only_in_guest
def test_cgroup_throttling():
    root = Path("/sys/fs/cgroup")
    (root / "cgroup.subtree_control").write_text("+cpu")
    (group := root / f"quota-{os.getpid()}").mkdir()
    enter = f'echo $$ > {group}/cgroup.procs && exec "$0" throttling'
    trace = record("sh", "-c", enter, program("causes"), env={"QUOTA_FILE": group / "cpu.max"})
    group.rmdir()
    _, cause = first_cause(trace, "runnable", "throttled", "wall")
    assert cause["by"] is None


def test_no_cause_blames_nobody():
    trace = record(program("causes"), "nothing")
    # The machine may be busy, so a wait that the program has measured itself is allowed.
    waited = max(request["runnable"] for request in requests(trace))
    instances = why(trace)
    assert instances
    for instance in instances:
        assert {cause["kind"] for cause in instance["causes"]} <= {"running", "runnable"}
        assert sum(cause["ns"] for cause in instance["causes"] if cause["by"]) <= waited + MS / 10
        assert instance["last"] is None


def test_without_scheduler_data():
    trace = record(program("causes"), "timer", options=["--sched", "none"])
    instance = why(trace)[0]
    assert (instance["causes"], instance["unknown_ns"]) == ([], instance["duration_ns"])
    assert "no scheduler data" in seatrace("why", trace.path).stdout


def test_selection():
    trace = record(program("causes"), "child-task")
    assert [it["name"] for it in why(trace, "--task", "test:ren*", "-n", 3)] == ["render"] * 3
    assert len(why(trace, "--task", "request", "-n", 100)) == len(requests(trace))
    assert "no task matches 'typo'" in seatrace("why", trace.path, "--task", "typo").stderr
    assert "from 1 to" in seatrace("why", trace.path, "-n", 0, status=2).stderr
