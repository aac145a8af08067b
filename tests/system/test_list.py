# SPDX-License-Identifier: BSD-3-Clause
"""`list` reads every process's mappings, so it runs where it sees only this test's."""

import json
import os
import shutil
from pathlib import Path

import pytest

from harness import NOBODY, collector, program, run, seatrace_binary, start
from harness.privileges import nobody_with

UNSHARE = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]


class Namespace:
    def __init__(self):
        init = start(*UNSHARE, "sh", "-c", "echo; exec cat")
        init.stdout.readline()
        links = f"/proc/{init.pid}/ns"
        self.enter = ["nsenter", f"--pid={links}/pid_for_children", f"--mount={links}/mnt"]
        self.enter.append(f"--root=/proc/{init.pid}/root")  # a guest's tests run in a chroot

    def serve(self, library, *prefix, path=None):
        named = ["env", f"INTEL_LIBITTNOTIFY64={library}"] if library else []
        server = start(*self.enter, *prefix, *named, path or program("server"))
        assert server.stdout.readline() == "{}\n"
        return server

    def list(self, *arguments, prefix=()):
        return run(*self.enter, *prefix, seatrace_binary(), "list", *arguments)

    def processes(self):
        result = self.list("--json")
        assert result.stderr == ""
        return json.loads(result.stdout)["processes"]


def emit(server):
    """Returns its pid, as it sees that."""
    print("emit work 1", file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())["pid"]


@pytest.fixture
def namespace(sandbox):
    return Namespace()


def test_only_ours_are_listed(namespace):
    for library in (None, "/missing.so", program("collector-v2.so"), "/dev/zero"):
        namespace.serve(library)
    assert namespace.processes() == []
    result = namespace.list()
    assert result.stdout == "" and "found no process" in result.stderr


def test_pending_then_loaded_then_deleted(namespace):
    copy = Path(shutil.copy(collector(), "any name")).resolve()
    server = namespace.serve(copy)
    (pending,) = namespace.processes()
    pid = emit(server)
    cgroup = Path("/proc/self/cgroup").read_text().partition("0::")[2].strip() or None
    expected = {"pid": pid, "inner_pid": pid, "uid": 0, "user": "root", "name": "server"}
    expected |= {"cgroup": cgroup, "container": pending["container"], "collector": str(copy)}
    assert pending == expected | {"state": "pending"}
    assert namespace.processes() == [expected | {"state": "loaded"}]
    copy.unlink()
    assert namespace.processes() == [expected | {"state": "deleted"}]


def test_inner_namespaces(namespace):
    """The collector is a file that only the inner mount namespace has."""
    script = f'mount -t tmpfs none {Path.cwd()}; cp {collector()} {Path.cwd()}/own; exec "$@"'
    server = namespace.serve(Path.cwd() / "own", *UNSHARE, "sh", "-ec", script, "sh")
    assert [found["state"] for found in namespace.processes()] == ["pending"]
    assert emit(server) == 1
    (found,) = namespace.processes()
    assert found["inner_pid"] == 1 < found["pid"]
    header, row = namespace.list().stdout.splitlines()
    assert "INNER PID" in header
    assert row.split()[:4] == [str(found["pid"]), "1", "root", "server"]


def test_without_root(namespace):
    emit(namespace.serve(collector()))
    pid = emit(namespace.serve(collector(), *nobody_with()))
    result = namespace.list("--json", prefix=nobody_with())
    answer = json.loads(result.stdout)
    assert [(found["pid"], found["uid"]) for found in answer["processes"]] == [(pid, NOBODY.pw_uid)]
    assert answer["hidden_processes"] == 2
    assert "root, or CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH" in result.stderr
    result = namespace.list(prefix=nobody_with("sys_ptrace", "dac_read_search"))
    assert (len(result.stdout.splitlines()), result.stderr) == (3, "")


def test_text_stays_text(namespace):
    name = 'a) "\x1b[2J\nb'
    library = Path(shutil.copy(collector(), "\x1b]0;\n")).resolve()
    namespace.serve(library, path=Path(shutil.copy(program("server"), name)).resolve())
    (found,) = namespace.processes()
    assert (found["name"], found["collector"]) == (name, str(library))
    text = namespace.list().stdout
    assert "\x1b" not in text and len(text.splitlines()) == 2


@pytest.mark.only_in_guest
def test_container(namespace):
    identity = "0123456789abcdef" * 4
    cgroup = f"/docker-{identity}.scope"
    os.mkdir(f"/sys/fs/cgroup{cgroup}")
    script = f'echo 0 > /sys/fs/cgroup{cgroup}/cgroup.procs; exec "$@"'
    namespace.serve(collector(), "sh", "-ec", script, "sh")
    (found,) = namespace.processes()
    assert (found["cgroup"], found["container"]) == (cgroup, identity)
    assert identity[:12] in namespace.list().stdout.split()
