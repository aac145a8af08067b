# SPDX-License-Identifier: BSD-3-Clause
"""Debian's builds of libraries that carry ITT markup of their own."""

import pytest

from harness import TOP, perfetto_sql, program, record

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


def line_of_region():
    source = TOP / "tests/system/programs/openmp.c"
    return 1 + ["omp parallel" in text for text in source.read_text().splitlines()].index(True)


def test_openmp_barriers_are_waits_and_its_signals_are_no_holds():
    trace = record(program("openmp"), options=["--sync"], env=OPENMP)
    assert trace.counts[f"wait main openmp.c:{line_of_region()}"] >= 200
    assert trace.events("end", kind="hold") == []


def test_openmp_frames_show_function_kind_and_place():
    line = line_of_region()
    trace = record(program("openmp"), env=OPENMP)
    assert trace.counts == {f"main {kind} openmp.c:{line}": 200 for kind in ("parallel", "barrier")}
    row = trace.row(f"main parallel openmp.c:{line}")
    assert row["domain"].startswith("main$omp$parallel:2@")
    assert row["running_ns"] > 0


def test_gcc_openmp_program_gives_frames_with_libomp_preloaded():
    trace = record("env", "LD_PRELOAD=libomp.so.5", program("openmp-libgomp"), env=OPENMP)
    assert parallel_regions(trace) == 200


def test_tbb_gives_a_group_for_each_loop():
    trace = record(program("tbb"))
    assert len(trace.events("group", name="tbb_parallel_for")) == 50
    assert trace.info["lost_events"] == 0


EDGES = [
    ["numbers.output_port_0", "square.input_port_0"],
    ["square.output_port_0", "sum.input_port_0"],
]
BODIES = {"numbers": 21, "square": 20, "sum": 20}


def test_tbb_flow_graph_shows_nodes_edges_and_events():
    trace = record(program("flow_graph"))
    assert {name: trace.counts[name] for name in BODIES} == BODIES
    assert {event["name"] for event in trace.events("begin", kind="region")} == {"pipeline"}
    edges = [row for row in trace.section("relations") if row["relation"] == "predecessor_to"]
    assert [[edge["head"], edge["tail"]] for edge in edges] == EDGES
    assert trace.section("markers") == [{"domain": "tbb.flow", "name": "squared", "count": 20}]
    assert len(trace.events("metadata", key="user_event", value="squared", task="square")) == 20


def test_tbb_events_with_many_texts_share_a_name():
    trace = record(program("flow_graph"), "numbered-events")
    markers = {row["name"]: row["count"] for row in trace.section("markers")}
    assert (len(markers), markers["message 0"], markers["user_event"]) == (1024 + 1, 1, 2000 - 1023)
    assert len({e["value"] for e in trace.events("metadata", key="user_event")}) == 2001


@pytest.mark.second_tier
def test_tbb_flow_graph_in_perfetto():
    bodies, events, flows = perfetto_sql(
        record(program("flow_graph")).export(),
        """select slice.name, count(*) from slice join thread_track track on track.id = track_id
           where category = 'tbb.flow' group by 1""",
        """select distinct body.name from slice event join slice body on body.id = event.parent_id
           where event.name = 'squared'""",
        """select a.name, b.name from flow
           join slice a on a.id = slice_out join slice b on b.id = slice_in""",
    )
    assert dict(bodies) == BODIES | {"squared": 20}
    assert events == [["square"]]
    ports = [[port.split(".")[0], port] for edge in EDGES for port in edge]
    parts = [["pipeline", node] for node in BODIES] + ports + [["sum", "output_port_0"]]
    drawn = [flow for flow in flows if not flow[0].startswith("tbb_")]
    assert sorted(drawn) == sorted(EDGES + parts + [[node, node] for node in BODIES])
