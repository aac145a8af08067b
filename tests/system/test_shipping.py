# SPDX-License-Identifier: BSD-3-Clause
"""From a fresh clone to a machine that records: by `make install`, and by the Debian package."""

import json
import shutil
from pathlib import Path

import pytest

from harness import TOP, Server, Trace, run, start
from harness.installing import files_under, jobs

pytestmark = [pytest.mark.second_tier, pytest.mark.patience(900)]

SERVER = TOP / "tests/system/programs/server.c"
CMAKE_PROJECT = f"""
    cmake_minimum_required(VERSION 3.13)
    project(user C)
    find_package(seatrace REQUIRED)
    add_executable(server "{SERVER}")
    target_compile_definitions(server PRIVATE _GNU_SOURCE)
    target_link_libraries(server seatrace::seatrace)
"""


class Machine:
    """A mount namespace in which changes to the system's folders go to memory."""

    def __init__(self):
        Path("layers").mkdir()
        script = """
            mount -t tmpfs tmpfs layers
            for top in usr etc var lib; do
                [ -L /$top ] && continue
                mkdir layers/$top layers/$top.work
                mount -t overlay -o lowerdir=/$top,upperdir=layers/$top,workdir=layers/$top.work \\
                    overlay /$top
            done
            mount -t tmpfs tmpfs /run
            rm -f /var/lib/man-db/auto-update  # indexing the man pages would take seconds
            echo ready && exec cat
        """
        holder = start("unshare", "--mount", "--propagation=private", "sh", "-ec", script)
        assert holder.stdout.readline() == "ready\n", holder.stderr.read()
        self.root = Path(f"/proc/{holder.pid}/root")
        self.layers = Path(f"/proc/{holder.pid}/cwd/layers")
        self.enter = ["nsenter", f"--target={holder.pid}", "--mount", "--wd"]
        self.enter += ["env", "-i", "PATH=/usr/local/bin:/usr/bin:/usr/sbin:/bin:/sbin"]
        self.enter += ["SEATRACE_TRACE_MARKER=/dev/null"]

    def run(self, *command):
        return run(*self.enter, *command).stdout

    def added_files(self):
        return {name for name in files_under(self.layers / "usr") if "sea" in name}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Built once, in a path with a space and without .git, as from a tarball."""
    folder = tmp_path_factory.mktemp("clone") / "sea trace"
    settings = folder.with_name("gitconfig")
    settings.write_text("[safe]\ndirectory = *\n")
    run("git", "clone", "-q", TOP, folder, env={"GIT_CONFIG_GLOBAL": settings})
    shutil.rmtree(folder / ".git")
    run("make", "-C", folder, jobs(), "O=build", "CFLAGS=-O0", "SANITIZE=")
    return folder


def assert_records(machine):
    flags = machine.run("pkg-config", "--cflags", "--libs", "seatrace").split()
    machine.run("cc", "-D_GNU_SOURCE", SERVER, *flags, "-o", "server")
    Path("CMakeLists.txt").write_text(CMAKE_PROJECT)
    machine.run("sh", "-c", "cmake -B out && cmake --build out")

    for built in ("./server", "out/server"):
        Path("launch").write_text(f"#!/bin/sh\nexec {' '.join(machine.enter)} {built}\n")
        Path("launch").chmod(0o755)
        server = Server(Path("launch").resolve(), with_collector=False)
        recorder = start(*machine.enter, "seatrace", "record", "-p", server.pid, "--ready-fd", 1)
        assert recorder.stdout.readline(), recorder.stderr.read()
        server.emit("work", 1000)
        server.quit()
        assert recorder.wait() == 0
        assert Trace(Path("seatrace.data")).counts == {"work": 1000}

    python = "import seatrace\nwith seatrace.ITT('shop').task('order'): pass"
    machine.run("seatrace", "record", "--", "/usr/bin/python3", "-c", python)
    (row,) = json.loads(machine.run("seatrace", "report", "--json"))["tasks"]
    assert (row["name"], row["count"]) == ("order", 1)
    machine.run("/usr/bin/python3", "-c", "import seatrace; assert seatrace.ITT('shop').lib")


def test_built_tree_has_usable_flags(source):
    script = 'eval "cc -D_GNU_SOURCE \\"\\$0\\" $(pkg-config --cflags --libs seatrace)"'
    run("sh", "-c", script, SERVER, env={"PKG_CONFIG_PATH": source / "build/lib/pkgconfig"})
    server = Server(Path("a.out").resolve(), with_collector=False)
    assert str(source) in Path(f"/proc/{server.pid}/maps").read_text()


def test_make_install(source):
    machine = Machine()
    built = files_under(source)
    machine.run("make", "-C", source, "install")
    assert files_under(source) == built
    machine.run("mount", "-t", "tmpfs", "tmpfs", source)
    assert_records(machine)
    machine.run("umount", source)
    machine.run("make", "-C", source, "uninstall")
    assert machine.added_files() == set()


def test_debian_package(source):
    machine = Machine()
    machine.run("make", "-C", source, "deb")
    (package,) = source.glob("build/seatrace_*.deb")
    assert "libbpf1 (>= " in machine.run("dpkg-deb", "--field", package, "Depends")
    # The maintainer's address is whatever the packager gives, and by default leads nowhere.
    lintian = ("lintian", "--allow-root", "--suppress-tags=bogus-mail-host")
    assert machine.run(*lintian, "--fail-on=none", package) == ""
    machine.run("dpkg", "--install", package)
    assert not list(machine.root.glob("etc/systemd/system/*.wants/seatrace*"))
    assert_records(machine)
    machine.run("dpkg", "--purge", "seatrace")
    assert machine.added_files() == set()
    assert not (machine.root / "etc/default/seatrace-flight").exists()
