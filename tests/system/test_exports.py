# SPDX-License-Identifier: BSD-3-Clause
"""Independent readers open each export, and find what report and dump say."""

import json
import re
import sqlite3
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import BUILD, TOP, perfetto_sql, program, record, run, seatrace
from harness.awkward import NAMES, unescaped

STATES = ("running", "runnable", "blocked", "unknown")
FORMATS = ("perfetto", "chrome", "systrace", "sqlite", "dot", "folded")
MANUAL = (TOP / "docs/export.md").read_text()


def export(trace, format, *options):
    path = Path(f"export.{format}")
    seatrace("export", trace.path, "-f", format, "-o", path, *options)
    return path


def query(path, sql):
    return sqlite3.connect(path).execute(sql).fetchall()


def graph_of(path):
    """Nodes by the first line that Graphviz draws in them, and edges between those."""
    graph = json.loads(run("dot", "-Tjson", path).stdout)
    names = [
        next(step["text"] for step in node["_ldraw_"] if step["op"] == "T")
        for node in graph["objects"]
    ]
    edges = {
        (names[edge["tail"]], edge.get("relation"), names[edge["head"]]): int(edge["count"])
        for edge in graph.get("edges", [])
    }
    return dict(zip(names, graph["objects"], strict=True)), edges


def folded(path):
    lines = (line.rsplit(" ", 1) for line in path.read_text().split("\n")[:-1])
    return [(stack.split(";"), int(weight)) for stack, weight in lines]


def test_sqlite_agrees_with_report_and_runs_the_manual():
    trace = record(BUILD / "examples/pipeline")
    path = trace.export("sqlite")
    assert run("sqlite3", path, "pragma integrity_check").stdout == "ok\n"
    keys = ["self_ns", *(f"{state}_ns" for state in STATES)]
    sums = ", ".join(f"sum({key})" for key in keys)
    assert sorted(query(path, f"select name, count(*), {sums} from tasks group by 1")) == sorted(
        (row["name"], row["count"], *map(row.get, keys)) for row in trace.report
    )
    for (table,) in query(path, "select name from sqlite_master where type = 'table'"):
        (line,) = re.findall(rf"^\| `{table}` \|.*", MANUAL.split("## Dot")[0], re.M)
        for (column,) in query(path, f"select name from pragma_table_info('{table}')"):
            assert f"`{column}`" in line


def test_sqlite_keeps_ids_and_texts_across_its_batches():
    names = [f"task {i}" if i % 7 else "" for i in range(140)]
    path = record(program("exported"), *names).export("sqlite")
    sql = """select spans.id, parent_id, value from spans
             left join arguments on span_id = spans.id order by start_ns"""
    assert query(path, sql) == [(1, None, None)] + [(i, 1, it) for i, it in enumerate(names, 2)]


def test_example_queries():
    script = '"$0" a b && "$1" futex'
    options = ["-g", "-F", 997]
    trace = record("sh", "-c", script, program("exported"), program("scheduling"), options=options)
    path = trace.export("sqlite")
    examples = re.findall(r"```sql\n(.*?)```", MANUAL, re.S)
    assert len(examples) >= 4
    for example in examples:
        assert run("sqlite3", "-bail", path, example).stdout, example


def test_names_stay_text():
    trace = record(program("exported"), *NAMES)
    events = json.loads(trace.export("chrome").read_text())["traceEvents"]
    tasks = [
        (each["name"], each["args"]["text"]) for each in events if "text" in each.get("args", {})
    ]
    assert tasks == [(name, name) for name in NAMES]

    sql = "select name, value from tasks join arguments on span_id = id order by id"
    assert query(trace.export("sqlite"), sql) == tasks

    text = trace.export("systrace").read_text()
    assert [unescaped(name) for name in re.findall(r": B\|\d+\|test:(.*)", text)][1:] == NAMES
    assert text.replace("\n", "").isprintable()

    shown = {name.replace("\n", "\\n").replace("\x1b", "\\x1b") for name in NAMES}
    assert set(graph_of(trace.export("dot"))[0]) == shown | {"outer"}
    ElementTree.fromstring(run("dot", "-Tsvg", trace.export("dot")).stdout)

    paths = {tuple(stack[:-1]) for stack, _ in folded(trace.export("folded"))}
    assert paths == {("exported", "outer")} | {
        ("exported", "outer", name.replace(";", "\\x3b").replace("</", "<\\x2f")) for name in shown
    }


