# SPDX-License-Identifier: BSD-3-Clause
"""Ftrace's text and trace-cmd's files, opened as traces."""

import gzip
import json
import os
import random
import re
from pathlib import Path

import pytest

from harness import collector, program, record, run, seatrace, seatrace_binary, start
from harness.awkward import NAMES
from harness.trace import Trace

EVENTS = "sched_switch sched_waking sched_wakeup sched_wakeup_new sched_process_* task:*"
TASKS = {"outer": 500, "inner": 1000, "request": 30, "region": 1}
SPLIT = ("running_ns", "runnable_ns", "blocked_ns", "unknown_ns")


def marking(marker):
    return {
        "INTEL_LIBITTNOTIFY64": collector(),
        "INTEL_SEA_FEATURES": "systrace",
        "SEATRACE_TRACE_MARKER": marker,
    }


def trace_in(instance, *command):
    """Records the command and nothing else."""
    (instance / "options/event-fork").write_text("1")
    script = 'echo $$ > $0/set_event_pid; echo "$EVENTS" > $0/set_event; "$@"; true'
    events = EVENTS.replace("sched_process_*", "sched_process_fork sched_process_exec")
    env = marking(instance / "trace_marker") | {"EVENTS": f"{events} sched_process_exit"}
    run("sh", "-ec", script, instance, *command, env=env)
    (instance / "tracing_on").write_text("0")
    return (instance / "trace").read_text()


def opened(content, name="input"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Trace(Path(name))


def complaint(content, status=0):
    return seatrace("report", opened(content).path, status=status).stderr


def line(tid, us, text, cpu=0, flags="....."):
    return f"{'app':>16}-{tid:<7} [{cpu:03}] {flags} 5.{us:06}: {text}\n"


def mark(tid, us, text, cpu=0):
    return line(tid, us, f"tracing_mark_write: {text}", cpu)


def switch(us, prev, state, after, cpu=0, comm="app"):
    text = f"prev_comm={comm} prev_pid={prev} prev_prio=120 prev_state={state} ==> "
    text += f"next_comm={comm} next_pid={after} next_prio=120"
    return line(prev, us, f"sched_switch: {text}", cpu)


def wake(us, event, tid, cpu=0, flags="d..2."):
    return line(9, us, f"{event}: comm=app pid={tid} prio=120 target_cpu=000", cpu, flags)


def split(row):
    return [round(row[part] / 1000) for part in SPLIT]


def test_a_recording_reads_the_same_however_it_was_saved(instance):
    text = trace_in(instance, program("traced"))
    expected = opened(text, "plain")
    assert expected.counts == TASKS
    assert expected.row("outer")["running_ns"] > 0
    assert len(expected.events("switch")) == text.count(" sched_switch: ")
    assert len(expected.events("wake")) == text.count(" sched_waking: ")
    assert len(expected.events("fork")) == 2
    assert len(expected.events("marker")) == 7
    assert len({event["pid"] for event in expected.events("begin")}) == 1

    page = '<!DOCTYPE html>\n<title>Android System Trace</title>\n<script>"' + "x" * 200000
    forms = {
        "crlf": text.replace("\n", "\r\n"),
        "cr": text.replace("\n", "\r"),
        "cr, then lf": text.replace("\n", "\r") + "\n",
        "utf-16 cr": text.replace("\n", "\r").encode("utf-16"),
        "bom": "\ufeff" + re.sub("(?m)^#.*\n", "", text),
        "utf-16": text.replace("\n", "\r\n").encode("utf-16"),
        "utf-16-be": ("\ufeff" + text).encode("utf-16-be"),
        "gzip": gzip.compress(text.encode()),
        "unended": text.rstrip("\n"),
        "unindented": re.sub("(?m)^ +", "", text),
        "page": f'{page}"</script>\n<script class="trace-data">\n{text}  </script>\n</html>\n',
        "old page": f'{page}"\nvar linuxPerfData = "\\\n' + text.replace("\n", "\\n\\\n") + '";\n',
    }
    for option, value in (("record-tgid", "1"), ("irq-info", "0")):
        (instance / "options" / option).write_text(value)
        forms[option] = (instance / "trace").read_text()
    pipe = os.open(instance / "trace_pipe", os.O_RDONLY | os.O_NONBLOCK)
    with open(pipe, "rb") as stream:
        forms["trace_pipe"] = stream.read()
    for name, content in forms.items():
        assert opened(content, name).report == expected.report, name
        assert seatrace("report", name).stderr == "", name


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("trace_clock", "counter", "count of ticks"),
        ("trace_clock", "uptime", "count of ticks"),
        ("options/latency-format", "1", "latency-format"),
    ],
)
def test_times_that_are_not_a_clocks_are_refused(instance, setting, value, cause):
    (instance / setting).write_text(value)
    assert re.search(rf"line \d+: .*{cause}", complaint(trace_in(instance, "true"), status=1))


