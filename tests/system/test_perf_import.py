# SPDX-License-Identifier: BSD-3-Clause
"""perf.data and the text of `perf script` open as traces."""

import gzip
import json
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import Trace, collector, program, record, run, seatrace, seatrace_binary, start

SAMPLES = ("-k", "mono", "-g", "-e", "cpu-clock", "-F", 999)
ALL_RECORDS = ("--show-switch-events", "--show-task-events", "--show-lost-events")

TEXT = """\
my worker 2 10/11 [001]  100.000100:    1000000 cpu-clock:pppH:
\tffffffff816d92ca clear_page+0x6 ([kernel.kallsyms])
\t            1234 std::map<int, void (*)(int)>::at(int const&) const+0x1f (/opt/my app (v2)/a)
\t            1300 (anonymous namespace)::f(int)+0x1 (inlined)
\t            2000 [unknown] (/usr/lib/libx.so (deleted))
\t    7fc80ecf2ad7 [unknown] ([unknown])

my worker 2 10/11 [001]  100.000200: sched:sched_switch: my worker 2:11 [120] D ==> dd:12 [120]
\tffffffff816d0001 perf_trace_sched_switch+0x6 ([kernel.kallsyms])
\tffffffff816d0002 __schedule+0x6 ([kernel.kallsyms])
\t            1400 save+0x2 (/opt/a)

dd    12/12    [001]   100.000500: sched:sched_wakeup: my worker 2:11 [120] CPU:001
dd    12/12    [001]   100.000600: sched:sched_switch: dd:12 [120] R ==> my worker 2:11 [120]
\tffffffff816d0002 __schedule+0x6 ([kernel.kallsyms])

"""


@pytest.fixture(autouse=True)
def private_build_id_cache(monkeypatch):
    Path("perfconfig").write_text(f"[buildid]\ndir = {Path('build-ids').resolve()}\n")
    monkeypatch.setenv("PERF_CONFIG", str(Path("perfconfig").resolve()))


def perf_record(*options):
    return ("perf", "record", "-qNB", "--no-bpf-event", "-o", "perf.data", *options, "--")


def perf_script(*options):
    return from_text(run("perf", "script", "-i", "perf.data", *options).stdout)


def from_text(text):
    Path("perf.txt").write_bytes(text.encode())
    return Trace(Path("perf.txt"))


def functions(event):
    return [frame["function"] for frame in event["stack"]]


def stacks(trace):
    return Counter((event["tid"], *functions(event)) for event in trace.events("sample"))


def merge(*arguments):
    seatrace("merge", "-o", "merged.data", *arguments)
    return Trace(Path("merged.data"))


def test_merged_samples_fall_inside_their_task():
    own = record(*perf_record(*SAMPLES), program("stacks-framed"), "crunch")
    trace = merge(own.path, "perf.data")
    tasks = [event.get("task") for event in trace.events("sample") if "crunch" in functions(event)]
    assert len(tasks) > 100
    assert tasks.count("crunch") >= 0.99 * len(tasks)
    assert trace.counts == {"crunch": 1}
    assert trace.row("crunch")["running_ns"] == own.row("crunch")["running_ns"]
    assert ";main;crunch " in trace.export("folded").read_text()
    (instance,) = json.loads(seatrace("why", trace.path, "--json").stdout)["instances"]
    (cause,) = (cause for cause in instance["causes"] if cause["reason"] == "work")
    assert cause["functions"][0]["name"] == "crunch"

    # Text with no header does not tell its clock, nor by default the processes.
    samples = Counter((event["tid"], event.get("task")) for event in trace.events("sample"))
    text = perf_script("--ns").path
    assert "--clock mono" in seatrace("merge", "-o", "no", own.path, text, status=1).stderr
    trace = merge("--clock", "mono", own.path, text)
    assert Counter((event["tid"], event.get("task")) for event in trace.events("sample")) == samples
    assert "'tsc'" in seatrace("merge", "--clock", "tsc", "-o", "no", text, status=2).stderr


def test_merged_samples_keep_the_weights_of_their_rates():
    for name, pid, period, count in (("slow", 10, 10_000_000, 3), ("fast", 20, 1_000_000, 20)):
        lines = (
            f"{name} {pid}/{pid} [001] {100 + n * period / 1e9:.6f}: {period} cpu-clock:\n"
            f"\t1400 work+0x2 (/opt/{name})\n\n"
            for n in range(count)
        )
        Path(name).write_text("".join(lines))
    for order in (("slow", "fast"), ("fast", "slow")):
        trace = merge("--clock", "mono", *order)
        rows = [(row["process"], row["samples"], row["ns"]) for row in trace.section("functions")]
        assert rows == [("slow", 3, 30_000_000), ("fast", 20, 20_000_000)]
        folded = trace.export("folded").read_text().splitlines()
        assert sorted(folded) == ["fast;work 20000000", "slow;work 30000000"]


