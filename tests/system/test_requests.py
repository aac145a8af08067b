# SPDX-License-Identifier: BSD-3-Clause
"""Requests and processes of programs that have no markup, attached to while they run."""

import http.client
import json
import os
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest

from harness import (
    TOP,
    Recorder,
    Trace,
    attach,
    daemons,
    program,
    record,
    seatrace,
    start,
    wait_until,
)

MS = 1_000_000
COUNT = 60
SERVERS = TOP / "tests/system/programs/unmarked.py"
SLOW_SCRIPT = (
    "local function now() local t = redis.call('TIME') return t[1] * 1e6 + t[2] end "
    "local stop = now() + 300000 while now() < stop do for i = 1, 1e4 do end end return 1"
)


def why(trace, *options):
    return json.loads(seatrace("why", trace.path, "--json", *options).stdout)["instances"]


def links(instance):
    return [instance["causes"][0], *instance["causes"][0]["chain"]]


def timed(action, *arguments):
    began = time.monotonic_ns()
    action(*arguments)
    return time.monotonic_ns() - began


def slowest(trace, name, count, measured):
    # A preemptible kernel can skip a hook, which must then be counted.
    lost, row = trace.info["lost"]["itt"], trace.row(name)
    assert count - lost - (row["cut"] if lost else 0) <= row["count"] <= count
    assert row["domain"] == "seatrace.request"
    assert trace.info["lost_events"] == trace.info["lost"]["itt"] < count / 10
    assert not any(trace.info["anomalies"].values())
    instance = why(trace)[0]
    assert instance["name"] == name
    assert instance["duration_ns"] == pytest.approx(measured, rel=0.1)
    return instance


def unmarked(*arguments):
    server = start("/usr/bin/python3", SERVERS, *arguments)
    return server.pid, server.stdout.readline().strip()


class Client:
    def __init__(self, place):
        is_unix = not str(place).isdigit()
        self.socket = socket.socket(socket.AF_UNIX if is_unix else socket.AF_INET)
        self.socket.connect(place if is_unix else (daemons.HOST, int(place)))
        self.lines = self.socket.makefile("rb")

    def send(self, line):
        self.socket.sendall(line.encode() + b"\r\n")

    def ask(self, line):
        self.send(line)
        return self.lines.readline()


def get(connection, path):
    connection.request("GET", path)
    with connection.getresponse() as response:
        assert response.status == 200
        return response.read()


@pytest.mark.parametrize(
    ("design", "order", "reason"),
    [
        pytest.param("threads", "compute", "work", marks=pytest.mark.also_in_guest),
        pytest.param("unix", "sleep", "timer", marks=pytest.mark.also_in_guest),
        ("pool", "compute", "work"),
        ("pool", "sleep", "timer"),
        ("loop", "compute", "work"),
        ("loop", "await", "timer"),
    ],
)
def test_each_design_of_server(design, order, reason):
    pid, place = unmarked(design)
    early = Client(place)
    early.ask("hello")
    recorder = attach(pid)
    late = Client(place)
    for _ in range(COUNT):
        early.ask("hello")
        late.ask("hello")
    measured = timed(early.ask, order)
    instance = slowest(recorder.stop(), f"python3:{place}", 2 * COUNT + 1, measured)
    assert reason in [link["reason"] for it in instance["causes"] for link in [it, *it["chain"]]]
    assert all(
        link["by"]["pid"] == pid
        for link in links(instance)
        if link["by"] and link["kind"] == "blocked"
    )
    arguments = {"bytes_in": len(order) + 2, "bytes_out": len(order) + 2}
    if design != "unix":
        arguments["peer"] = "{}:{}".format(*early.socket.getsockname())
    assert instance["args"] == arguments


def test_time_in_the_socket_counts_and_is_blamed_on_what_held_the_loop():
    pid, port = unmarked("loop")
    hog, victim = Client(port), Client(port)
    recorder = attach(pid)
    for _ in range(COUNT):
        victim.ask("hello")
    hog.send("sleep")
    wait_until(lambda: "nanosleep" in Path(f"/proc/{pid}/wchan").read_text())
    measured = timed(victim.ask, "hello")
    (instance,) = (
        it
        for it in why(recorder.stop(), "--task", "python3:*")[:2]
        if it["args"]["peer"].endswith(f":{victim.socket.getsockname()[1]}")
    )
    assert instance["duration_ns"] == pytest.approx(measured, rel=0.1)
    assert [link["reason"] for link in links(instance)] == ["queued", "timer"]