def test_an_empty_recording_says_so(instance):
    assert "holds no ftrace events" in complaint((instance / "trace").read_text(), status=1)


def test_a_buffer_that_wrapped_counts_what_it_lost(instance):
    (instance / "buffer_size_kb").write_text("8")
    text = trace_in(instance, program("traced"))
    kept, written = map(int, re.search(r"written: (\d+)/(\d+)", text).groups())
    assert [loss["count"] for loss in opened(text).events("loss")] == [written - kept]


def test_our_export_reads_back():
    trace = record(program("exported"), *NAMES, "::global", options=["--sched", "target"])
    back = Trace(trace.export("systrace"))
    # The format has the states, and no place for the finer reasons.
    assert [row | {"reasons": None} for row in back.report] == [
        row | {"reasons": None} for row in trace.report
    ]
    for kind, key in (("marker", "name"), ("counter", "value"), ("metadata", "value")):
        assert [e[key] for e in back.events(kind)] == [e[key] for e in trace.events(kind)]
    assert seatrace("report", back.path).stderr == ""


def test_every_kind_of_loss_in_our_export_reads_back():
    text = mark(7, 1, "I|7|d:first")
    counts = {kind: n for n, kind in enumerate(opened(text).info["lost"], 1)}
    for kind, count in counts.items():
        text += f"# lost: what={kind} count={count} from=5.000002 to=5.000003\n"
    assert opened(text + mark(7, 4, "I|7|d:last")).info["lost"] == counts


def test_bare_fields_of_a_format_that_libtraceevent_cannot_parse():
    bare = switch(10, 7, 1, 9).replace(" ==>", "").replace("switch:", "switch: [FAILED TO PARSE]")
    text = mark(7, 0, "B|7|d:task") + bare + switch(70, 9, "R", 7) + mark(7, 75, "E")
    assert split(opened(text).row("task")) == [15, 0, 60, 0]


def test_a_task_that_our_export_cut_stays_cut():
    text = mark(7, 1, "B|7|d:whole") + mark(7, 2, "E|7") + mark(7, 3, "B|7|d:cut")
    trace = opened(text + mark(7, 4, "E|7||seatrace_cut=end") + mark(8, 9, "I|7|d:later"))
    assert trace.counts == {"whole": 1}
    assert [end["cut"] for end in trace.events("end", name="cut")] == [True]


@pytest.mark.parametrize("events", ["waking", "wakeup", "waking wakeup"])
@pytest.mark.parametrize(
    ("flags", "context"),
    [("d..2.", "thread"), ("dNh3", "hardirq"), ("d..h3..", "hardirq"), ("dNLs311", "softirq")],
)
def test_a_wake_up_counts_once(events, flags, context):
    text = mark(7, 0, "B|7|d:task") + switch(10, 7, "S", 9)
    text += "".join(wake(30, f"sched_{event}", 7, flags=flags) for event in events.split())
    trace = opened(text + switch(70, 9, "R+", 7) + mark(7, 75, "E"))
    assert split(trace.row("task")) == [15, 40, 20, 0]
    assert [event["context"] for event in trace.events("wake")] == [context]


def test_events_of_one_microsecond_keep_their_order():
    text = mark(7, 0, "B|7|d:task") + switch(10, 7, "S", 0) + wake(20, "sched_waking", 7, cpu=1)
    text += switch(20, 0, "R", 7) + switch(30, 7, "S", 0) + switch(50, 0, "R", 7)
    assert split(opened(text + mark(7, 50, "E|7")).row("task")) == [20, 0, 30, 0]


