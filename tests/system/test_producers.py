# SPDX-License-Identifier: BSD-3-Clause
"""Debian's builds of libraries that carry ITT markup of their own."""

import pytest

from harness import program, record

# Spinning at barriers takes very long on a busy machine.
OPENMP = {"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "passive"}


def parallel_regions(trace):
    return sum(row["count"] for row in trace.report if "$omp$parallel" in row["domain"])


def test_onednn_gives_a_task_for_each_matmul():
    trace = record(program("onednn"), env=OPENMP | {"ONEDNN_ITT_TASK_LEVEL": 1})
    assert trace.counts == {"matmul": 100}
    assert trace.row("matmul")["domain"] == "dnnl::primitive::execute"
    assert trace.info["lost_events"] == 0


@pytest.mark.parametrize("env", [{}, {"KMP_FORKJOIN_FRAMES_MODE": 0}], ids=["submit", "begin-end"])
def test_llvm_openmp_gives_a_frame_for_each_region(env):
    trace = record(program("openmp"), env=OPENMP | env)
    assert parallel_regions(trace) == 200
    (process,) = trace.info["processes"]
    assert any(thread["name"].startswith("OMP Worker") for thread in process["threads"])


def test_gcc_openmp_program_gives_frames_with_libomp_preloaded():
    trace = record("env", "LD_PRELOAD=libomp.so.5", program("openmp-libgomp"), env=OPENMP)
    assert parallel_regions(trace) == 200


def test_tbb_gives_a_group_for_each_loop():
    trace = record(program("tbb"))
    assert len(trace.events("group", name="tbb_parallel_for")) == 50
    assert trace.info["lost_events"] == 0
