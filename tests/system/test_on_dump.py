# SPDX-License-Identifier: BSD-3-Clause
"""`record --on-dump`."""

import os
import signal
from pathlib import Path

import pytest

from harness import NOBODY, Server, Trace, attach, program, record, seatrace, wait_until

UNDER_SUDO = {"SUDO_UID": NOBODY.pw_uid, "SUDO_GID": NOBODY.pw_gid}
FLIGHT = ["--flight", "1M"]


def ask_for_file(recorder, number):
    recorder.process.send_signal(signal.SIGUSR2)
    wait_until(Path(f"{recorder.path}.{number}").exists)


@pytest.mark.parametrize("mode", [FLIGHT, ["--rotate", "1G"]], ids=["flight", "rotate"])
def test_it_gets_each_whole_file_once(mode):
    os.mkdir("copies")
    hook = 'cp "$SEATRACE_FILE" copies && echo "ran for $SEATRACE_FILE"'
    recorder = attach(Server().pid, options=[*mode, "--on-dump", hook])
    ask_for_file(recorder, 1)
    ask_for_file(recorder, 2)
    said = recorder.stop().summary
    paths = [f"{recorder.path}{ending}" for ending in ("", ".1", ".2")]
    ran = sorted(line for line in said.splitlines() if line.startswith("ran for"))
    assert ran == [f"ran for {path}" for path in paths]
    assert all(Trace(Path("copies", Path(path).name)).info["complete"] for path in paths)
    assert "--on-dump" not in said


@pytest.mark.parametrize(("env", "uid"), [({}, 0), (UNDER_SUDO, NOBODY.pw_uid)])
def test_it_has_no_privilege_and_can_read_the_file(env, uid):
    os.chmod(".", 0o777)
    hook = 'exec >seen; test -r "$SEATRACE_FILE" && cat /proc/self/status; ls /proc/self/fd'
    record("true", options=[*FLIGHT, "--on-dump", hook], env=env)
    seen = Path("seen").read_text()
    assert f"Uid:\t{uid}\t{uid}\t{uid}\t{uid}\n" in seen and "NoNewPrivs:\t1\n" in seen
    assert all(f"Cap{each}:\t{0:016}\n" in seen for each in ("Inh", "Prm", "Eff", "Amb"))
    assert seen.split()[-4:] == ["0", "1", "2", "3"]  # the last is the one that ls reads


def test_a_failure_is_reported_and_changes_no_status():
    trace = record(program("annotations"), "nested", options=[*FLIGHT, "--on-dump", "exit 7"])
    assert f"--on-dump failed for {trace.path}, with status 7" in trace.summary


def test_one_that_hangs_costs_no_event_and_is_killed():
    server = Server()
    options = ["--rotate", "1G", "--on-dump", "sleep 1000 | cat", "--on-dump-timeout", "500ms"]
    recorder = attach(server.pid, options=options)
    ask_for_file(recorder, 1)
    server.emit("work", 50_000)
    last = recorder.stop()  # returns only once nothing holds the recorder's standard error
    assert last.counts == {"work": 50_000} and last.info["lost_events"] == 0
    assert last.summary.count("was killed after 500 ms") == 2


def test_it_does_not_run_for_a_recording_that_fails_to_start():
    seatrace("record", *FLIGHT, "--on-dump", "touch ran", "--", "./typo", status=127)
    assert os.listdir() == []


@pytest.mark.parametrize(
    "options",
    [
        "--on-dump true",
        "--flight 1M --on-dump=",
        "--flight 1M --on-dump a --on-dump b",
        "--flight 1M --on-dump true -o -",
        "--flight 1M --on-dump-timeout 1s",
    ],
)
def test_wrong_usage(options):
    assert "--on-dump" in seatrace("record", *options.split(), "--", "true", status=2).stderr
