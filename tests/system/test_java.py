# SPDX-License-Identifier: BSD-3-Clause
"""com.intel.sea.IntelSEAPI."""

from collections import Counter
from pathlib import Path

import pytest

from harness import BUILD, collector, record, run
from harness.markup import arguments, java, markers, samples
from test_nvtx import conda_package

NAME = "café \U0001f600"


def test_methods_text_and_threads():
    trace = record(*java("tests/programs", "Bindings"))
    assert trace.output == "true\n"
    assert trace.counts == {NAME: 1, "submitted": 1} | {f"work {n}": 40 for n in range(100)}
    broken, least, long = arguments(trace)
    assert broken == (NAME, "broken", "a\ufffdb\ufffd")
    assert least == (NAME, "least", -(2**63))
    assert long[2].startswith("€" * 2730)
    assert trace.info["anomalies"]["truncated_value"] == 1
    assert markers(trace) == [("marker", "thread")]
    raced = {(f"count {n % 100}", n): 4 for n in range(1000)}
    assert Counter(samples(trace)) == {("counter", 1.5): 1} | raced
    (submitted,) = trace.events("end", name="submitted")
    assert submitted["track"] == "track"
    assert submitted["duration_ns"] == pytest.approx(5000, abs=10)


@pytest.mark.second_tier
@pytest.mark.only_on_host
def test_virtual_threads_that_share_carriers():
    Path("Main.java").write_text("""
        import java.util.concurrent.*;
        class Main {
            public static void main(String[] args) {
                var itt = new com.intel.sea.IntelSEAPI("java");
                var all = new Phaser(8);
                try (var pool = Executors.newVirtualThreadPerTaskExecutor()) {
                    for (int i = 0; i < 8; i++) {
                        int n = i;
                        pool.execute(() -> {
                            itt.taskBegin("task " + n);
                            all.arriveAndAwaitAdvance();
                            itt.arg("long", n);
                            itt.arg("double", n + 0.5);
                            itt.arg("text", "" + n);
                            itt.taskEnd();
                        });
                    }
                }
            }
        }
    """)
    java21 = conda_package("java21") / "lib/jvm/bin/java"
    trace = record(java21, "-XX:-UsePerfData", "-cp", BUILD / "lib/seatrace.jar", "Main.java")
    assert trace.counts == {f"task {n}": 1 for n in range(8)}
    assert set(arguments(trace)) == {
        (f"task {n}", *argument)
        for n in range(8)
        for argument in [("long", n), ("double", n + 0.5), ("text", str(n))]
    }


def test_library_path():
    option = f"-Djava.library.path={collector().parent}"
    assert run(*java("tests/programs", "Bindings", option)).stdout == "true\n"


@pytest.mark.parametrize("library", ["", "missing.so", "libseatrace-functions.so"])
def test_does_nothing_without_the_library(library):
    path = library and collector().with_name(library)
    result = run(*java("tests/programs", "Bindings"), env={"INTEL_LIBITTNOTIFY64": path})
    assert (result.stdout, result.stderr) == ("false\n", "")
