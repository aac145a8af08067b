# SPDX-License-Identifier: BSD-3-Clause
"""The last events of a thread are in the trace, however it ends."""

import signal
from pathlib import Path

import pytest

from harness import Server, attach, program, record, wait_until

pytestmark = pytest.mark.also_in_guest


@pytest.mark.parametrize(
    ("ending", "status", "more"),
    [
        ("sigkill", 128 + signal.SIGKILL, {}),
        ("sigsegv", 128 + signal.SIGSEGV, {}),
        ("_exit", 0, {}),
        ("exec", 0, {}),
        ("exec-self", 0, {"after exec": 1000}),
        ("atexit", 0, {"late": 10}),
    ],
)
def test_ending(ending, status, more):
    trace = record(program("endings"), ending, status=status)
    assert trace.counts == {"work": 1000} | more
    assert trace.info["lost_events"] == 0


@pytest.mark.on_many_cpus
def test_thread_that_still_spins_at_stop():
    server = Server()
    server.emit("earlier", 0)
    recorder = attach(server.pid)
    server.ask("spin", "work", 1000)
    wait_until(lambda: Path(f"/proc/{server.pid}/comm").read_text() == "spinning\n")
    assert recorder.stop().counts == {"work": 1000}
