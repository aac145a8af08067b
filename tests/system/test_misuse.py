# SPDX-License-Identifier: BSD-3-Clause
"""Wrong and awkward calls harm neither the program nor the trace, and limits are counted.

The program checks errno around its calls, and a sanitizer's report changes its exit status.
"""

import collections
import json
import re
import shutil
from pathlib import Path

import pytest

from harness import NOBODY, Trace, program, record, run, seatrace
from harness.paths import TOP, collector, seatrace_binary
from harness.saving import save

pytestmark = pytest.mark.stress

BUILDS = ["plain", *(pytest.param(it, marks=pytest.mark.only_on_host) for it in ("asan", "tsan"))]
ENTRY_POINTS = re.findall(
    r"^[a-z].*?(\w+)\(", (TOP / "user/loader/entry_points.txt").read_text(), re.MULTILINE
)
AROUND = {"before": 10, "after": 10}

every_build = pytest.mark.parametrize("build", BUILDS)


def files_of(build):
    if build == "plain":
        return [program("misuse")], collector()
    # Sanitizers find no room for their shadow memory if addresses are very random.
    return ["setarch", "-R", program(f"misuse-{build}")], program(f"misuse-{build}.so")


def misuse(build, *scenario, prefix=(), lost=False):
    command, library = files_of(build)
    trace = record(
        *prefix,
        *command,
        *scenario,
        options=["--sync", "--heap", "--sched", "none"],
        env={"INTEL_LIBITTNOTIFY64": library, "INTEL_JIT_PROFILER64": library},
    )
    assert trace.info["complete"]
    assert bool(trace.info["lost_events"]) == lost
    return trace


def anomalies(trace):
    return {name: count for name, count in trace.info["anomalies"].items() if count}


def can_be_read(trace):
    for command in ("info", "report", "dump"):
        assert "\x1b" not in seatrace(command, trace.path).stdout
    return trace.export().stat().st_size > 0


@every_build
def test_null_to_every_entry_point(build):
    trace = misuse(build, "all_null")
    assert trace.told == [{"entry_points": len(ENTRY_POINTS)}]
    assert AROUND.items() <= trace.counts.items()
    assert anomalies(trace) == {}
    kinds = collections.Counter(event["kind"] for event in trace.events("begin"))
    assert kinds == {"task": 20 + 4, "overlapped": 2, "region": 1, "frame": 2, "wait": 3, "hold": 3}
    assert trace.events("counter", "histogram", "heap") == []
    assert can_be_read(trace)


@every_build
def test_every_mix_of_null_and_valid_arguments(build):
    trace = misuse(build, "some_null")
    assert AROUND.items() <= trace.counts.items()
    assert anomalies(trace).keys() <= {"stray_end"}
    # The four calls that begin a task have four or six arguments.
    assert len(trace.events("begin", kind="task")) == 20 + 2 * (2**4 + 2**6)
    assert can_be_read(trace)


@every_build
@pytest.mark.parametrize("is_loaded", [True, False], ids=["dormant", "absent"])
def test_null_with_no_recorder(build, is_loaded):
    command, library = files_of(build)
    env = {"INTEL_LIBITTNOTIFY64": library} if is_loaded else {}
    told = json.loads(run(*command, "some_null", env=env).stdout)
    assert told == {"entry_points": len(ENTRY_POINTS)}


@every_build
def test_stray_ends(build):
    trace = misuse(build, "stray_ends")
    assert trace.counts == AROUND | {"between": 100}
    assert anomalies(trace) == {"stray_end": 800}


@every_build
def test_a_megabyte_of_text(build):
    trace = misuse(build, "huge_text")
    assert trace.counts == AROUND | {"x" * 4095: 1, "mark": 1}
    values = trace.events("metadata")
    assert [len(event["value"]) for event in values] == [8192, 2 * 8192, 2048, 2048, 8192]
    assert [event.get("truncated") for event in values] == [True] * 5
    # Names: string, domain, counter, sync object, method and thread.
    # Values: those five, and the sync object's name in its event.
    assert anomalies(trace) == {"truncated_name": 6, "truncated_value": 6}
    assert trace.info["processes"][0]["threads"][0]["name"] == "x" * 127
    assert can_be_read(trace)


@every_build
def test_invalid_utf8(build):
    text = "a" + "\ufffd" * 6 + '"\\\n\x1b[0m' + "\ufffd" * 2
    trace = misuse(build, "invalid_text")
    assert trace.counts == AROUND | {text: 1, "mark": 1}
    assert [event["value"] for event in trace.events("metadata", key="text")] == [text] * 4
    assert [event["name"] for event in trace.events("counter", "sync", "code")] == [text] * 3
    assert anomalies(trace) == {}
    assert can_be_read(trace)


