# SPDX-License-Identifier: BSD-3-Clause
"""Each way of recording works with the capabilities of docs/privileges.md, and names a lack."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import NOBODY, Recorder, Server, Trace, collector, program, run, seatrace_binary
from harness.privileges import HAS_UPROBE_LINKS, LEAST, nobody_with

AS_NOBODY = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []}
# Debian's level 3 keeps perf events for CAP_SYS_ADMIN.
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
FOR_PERF = ["sys_admin"] if PARANOID > 2 else LEAST
AS_ANOTHER = {"user": 1, "group": 1, "extra_groups": []}


@pytest.fixture(autouse=True)
def open_folder(sandbox):
    os.chmod(".", 0o777)


def record_with(capabilities, *arguments, status=0):
    command = (*nobody_with(*capabilities), seatrace_binary(), "record", "-o", "trace")
    result = run(*command, *arguments, status=status)
    return Trace(Path("trace"), output=result.stdout, summary=result.stderr)


def record_server(capabilities, server):
    recorder = Recorder("-p", server.pid, prefix=nobody_with(*capabilities))
    server.emit("work", 100)
    server.quit()
    return recorder.wait()


def server_with_a_copy(monkeypatch, **user):
    monkeypatch.setenv("INTEL_LIBITTNOTIFY64", str(Path(shutil.copy(collector(), ".")).resolve()))
    return Server(with_collector=False, **user)


@pytest.mark.also_in_guest
def test_command_with_stacks_and_functions():
    options = ("-g", "-F", 99, "-u", f"{program('server')}:main")
    trace = record_with([*FOR_PERF, "syslog"], *options, "--", program("server"))
    assert trace.counts == {"main": 1}
    assert "CAP_" not in trace.summary


@pytest.mark.also_in_guest
def test_own_process():
    assert record_server(LEAST, Server(**AS_NOBODY)).counts == {"work": 100}


@pytest.mark.also_in_guest
def test_bpf_and_perfmon_suffice_or_the_rest_is_named():
    command = ("--", program("endings"), "_exit")
    trace = record_with(["bpf", "perfmon"], *command, status=0 if HAS_UPROBE_LINKS else 125)
    if HAS_UPROBE_LINKS:
        assert trace.counts == {"work": 1000}
    else:
        assert "without CAP_SYS_ADMIN" in trace.summary


@pytest.mark.parametrize(
    ("more", "lacking"),
    [
        ([], "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH"),
        (["sys_ptrace"], "CAP_DAC_READ_SEARCH"),
        (["dac_read_search"], "CAP_SYS_PTRACE"),
    ],
)
def test_lack_for_another_user_is_named(monkeypatch, more, lacking):
    server = server_with_a_copy(monkeypatch, **AS_ANOTHER)
    assert f"process {server.pid} without {lacking};" in record_server(LEAST + more, server).summary


def test_another_user(monkeypatch):
    server = server_with_a_copy(monkeypatch, **AS_ANOTHER)
    trace = record_server([*LEAST, "sys_ptrace", "dac_read_search"], server)
    assert trace.counts == {"work": 100}
    assert "CAP_" not in trace.summary


def test_deleted_collector(monkeypatch):
    server = server_with_a_copy(monkeypatch, **AS_NOBODY)
    server.emit("early", 1)
    os.remove(collector().name)
    assert record_server([*LEAST, "checkpoint_restore"], server).counts == {"work": 100}


def test_lack_for_a_replaced_collector_is_named(monkeypatch):
    server = server_with_a_copy(monkeypatch, **AS_NOBODY)
    server.emit("early", 1)
    os.remove(collector().name)
    shutil.copy(collector(), ".")
    trace = record_server(LEAST, server)
    assert ("without CAP_CHECKPOINT_RESTORE;" in trace.summary) == HAS_UPROBE_LINKS


@pytest.mark.only_in_guest
def test_whole_machine(monkeypatch):
    server = server_with_a_copy(monkeypatch, **AS_ANOTHER)
    recorder = Recorder("-a", prefix=nobody_with(*FOR_PERF, "sys_ptrace", "dac_read_search"))
    server.emit("work", 100)
    server.quit()
    assert recorder.stop().counts == {"work": 100}


@pytest.mark.usefixtures("tracefs")
def test_tracepoints():
    arguments = ("-e", "sched:sched_process_exit", "--", program("endings"), "_exit")
    assert "CAP_DAC_OVERRIDE" in record_with(LEAST, *arguments, status=125).summary
    assert record_with([*LEAST, "dac_override"], *arguments).counts == {"work": 1000}


@pytest.mark.parametrize(("held", "lacking"), [("bpf", "CAP_PERFMON"), ("perfmon", "CAP_BPF")])
def test_only_the_missing_one_is_named(held, lacking):
    for arguments, status in ((["-p", Server().pid], 1), (["-g", "--", "true"], 125)):
        summary = record_with([held], *arguments, status=status).summary
        assert re.findall(r"CAP_\w+", summary) == [lacking]


@pytest.mark.parametrize(
    ("held", "options"),
    [(LEAST, []), (["sys_ptrace"], []), ([*LEAST, "setuid", "setgid"], ["--user", "1"])],
)
def test_command_gets_no_capability(held, options):
    status = record_with(held, *options, "--", "cat", "/proc/self/status").output
    assert re.findall(r"Cap(?:Inh|Prm|Eff|Amb):\t(\w+)", status) == ["0" * 16] * 4
