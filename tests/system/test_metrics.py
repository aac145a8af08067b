# SPDX-License-Identifier: BSD-3-Clause
"""`record --metrics`. The second tier has Prometheus and node_exporter read the file."""

import contextlib
import json
import os
import re
import signal
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from harness import TOP, Server, attach, program, record, run, seatrace, start, wait_until
from harness.daemons import HOST, free_port

pytestmark = pytest.mark.only_on_host

FILE = Path("seatrace.prom")
METRICS = ["--metrics", FILE]
HISTOGRAM = "seatrace_task_duration_seconds"


def series():
    lines = [line.rsplit(" ", 1) for line in FILE.read_bytes().decode().split("\n")[:-1]]
    values = [(name, float(value)) for name, value in lines if name[0] != "#"]
    assert len(dict(values)) == len(values)
    return dict(values)


def of_task(metric, task):
    return series().get(f'{metric}{{domain="test",task="{task}"}}')


def tool(name):
    script = ". tools/lib/prometheus.sh && prometheus_root"
    return Path(run("bash", "-c", script, cwd=TOP).stdout.strip(), "usr/bin", name)


def test_it_agrees_with_the_report():
    trace = record(program("fleet"), "requests", options=METRICS)
    values = series()
    for row in trace.report:
        assert of_task(f"{HISTOGRAM}_count", row["name"]) == row["count"] == 600
        # Each reading of a recording converts the clock for itself.
        near = {"rel": 1e-3, "abs": 1e-5}
        total = of_task(f"{HISTOGRAM}_sum", row["name"])
        assert total == pytest.approx(row["total_ns"] / 1e9, **near)
        for kind in ("running", "runnable", "blocked"):
            labels = f'task="{row["name"]}",kind="{kind}"'
            seconds = sum(value for name, value in values.items() if labels in name)
            assert seconds == pytest.approx(row[f"{kind}_ns"] / 1e9, **near)
    assert values['seatrace_lost_events_total{kind="itt"}'] == 0
    assert FILE.stat().st_mode & 0o777 == 0o644


def test_names_are_bounded_and_the_rest_is_counted():
    record(program("fleet"), "names", options=METRICS)
    counts = {name: value for name, value in series().items() if f"{HISTOGRAM}_count" in name}
    assert len(counts) == 101 and sum(counts.values()) == 1014
    other = counts[f'{HISTOGRAM}_count{{domain="",task="[other]"}}']
    assert other == series()["seatrace_folded_tasks_total"] == 906
    assert of_task(f"{HISTOGRAM}_count", "bad\ufffd") == 4
    assert of_task(f"{HISTOGRAM}_count", "x" * 200) == 2


@pytest.mark.parametrize("mode", [["--flight", "1M"], ["--rotate", "1G"]], ids=lambda it: it[0])
def test_dumps_are_counted(mode):
    recorder = attach(Server().pid, options=[*METRICS, *mode])
    recorder.process.send_signal(signal.SIGUSR2)
    wait_until(Path(f"{recorder.path}.1").exists)
    recorder.stop()
    assert series()["seatrace_written_dumps_total"] == 1


def test_it_is_replaced_whole_while_recording_and_counts_loss():
    FILE.write_text("mine")
    server = Server()
    recorder = attach(server.pid, options=[*METRICS, "--buffer-size", "64K"])
    wait_until(Path(f"{FILE}.old").exists)
    wait_until(FILE.exists)
    with FILE.open() as first:
        text = first.read()
        server.emit("work", 10)
        wait_until(lambda: of_task(f"{HISTOGRAM}_count", "work") == 10)
        first.seek(0)
        assert first.read() == text
    recorder.process.send_signal(signal.SIGSTOP)
    server.emit("flood", 1_000_000)
    recorder.process.send_signal(signal.SIGCONT)
    trace = recorder.stop()
    lost = sum(value for name, value in series().items() if "lost_events" in name)
    assert lost == trace.info["lost_total"] >= trace.info["lost_events"] > 0
    assert Path(f"{FILE}.old").read_text() == "mine"
    assert sorted(os.listdir()) == [FILE.name, f"{FILE}.old", trace.path.name]


@pytest.mark.parametrize("path", ["missing/file.prom", ".", "./trace", "/dev/null"])
def test_a_wrong_path_is_refused_at_once(path):
    said = seatrace("record", "-o", "trace", "--metrics", path, "--", "touch", "ran", status=125)
    assert "--metrics" in said.stderr and os.listdir() == []


@pytest.mark.second_tier
def test_promtool_accepts_hostile_names():
    record(program("fleet"), "names", options=METRICS)
    with FILE.open() as text:
        said = run(tool("promtool"), "check", "metrics", stdin=text)
    assert said.stdout + said.stderr == ""


@pytest.mark.second_tier
def test_prometheus_answers_as_the_report_does():
    trace = record(program("fleet"), "requests", options=METRICS)
    node, server = (f"{HOST}:{free_port()}" for _ in range(2))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": None}
    textfile = ["--collector.textfile", f"--collector.textfile.directory={Path.cwd()}"]
    exporter = [tool("prometheus-node-exporter"), "--collector.disable-defaults", *textfile]
    start(*exporter, f"--web.listen-address={node}", **quiet)
    job = {"job_name": "node", "scrape_interval": "250ms", "static_configs": [{"targets": [node]}]}
    Path("prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    places = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    prometheus = start(tool("prometheus"), *places, f"--web.listen-address={server}", **quiet)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(query):
        assert prometheus.poll() is None
        url = f"http://{server}/api/v1/query?query={urllib.parse.quote(query)}"
        with contextlib.suppress(OSError), direct.open(url) as reply:
            rows = json.load(reply)["data"]["result"]
            return {row["metric"].get("task"): float(row["value"][1]) for row in rows}

    wait_until(lambda: ask("up == 1"))
    assert ask("node_textfile_scrape_error") == {None: 0}
    p99 = ask(f"histogram_quantile(0.99, {HISTOGRAM}_bucket)")
    for row in trace.report:
        # Within one bucket, of which the first reaches from 0 to 1 us.
        assert p99[row["name"]] == pytest.approx(row["p99_ns"] / 1e9, rel=0.29, abs=1e-6)
    page = (TOP / "docs/fleets.md").read_text()
    queries = re.findall(r"^```promql\n(.*?)^```", page, re.M | re.S)
    assert len(queries) == 2
    for query in queries:
        wait_until(lambda query=query: ask(query))
