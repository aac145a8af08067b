# SPDX-License-Identifier: BSD-3-Clause
"""`record -g` and `-F` give the stacks of real programs, by name."""

import json
import os
import shutil
import signal
from collections import Counter

import pytest

from harness import NOBODY, Recorder, attach, program, record, run, seatrace, start

NAPS = 20
DEPTH = 20
MS = 1_000_000


def functions(event, kernel=False):
    return [frame["function"] for frame in event["stack"] if frame["kernel"] == kernel]


def through(trace, function, type="blocked"):
    return [event for event in trace.events(type) if function in functions(event)]


def callers(trace, function):
    """How often each function called this one, in the stacks that blocked."""
    stacks = map(functions, through(trace, function))
    return Counter(stack[stack.index(function) + 1] for stack in stacks)


def first_cause(trace):
    return json.loads(seatrace("why", trace.path, "--json").stdout)["instances"][0]["causes"][0]


@pytest.mark.also_in_guest
def test_blocking_stacks_and_samples():
    trace = record(program("stacks"), "rest", options=["-g", "-F", 999])
    naps = through(trace, "nap")
    assert len(naps) == NAPS
    for nap in naps:
        assert nap["task"] == "rest"
        assert functions(nap, kernel=True)[0] == "__schedule"
        assert "do_nanosleep" in functions(nap, kernel=True)
        assert {"rest", "main", "_start"} <= set(functions(nap))
    assert sum(nap["duration_ns"] for nap in naps) <= trace.row("rest")["blocked_ns"]
    assert trace.info["samples"] == len(trace.events("sample"))
    assert trace.info["lost"]["stack"] == 0
    assert "warning" not in trace.summary


def test_samples_measure_the_targets_time_alone():
    bystander = start(program("stacks"), "crunch")
    trace = record(program("stacks"), "crunch", options=["-F", 1000])
    samples = trace.events("sample", task="crunch")
    assert len(samples) * MS == pytest.approx(trace.row("crunch")["running_ns"], rel=0.25)
    assert len(through(trace, "crunch", "sample")) >= 0.95 * len(samples)
    assert bystander.pid not in {sample["pid"] for sample in trace.events("sample")}
    assert (trace.info["sample_hz"], trace.info["blocking_stacks"]) == (1000, 0)
    assert "samples at 1000 Hz" in seatrace("info", trace.path).stdout
    assert 'task="crunch" stack=["crunch",' in seatrace("dump", trace.path).stdout


def test_no_stacks_unless_asked():
    trace = record(program("stacks"), "rest")
    assert trace.events("blocked", "sample") == []


def test_why_names_the_function_that_blocked():
    trace = record(program("causes"), "mutex", options=["-g"])
    assert "write_to_journal" in first_cause(trace)["stack"]
    assert "write_to_journal" in seatrace("why", trace.path).stdout


def test_why_names_the_function_that_ran():
    trace = record(program("causes"), "child-task", options=["-F", 999])
    assert first_cause(trace)["functions"][0]["name"].startswith("backtrack")


def test_running_process_whose_file_is_gone():
    copy = shutil.copy(program("stacks"), "./copy")
    process = start(copy, "attend")
    process.stdout.readline()
    os.remove(copy)
    recorder = attach(process.pid, options=["-g"])
    process.communicate("\n")
    assert callers(recorder.wait(), "nap") == {"rest": NAPS}


def test_processes_that_exec_and_end_at_once():
    trace = record(program("stacks"), "children", options=["-g"])
    assert len({event["pid"] for event in through(trace, "brief")}) == NAPS


def test_late_library_with_a_separate_debug_file():
    run("objcopy", "--only-keep-debug", program("stacks_plugin.so"), "plugin.debug")
    run("objcopy", "-S", "--add-gnu-debuglink=plugin.debug", program("stacks_plugin.so"), "p.so")
    trace = record(program("stacks"), "plugin", "./p.so", options=["-g"])

    # With a FIFO in the debug file's place, only the offset is left.
    os.remove("plugin.debug")
    os.mkfifo("plugin.debug")
    stripped = record(program("stacks"), "plugin", "./p.so", options=["-g"])
    os.remove("p.so")

    assert callers(trace, "nap") == {"plugin::relay(void (*)())": NAPS}
    ((caller, count),) = callers(stripped, "nap").items()
    assert (caller[:7], count) == ("p.so+0x", NAPS)
    assert callers(stripped, caller) == {"enter_plugin": NAPS}


def test_methods_of_the_itt_jit_api():
    trace = record(program("stacks"), "itt-jit", options=["-g"])
    assert callers(trace, "nap") == {"first": NAPS, "second": NAPS}


def test_files_and_perf_map_of_a_container():
    script = 'exec <"$0"; mount -t tmpfs none /tmp; cat >/tmp/a; chmod +x /tmp/a; /tmp/a perf-jit'
    unshare = ("unshare", "--mount", "--pid", "--fork")
    trace = record(*unshare, "sh", "-ec", script, program("stacks"), options=["-g"])
    assert callers(trace, "nap") == {"JS:*hot a@b.js": NAPS}


def test_frame_pointers_reach_beyond_the_copy():
    trace = record(program("stacks-framed"), "deep", options=["-F", 999])
    stacks = [functions(sample) for sample in through(trace, "crunch", "sample")]
    innermost = [stack for stack in stacks if stack[0] == "crunch"]
    assert {(stack.count("descend"), "main" in stack) for stack in innermost} == {(DEPTH, True)}
    assert "warning" not in trace.summary


def test_missing_frame_pointers_get_a_warning():
    trace = record(program("stacks"), "deep", options=["-F", 999])
    assert f"frame pointers are missing, as in {program('stacks')}" in trace.summary
    assert through(trace, "descend", "sample")


def test_lost_stacks_are_counted():
    options = ("-g", "--sched", "target", "--buffer-size", "1M")
    recorder = Recorder(*options, "--", program("stacks"), "storm")
    recorder.process.stdout.readline()
    recorder.process.send_signal(signal.SIGSTOP)
    print(file=recorder.process.stdin, flush=True)
    recorder.process.stdout.readline()
    recorder.process.send_signal(signal.SIGCONT)
    trace = recorder.wait()

    lost = trace.info["lost"]["stack"]
    sleeps = [event for event in trace.events("switch") if event["state"] in "SDI"]
    (pid,) = {event["pid"] for event in trace.events("blocked")}
    assert trace.info["lost_events"] == 0 < lost
    assert trace.info["blocking_stacks"] + lost == sum(it["pid"] == pid for it in sleeps)
    assert f"lost {lost:,} stacks" in trace.summary
    assert f"stacks: {lost:,}" in seatrace("info", trace.path).stdout
    said = seatrace("export", trace.path, "-f", "folded", "-o", "out").stderr
    assert f"lost {sum(trace.info['lost'].values()):,} events" in said


@pytest.mark.parametrize("option", ["-g", "-F99"])
def test_without_root(option):
    os.chmod(".", 0o777)
    nobody = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []}
    result = seatrace("record", option, "--", "touch", "ran", status=125, **nobody)
    assert "-g and -F need root" in result.stderr
    assert os.listdir() == []


@pytest.mark.parametrize("options", ["-F 0", "-F 10001", "-F fast", "-g --sched none"])
def test_bad_options(options):
    result = seatrace("record", *options.split(), "--", "true", status=2)
    assert options[:2] in result.stderr