def test_other_clients_are_not_blamed_for_what_a_coroutine_awaits():
    pid, port = unmarked("loop")
    sleeper, other = Client(port), Client(port)
    recorder = attach(pid)
    sleeper.send("await")
    for _ in range(COUNT):
        other.ask("hello")
        time.sleep(0.01)
    instance = why(recorder.stop())[0]
    assert instance["duration_ns"] >= 300 * MS
    assert links(instance)[0]["reason"] in ("timer", "suspended")


def test_a_request_that_is_never_answered_is_listed():
    pid, port = unmarked("threads")
    client = Client(port)
    recorder = attach(pid)
    client.ask("hello")
    client.send("sleep")
    wait_until(
        lambda: any(
            "nanosleep" in it.read_text() for it in Path(f"/proc/{pid}/task").glob("*/wchan")
        )
    )
    os.kill(pid, signal.SIGKILL)
    row = recorder.wait().row(f"python3:{port}")
    assert (row["count"], row["cut"]) == (1, 1)


def test_requests_can_be_turned_off():
    pid, port = unmarked("threads")
    recorder = attach(pid, options=["--requests", "off"])
    Client(port).ask("hello")
    assert {row["domain"] for row in recorder.stop().report} == {"seatrace.process"}


@pytest.mark.parametrize(
    ("options", "domains"),
    [([], {"test"}), (["--requests", "sockets"], {"test", "seatrace.request"})],
)
def test_a_server_with_tasks_has_no_inferred_requests_unless_asked(options, domains):
    environment = os.environ | {"PYTHONPATH": str(TOP / "user/bindings/python")}
    trace = record("/usr/bin/python3", SERVERS, "marked_up", options=options, env=environment)
    assert {row["domain"] for row in trace.report} == domains


def test_a_server_that_only_loads_the_collector_has_inferred_requests():
    environment = os.environ | {"PYTHONPATH": str(TOP / "user/bindings/python")}
    trace = record("/usr/bin/python3", SERVERS, "marked_up", "silent", env=environment)
    assert {row["domain"] for row in trace.report} == {"seatrace.request"}


def test_trigger_catches_a_stall():
    pid, port = unmarked("threads")
    client = Client(port)
    recorder = attach(pid, options=["--flight", "1M", "--trigger", "python3:*", "--over", "200ms"])
    for _ in range(COUNT):
        client.ask("hello")
    time.sleep(0.3)  # an idle connection is no slow request
    measured = timed(client.ask, "sleep")
    dump = Trace(Path(f"{recorder.path}.1"))
    wait_until(dump.path.exists)
    assert "dumps: 1 written" in recorder.stop().summary
    instance = slowest(dump, f"python3:{port}", COUNT + 1, measured)
    assert instance["trigger"]
    assert links(instance)[0]["object"] == "its own timer"


def test_a_time_out_names_the_one_socket_that_was_polled():
    with socket.create_server((daemons.HOST, 0)) as silent:
        port = silent.getsockname()[1]
        script = f"import socket; socket.create_connection(('{daemons.HOST}', {port}), 0.5).recv(1)"
        instance = why(record("/usr/bin/python3", "-c", script, status=1))[0]
    cause = next(it for it in instance["causes"] if it["kind"] == "blocked")
    assert (cause["reason"], cause["object"]) == (
        "timer",
        f"a time-out on tcp {daemons.HOST}:{port}",
    )


def test_pipeline_is_as_slow_as_its_slowest_process():
    Path("noise").write_bytes(os.urandom(20 << 20))
    trace = record("sh", "-c", "tar c noise | gzip | wc -c")
    assert trace.counts == {"sh": 1, "tar": 1, "gzip": 1, "wc": 1}
    instance = why(trace)[0]
    work = next(it for it in instance["causes"] if it["kind"] == "running")
    assert (instance["name"], work["by"]["process"]) == ("sh", "gzip")
    assert work["ns"] == pytest.approx(trace.row("gzip")["running_ns"], rel=0.2)


def test_processes_are_listed_beside_other_tasks_only_if_asked_for():
    trace = record(program("causes"), "pipe")
    assert "seatrace.process" not in {row["domain"] for row in trace.report}
    asked = seatrace("report", trace.path, "--json", "--domain", "seatrace.process")
    assert [row["count"] for row in json.loads(asked.stdout)["tasks"]] == [1, 1]


@pytest.mark.second_tier
def test_redis():
    with daemons.redis() as redis:
        client = Client(redis.port)
        recorder = attach(redis.pid)
        for _ in range(COUNT):
            client.ask("PING")
        measured = timed(client.ask, f'EVAL "{SLOW_SCRIPT}" 0')
        instance = slowest(recorder.stop(), f"redis-server:{redis.port}", COUNT + 1, measured)
    assert "work" in [cause["reason"] for cause in instance["causes"][:2]]