def test_perfs_own_clock_is_refused():
    own = record(*perf_record("-e", "cpu-clock"), program("stacks"), "crunch")
    error = seatrace("merge", "-o", "no", own.path, "perf.data", status=1).stderr
    assert "perf record -k mono" in error


@pytest.mark.parametrize("events", [("dummy",), ("sched:sched_switch", "-g")])
def test_a_folder_and_perfs_switches_give_a_split(events):
    env = {"INTEL_LIBITTNOTIFY64": collector(), "INTEL_SEA_SAVE_TO": "run"}
    options = ("-k", "mono", "--switch-events", "--sample-cpu", "-e", *events)
    run(*perf_record(*options), program("stacks"), "rest", env=env)
    row = merge(*Path().glob("run-*"), "perf.data").row("rest")
    assert row["unknown_ns"] == 0
    assert row["running_ns"] > 0
    assert row["blocked_ns"] >= 20 * 4_000_000


def test_every_way_of_printing_gives_the_same_samples():
    run(*perf_record(*SAMPLES, "--sample-cpu"), program("stacks-framed"), "crunch")
    trace = Trace(Path("perf.data"))
    count = len(run("perf", "script", "-i", "perf.data", "-GF", "tid").stdout.split())
    assert (trace.info["samples"], trace.info["sample_hz"]) == (count, 999)
    assert sum("crunch" in functions(event) for event in trace.events("sample")) > count / 2
    for options in [
        (),
        ("--ns", "--header", *ALL_RECORDS, "--show-mmap-events"),
        ("-F", "+pid,+misc,+tod"),
        ("--header", "-F", "comm,pid,tid,cpu,time,event,ip,sym,dso"),
        ("--header", "-F", "tid,time,period,ip,sym,dso"),
    ]:
        printed = perf_script(*options)
        assert (stacks(printed), printed.info["sample_hz"]) == (stacks(trace), 999), options
    leaves = Counter(stack[:2] for stack in stacks(trace).elements() if stack[1] == "crunch")
    assert leaves.items() <= stacks(perf_script("-G")).items()
    Path("perf.gz").write_bytes(gzip.compress(Path("perf.data").read_bytes()))
    assert stacks(Trace(Path("perf.gz"))) == stacks(trace)