@pytest.mark.parametrize(
    "name", ["Web Content", "a-1 [0] 1.1: x", "-5", "[x] (y)", "a prev_pid=1", "a:1 [2] ==> b"]
)
def test_any_thread_name_is_read(name):
    short = f"sched_switch:         {name}:7 [120] S ==> {name}:8 [120]"
    for text in (switch(1, 7, "S", 8, comm=name), line(7, 1, short)):
        text += mark(8, 2, "B|8|task") + mark(8, 3, "E|8")
        trace = opened(text.replace(f"{'app':>16}", f"{name:>16}"))
        assert [(e["tid"], e["thread"]) for e in trace.events("begin")] == [(8, name)]
        assert split(trace.row("task")) == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("notice", "count"),
    [("CPU:0 [LOST 12 EVENTS]", 12), ("CPU:0 [12 EVENTS DROPPED]", 12), ("CPU:0 [LOST EVENTS]", 1)],
)
def test_no_task_is_paired_across_a_loss(notice, count):
    text = switch(0, 0, "R", 7) + mark(7, 1, "B|7|d:broken") + notice + "\n" + mark(7, 50, "E|7")
    trace = opened(text + mark(7, 60, "B|7|d:after") + mark(7, 70, "E|7"))
    assert trace.counts == {"after": 1}
    assert split(trace.row("after")) == [10, 0, 0, 0]
    assert [loss["count"] for loss in trace.events("loss")] == [count]


def test_states_are_unknown_until_every_cpu_has_begun():
    text = switch(0, 0, "R", 7) + mark(7, 1, "B|7|d:early") + mark(7, 11, "E|7")
    text += "##### CPU 1 buffer started ####\n" + switch(20, 0, "R", 8, cpu=1)
    trace = opened(text + mark(7, 30, "B|7|d:late") + mark(7, 40, "E|7"))
    assert split(trace.row("early")) == [0, 0, 0, 10]
    assert split(trace.row("late")) == [10, 0, 0, 0]


def test_a_recording_of_some_threads_has_the_states_of_those_that_mark():
    text = line(9, 0, "sched_process_fork: comm=app pid=9 child_comm=app child_pid=7")
    text += switch(1, 9, "S", 5) + switch(2, 6, "S", 7) + mark(7, 3, "B|7|task") + mark(7, 8, "E")
    trace = opened(text)
    assert split(trace.row("task")) == [5, 0, 0, 0]
    assert "--sched target" in seatrace("info", trace.path).stdout
    unmarked = seatrace("info", opened(re.sub(".*mark_write.*", "", text)).path).stdout
    assert "--sched all" in unmarked
    assert re.search("Host +unknown, 1 CPU\n", unmarked)


def test_markers_of_android_and_seapi():
    markers = [
        *("B|7|std::sort", "E", "B|7|a|b", "E|7", "B|7|load||io", "E|7|load|file=x;size=3|io"),
        *("S|7|one|1", "S|7|two|1", "F|7|one|1", "F|7|two|1", "S|7|hex|0xff", "F|7|hex|0xff"),
        *("G|7|lane|on lane|-4", "H|7|lane|-4", "I|7|ping", "N|7|lane|pong"),
        *("C|7|depth|-3", "C|7|rate|1.500000|io", "Begin of free text", "B|x", "C|7|a|b"),
    ]
    trace = opened("".join(mark(7, us, text) for us, text in enumerate(markers)))
    names = ["std::sort", "a|b", "load", "one", "two", "hex", "on lane"]
    assert trace.counts == dict.fromkeys(names, 1)
    assert trace.row("load")["domain"] == "io"
    assert [(e["key"], e["value"]) for e in trace.events("metadata")] == [
        ("file", "x"),
        ("size", 3),
    ]
    assert [event["name"] for event in trace.events("marker")] == ["ping", "pong"]
    assert [event["value"] for event in trace.events("counter")] == [-3, 1.5]


