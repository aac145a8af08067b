# SPDX-License-Identifier: BSD-3-Clause
"""Our static part, against collectors that are not ours. Intel's is the yardstick."""

import shutil
from collections import Counter

import pytest

from harness import collector, program, record, run

INIT = "init 3.0 valid groups -1"
EARLY = ["early domain test", "early string work"]
TASK = "task_begin test 7 8 work"
SYNC = ["sync_create", "sync_prepare"]
FAILED, ABSENT, LOADED = "state 1", "state 2", "state 4"


@pytest.fixture(params=["loading", pytest.param("loading-intel", marks=pytest.mark.second_tier)])
def client(request):
    return request.param


def play(steps, version=None, client="loading", **env):
    if version is not None:
        env["INTEL_LIBITTNOTIFY64"] = program(f"collector-v{version}.so")
    lines = run(program(client), *steps.split(), env=env).stdout.splitlines()
    return [line for line in lines if not line.startswith("slot ")]


def test_handles_load_nothing(client):
    assert play("handles", 2, client) == []


def test_first_call_loads_and_arrives(client):
    call = "call __itt_task_begin 0x1000"
    assert play("handles task task state", 2, client) == [INIT, *EARLY, call, call, LOADED]


def test_racing_first_calls_load_once_and_all_arrive():
    for _ in range(5):
        lines = Counter(play("threads", 2))
        assert [lines[line] for line in (INIT, *EARLY)] == [1, 1, 1]
        assert lines["call __itt_task_begin 0x1000"] == lines["call __itt_task_end 0x1000"] == 800


def test_racing_first_calls_are_all_recorded():
    assert record(program("loading"), "threads").counts == {"work": 800}


@pytest.mark.patience(30)
def test_load_that_waits_for_the_dynamic_linker_blocks_nobody():
    assert play("handles linker-locked", 2) == [
        *(INIT, *EARLY, "early string made meanwhile", "call __itt_task_begin 0x1000")
    ]


def test_version_0_gets_the_old_calls(client):
    assert play("handles pause each-group", 0, client) == [
        *("pause", "pause", "thr_ignore", "sync_set_name", "notify_sync_prepare", "event_start")
    ]


@pytest.mark.parametrize(
    ("env", "calls"),
    [
        ({}, []),
        ({"INTEL_ITTNOTIFY_GROUPS": ""}, ["counter_inc"]),
        ({"INTEL_ITTNOTIFY_GROUPS": "Control,syn,legacy"}, ["counter_inc"]),
        ({"INTEL_ITTNOTIFY_GROUPS": "fsync"}, [*SYNC, "counter_inc"]),
        (
            {"INTEL_ITTNOTIFY_GROUPS": " control,;mark structure;"},
            ["pause", "event_start", "counter_inc", TASK],
        ),
        (
            {"INTEL_ITTNOTIFY_GROUPS": "all"},
            [
                *("pause", "thread_ignore", *SYNC, "sync_prepare", "event_start", "suppress_pop"),
                *("counter_inc", TASK),
            ],
        ),
        ({"KMP_FOR_TPROFILE": ""}, ["pause", "thread_ignore", *SYNC, "event_start"]),
        (
            {"KMP_FOR_TCHECK": "1"},
            ["pause", "thread_ignore", *SYNC, "sync_prepare", "event_start", "suppress_pop"],
        ),
        (
            {"KMP_FOR_TCHECK": "1", "KMP_FOR_TPROFILE": "1"},
            ["pause", "thread_ignore", *SYNC, "event_start"],
        ),
        ({"KMP_FOR_TCHECK": "1", "INTEL_ITTNOTIFY_GROUPS": "control"}, ["pause", "counter_inc"]),
    ],
)
def test_version_1_gets_the_selected_groups(client, env, calls):
    assert play("handles each-group", 1, client, **env) == calls


def test_groups_alone_load_the_traditional_name(client):
    shutil.copy(program("collector-v1.so"), "libittnotify.so")
    assert play("pause", None, client, LD_LIBRARY_PATH=".") == []
    assert play("pause", None, client, LD_LIBRARY_PATH=".", KMP_FOR_TPROFILE=1) == ["pause"]


