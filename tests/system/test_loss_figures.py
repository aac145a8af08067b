# SPDX-License-Identifier: BSD-3-Clause
"""Whatever made a trace, its loss is counted in full and comes with advice that fits."""

import re
from pathlib import Path

import pytest

from harness import Trace, program, record, run, seatrace
from harness.saving import OUT, saving_options

# The parent is the recorder, which cannot empty its rings meanwhile.
STALL = 'kill -STOP $PPID; "$@"; kill -CONT $PPID'
CALLS = ["/usr/bin/python3", "-c", "import os\nfor _ in range(20000): os.getppid()"]


def warning(path):
    return seatrace("report", path).stderr


def test_the_summary_counts_what_the_reading_commands_do():
    options = ["-e", "syscalls:sys_enter_getppid", "--buffer-size", "64K", "--sched", "none"]
    trace = record("sh", "-c", STALL, "sh", *CALLS, options=options)
    lost = sum(trace.info["lost"].values())
    assert trace.info["lost"]["tracepoint"] > 0
    assert f", {lost:,} lost;" in trace.summary
    assert re.search(f"lost {lost:,} events.*--buffer-size", warning(trace.path))


def test_a_folder_is_not_told_of_buffers():
    script = 'mkdir disk && mount -t tmpfs -o size=100k tmpfs disk && "$0" tasks:work:100000'
    env = saving_options(SAVE_TO="disk/run")["env"]
    run("unshare", "--mount", "sh", "-c", f"{script} && cp -r disk out", program("saving"), env=env)
    assert re.search("lost .* events.*the disk had room", warning(OUT))


def test_imported_text_is_not_told_of_our_options():
    Path("text").write_text(
        "a 5 1.000000: 1000 cpu-clock: 12 f (a)\na 5 2.000000: PERF_RECORD_LOST lost 7\n"
    )
    assert re.search("lost 7 events.*the tracer that made it", warning("text"))


def test_perf_data_has_the_loss_that_follows_its_last_event():
    options = ["-m", 1, "-e", "syscalls:sys_enter_getppid", "--no-buildid", "-o", "perf.data"]
    run("perf", "record", *options, "--", "sh", "-c", STALL, "sh", *CALLS)
    stats = run("perf", "report", "--stats", "-i", "perf.data").stdout
    lost = sum(map(int, re.findall(r"LOST_SAMPLES events: +(\d+) *$", stats, re.M)))
    assert lost > 10000
    assert sum(Trace(Path("perf.data")).info["lost"].values()) == lost


FROM_PLUGIN = "a:5 [120] x ==> b:6 [120]"
FROM_KERNEL = "prev_comm=a prev_pid=5 prev_prio=1 prev_state=x ==> next_comm=b next_pid=6"


@pytest.mark.parametrize(
    ("switch", "blocked"), [(FROM_PLUGIN, 20000), (f"{FROM_KERNEL} next_prio=1", 0)]
)
def test_x_is_parked_from_the_plugin_and_dead_from_an_old_kernel(switch, blocked):
    lines = [
        "b-6 [000] 1.000000: sched_switch: b:6 [120] S ==> a:5 [120]",
        "a-5 [000] 1.000010: tracing_mark_write: B|5|work",
        f"a-5 [000] 1.000020: sched_switch: {switch}",
        "b-6 [000] 1.000040: sched_waking: comm=a pid=5 prio=120 target_cpu=000",
        "b-6 [000] 1.000050: sched_switch: b:6 [120] S ==> a:5 [120]",
        "a-5 [000] 1.000060: tracing_mark_write: E|5",
    ]
    Path("text").write_text("\n".join(lines) + "\n")
    assert sum(row["blocked_ns"] for row in Trace(Path("text")).report) == blocked
