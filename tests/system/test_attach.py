# SPDX-License-Identifier: BSD-3-Clause
"""`record -p` on a process that was running before."""

import signal

import pytest

from harness import Server, attach


@pytest.fixture
def server():
    """One that has made its names, and filled batches that nobody read."""
    server = Server()
    server.ask("name", "named-long-before-the-attach")
    server.emit("old", 5000)
    return server


@pytest.mark.also_in_guest
@pytest.mark.on_many_cpus
def test_has_old_names_and_every_new_event(server):
    recorder = attach(server.pid)
    server.emit("old", 10)
    server.emit("new", 3000)
    trace = recorder.stop()
    assert trace.counts == {"old": 10, "new": 3000}
    assert {event["thread"] for event in trace.events("begin")} == {"named-long-before-the-attach"}
    assert trace.info["lost_events"] == 0


@pytest.mark.also_in_guest
def test_second_attach(server):
    for count in (100, 200):
        recorder = attach(server.pid)
        server.emit("work", count)
        assert recorder.stop().counts == {"work": count}
        server.emit("between", 50)


@pytest.mark.also_in_guest
def test_two_recorders_at_once(server):
    first = attach(server.pid)
    server.emit("first", 100)
    second = attach(server.pid)
    server.emit("both", 3000)
    assert first.stop().counts == {"first": 100, "both": 3000}
    server.emit("second", 200)
    assert second.stop().counts == {"both": 3000, "second": 200}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("server", marks=pytest.mark.also_in_guest),
        pytest.param("server-intel", marks=pytest.mark.second_tier),
    ],
)
def test_collector_loaded_after_the_attach(name):
    server = Server(name)
    recorder = attach(server.pid)
    server.emit("work", 1000)
    assert recorder.stop().counts == {"work": 1000}


def test_several_processes(server):
    other = Server()
    recorder = attach(server.pid, other.pid)
    server.emit("one", 10)
    other.emit("other", 20)
    assert recorder.stop().counts == {"one": 10, "other": 20}


def test_tasks_cut_by_the_edges_are_not_counted(server):
    server.ask("begin", "begun-before")
    recorder = attach(server.pid)
    server.ask("end", "whole", 5)
    server.ask("begin", "never-ended")
    assert recorder.stop().counts == {"whole": 5}


def test_ends_with_its_target(server):
    recorder = attach(server.pid)
    server.emit("work", 10)
    server.quit()
    assert recorder.wait().counts == {"work": 10}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_signal_ends_the_recording_and_spares_the_target(server, how):
    recorder = attach(server.pid)
    server.emit("work", 10)
    trace = recorder.stop(how)
    assert trace.info["complete"]
    assert trace.counts == {"work": 10}
    server.emit("afterwards", 5000)
    server.quit()
