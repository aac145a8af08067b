# SPDX-License-Identifier: BSD-3-Clause
"""The balance of OpenMP's regions and TBB's algorithms, and the manual's recipes for them."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import TOP, perfetto_sql, program, record, run, seatrace_binary
from harness.trace import Trace

pytestmark = pytest.mark.only_on_host

MS = 1_000_000
ROUNDS = 10
SOURCE = TOP / "tests/system/programs/uneven.c"
OPENMP = {"OMP_WAIT_POLICY": "passive"}
MANUAL = "".join((TOP / f"docs/{page}.md").read_text() for page in ("getting-started", "parallel"))
_, GCC_RECIPE, LAUNCHER_RECIPE, RANKS_RECIPE = re.findall(r"```sh\n(.*?)```", MANUAL, re.S)
RANKS = f"""
#include <mpi.h>
#define main solve
#include "{SOURCE}"
#undef main
int main(void) {{ MPI_Init(0, 0); uneven(); return MPI_Finalize(); }}
"""


def imbalance(row):
    return row["most_work_ns"] / row["least_work_ns"]


def regions(trace):
    return {row["name"]: row for row in trace.section("parallel")}


def follow(recipe):
    path = f"{Path(seatrace_binary()).parent}:{os.environ['PATH']}"
    return run("sh", "-ec", recipe, env=OPENMP | {"PATH": path}).stdout


def assert_balance(even, uneven):
    assert [(row["count"], row["threads"]) for row in (even, uneven)] == [(ROUNDS, 2)] * 2
    assert imbalance(even) < 1.4
    assert imbalance(uneven) == pytest.approx(3, rel=0.3)
    assert uneven["saving_ns"] == pytest.approx(ROUNDS * 2 * MS, rel=0.3)
    for row in even, uneven:
        assert row["work_ns"] + row["wait_ns"] + row["runnable_ns"] == 2 * row["total_ns"]


def test_openmp_regions_have_their_imbalance():
    trace = record(program("uneven"), env=OPENMP)
    lines = [n for n, it in enumerate(SOURCE.read_text().splitlines(), 1) if "pragma omp" in it]
    functions = "even", "uneven", "in_turns", "in_turns"
    rows = regions(trace)
    even, uneven, *turns = (
        rows.pop(f"{name} uneven.c:{line}") for name, line in zip(functions, lines, strict=True)
    )
    assert rows == {}
    assert_balance(even, uneven)
    assert [imbalance(row) for row in turns] == pytest.approx([2, 2], rel=0.3)
    # Of two threads, one waits for as long as the barrier lasts, and the other hardly at all.
    barrier = trace.row(f"uneven barrier uneven.c:{lines[1]}")
    assert barrier["total_ns"] <= min(uneven["wait_ns"], uneven["total_ns"] - ROUNDS * 2 * MS)
    assert any(
        re.fullmatch(rf"{ROUNDS} 2 .* \d\.\d to 1 .* uneven uneven.c:\d+", line)
        for line in trace.report_lines
    )


def test_gcc_regions_are_named_by_their_functions():
    shutil.copy(SOURCE, "solver.c")
    assert "PARALLEL REGION" in follow(GCC_RECIPE)
    trace = Trace(Path("seatrace.data"))
    rows = regions(trace)
    assert set(rows) == {"even", "uneven", "in_turns", "in_turns._omp_fn.0"}
    assert_balance(rows["even"], rows["uneven"])
    assert trace.counts["uneven parallel"] == trace.counts["uneven barrier"] == ROUNDS


def test_regions_of_one_function_differ_by_address():
    Path("two.c").write_text(
        "int main(void) { int n = 0;\n"
        + "#pragma omp parallel num_threads(2) reduction(+ : n)\nn++;\n" * 2
        + "return n != 4; }"
    )
    run("gcc", "-O2", "-fopenmp", "two.c", "-o", "two")
    run("strip", "two", "-o", "bare")
    for name, start in ("two", "main two"), ("bare", "bare"):
        rows = regions(record("env", "LD_PRELOAD=libomp.so.5", f"./{name}", env=OPENMP))
        assert [bool(re.fullmatch(rf"{start}\+0x\w+", it)) for it in rows] == [True, True]


def test_caller_of_openmp_keeps_its_name_and_sync_warns_of_nothing():
    trace = record(program("openmp"), options=["--sync"], env=OPENMP)
    (process,) = trace.info["processes"]
    names = {thread["tid"]: thread["name"] for thread in process["threads"]}
    assert (process["name"], names[process["pid"]]) == ("openmp", "openmp")
    assert not any(trace.info["anomalies"].values())
    assert "warning" not in trace.summary


@pytest.mark.second_tier
def test_perfetto_has_each_threads_work_and_wait():
    trace = record(program("uneven"), env=OPENMP)
    (slices,) = perfetto_sql(
        trace.export(),
        """select slice.name, count(*), count(distinct utid), sum(dur) from slice
           join thread_track track on track.id = track_id where track.name = 'Parallel work'
           and extract_arg(arg_set_id, 'debug.region') like 'uneven %' group by 1""",
    )
    (row,) = (row for name, row in regions(trace).items() if name.startswith("uneven "))
    assert slices == [
        ["wait", 2 * ROUNDS, 2, row["wait_ns"]],
        ["work", 2 * ROUNDS, 2, row["work_ns"] + row["runnable_ns"]],
    ]


@pytest.mark.parametrize("times", [1, 3])
def test_tbb_algorithms_have_their_imbalance(times):
    row = regions(record(program("uneven_tbb"), times))["tbb_parallel_for"]
    assert row["threads"] == 2
    assert imbalance(row) == pytest.approx(times, rel=0.3)


@pytest.mark.second_tier
def test_mpi_recipes():
    Path("ranks.c").write_text(RANKS)
    assert follow(LAUNCHER_RECIPE).count("uneven parallel") == 2
    assert "PARALLEL REGION" in follow(RANKS_RECIPE)
    for name in "seatrace.data", "all.data":
        trace = Trace(Path(name))
        assert regions(trace)["uneven"]["count"] == 2
        assert len({end["pid"] for end in trace.events("end", name="uneven parallel")}) == 2
