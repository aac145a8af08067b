# SPDX-License-Identifier: BSD-3-Clause
"""With default options, `why` names who kept a Python request that talks to real servers."""

import json
import textwrap
from pathlib import Path

import pytest

from harness import TOP, daemons, record, run, seatrace, start

pytestmark = [pytest.mark.second_tier, pytest.mark.only_on_host]

MS = 1_000_000
APPLICATION = """
import http.client, json, os, re, socket, sys, threading, time
import seatrace

itt = seatrace.ITT("app")
port = int(sys.argv[1])
os.nice(-20)

def tell(**line):
    print(json.dumps(line), flush=True)

def serve(handle, prepare=lambda: None):
    for number in range(15):
        if number == 9:
            prepare()
        with itt.task("request"):
            handle(number == 9)

def call_redis(connection, *words):
    parts = "".join(f"${len(word)}\\r\\n{word}\\r\\n" for word in words)
    connection.sendall(f"*{len(words)}\\r\\n{parts}".encode())
    assert not connection.recv(4096).startswith(b"-")
"""
BUSY_SCRIPT = """
local function now() local time = redis.call('time') return time[1] * 1e6 + time[2] end
local start = now()
while now() - start < 300000 do for i = 1, 10000 do end end
"""
UPSTREAM = """
import http.server, time

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(float(self.path[1:]))
        self.send_response(204)
        self.end_headers()

server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""


def explain(port, source, *arguments):
    """The slow request's largest cause, and what the application said."""
    Path("app.py").write_text(APPLICATION + textwrap.dedent(source))
    environment = {"PYTHONPATH": TOP / "user/bindings/python"}
    trace = record("/usr/bin/python3", "-B", "app.py", port, *arguments, env=environment)
    instances = json.loads(seatrace("why", trace.path, "--json").stdout)["instances"]
    request = next(it for it in instances if it["name"] == "request")
    cause = request["causes"][0]
    assert (cause["kind"], cause["reason"]) == ("blocked", "thread"), cause["text"]
    return cause, trace.told


def parties(cause):
    return [link["by"] for link in (cause, *cause["chain"]) if link["by"]]


def test_request_waits_for_a_redis_script():
    source = """
        redis = socket.create_connection(("127.0.0.1", port))
        serve(lambda is_slow: call_redis(redis, "eval", sys.argv[2] if is_slow else "", "0"))
    """
    with daemons.redis() as redis:
        cause, _ = explain(redis.port, source, BUSY_SCRIPT)
    assert (cause["by"]["pid"], cause["by"]["thread"]) == (redis.pid, "redis-server")
    assert f"127.0.0.1:{redis.port}" in cause["object"]
    assert cause["ns"] > 250 * MS
    assert "redis-server" in cause["text"]


def test_same_request_waits_for_the_gil():
    source = """
        redis = socket.create_connection(("127.0.0.1", port))
        go = threading.Event()

        def match():
            tell(tid=threading.get_native_id())
            go.wait()
            with itt.task("bad_regex"):
                re.match("(a+)+b", "a" * 23)

        def handle(is_slow):
            if is_slow:
                go.set()
            # The script takes long enough for the other thread to get the GIL.
            call_redis(redis, "eval", sys.argv[2], "0")

        thread = threading.Thread(target=match)
        thread.start()
        serve(handle)
        thread.join()
    """
    with daemons.redis() as redis:
        cause, (holder,) = explain(redis.port, source, BUSY_SCRIPT.replace("300000", "10000"))
    assert "GIL" in cause["object"]
    assert (cause["by"]["tid"], cause["by"]["task"]) == (holder["tid"], "bad_regex")
    assert "redis-server" not in cause["text"]


def test_row_lock_is_one_wait_for_the_backend_that_held_it():
    """The waiting backend wakes after a second, to look for a deadlock, and sleeps again."""
    source = """
        import psycopg2

        def connect():
            connection = psycopg2.connect(host="127.0.0.1", port=port, user="postgres")
            connection.autocommit = True
            tell(pid=connection.get_backend_pid())
            return connection.cursor()

        waiter, holder = connect(), connect()
        update = "update stock set amount = amount + 1"
        finish = threading.Thread(target=holder.execute, args=["select pg_sleep(1.2); commit"])

        def lock_row():
            holder.execute(f"begin; {update}")
            finish.start()

        serve(lambda _: waiter.execute(update), lock_row)
        finish.join()
    """
    with daemons.postgres({"fsync": "off"}) as database:
        run(*daemons.psql(database), "-c", "create table stock as select 0 as amount")
        cause, (waiter, holder) = explain(database.port, source)
    assert f"127.0.0.1:{database.port}" in cause["object"]
    assert cause["by"]["pid"] == waiter["pid"]
    row_lock = cause["chain"][0]
    assert (row_lock["reason"], row_lock["by"]["pid"]) == ("thread", holder["pid"])
    assert row_lock["total_ns"] > 1100 * MS
    assert {it["pid"] for it in parties(cause)} == {waiter["pid"], holder["pid"]}


def test_request_waits_for_an_application_behind_nginx():
    source = """
        def handle(is_slow):
            connection = http.client.HTTPConnection("127.0.0.1", port)
            connection.request("GET", "/0.3" if is_slow else "/0")
            assert connection.getresponse().status == 204

        serve(handle)
    """
    upstream = start("/usr/bin/python3", "-c", UPSTREAM)
    location = f"location / {{ proxy_pass http://127.0.0.1:{int(upstream.stdout.readline())}; }}"
    with daemons.nginx(location) as nginx:
        cause, _ = explain(nginx.port, source)
        (worker,) = nginx.children
    assert [it["pid"] for it in parties(cause)][:2] == [worker, upstream.pid]
    assert cause["chain"][-1]["reason"] == "timer"