def test_variable_of_the_other_width_is_ignored(client):
    assert play("state", None, client, INTEL_LIBITTNOTIFY32=program("collector-v2.so")) == [ABSENT]


def test_explicit_load_names_the_collector_and_narrows_the_groups(client):
    env = {"OWN_COLLECTOR": program("collector-v1.so"), "INTEL_ITTNOTIFY_GROUPS": "all"}
    assert play("handles init-control each-group", 2, client, **env) == ["init returned 1", "pause"]


def test_fini_empties_the_slots_until_a_control_call(client):
    assert play("handles state fini task fini", 2, client) == [INIT, *EARLY, LOADED, "fini same"]
    assert play("handles state fini pause task", 2, client)[5:] == [
        *(INIT, *EARLY, "call __itt_pause 0x3", "call __itt_task_begin 0x1000")
    ]


def test_released_handles_are_forgotten():
    assert play("handles release state", 2) == [INIT, LOADED]
    assert play("handles release handles state", 2) == [INIT, *EARLY, LOADED]


def test_missing_library_is_reported_once_and_handles_stay_valid():
    steps = "handler handles task each-group state"
    error, state = play(steps, INTEL_LIBITTNOTIFY64="/no/such.so", MALLOC_PERTURB_=255)
    assert error.startswith("error 1 /no/such.so /no/such.so: cannot open")
    assert state == FAILED


def test_missing_symbols_are_reported(client):
    lines = play("handler state", 1, client, INTEL_ITTNOTIFY_GROUPS="control")
    missing = {line.removeprefix(f"error 2 {program('collector-v1.so')} ") for line in lines}
    assert {"__itt_resume", "__itt_counter_dec"} <= missing
    assert not {"__itt_pause", "__itt_counter_inc", "__itt_task_end"} & missing


@pytest.mark.parametrize("path", [None, "", "/no/such.so", "libm.so.6"])
def test_load_in_vain_leaves_errno_and_dlerror_alone(path):
    env = {} if path is None else {"INTEL_LIBITTNOTIFY64": path}
    assert play("untouched each-group fini each-group", **env) == []


def test_variable_arguments_survive_the_load():
    assert play("handles formatted", 1, INTEL_ITTNOTIFY_GROUPS="structure") == [
        "text 1 2 3 4 5 6 0.5 1.5 2.5 3.5 4.5 5.5 6.5 7.5 8.5"
    ]


def test_collector_distrusts_the_arguments_of_the_call_that_loads(client):
    """Intel's stub loses them. Events from another client must not make them look safe."""
    trace = record(program(client), "other-client", "handles", "formatted")
    (event,) = trace.events("metadata", key="text")
    assert event["value"].startswith("%s %d")


def test_tasks_are_skipped_inline_unless_someone_listens():
    steps = "handles task skipped"
    assert play(steps) == ["skipped"]
    assert play(steps, INTEL_LIBITTNOTIFY64=collector()) == ["skipped"]
    assert play(steps, 2)[-1] == "called"
    assert record(program("loading"), *steps.split()).output == "called\n"


def test_jit_has_its_own_variable():
    assert play("jit", INTEL_LIBITTNOTIFY64=collector()) == ["jit 0"]
    assert play("jit", INTEL_JIT_PROFILER64=program("collector-v2.so")) == ["jit 0"]
    assert play("jit", INTEL_JIT_PROFILER64=collector()) == ["jit 1"]


@pytest.mark.parametrize(
    ("env", "types"),
    [
        ({"INTEL_ITTNOTIFY_GROUPS": "structure"}, {"counter", "begin"}),
        ({"INTEL_ITTNOTIFY_GROUPS": "control"}, {"pause"}),
        ({"INTEL_ITTNOTIFY_GROUPS": ""}, {"counter"}),
    ],
)
def test_our_collector_honours_the_groups(client, env, types):
    trace = record(program(client), "handles", "each-group", env=env)
    events = trace.events("counter", "begin", "pause")
    assert {it["type"] for it in events if it.get("domain") != "seatrace.process"} == types


def test_our_collector_ignores_the_aliases_of_other_tools():
    trace = record(program("loading"), "threads", env={"KMP_FOR_TPROFILE": 1})
    assert trace.counts == {"work": 800}
