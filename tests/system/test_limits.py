# SPDX-License-Identifier: BSD-3-Clause
"""A small file costs little memory and time, whatever it holds."""

import gzip
import json
from pathlib import Path

import pytest

from harness import perfetto_sql, program, record, run, seatrace_binary

pytestmark = [pytest.mark.only_on_host, pytest.mark.stress]

FORMATS = ["perfetto", "chrome", "systrace", "sqlite", "dot", "folded"]
COMMANDS = {
    "info": ["info", "trace"],
    "report": ["report", "trace"],
    "html": ["report", "trace", "--html", "out"],
    "why": ["why", "trace"],
    "dump": ["dump", "trace"],
    "diff": ["diff", "trace", "trace"],
    **{name: ["export", "trace", "-f", name, "-o", "out"] for name in FORMATS},
    "merge": ["merge", "trace", "trace", "-o", "out"],
}


def capped(*arguments, data=1 << 30, **options):
    caps = [f"--as={1 << 30}", f"--data={data}", "--cpu=30", f"--fsize={1 << 30}"]
    return run("prlimit", *caps, seatrace_binary(), *arguments, **options)


def forge(kind):
    with open("trace", "wb") as file:
        run(program("forge"), kind, stdout=file)
    assert Path("trace").stat().st_size < 3 << 20


@pytest.mark.parametrize(
    ("kind", "excess"), [("expansion", "compressed data"), ("overlaps", "damaged chunks")]
)
def test_every_command_refuses(kind, excess):
    forge(kind)
    for command in COMMANDS.values():
        assert f"trace has more {excess} than" in capped(*command, status=1).stderr
        assert not Path("out").exists()


@pytest.mark.parametrize(
    ("kind", "excess"),
    [("threads", "threads"), ("stacks", "definitions"), ("gaps", "gaps"), ("disorder", "gaps")],
)
def test_floods_are_refused(kind, excess):
    forge(kind)
    assert f"trace has more {excess}" in capped("report", "trace", status=1).stderr


@pytest.mark.parametrize("kind", ["names", "tracks"])
def test_a_greedy_process_is_cut(kind):
    forge(kind)
    assert json.loads(capped("info", "trace", "--json").stdout)["anomalies"]["over_budget"] > 0
    rows = json.loads(capped("report", "trace", "--pid", 200, "--json").stdout)["tasks"]
    assert [(row["name"], row["count"]) for row in rows] == [("007", 1)]


def test_execs_among_many_tracks_are_refused():
    forge("execs")
    assert "trace has more gaps, execs" in capped("info", "trace", status=1).stderr


def test_names_that_were_cut_count_in_any_range():
    forge("names")
    assert "to bound memory" in capped("report", "trace", "--from", "1ms").stderr


def test_a_thread_that_keeps_changing_cpus_is_not_refused():
    forge("migrations")
    rows = json.loads(capped("report", "trace", "--pid", 100, "--json").stdout)["tasks"]
    assert [(row["count"], row["cut"]) for row in rows] == [(300000, 0)]


def explain(*options, **caps):
    result = capped("why", "trace", "-n", 1, "--json", *options, **caps)
    return json.loads(result.stdout)["instances"][0], result.stderr


def test_why_among_names_that_are_used_once():
    forge("labels")
    instance, _ = explain(data=110 << 20)
    assert (instance["name"], instance["duration_ns"], instance["count"]) == ("0123456", 2, 1)


def test_why_behind_a_flood_of_threads():
    forge("rivals")
    instance, _ = explain()
    assert instance["causes"][0]["by"]["threads"] == 100000
    assert instance["runnable_threads"] == 50001.5


def test_why_in_a_huge_team():
    forge("team")
    instance, _ = explain()
    assert (instance["last"]["tid"], instance["last"]["threads"]) == (100999, 100001)
    assert instance["path"][-1]["tid"] == 100


def test_deep_recursion():
    forge("recursion")
    instance, _ = explain("--task", "1")
    assert instance["causes"][0]["by"]["task"] == "2"
    ((task,),) = (
        h["tasks"] for h in json.loads(capped("report", "trace", "--json").stdout)["heaps"]
    )
    assert task["live_blocks"] == task["with_children"]["live_blocks"] == 65000


def test_nestings_beyond_the_limits_are_counted():
    forge("nestings")
    assert "for too many nested names: 1\n" in capped("report", "trace", "--limit", 1).stderr
    assert f"for too many names: {140300 - 131072:,};" in explain("--task", "000001")[1]


@pytest.mark.second_tier
def test_perfetto_gets_the_cpus_that_it_takes_and_every_fork():
    forge("cpus")
    assert "1024 CPUs, so 1 scheduler" in capped(*COMMANDS["perfetto"]).stderr
    assert perfetto_sql(
        Path("out"),
        "select cpu, tid from sched join thread using (utid)",
        "select tid from thread where start_ts is not null and tid >= 1000 order by tid",
    ) == [[[1023, 1000]], [[1000], [1001], [1002]]]


@pytest.mark.parametrize(("count", "is_too_many"), [(2000, False), (20000, True)])
def test_each_barrier_is_known_or_counted(count, is_too_many):
    trace = record(program("multitudes"), "barriers", count)
    forgotten = trace.info["anomalies"]["too_many_barriers"]
    assert len(trace.events("barrier")) + forgotten == count
    assert (forgotten > 0) == is_too_many


@pytest.mark.second_tier
def test_exec_among_many_processes_whose_main_thread_has_ended():
    assert record(program("multitudes"), "leaderless", 4200).counts == {"after exec": 1}


def test_extreme_times_and_ids():
    forge("extremes")
    for command in COMMANDS.values():
        capped(*command)


@pytest.mark.parametrize("start", [b"SEATRACE\1\0\0\0\x10\0\0\0", b"# tracer: nop\n#\n"])
@pytest.mark.parametrize("source", ["trace", "-"])
def test_gzip_that_unpacks_too_far(start, source):
    Path("trace").write_bytes(gzip.compress(start) + gzip.compress(b"\n" * (1 << 20)) * 4096)
    with open("trace") as file:
        assert "unpacks to more than" in capped("info", source, stdin=file, status=1).stderr
