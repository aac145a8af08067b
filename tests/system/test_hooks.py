# SPDX-License-Identifier: BSD-3-Clause
"""The libraries that report function calls and allocations."""

from collections import Counter
from pathlib import Path

from harness import collector, program, record, run
from harness.markup import arguments, spans


def preloading(hook):
    return ["env", f"LD_PRELOAD={collector().with_name(f'libseatrace-{hook}.so')}"]


def test_functions_are_named_and_nest_with_scopes():
    trace = record(*preloading("functions"), program("instrumented"))
    assert spans(trace, "domain", "depth")[-5:] == [
        ("leaf", "functions", 3),
        ("leaf", "functions", 3),
        ("scope", "cpp", 2),
        ("shapes::branch(int)", "functions", 1),
        ("main", "functions", 0),
    ]
    assert arguments(trace) == [("scope", "leaves", 2)]


def test_functions_hook_linked_into_a_c_program():
    Path("main.c").write_text("static void leaf(void) {} int main(void) { leaf(); }")
    folder = collector().parent
    libraries = [f"-L{folder}", f"-Wl,-rpath,{folder}", "-lseatrace-functions"]
    run("cc", "-finstrument-functions", "main.c", *libraries)
    assert spans(record("./a.out"), "depth") == [("leaf", 1), ("main", 0)]


def test_calls_that_longjmp_skips_end_with_their_catcher():
    Path("main.c").write_text("""
        #include <setjmp.h>
        static jmp_buf place;
        static void fail(void) { longjmp(place, 1); }
        static void catcher(void) { if (!setjmp(place)) fail(); }
        static void later(void) {}
        int main(void) { catcher(); later(); }
    """)
    run("cc", "-finstrument-functions", "main.c")
    found = spans(record(*preloading("functions"), "./a.out"), "depth")
    assert found == [("fail", 2), ("catcher", 1), ("later", 1), ("main", 0)]


def test_every_allocation_function():
    trace = record(*preloading("malloc"), program("allocator_calls"), options=["--heap"])
    sizes, live = Counter(), {}
    for event in trace.events("heap", domain="Memory", name="CRT"):
        if event["action"] != "allocate":
            live.pop(event["address"], None)
        elif event["size"] > 10000:
            sizes[event["size"]] += 1
            live[event["address"]] = event["size"]
    assert sizes == dict.fromkeys([*range(10001, 10009), 10016, 10017, 10018], 1) | {20000: 4000}
    assert list(live.values()) == [10018]


def test_allocations_need_the_option():
    assert record(*preloading("malloc"), program("allocator_calls")).events("heap") == []


def test_hooks_load_the_collector_beside_them():
    for hook in ("functions", "malloc"):
        assert str(collector().resolve()) in run(*preloading(hook), "cat", "/proc/self/maps").stdout


def test_hooks_without_a_collector():
    for hook, name in (("functions", "instrumented"), ("malloc", "allocator_calls")):
        result = run(*preloading(hook), program(name), env={"INTEL_LIBITTNOTIFY64": "missing.so"})
        assert result.stderr == ""
