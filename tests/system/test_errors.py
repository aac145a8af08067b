# SPDX-License-Identifier: BSD-3-Clause
"""Each mistake gets one clear message and the right exit status."""

import os
import re
from pathlib import Path

import pytest

from harness import NOBODY, TOP, Server, seatrace

AS_NOBODY = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []}


def assert_refused(*arguments, status, saying, **options):
    result = seatrace(*arguments, status=status, **options)
    assert result.stdout == ""
    assert re.search(saying, result.stderr), result.stderr
    # What failed and why, then what to do.
    assert len(result.stderr.splitlines()) <= 3, result.stderr


def test_wrong_pid_leaves_the_previous_trace_alone():
    Path("seatrace.data").write_text("previous")
    pid = Path("/proc/sys/kernel/pid_max").read_text().strip()
    assert_refused("record", "-p", pid, status=1, saying=pid)
    assert os.listdir() == ["seatrace.data"]
    assert Path("seatrace.data").read_text() == "previous"


def test_missing_privileges():
    os.chmod(".", 0o777)
    server = Server(**AS_NOBODY)
    assert_refused("record", "-p", server.pid, status=1, saying="sudo|root", **AS_NOBODY)
    arguments = ("record", "-p", server.pid, "--", "touch", "ran")
    assert_refused(*arguments, status=125, saying="sudo|root", **AS_NOBODY)
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("options", "tmpdir", "saying"),
    [
        ([], "missing", "missing.*TMPDIR"),
        (["--user", "root"], ".", "--user needs root"),
        (["-o", "missing/trace"], ".", "missing/trace.*No such file"),
        (["-o", "/dev/full"], ".", "/dev/full.*No space"),
    ],
)
def test_failure_without_root_runs_nothing_and_leaves_nothing(options, tmpdir, saying):
    os.chmod(".", 0o777)
    arguments = ("record", *options, "--", "touch", "ran")
    assert_refused(*arguments, status=125, saying=saying, env={"TMPDIR": tmpdir}, **AS_NOBODY)
    assert os.listdir() == []


def test_unwritable_output_with_a_pid():
    arguments = ("record", "-o", "missing/trace", "-p", Server().pid)
    assert_refused(*arguments, status=1, saying="missing/trace.*No such file")


def test_unwritable_output_keeps_the_command_from_running():
    arguments = ("record", "-o", "missing/trace", "--", "touch", "ran")
    assert_refused(*arguments, status=125, saying="missing/trace.*No such file")
    assert os.listdir() == []


def test_command_not_found():
    assert_refused("record", "--", "./absent", status=127, saying="absent")


def test_command_not_executable():
    Path("plain").touch()
    assert_refused("record", "--", "./plain", status=126, saying="plain.*Permission denied")


def test_unknown_user():
    arguments = ("record", "--user", "no-such-user", "--", "true")
    assert_refused(*arguments, status=125, saying="no-such-user")


@pytest.mark.parametrize("command", [["info"], ["report"], ["dump"], ["export", "-o", "out"]])
@pytest.mark.parametrize(
    "content", [None, "", "plain text\n" * 99], ids=["absent", "empty", "text"]
)
def test_file_that_is_no_trace(command, content):
    if content is not None:
        Path("notes.txt").write_text(content)
    assert_refused(*command, "notes.txt", status=1, saying="notes.txt")


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        (["frobnicate"], "frobnicate"),
        (["record"], "-p"),
        (["record", "-p", "12x"], "12x"),
        (["record", "-d", "soon"], "soon"),
        (["record", "--sched", "some"], "some"),
        (["record", "--buffer-size", "big"], "big"),
        (["report", "--frobnicate"], "frobnicate"),
        (["export", "-f", "crayon", "-o", "out"], "crayon"),
        (["record", "-p", "12;34"], "1234,1240"),
        (["record", "-o", "", "--", "true"], "output is empty"),
        (["dump", "--domain", "a", "--domain", "b"], "--domain can be given only once"),
        (["top", "--domain", "a", "--domain", "b"], "--domain can be given only once"),
        (["why", "--task", "a", "--task", "b"], "--task can be given only once"),
        (["diff", "--task", "a", "--task", "b"], "--task can be given only once"),
        (["report", "--task", "a", "--task", "b"], "--task can be given only once"),
        (["report", "--by", "a", "--by", "b"], "--by can be given only once"),
    ],
)
def test_wrong_usage(arguments, saying):
    assert_refused(*arguments, status=2, saying=saying)


@pytest.mark.parametrize("command", ["export -o", "report --html", "merge -o"])
def test_output_with_no_name(command):
    sample = TOP / "tests/samples/v1/flight.data"
    assert_refused(*command.split(), "", sample, status=1, saying="output is empty")
