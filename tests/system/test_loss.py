# SPDX-License-Identifier: BSD-3-Clause
"""Nothing is lost at full speed, and what is lost in a stall is counted."""

import os
import random
import signal

import pytest

from harness import Server, attach, run, seatrace_binary


def test_five_million_pairs_flat_out():
    server = Server()
    recorder = attach(server.pid)
    server.emit("work", 5_000_000)
    trace = recorder.stop()
    assert trace.info["lost_events"] == 0
    assert trace.counts == {"work": 5_000_000}
    # Less than one round of its events takes once decoded.
    run("prlimit", f"--data={24 << 20}", seatrace_binary(), "report", trace.path)


@pytest.mark.parametrize("afterwards", [0, 100], ids=["loss-at-the-end", "loss-in-the-middle"])
def test_stopped_recorder_holds_nobody_up_and_counts_its_loss(afterwards):
    pairs = 500_000
    server = Server()
    server.emit("work", 0)
    recorder = attach(server.pid, options=["--buffer-size", "256K"])
    recorder.process.send_signal(signal.SIGSTOP)
    os.waitpid(recorder.process.pid, os.WUNTRACED)
    server.emit("work", pairs)
    recorder.process.send_signal(signal.SIGCONT)
    server.emit("afterwards", afterwards)
    trace = recorder.stop()

    lost = trace.info["lost"]["itt"]
    assert lost > 0
    assert trace.info["itt_events"] + lost == 2 * (pairs + afterwards)
    assert sum(event["count"] for event in trace.events("loss", what="itt")) == lost
    assert "lost" in trace.summary


@pytest.mark.parametrize("seed", [1, 2])
def test_stored_and_lost_add_up_under_random_stalls(seed):
    dice = random.Random(seed)
    servers = [Server(), Server()]
    recorder = attach(*(server.pid for server in servers), options=["--buffer-size", "64K"])
    pairs = 0
    for turn in range(30):
        counts = [int(2 ** dice.uniform(0, 16)) if turn else 200_000 for _ in servers]
        # Neither is waited for, so a stall begins and ends at any point of their work.
        for server, count in zip(servers, counts, strict=True):
            stalls = not turn or dice.random() < 0.5
            recorder.process.send_signal(signal.SIGSTOP if stalls else signal.SIGCONT)
            print("emit work", count, file=server.process.stdin, flush=True)
        pairs += sum(server.read_answer()["count"] for server in servers)
    recorder.process.send_signal(signal.SIGCONT)
    trace = recorder.stop()
    assert trace.info["lost"]["itt"] > 0
    assert trace.info["itt_events"] + trace.info["lost"]["itt"] == 2 * pairs
    assert 0 < 2 * trace.counts["work"] <= trace.info["itt_events"]


def test_program_outlives_a_killed_recorder():
    server = Server()
    killed = attach(server.pid)
    server.emit("first", 100)
    killed.process.kill()
    killed.wait(status=-signal.SIGKILL)
    server.emit("unrecorded", 5000)
    recorder = attach(server.pid)
    server.emit("second", 100)
    assert recorder.stop().counts == {"second": 100}