@every_build
def test_text_is_not_read_past_its_length(build):
    trace = misuse(build, "unended_text")
    assert trace.counts == AROUND | {"xxxx": 1, "task": 1}
    assert [event["value"] for event in trace.events("metadata")] == ["xxxx"] * 2
    assert [event["name"] for event in trace.events("marker", domain="__sea_cut")] == ["xxxx"]
    assert anomalies(trace) == {}


def test_every_real_conversion_takes_an_l():
    values = misuse("plain", "long_reals").events("metadata")
    assert [event["value"] for event in values] == ["1.0 2e+00 3 4"]


def test_first_call_is_no_cancellation_point():
    assert record(program("hosting"), "cancelled").counts == {"work": 10}


def test_reset_passes_over_the_clock_of_an_unloaded_plugin():
    trace = record(program("hosting"), "unloaded_clock", program("eager_plugin.so"))
    assert trace.counts == {"eager": 1}


def test_call_before_the_constructor_of_a_preloaded_collector():
    # Constructors run from the last library to the first.
    preloaded = f"{collector()} {program('eager_plugin.so')}"
    env = {"LD_PRELOAD": preloaded, "INTEL_LIBITTNOTIFY64": "", "INTEL_SEA_SAVE_TO": "out/run"}
    run("true", env=env | {"ASAN_OPTIONS": "verify_asan_link_order=0"})
    assert Trace(Path("out")).counts == {"eager": 1}


@every_build
def test_handlers_of_a_fast_timer(build):
    trace = misuse(build, "timer_signals")
    (told,) = trace.told
    # Each marker but the last begins a whole phase.
    phases = {name: count for name, count in trace.counts.items() if name.startswith("new ")}
    assert list(phases.values()) == [1] * (told["signals"] - 1)
    assert trace.counts == AROUND | phases | {"work": told["work"], "handler": 1 + told["signals"]}
    markers = json.loads(seatrace("report", trace.path, "--json").stdout)["markers"]
    assert [row["count"] for row in markers] == [1] * told["signals"]
    assert anomalies(trace) == {}


@every_build
def test_handler_in_the_middle_of_an_append(build):
    trace = misuse(build, "handler_in_append", 100)
    assert trace.counts == AROUND | {"outer": 1, "around": 1, "handler": 100}
    assert anomalies(trace) == {}


@every_build
def test_handler_that_emits_too_much_loses_whole_tasks(build):
    trace = misuse(build, "handler_in_append", 1000, lost=True)
    kept = trace.counts["handler"]
    assert trace.counts == AROUND | {"outer": 1, "around": 1, "handler": kept}
    assert 2 * kept + trace.info["lost"]["itt"] == 2000
    assert {event["depth"] for event in trace.events("begin", name="after")} == {0}
    assert anomalies(trace) == {}


@every_build
def test_handler_jumps_out_of_an_append(build):
    trace = misuse(build, "jump_out_of_append")
    assert trace.counts == AROUND | {"outer": 1}
    assert anomalies(trace) == {}


# TSan puts off a signal until one of its own hooks, which a handler must not jump out of.
@pytest.mark.parametrize("build", ["plain", "asan"])
def test_handler_jumps_out_of_making_a_name(build):
    trace = misuse(build, "jumps_out_of_naming")
    assert trace.counts == AROUND | {"other thread": 10, "same thread": 10}
    assert anomalies(trace) == {}


@every_build
def test_destructors(build):
    trace = misuse(build, "destructors")
    outer = {"thread_local": 11, "key": 20, "atexit": 1, "static": 1}
    assert trace.counts == AROUND | outer | {"life": 10, "nested": 2 * sum(outer.values())}
    assert anomalies(trace) == {}


@pytest.mark.parametrize("build", ["asan", "tsan"])
@pytest.mark.parametrize("scenario", ["some_null", "huge_text", "destructors", "timer_signals"])
def test_into_a_folder(build, scenario):
    command, library = files_of(build)
    env = {"INTEL_LIBITTNOTIFY64": library, "INTEL_SEA_SAVE_TO": "saved"}
    output = run(*command, scenario, env=env).stdout
    (folder,) = Path.cwd().glob("saved*")
    trace = Trace(folder, output)
    assert trace.info["lost_events"] == 0
    assert AROUND.items() <= trace.counts.items()
    if scenario == "timer_signals":
        assert trace.counts["handler"] == 1 + trace.told[0]["signals"]
        assert trace.counts["work"] == trace.told[0]["work"]
    if scenario == "destructors":
        assert trace.counts["life"] == 10
        assert trace.counts["nested"] == 66