def test_other_events_are_kept_as_text():
    text = line(7, 1, "irq_handler_entry: irq=9 name=acpi") + mark(7, 2, "C|7|a|b")
    first, second = (json.dumps(event) for event in opened(text).events("kernel"))
    assert "irq_handler_entry" in first
    assert "acpi" in first
    assert "C|7|a|b" in second


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("$ cat trace\n", "not of the form"),
        (line(7, 3, "sched_switch: prev_comm=app prev_pid=x"), "fields of its sched_switch"),
        (mark(7, 3, "B|7|" + "x" * 300000), "longer than 64 KiB"),
        (mark(7, 3, "B|7|a\0b"), "NUL"),
        (switch(3, 7, "S", 8)[:-20], "ends in the middle"),
        (mark(7, 3, "C|7|d:level|12")[:-1], "may be cut"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named_and_the_rest_is_read(bad, cause):
    text = mark(7, 1, "B|7|d:task") + mark(7, 2, "E|7") + bad
    assert re.search(f"input: line 3 is left out: .*{cause}", complaint(text))
    assert opened(text).counts == {"task": 1}


def test_recordings_that_were_joined_are_refused():
    text = switch(900000, 7, "S", 8) + switch(1, 8, "S", 7) * 10
    assert "line 2: time goes back" in complaint(text, status=1)


@pytest.mark.parametrize(
    ("time", "cause"),
    [("1.000003", "goes back"), ("95.000003", "far ahead"), ("5000003", "count of ticks")],
)
def test_one_odd_time_costs_one_line(time, cause):
    odd = wake(3, "sched_waking", 8).replace("5.000003", time)
    text = switch(0, 0, "R", 7) + mark(7, 1, "B|7|task") + odd + switch(10, 7, "S", 0)
    text += switch(900000, 0, "R", 7) + switch(900010, 7, "S", 0) + mark(7, 900010, "E")
    assert re.search(f"line 3 is left out: .*{cause}", complaint(text))
    assert opened(text).row("task")["total_ns"] // 1000 == 900009
    assert len(opened(text).events("switch")) == 4


def test_a_bad_line_in_a_page_is_named():
    text = '<html>\n<script class="trace-data">\n' + mark(7, 1, "B|7|job") + "app-7 [0\n"
    said = complaint(text + mark(7, 2, "E") + "  </script>\n</html>\n")
    assert re.findall(r"line (\d+) is left out", said) == ["4"]


def test_an_old_page_with_its_dummy_line():
    lines = "# tracer: nop\n" + line(7, 100, "0: B|7|job") + line(7, 2100, "0: E")
    dummy = "dummy-0000  [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0"
    text = '<html><script>\nvar linuxPerfData = "\\\n' + lines.replace("\n", "\\n\\\n")
    text += dummy + '\\n";\n</script></html>\n'
    trace = opened(text)
    assert (trace.row("job")["total_ns"], trace.info["duration_ns"]) == (2_000_000, 2_000_000)
    assert complaint(text) == ""


@pytest.mark.parametrize(
    ("numbers", "states"),
    [
        ("4096 130 64 1026 512 1", "R+ D X I P S"),
        ("64 1024 260", "X R+ T"),
        ("0 128 256 64 0x10 2", "R I R+ P X D"),
    ],
)
def test_states_as_numbers_of_old_and_new_kernels(numbers, states):
    text = "".join(switch(i, 10 + i, n, 11 + i) for i, n in enumerate(numbers.split()))
    events = opened(text.replace(" ==>", "")).events("switch")
    assert [event["state"] for event in events] == states.split()


def test_flags_as_a_number():
    text = "".join(wake(i, "sched_waking", 7, flags=f"-{n:#x}") for i, n in enumerate((1, 9, 17)))
    events = opened(text.replace("] -", "]-")).events("wake")
    assert [event["context"] for event in events] == ["thread", "hardirq", "softirq"]


def test_threads_without_a_tgid_are_not_one_process():
    text = switch(0, 0, "R", 7) + mark(7, 1, "B|7|job") + switch(10, 7, "R", 20, comm="gzip")
    text += switch(30, 20, "S", 30, comm="cron") + switch(50, 30, "S", 7) + mark(7, 60, "E")
    assert [event["next_pid"] for event in opened(text).events("switch")] == [7, 20, 30, 7]


def test_the_process_dump_of_systrace_names_processes_and_joins_threads():
    text = "PROCESS DUMP\nUSER  PID  PPID  VSZ  RSS WCHAN  PC S NAME  COMM\n"
    text += "u0_a1  7  1  100  10 do_epoll  0 S org.example.camera.viewer  app_process\n"
    text += "USER  PID  TID CMD\nu0_a1  7  7 e.camera.viewer\nu0_a1  7  8 Render Thread\n"
    text += (mark(8, 1, "B|7|draw") + mark(8, 2, "E")).replace("  app-", "<...>-")
    (process,) = opened(text).info["processes"]
    assert (process["pid"], process["name"]) == (7, "org.example.camera.viewer")
    assert {"tid": 8, "name": "Render Thread"} in process["threads"]
    assert complaint(text) == ""


def test_a_cpus_frequency_is_a_counter():
    text = line(0, 1, "cpu_frequency: state=800000 cpu_id=1")
    trace = opened(text + line(7, 9, "cpu_frequency: state=2400000 cpu_id=1", cpu=1))
    expected = [("CPU 1 frequency (kHz)", khz) for khz in (800000, 2400000)]
    for each in (trace, Trace(trace.export("systrace"))):
        assert [(event["name"], event["value"]) for event in each.events("counter")] == expected
    events = json.loads(trace.export("chrome").read_text())["traceEvents"]
    assert [e["args"]["value"] for e in events if e["ph"] == "C"] == [800000, 2400000]


def test_times_since_1970():
    text = (mark(7, 1, "B|7|task") + mark(7, 9, "E")).replace(" 5.", " 1800000000.")
    assert opened(text).row("task")["total_ns"] == 8000


def test_damaged_text_never_crashes(instance):
    lines = trace_in(instance, program("traced")).encode().splitlines(keepends=True)
    rare = [text for text in lines if b":inner" not in text and b"E|" not in text][:400]
    chance = random.Random(5)
    for _ in range(20):
        text = bytearray(b"".join(rare))
        for _ in range(300):
            at = chance.randrange(20, len(text))
            text[at : at + chance.randrange(9)] = bytes(chance.sample(b"|: \\=-", 1))
        reader = start(seatrace_binary(), "report", opened(bytes(text)).path)
        assert "line" in reader.communicate()[1]
        assert reader.returncode in (0, 1)


def test_a_damaged_trace_dat_gets_a_message():
    chance = random.Random(5)
    for version in b"679":
        for size in (0, 10, 5000):
            head = b"\x17\x08Dtracing%c\0\0\x08\0\x10\0\0" % version
            assert "libtracecmd cannot read" in complaint(head + chance.randbytes(size), status=1)


@pytest.mark.only_in_guest
@pytest.mark.in_one_guest
@pytest.mark.patience(400)
def test_trace_cmd(tracefs):
    marker = tracefs / "instances/ours/trace_marker"
    env = marking(marker) | {"INTEL_SEA_SAVE_TO": Path("folder/run").resolve()}
    app = ["env", *(f"{name}={value}" for name, value in env.items()), program("traced")]
    events = ["-e", "sched_switch", "-e", "sched_waking", "-e", "sched_process_fork"]
    run("trace-cmd", "record", "-o", "7.dat", "-B", "ours", "-C", "mono", *events, *app)
    trace = Trace(Path("7.dat"))
    assert trace.counts == TASKS
    assert trace.row("outer")["unknown_ns"] == 0

    Path("report").write_text(run("trace-cmd", "report", "-t", "-l", "-i", "7.dat").stdout)
    assert Trace(Path("report")).report == trace.report

    seatrace("merge", "-o", "merged", "folder", "7.dat")
    merged = Trace(Path("merged"))
    assert merged.counts == TASKS
    assert merged.row("outer")["unknown_ns"] == 0

    run("trace-cmd", "record", "--file-version", "6", "-o", "6.dat", "-B", "ours", *events, *app)
    assert Trace(Path("6.dat")).counts == TASKS
    assert re.search("damaged", complaint(Path("7.dat").read_bytes()[:-3000], status=1))


@pytest.mark.parametrize(
    ("enter", "leave"),
    [
        ("sys_read(fd: 3, count: 1)", "sys_read -> 0x1"),
        ("sys_enter_read: fd: 3", "sys_exit_read: 0x1"),
    ],
)
def test_why_uses_system_calls_and_timers_where_they_were_recorded(enter, leave):
    expiry = "hrtimer_expire_entry: hrtimer=0000000012345678 function=tcp_pace_kick now=1"
    text = switch(0, 0, "R", 7) + line(7, 1, enter) + line(7, 2, leave)
    text += line(9, 3, "hrtimer_expire_exit: hrtimer=0000000012345678", 1)
    text += mark(7, 10, "B|7|request") + line(7, 11, enter) + switch(12, 7, "S", 0)
    text += line(9, 5000, expiry, 1) + wake(5001, "sched_waking", 7, 1, flags="")
    text += switch(5002, 0, "R", 7) + mark(7, 5003, "E|7")
    (instance,) = json.loads(seatrace("why", opened(text).path, "--json").stdout)["instances"]
    cause = instance["causes"][0]
    assert (cause["reason"], cause["by"]) == ("timer", None)
    assert (cause["syscall"], cause["object"]) == ("read", "TCP's pacing timer")