@pytest.mark.second_tier
def test_redis_answers_only_after_all_that_it_has_read():
    with daemons.redis() as redis:
        clients = [Client(redis.port) for _ in range(30)]
        assert all(client.ask("PING") for client in clients)
        recorder = Recorder("-p", redis.pid, redis.pid, "-d", "1h")
        os.kill(redis.pid, signal.SIGSTOP)
        wait_until(lambda: ") T " in Path(f"/proc/{redis.pid}/stat").read_text())
        for client in clients:
            client.send(f'EVAL "{SLOW_SCRIPT}" 0' if client is clients[-1] else "PING")
        os.kill(redis.pid, signal.SIGCONT)
        assert all(client.lines.readline() for client in clients)
        instances = why(recorder.stop(), "--task", "redis-server:*", "-n", 30)
    reasons = [
        links(it)[0]["reason"] for it in instances if it["args"]["bytes_in"] == len("PING\r\n")
    ]
    assert reasons == ["queued"] * 29


@pytest.mark.second_tier
def test_nginx_with_sendfile():
    with daemons.nginx("sendfile on;") as nginx:
        (nginx.folder / "file").write_bytes(bytes(200_000))
        (worker,) = nginx.children
        client = http.client.HTTPConnection(daemons.HOST, nginx.port)
        get(client, "/file")
        recorder = attach(nginx.pid)
        for _ in range(COUNT):
            get(client, "/file")
        os.kill(worker, signal.SIGSTOP)
        wait_until(lambda: ") T " in Path(f"/proc/{worker}/stat").read_text())
        threading.Timer(0.3, os.kill, [worker, signal.SIGCONT]).start()
        measured = timed(get, client, "/file")
        instance = slowest(recorder.stop(), f"nginx:{nginx.port}", COUNT + 1, measured)
    assert [link["reason"] for link in links(instance)[:2]] == ["queued", "stopped"]
    assert 200_000 < instance["args"]["bytes_out"] < 201_000


class Session:
    def __init__(self, database):
        self.psql = start(*daemons.psql(database), stdin=subprocess.PIPE)
        self.backend = int(self.ask("select pg_backend_pid()"))

    def send(self, statement):
        print(f"{statement};", file=self.psql.stdin, flush=True)

    def ask(self, statement):
        self.send(statement)
        return self.psql.stdout.readline()


@pytest.mark.second_tier
def test_postgres_row_lock_is_one_wait_for_its_holder():
    update = "update t set n = n + 1 returning n"
    with daemons.postgres({"autovacuum": "off", "fsync": "off"}) as database:
        holder, waiter = Session(database), Session(database)
        holder.ask(f"create table t as select 0 n; begin; {update}")
        recorder = attach(database.pid)
        for _ in range(COUNT):
            waiter.ask("select 1")
        threading.Timer(1.2, holder.ask, ["commit\\; select 1"]).start()
        measured = timed(waiter.ask, update)
        holder.ask("select 1")
        instance = slowest(recorder.stop(), f"postgres:{database.port}", COUNT + 3, measured)
    cause = instance["causes"][0]
    assert (cause["reason"], cause["by"]["pid"]) == ("thread", holder.backend)
    assert cause["ns"] == pytest.approx(measured, rel=0.1)


@pytest.mark.second_tier
@pytest.mark.parametrize("others_are_targets", [True, False])
def test_nginx_to_python_to_redis(others_are_targets):
    with daemons.redis() as redis:
        script = Client(redis.port)
        script.ask(f'SCRIPT LOAD "{SLOW_SCRIPT}"')
        digest = script.lines.readline().decode().strip()
        pid, port = unmarked("gateway", redis.port)
        with daemons.nginx(f"location / {{ proxy_pass http://{daemons.HOST}:{port}; }}") as nginx:
            client = http.client.HTTPConnection(daemons.HOST, nginx.port)
            recorder = attach(nginx.pid, *([pid, redis.pid] if others_are_targets else []))
            for _ in range(COUNT):
                get(client, "/PING")
            measured = timed(get, client, f"/EVALSHA/{digest}/0")
            instance = slowest(recorder.stop(), f"nginx:{nginx.port}", COUNT + 1, measured)
    waits = [link for link in links(instance) if link["reason"] == "thread"]
    assert [link["by"]["pid"] for link in waits] == [pid, redis.pid]
    assert waits[0]["object"] == f"tcp {daemons.HOST}:{port}"