def test_names_and_symbols_with_anything_in_them():
    trace = from_text(TEXT)
    (sample,) = trace.events("sample")
    assert (sample["pid"], sample["tid"], trace.info["sample_hz"]) == (10, 11, 1000)
    assert [(frame["function"], frame["module"]) for frame in sample["stack"]] == [
        ("clear_page", "[kernel]"),
        ("std::map<int, void (*)(int)>::at(int const&) const", "/opt/my app (v2)/a"),
        ("(anonymous namespace)::f(int)", "[unknown]"),
        ("libx.so (deleted)+0x2000", "/usr/lib/libx.so (deleted)"),
        ("[unknown]", "[unknown]"),
    ]
    (blocked,) = trace.events("blocked")
    assert (functions(blocked), blocked["duration_ns"]) == (["__schedule", "save"], 300_000)
    assert "my worker 2" in seatrace("dump", trace.path).stdout


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        "\ufeff" + TEXT,
        TEXT.expandtabs(),
        TEXT.rstrip(),
        TEXT.replace("(/opt/a)\n", "(/opt/a)\n  a.c:12\n"),
        "# captured on : today\n# cmdline : perf record sh -c a\nb\n#\n" + TEXT,
    ],
    ids=["crlf", "cr", "bom", "spaces", "no-newline", "srcline", "newline-in-command"],
)
def test_text_as_people_save_it(text):
    expected = from_text(TEXT).dump
    assert from_text(text).dump == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("dd 12 cpu-clock:", "has no time"),
        ("Warning: 3 chunks", "'tid' and 'time'"),
        ("dd 12 [001] 101.000000: sched:sched_switch:", "'trace'"),
        ("dd 12 101.000000: sched:sched_switch: a:1 [1] R ==> b:2 [1]", "'cpu'"),
        ("dd 12 [001] 101.000000: prev_comm=dd prev_pid=12", "'event'"),
        ("dd 12 [99999] 101.000000: cpu-clock:", "number"),
        ("dd\0 12", "NUL"),
        ("dd 12 101.000000: cpu-clock:\rdd 12 102.000000: cpu-clock:", "carriage return"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_is_read(line, cause):
    expected = from_text(TEXT).dump
    trace = from_text(f"{TEXT}{line}\n\t1500 stray (/opt/a)\n")
    assert re.search(
        f"perf.txt: line 17 is left out: .*{cause}", seatrace("info", trace.path).stderr
    )
    assert trace.dump == expected


def test_text_below_a_prompt_is_read():
    expected = from_text(TEXT).dump
    assert from_text(f"$ perf script\n{TEXT}").dump == expected


def test_text_without_times_is_refused_for_that():
    path = from_text("app 100 cpu-clock: \n\t401000 work (/opt/app)\n").path
    assert "line 1: its sample has no time" in seatrace("info", path, status=1).stderr


def test_samples_of_the_idle_task_are_kept_and_names_are_demangled():
    text = "swapper 0 [001] 5.000000: 1000000 cpu-clock:\n"
    text += "\tffffffff81000100 net_rx_action ([kernel.kallsyms])\n\n"
    text += "app 100 [000] 5.001000: 1000000 cpu-clock:\n\t401000 _Z4workv (/opt/app)\n\n"
    trace = from_text(text + ":-1 -1 [000] 5.002000: 1000000 cpu-clock:\n")
    assert stacks(trace) == {(0, "net_rx_action"): 1, (100, "work()"): 1}
    assert "net_rx_action" in trace.export("folded").read_text()
    assert "1 samples are left out" in seatrace("info", trace.path).stderr


def test_cut_text_is_kept_and_other_counters_are_left_out():
    trace = from_text(TEXT + "dd 12 [001] 101.000000: 1 page-faults:u: 12 f (a)\ndd 12 [0")
    warnings = seatrace("info", trace.path).stderr
    assert "line 18 is left out: the file ends in the middle" in warnings
    assert "1 samples of other events, such as 'page-faults:u'" in warnings
    assert (trace.info["samples"], trace.info["complete"]) == (1, False)


def test_rate_of_cycles_is_estimated_and_losses_are_counted():
    lines = [f"a 5 1.{2000 * i:06}: 123456 cpu_core/cycles/P: 12 f (a)\n" for i in range(9)]
    trace = from_text("".join(lines) + "a 5 2.000000: PERF_RECORD_LOST lost 7\n")
    assert (trace.info["sample_hz"], trace.info["lost"]["stack"]) == (500, 7)


def test_a_switch_that_is_told_twice_counts_once():
    lines = [
        "a 5/5 [000] 1.000001: sched:sched_switch: a:5 [120] S ==> b:6 [120]",
        "a 5/5 [000] 1.000002: PERF_RECORD_SWITCH_CPU_WIDE OUT          next pid/tid:     6/6",
        "b 6/6 [000] 1.000003: PERF_RECORD_SWITCH_CPU_WIDE IN           prev pid/tid:     5/5",
        "b 6/6 [000] 1.000004: PERF_RECORD_SWITCH_CPU_WIDE OUT preempt  next pid/tid:     0/0",
        "swapper 0/0 [000] 1.000005: PERF_RECORD_SWITCH_CPU_WIDE IN     prev pid/tid:     6/6",
    ]
    assert from_text("\n".join(lines)).info["sched_events"] == 2


def test_switches_of_one_process_need_switch_events():
    run(*perf_record("-e", "sched:sched_switch"), program("stacks"), "rest")
    assert "--switch-events" in seatrace("info", "perf.data").stderr


def test_stacks_of_switches_are_where_threads_blocked():
    options = ("-g", "--switch-events", "-e", "sched:sched_switch")
    run(*perf_record(*options), program("stacks"), "rest")
    for trace in (Trace(Path("perf.data")), perf_script(*ALL_RECORDS)):
        assert sum("do_nanosleep" in functions(event) for event in trace.events("blocked")) == 20


def test_a_tracepoints_text_is_kept_without_its_frame():
    events = ("-e", "syscalls:sys_enter_close", "-e", "kmem:kfree")
    run(*perf_record(*events), "true")
    printed = run("perf", "script", "-i", "perf.data", "-F", "trace").stdout.splitlines()
    texts = [event["fields"]["text"] for event in Trace(Path("perf.data")).events("kernel")]
    assert any(text.startswith("fd: ") for text in texts)
    assert sorted(texts) == sorted(map(str.strip, printed))


def test_perf_is_missing_or_fails():
    Path("perf.data").write_bytes(b"PERFILE2" + bytes(200))
    assert "'perf script' ended with status" in seatrace("info", "perf.data", status=1).stderr
    assert "linux-perf" in seatrace("info", "perf.data", env={"PATH": "/none"}, status=1).stderr


def test_damaged_text_never_crashes():
    chance = random.Random(1)
    records = "a 5/5 [000] 101.000000: PERF_RECORD_"
    whole = f"{TEXT}{records}COMM exec: a:5/5\n{records}FORK(5:6):(5:5)\n{records}SWITCH OUT\n"
    for _ in range(60):
        at = chance.randrange(len(whole))
        filler = chance.choice(["", "(", ")", ":", " ", "\n", "9" * 30, "x" * 70000])
        path = from_text(whole[:at] + filler + whole[at + chance.randrange(9) :]).path
        assert start(seatrace_binary(), "dump", path, stdout=subprocess.DEVNULL).wait() in (0, 1)