def slow(*values):
    return pytest.param(*values, marks=[pytest.mark.second_tier, pytest.mark.lengthy])


# A thread takes a megabyte or so under a sanitizer.
@pytest.mark.only_on_host
@pytest.mark.parametrize(("build", "at_once"), [("plain", 10_000), ("asan", 10), slow("tsan", 10)])
def test_ten_thousand_threads(build, at_once):
    trace = misuse(build, "many_threads", at_once)
    assert trace.counts == AROUND | {"thread": 10_000, "work": 20_000}
    assert trace.info["itt_events"] == 40 + 7 * 10_000
    assert anomalies(trace) == {}


@pytest.mark.only_on_host
@pytest.mark.parametrize(
    ("build", "names"),
    [("plain", 10**6), ("tsan", 10**4), slow("asan", 10**6), slow("tsan", 10**6)],
)
def test_many_names_from_two_threads(build, names):
    trace = misuse(build, "many_names", names)
    assert trace.info["itt_events"] == 40 + 2 * names
    assert anomalies(trace) == {}
    if build == "plain":
        count_rows = '"$0" report "$1" --json | tr , "\\n" | grep -c \'^"name":"n\''
        assert int(run("sh", "-c", count_rows, seatrace_binary(), trace.path).stdout) == names


@pytest.mark.only_on_host
@pytest.mark.parametrize(("build", "names"), [("plain", 10**5), ("asan", 10**4)])
def test_many_names_before_the_collector_is_loaded(build, names):
    assert misuse(build, "early_names", names).counts == {"n0": 1}


def test_more_domains_than_a_short_event_holds():
    trace = misuse("plain", "many_domains")
    domains = {row["domain"]: row["count"] for row in trace.report if row["name"] == "work"}
    assert domains == {f"d{i}": 1 for i in range(5000)}


def test_full_table_of_names():
    trace = misuse("plain", "full_table", prefix=["prlimit", f"--as={256 << 20}"])
    assert trace.counts == AROUND | {"(unknown)": 10}
    assert [event["name"] for event in trace.events("histogram")] == ["(unknown)"]
    assert anomalies(trace) == {"unnamed": 11}


@pytest.mark.parametrize(
    ("scenario", "counts", "anomaly"),
    [
        ("deep_tasks", {"deep": 65_536}, "too_deep"),
        ("open_spans", {"open": 262_144}, "too_many_open"),
        ("many_arguments", {"task": 1}, "too_many_arguments"),
        ("many_facts", {}, "too_many_arguments"),
    ],
)
def test_ten_beyond_a_limit(scenario, counts, anomaly):
    trace = misuse("plain", scenario)
    assert trace.counts == AROUND | counts
    assert anomalies(trace) == {anomaly: 10}


@pytest.mark.parametrize(
    ("scenario", "settings", "expected"),
    [
        ("many_holds", {"options": ["--sync"]}, {"too_many_open": 10}),
        ("many_sync_names", {}, {"truncated_name": 1}),
        ("deep_stacks", {"env": {"INTEL_SEA_FEATURES": "stack"}}, {"truncated_value": 10}),
    ],
)
def test_limits_of_optional_events(scenario, settings, expected):
    assert anomalies(record(program("misuse"), scenario, **settings)) == expected


def test_blanks_at_the_end_of_a_filter_line():
    Path("domains").write_text("#b \t\r\n  \nc d \n")
    shutil.chown("domains", NOBODY.pw_uid)
    assert save("domain:b domain:a", FILTER="domains").counts == {"a": 1}
    assert Path("domains").read_text() == "a\n#b\nc d\n"


def test_the_manual_lists_every_entry_point_and_anomaly():
    listed = set(re.findall(r"`(\w+)`", (TOP / "docs/itt.md").read_text()))
    jit = re.findall(
        r"\biJIT_\w+(?=\()|(?<=iJVM_EVENT_TYPE_)\w+", (TOP / "include/jitprofiling.h").read_text()
    )
    assert len(ENTRY_POINTS) > 100
    assert jit
    assert {*ENTRY_POINTS, *jit, *misuse("plain", "stray_ends").info["anomalies"]} - listed == set()
