# SPDX-License-Identifier: BSD-3-Clause
"""Where `record` writes, for how long, as whom, and what it says."""

import os
import pty
import re
import stat
from pathlib import Path

import pytest

from harness import NOBODY, Recorder, Server, Trace, attach, program, record, seatrace

NESTED = {"outer": 10, "inner": 40}
UNDER_SUDO = {"SUDO_UID": NOBODY.pw_uid, "SUDO_GID": NOBODY.pw_gid, "SUDO_USER": NOBODY.pw_name}


def test_default_file_and_the_old_one():
    seatrace("record", "--", program("annotations"), "nested")
    seatrace("record", "--", program("annotations"), "groups")
    assert Trace(Path("seatrace.data.old")).counts == NESTED
    assert "member" in seatrace("report").stdout


def test_standard_output_carries_only_the_trace():
    with open("piped.data", "wb") as file:
        command = ("sh", "-c", 'echo chatter; "$0" nested', program("annotations"))
        result = seatrace("record", "-o", "-", "--", *command, stdout=file)
    assert "chatter" in result.stderr
    trace = Trace(Path("piped.data"))
    assert trace.info["complete"]
    assert trace.counts == NESTED


def test_duration_ends_the_recording_of_a_live_process():
    server = Server()
    trace = attach(server.pid, options=["-d", "200ms"]).wait()
    assert trace.info["complete"]
    assert trace.info["duration_ns"] >= 190_000_000
    server.quit()


@pytest.mark.parametrize(("script", "status"), [("exit 0", 0), ("exit 42", 42), ("kill $$", 143)])
def test_status_of_the_command_is_passed_on(script, status):
    assert record("sh", "-c", script, status=status).info["complete"]


def test_command_keeps_its_input_output_and_arguments():
    recorder = Recorder("--", "sh", "-c", 'cat; echo "$1"', "sh", "-o two words")
    recorder.process.stdin.write("input\n")
    assert recorder.wait().output == "input\n-o two words\n"


def test_command_inherits_no_descriptor_of_the_recorder():
    assert Recorder("--", "sh", "-c", "ls /proc/$$/fd").wait().output.split() == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("options", "env", "uid"),
    [
        ([], {}, 0),
        (["--user", "nobody"], {}, NOBODY.pw_uid),
        ([], UNDER_SUDO, NOBODY.pw_uid),
        (["--user", "root"], UNDER_SUDO, 0),
    ],
    ids=["root", "user", "sudo", "user-over-sudo"],
)
def test_who_the_command_runs_as(options, env, uid):
    os.chmod(".", 0o777)
    script = 'id -u; id -G; "$0" nested'
    trace = record("sh", "-c", script, program("annotations"), options=options, env=env)
    assert trace.output.split()[0] == str(uid)
    assert ("0" in trace.output.split()[1:]) == (uid == 0)
    assert trace.counts == NESTED


def test_file_is_private_to_the_caller_of_sudo():
    os.chmod(".", 0o777)
    status = record("true", env=UNDER_SUDO).path.stat()
    assert (status.st_uid, stat.S_IMODE(status.st_mode)) == (NOBODY.pw_uid, 0o600)


def test_summary_gives_events_loss_size_and_the_next_command():
    trace = record(program("annotations"), "nested")
    assert re.search(r"\b100 ITT", trace.summary)
    assert "lost" in trace.summary
    assert re.search(r"\d ?(B|[KM]i?B|bytes)\b", trace.summary)
    assert f"seatrace why {trace.path}" in trace.summary
    assert "\x1b" not in trace.summary


def test_status_line_on_a_terminal():
    server = Server()
    screen, terminal = pty.openpty()
    recorder = attach(server.pid, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    server.emit("work", 10)
    with open(screen, "rb", buffering=0) as output:
        shown = b""
        while not re.search(rb"\r[^\r\n]*events", shown):
            shown += output.read(4096)
        assert recorder.stop().counts == {"work": 10}
