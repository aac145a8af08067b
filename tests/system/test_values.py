# SPDX-License-Identifier: BSD-3-Clause
"""Counters, histograms, metadata and heap calls, in every output."""

import pytest

from harness import perfetto_sql, program, record, seatrace

SAMPLES = {
    "u64": [2**40],
    "s64": [-(2**40)],
    "u32": [2**32 - 1],
    "s32": [7, -7],
    "u16": [65535],
    "s16": [-2],
    "float": [1.5],
    "by name": [1, 10, 9, 4],
    "rate": [None, 2.5, 0.25],
}
COUNTERS = """select name, value from counter join counter_track track on track.id = track_id
              order by counter.ts, counter.id"""
ARGUMENTS = """select slice.name, key, display_value from slice join args using (arg_set_id)
               where key glob 'debug.*'
               and category != 'seatrace' and key not like 'debug.seatrace_%_ns'"""


def play(scenario, *options):
    trace = record(program("values"), scenario, options=options)
    assert trace.info["lost_events"] == 0
    assert not any(trace.info["anomalies"].values())
    return trace


@pytest.mark.parametrize("format", ["perfetto", "chrome", "systrace"])
def test_samples_that_a_format_cannot_draw_are_counted(format):
    told = seatrace("export", play("counters").path, "-f", format, "-o", "out").stderr
    assert "NaN or infinite, and left out: 1;" in told


def test_counters():
    trace = play("counters")
    assert [(e["name"], e["value"]) for e in trace.events("counter")] == [
        (name, value) for name, values in SAMPLES.items() for value in values
    ]
    assert {e["key"]: e["value"] for e in trace.events("metadata")} == {
        "rate.units": "MB/s",
        "rate.max": 900,
    }
    assert trace.section("counters") == [
        {
            "domain": "test",
            "name": name,
            "count": len(values),
            "min": min(filter(None, values)),
            "max": max(filter(None, values)),
            "last": values[-1],
            "unit": "MB/s" if name == "rate" else None,
        }
        for name, values in sorted(SAMPLES.items())
    ]
    assert "3 0.25 2.5 0.25 MB/s test rate" in trace.report_lines


@pytest.mark.second_tier
def test_counters_in_perfetto():
    (rows,) = perfetto_sql(play("counters").export(), COUNTERS)
    assert rows == [[name, value] for name, values in SAMPLES.items() for value in values if value]


def test_one_double_with_a_null_id_is_a_sample_and_an_argument():
    trace = play("doubles")
    assert [(e["name"], e["value"]) for e in trace.events("counter")] == [
        ("load", 0.5),
        ("load", 1.5),
    ]
    assert [(e["key"], e["value"], e["task"]) for e in trace.events("metadata")] == [
        ("load", 1.5, "open"),
        ("with_id", 2.5, "open"),
        ("pair", [3.5, 4.5], "open"),
    ]


@pytest.mark.second_tier
def test_one_double_in_perfetto():
    samples, arguments = perfetto_sql(play("doubles").export(), COUNTERS, ARGUMENTS)
    assert samples == [["load", 0.5], ["load", 1.5]]
    assert ["open", "debug.load", "1.5"] in arguments


def test_histograms_add_up():
    trace = play("histograms")
    assert [(e["x"], e["y"]) for e in trace.events("histogram", name="sizes")] == [
        ([64, -1, 8], [1, 2, 3]),
        ([8], [10]),
    ]
    assert {
        row["name"]: [(bin["x"], bin["y"]) for bin in row["bins"]]
        for row in trace.section("histograms")
    } == {"sizes": [(-1, 2), (8, 13), (64, 1)], "indexed": [(i, i / 2) for i in range(300)]}
    assert "8 13 " + "#" * 40 in trace.report_lines


@pytest.mark.second_tier
def test_histograms_in_perfetto():
    (rows,) = perfetto_sql(
        play("histograms").export(),
        """select slice.name, count(*), sum(coalesce(int_value, real_value))
           from slice join args using (arg_set_id) where flat_key = 'debug.y' group by 1""",
    )
    assert rows == [["indexed", 300, sum(range(300)) / 2], ["sizes", 4, 16]]


def test_metadata():
    events = play("metadata").events("metadata")
    assert [(e["key"], e["value"], e["task"], e.get("scope")) for e in events] == [
        ("s64", -5, "inner", None),
        ("array", [1, 2, 3], "inner", None),
        ("blob", "00ff10", "inner", None),
        ("by_id", 6, "outer", None),
        ("text", "shape is 3x0.5", "inner", None),
        ("text", "8589934592 bytes", "transfer", None),
        ("of_task", "a", "inner", "task"),
        ("of_thread", "b", None, "thread"),
        ("of_process", "c", None, "process"),
        ("of_all", 0.5, None, "global"),
    ]


@pytest.mark.second_tier
def test_metadata_in_perfetto():
    arguments, scoped = perfetto_sql(
        play("metadata").export(),
        ARGUMENTS,
        """select slice.name, track.type from slice join track on track.id = track_id
           where track.name = 'Metadata' order by ts""",
    )
    assert {(name, key.removeprefix("debug.")): value for name, key, value in arguments} == {
        ("inner", "s64"): "-5",
        ("inner", "array[0]"): "1",
        ("inner", "array[1]"): "2",
        ("inner", "array[2]"): "3",
        ("inner", "blob"): "00ff10",
        ("inner", "text"): "shape is 3x0.5",
        ("inner", "of_task"): "a",
        ("outer", "by_id"): "6",
        ("transfer", "text"): "8589934592 bytes",
        ("of_thread", "of_thread"): "b",
        ("of_process", "of_process"): "c",
        ("of_all", "of_all"): "0.5",
    }
    assert scoped == [
        ["of_thread", "thread_track"],
        ["of_process", "process_track"],
        ["of_all", "track"],
    ]


def live_and_peak(usage):
    return usage["live_bytes"], usage["peak_bytes"]


def test_planted_leaks():
    trace = play("leaks", "--heap")
    (heap,) = trace.section("heaps")
    assert live_and_peak(heap) == (7 + 1000 + 2048, 7 + 1000 + 5000 + 300)
    assert {
        task["name"]: (live_and_peak(task), live_and_peak(task["with_children"]))
        for task in heap["tasks"]
    } == {
        None: ((7, 7), (7, 7)),
        "request": ((0, 5000), (1000, 6300)),
        "parse": ((1000, 1300), (1000, 1300)),
        "grow": ((2048, 2048), (2048, 2048)),
        "produce": ((0, 640), (0, 640)),
    }
    assert [(leak["size"], leak["count"]) for leak in heap["leaks"]] == [
        (2048, 1),
        (100, 10),
        (7, 1),
    ]
    assert (heap["allocations"], heap["unknown_frees"]) == (34, 1)
    assert len(trace.events("heap", action="allocate")) == 34
    assert {"10 0 5,000 1,000 6,300 test request", "1,000 10 100"} <= set(trace.report_lines)


def test_heap_calls_are_recorded_only_on_request():
    assert play("leaks").section("heaps") == []


@pytest.mark.second_tier
def test_live_heap_in_perfetto():
    (rows,) = perfetto_sql(play("leaks", "--heap").export(), COUNTERS)
    assert max(rows) == ["Live heap", 6307]
    assert rows[-1] == ["Live heap", 3055]
