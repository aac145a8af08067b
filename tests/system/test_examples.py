# SPDX-License-Identifier: BSD-3-Clause
"""The C++, Python and Java examples give the same trace, with nothing missing and nothing more."""

from pathlib import Path

import pytest

from harness import BUILD, TOP, Trace, collector, perfetto_sql, record, run
from harness.markup import arguments, java, markers, python, samples, spans

EXAMPLES = {
    "cpp": [BUILD / "examples/markup"],
    "python": python(TOP / "tools/examples/markup.py"),
    "java": java("examples", "Markup"),
}

pytestmark = pytest.mark.parametrize("command", EXAMPLES.values(), ids=EXAMPLES)


def save_as_with_seapi(*command):
    library = collector().with_name("libIntelSEAPI64.so")
    run(*command, env={"INTEL_LIBITTNOTIFY64": library, "INTEL_SEA_SAVE_TO": "saved"})
    (folder,) = Path().glob("saved-*")
    return Trace(folder)


@pytest.mark.parametrize("take_trace", [record, save_as_with_seapi])
def test_dump(command, take_trace):
    trace = take_trace(*command)
    assert spans(trace, "domain", "depth", "track_group", "track") == [
        ("parse", "server", 1, None, None),
        ("draw", "server", 0, "GPU", "queue 0"),
        ("render", "server", 1, None, None),
        ("request", "server", 0, None, None),
    ]
    assert arguments(trace) == [
        ("parse", "bytes", 512),
        ("render", "scale", 1.5),
        ("request", "path", "/index.html"),
    ]
    assert samples(trace) == [("pending", 1), ("pending", 0)]
    assert markers(trace) == [
        ("deployed", "global"),
        ("listening", "process"),
        ("header read", "task"),
        ("idle", "thread"),
    ]
    assert not any(trace.info["anomalies"].values())


def test_silent_without_the_collector(command):
    result = run(*command, env={"INTEL_LIBITTNOTIFY64": "missing.so"})
    assert result.stdout + result.stderr == ""


@pytest.mark.second_tier
def test_perfetto(command):
    slices, values, counters, groups = perfetto_sql(
        record(*command).export(),
        """select slice.name, parent.name, iif(track.type = 'thread_track', 'thread', track.name)
           from slice join track on track.id = slice.track_id
           left join slice parent on parent.id = slice.parent_id
           where slice.category != 'seatrace' order by slice.ts""",
        """select name, key, display_value from slice join args using (arg_set_id)
           where key in ('debug.path', 'debug.bytes', 'debug.scale') order by ts""",
        """select name, value from counter join counter_track track on track.id = track_id
           order by ts""",
        """select parent.name from track join track parent on parent.id = track.parent_id
           where track.name = 'queue 0'""",
    )
    assert slices == [
        ["deployed", None, "Global markers"],
        ["listening", None, "Markers"],
        ["request", None, "thread"],
        ["parse", "request", "thread"],
        ["header read", "parse", "thread"],
        ["render", "request", "thread"],
        ["draw", None, "queue 0"],
        ["idle", None, "thread"],
    ]
    assert values == [
        ["request", "debug.path", "/index.html"],
        ["parse", "debug.bytes", "512"],
        ["render", "debug.scale", "1.5"],
    ]
    assert counters == [["pending", 1], ["pending", 0]]
    assert groups == [["GPU"]]