def test_dot_has_calls_and_relations():
    trace = record(program("structure"), "relations")
    nodes, edges = graph_of(trace.export("dot"))
    assert {
        name: int(node["count"]) for name, node in nodes.items() if "count" in node
    } == trace.counts
    assert sum(count for (_, kind, _), count in edges.items() if kind) == len(
        trace.events("relation")
    )
    assert edges["reused", None, "current"] == 1
    assert edges["head", "sibling_of", "tail"] == 1
    assert edges["current", "child_of", "reused"] == 1
    assert edges["late", "dependent_on", "ids without a name"] == 1


def test_folded_tasks_add_up_to_the_report():
    trace = record(program("exported"), "a", "b", "a")
    stacks = folded(trace.export("folded"))
    for row in trace.report:
        for state in STATES:
            inside = [
                ns for stack, ns in stacks if row["name"] in stack and stack[-1] == f"[{state}]"
            ]
            assert sum(inside) == row[f"{state}_ns"]
    result = seatrace("export", trace.path, "-f", "folded", "--graph", "samples", "-o", "-")
    assert (result.stdout, "record with -F" in result.stderr) == ("", True)


def test_stacks_lie_under_their_tasks():
    trace = record(program("exported"), "a", "b", options=["-g", "-F", 1000])
    database = trace.export("sqlite")
    samples = folded(trace.export("folded"))
    assert [(sum(ns for _, ns in samples),)] == query(
        database, "select count(*) * 1000000 from samples"
    )
    assert {tuple(stack[:3]) for stack, _ in samples if "spin_for_export" in stack} == {
        ("exported", "outer", "a"),
        ("exported", "outer", "b"),
    }
    waits = folded(export(trace, "folded", "--graph", "blocked"))
    assert (
        sum(ns for stack, ns in waits if stack[1:3] == ["outer", "a"])
        == trace.row("a")["blocked_ns"]
    )
    assert folded(export(trace, "folded", "--pid", 1)) == []


def test_filters():
    # Through a script, since an export may quote the command.
    Path("script").write_text(f'exec "{program("exported")}" first second third')
    trace = record("sh", "script")
    begins = {each["name"]: each for each in trace.events("begin")}
    database = trace.export("sqlite")
    ((start, end),) = query(
        database,
        """select start_ns - value, start_ns + duration_ns - value from tasks, trace
           where name = 'second' and key = 'start_ns'""",
    )
    inside = "--from", f"{start + 1}ns", "--to", f"{end - 1}ns"
    for format in FORMATS:
        part = export(trace, format, *inside).read_bytes()
        whole = export(trace, format).read_bytes()
        other = export(trace, format, "--domain", "other").read_bytes()
        assert [name for name in begins if name.encode() in part] == ["outer", "second"], format
        assert all(name.encode() in whole for name in begins), format
        assert b"second" not in other, format


@pytest.mark.parametrize("format", FORMATS)
def test_pipes_and_failures(format):
    trace = record(program("exported"), "a")
    with open("piped", "w") as piped:
        seatrace("export", trace.path, "-f", format, "-o", "-", stdout=piped)
    assert Path("piped").read_bytes() == trace.export(format).read_bytes()
    result = seatrace("export", trace.path, "-f", format, "-o", "/dev/full", status=1)
    assert "No space left" in result.stderr


@pytest.mark.second_tier
@pytest.mark.parametrize("format", ["chrome", "systrace"])
def test_perfetto_reads_text_formats(format):
    script = """pipeline=$1 annotations=$2 structure=$3; shift 3
        "$0" "$@" && $pipeline && $annotations overlapped && $structure tracks"""
    others = BUILD / "examples/pipeline", program("annotations"), program("structure")
    trace = record("sh", "-c", script, program("exported"), *others, *NAMES)
    runs = "select cpu, tid from sched join thread using (utid) where tid > 0"
    slices, counters, found_runs = perfetto_sql(
        trace.export(format), "select name from slice", "select value from counter", runs
    )
    names = [name if format == "chrome" else unescaped(name.split(":", 1)[1]) for (name,) in slices]
    assert Counter(names) == Counter(each["name"] for each in trace.events("end", "marker"))
    assert sorted(counters) == sorted([each["value"]] for each in trace.events("counter"))
    (expected_runs,) = perfetto_sql(trace.export(), runs)
    assert sorted(found_runs) == sorted(expected_runs)
