# SPDX-License-Identifier: BSD-3-Clause
"""com.intel.sea.IntelSEAPI."""

from collections import Counter

import pytest

from harness import collector, record, run
from harness.markup import arguments, java, markers, samples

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


def test_library_path():
    option = f"-Djava.library.path={collector().parent}"
    assert run(*java("tests/programs", "Bindings", option)).stdout == "true\n"


@pytest.mark.parametrize("library", ["", "missing.so", "libseatrace-functions.so"])
def test_does_nothing_without_the_library(library):
    path = library and collector().with_name(library)
    result = run(*java("tests/programs", "Bindings"), env={"INTEL_LIBITTNOTIFY64": path})
    assert (result.stdout, result.stderr) == ("false\n", "")
