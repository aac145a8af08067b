# SPDX-License-Identifier: BSD-3-Clause
"""Each preset of --probes, on Debian's build of its runtime."""

import json
from collections import Counter
from pathlib import Path

import pytest

from harness import attach, daemons, record, run, seatrace, start, wait_until
from harness.probing import tasks

pytestmark = pytest.mark.only_on_host

UPDATE = "update stock set count = count - 1 where id = 1;"
WAITER = "update stock set count = 0 where id = 1;"
SLEEP = "select pg_sleep(0.5);"


class Session:
    def __init__(self, database):
        self.process = start(*daemons.psql(database), "-v", "ON_ERROR_STOP=0")
        self.pid = int(self.ask("select pg_backend_pid();"))

    def send(self, statement):
        print(statement, r"\echo", sep="\n", file=self.process.stdin, flush=True)

    def answer(self):
        return "".join(iter(self.process.stdout.readline, "\n"))

    def ask(self, statement):
        self.send(statement)
        return self.answer()


def statements(trace, name="query"):
    return [arguments["sql"] for task, _, arguments in tasks(trace) if task == name]


def explained(trace, sql):
    found = seatrace("why", trace.path, "--task", "query", "-n", 5, "--json").stdout
    (instance,) = (it for it in json.loads(found)["instances"] if it["args"] == {"sql": sql})
    return instance


def record_a_lock(database, holder_then):
    holder, waiter, watcher = (Session(database) for _ in range(3))
    recorder = attach(holder.pid, waiter.pid, options=["--probes", "postgres"])
    holder.ask("begin;")
    holder.ask(UPDATE)
    waiter.send(WAITER)
    wait_until(lambda: int(watcher.ask("select count(*) from pg_locks where not granted;")))
    holder_then(holder, watcher)
    holder.ask("commit;")
    waiter.answer()
    return recorder.stop(), holder


def check_statements(database):
    early = Session(database)
    recorder = attach(database.pid, options=["--probes", "postgres"])
    sent = ["select 1;", "select 1;", "select 1 / 0;", SLEEP, "checkpoint;"]
    for statement in sent:
        early.ask(statement)
    Path("script").write_text("select count from stock where id = :client_id\n")
    place = ["-h", daemons.HOST, "-p", database.port, "-U", daemons.DATABASE_USER]
    run(daemons.postgres_program("pgbench"), *place, "-nt50", "-Mextended", "-fscript", "postgres")
    trace = recorder.stop()
    assert Counter(statements(trace)) == Counter(sent) + Counter(
        {"select count from stock where id = $1\n": 50}
    )
    assert trace.counts["checkpoint"] == 1
    assert "idle in transaction" not in trace.counts
    assert explained(trace, SLEEP)["duration_ns"] >= 500_000_000
    assert f", with sql={SLEEP}" in seatrace("why", trace.path).stdout
    assert {row["domain"] for row in trace.report} == {"postgresql"}


def check_locks(database):
    busy = record_a_lock(database, lambda holder, _: holder.ask(SLEEP))
    idle = record_a_lock(database, lambda _, watcher: watcher.ask(SLEEP))
    assert statements(idle[0], "idle in transaction") == ["begin;", UPDATE]
    for (trace, holder), statement in ((busy, SLEEP), (idle, UPDATE)):
        assert trace.counts["lock wait"] == 1
        cause = explained(trace, WAITER)["causes"][0]
        assert cause["by"]["pid"] == holder.pid, cause
        assert cause["args"] == {"sql": statement}, cause


@pytest.mark.parametrize("check", [check_statements, check_locks])
def test_postgres(check):
    with daemons.postgres({"autovacuum": "off", "fsync": "off"}) as database:
        Session(database).ask("create table stock as select 1 as id, 10 as count;")
        check(database)


def record_runtime(preset, *command, **options):
    """It prints a line when it is ready, and goes on when it has read one."""
    runtime = start(*command, **options)
    runtime.stdout.readline()
    recorder = attach(runtime.pid, options=["--probes", preset, "--no-children"])
    output, _ = runtime.communicate("\n")
    return recorder.wait(), output


def test_python():
    script = """if True:
        import gc, os
        gc.disable(); print(flush=True); input()
        cycle = []; cycle.append(cycle); del cycle
        print(gc.collect(0), gc.collect(2), flush=True); os._exit(0)"""
    trace, output = record_runtime("python", "/usr/bin/python3", "-c", script)
    young, old = map(int, output.split())
    assert young > 0
    assert tasks(trace) == [
        ("gc", 0, {"generation": 0, "collected": young}),
        ("gc", 0, {"generation": 2, "collected": old}),
    ]


def test_jvm():
    Path("Collect.java").write_text("""class Collect {
        public static void main(String[] arguments) throws Exception {
            System.out.println(); System.in.read();
            for (int i = 0; i < 3; i++) System.gc();
        }}""")
    run("javac", "-J-XX:TieredStopAtLevel=1", "Collect.java")
    trace, _ = record_runtime("jvm", "java", "-XX:+UseG1GC", "-Xmx32m", "Collect")
    found = tasks(trace)
    assert found.count(("vm operation", 1, {"name": "G1CollectFull"})) == 3, found
    assert trace.counts["safepoint"] >= 3
    assert found.count(("gc", 2, {"full": 1})) == 3, found


def test_ruby_started_by_the_recorder():
    script = "GC.disable; 3.times { GC.start }; print GC.count"
    options = ["--no-children", "--probes", "ruby"]
    trace = record("ruby", "--disable-gems", "-e", script, options=options)
    assert trace.counts["gc mark"] >= int(trace.output) >= 3
    assert trace.counts["gc sweep"] >= 3


def test_php():
    page = Path("page.php").resolve()
    page.write_text("<?php echo 'hello';")
    request = {"REQUEST_METHOD": "GET", "SCRIPT_NAME": "/cart", "SCRIPT_FILENAME": page}
    options = ["--no-children", "--probes", "php"]
    trace = record("php-cgi", options=options, env=request | {"REDIRECT_STATUS": 1})
    assert trace.output.endswith("hello")
    assert tasks(trace) == [("request", 0, {"method": "GET", "uri": "/cart", "file": str(page)})]
