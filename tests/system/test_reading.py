# SPDX-License-Identifier: BSD-3-Clause
"""The reading commands agree with each other on a real recording."""

import json
import os

import pytest

from harness import BUILD, NOBODY, TOP, Trace, record, run, seatrace, start

STEPS = dict.fromkeys(["request", "fetch", "compute", "commit"], 60)


@pytest.fixture
def trace():
    return record(BUILD / "examples/pipeline")


def test_info_dump_and_report_agree(trace):
    assert trace.counts == STEPS
    assert trace.info["itt_events"] == len(trace.events("begin", "end")) == 480
    assert trace.info["sched_events"] == len(trace.events("switch", "wake"))
    assert trace.info["events"] == trace.info["itt_events"] + trace.info["sched_events"]
    assert [process["name"] for process in trace.info["processes"]] == ["pipeline"]
    times = [event["time_ns"] for event in trace.dump]
    assert times == sorted(times)
    for row in trace.report:
        ends = trace.events("end", name=row["name"])
        for state in ("running_ns", "runnable_ns", "blocked_ns"):
            assert row[state] == sum(end[state] for end in ends)
        assert row["max_ns"] == max(end["duration_ns"] for end in ends)


def test_example_shows_each_state(trace):
    fetch, compute = trace.row("fetch"), trace.row("compute")
    assert fetch["blocked_ns"] > fetch["running_ns"]
    assert min(compute["running_ns"], compute["runnable_ns"]) > compute["blocked_ns"]


def test_a_time_of_day_lies_after_the_start_unless_it_is_just_before():
    def report(time):
        sample = TOP / "tests/samples/v1/kernel.data"  # from 15:36:25.085
        return seatrace("report", sample, "--from", time, env={"TZ": "UTC"})

    assert report("15:00").stdout == report("0").stdout != report("15:36:25.5").stdout
    assert "--from is past" in report("04:00").stderr


def test_text_output_needs_no_privileges(trace):
    os.chmod(".", 0o755)
    trace.path.chmod(0o644)
    for command, word in [("info", "pipeline"), ("dump", "worker-1"), ("report", "compute")]:
        assert word in seatrace(command, trace.path, user=NOBODY.pw_uid).stdout


def test_trace_from_a_pipe(trace):
    with open(trace.path, "rb") as file:
        pipe = start("cat", stdin=file).stdout
        assert (
            json.loads(seatrace("report", "-", "--json", stdin=pipe).stdout)["tasks"]
            == trace.report
        )


def test_cut_off_file_opens_as_incomplete(trace):
    os.truncate(trace.path, trace.path.stat().st_size - 1)
    cut = Trace(trace.path)
    assert not cut.info["complete"]
    assert cut.info["itt_events"] > 0


def test_demo_prints_a_report(tmp_path):
    """It records into its build folder, so it gets a copy with a collector of its own."""
    run("cp", "-a", *(BUILD / part for part in ("gen", "obj", "bin", "lib")), tmp_path)
    report = run(TOP / "tools/demo", env={"O": tmp_path}).stdout
    table = report[report.lower().index("runnable") :]
    assert [task for task in ("checkout", "commit", "checkpoint") if task not in table] == []
    assert "`checkout` took" in report
