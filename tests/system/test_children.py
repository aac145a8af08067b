# SPDX-License-Identifier: BSD-3-Clause
"""Children and threads are recorded whole, under their own ids, and nobody else is."""

import pytest

from harness import Recorder, Server, attach, collector, program, record, start


@pytest.mark.also_in_guest
@pytest.mark.parametrize(
    ("scenario", "threads"),
    [
        ("fork", 4),
        ("spawn", 4),
        ("vfork", 11),
        ("daemon", 2),
        ("short-threads", 200),
        ("main-ends-first", 2),
        ("crowded-threads", 4),
    ],
)
def test_family(scenario, threads):
    trace = record(program("family"), scenario)
    assert len({line["tid"] for line in trace.told}) == threads
    trace.assert_holds_exactly(trace.told)


def test_no_daemon_of_many_is_missed():
    """Inherited perf events lose most daemons that share a CPU with their parent, but not all."""
    trace = record("sh", "-c", 'for i in $(seq 10); do "$0" daemon; done', program("family"))
    assert len(trace.told) == 20
    trace.assert_holds_exactly(trace.told)


@pytest.mark.also_in_guest
@pytest.mark.on_many_cpus
def test_attach_follows_children_but_not_a_bystander():
    target, bystander = Server(), Server()
    bystander.emit("earlier", 1)
    recorder = attach(target.pid)
    told = [target.emit("parent", 100), target.ask("fork", "child", 200)]
    bystander.emit("bystander", 5000)
    bystander.ask("fork", "bystander's-child", 5000)
    trace = recorder.stop()
    trace.assert_holds_exactly(told)
    assert {process["pid"] for process in trace.info["processes"]} == {t["pid"] for t in told}


def test_command_is_recorded_without_a_bystander():
    bystander = Server()
    recorder = Recorder("--", program("server"))
    bystander.emit("bystander", 5000)
    recorder.process.stdin.write("emit mine 10\n")
    assert recorder.wait().counts == {"mine": 10}


def test_exec_after_the_main_thread_has_ended():
    command = [program("late_exec"), program("family"), "child"]
    trace = record("sh", "-c", '"$@" </dev/null >/dev/null; true', "sh", *command)
    assert trace.counts == {"child": 1000}

    process = start(*command, env={"INTEL_LIBITTNOTIFY64": collector()})
    process.stdout.readline()
    recorder = attach(process.pid)
    process.communicate()
    assert recorder.wait().counts == {"child": 1000}


def test_no_children_of_a_command():
    trace = record(program("family"), "fork", options=["--no-children"])
    trace.assert_holds_exactly([line for line in trace.told if line["name"] != "child"])


def test_no_children_still_has_every_thread():
    trace = record(program("family"), "short-threads", options=["--no-children"])
    trace.assert_holds_exactly(trace.told)


def test_no_children_of_a_running_process():
    server = Server()
    recorder = attach(server.pid, options=["--no-children"])
    told = server.emit("parent", 100)
    server.ask("fork", "child", 200)
    recorder.stop().assert_holds_exactly([told])


def test_forks_execs_and_exits_are_events():
    trace = record(program("family"), "spawn")
    parent = trace.told[0]["pid"]
    children = [line["pid"] for line in trace.told if line["name"] == "child"]
    assert [event["pid"] for event in trace.events("fork", parent_pid=parent)] == children
    for child in children:
        life = trace.events("fork", "exec", "exit", pid=child)
        assert [event["type"] for event in life] == ["fork", "exec", "exit"]
