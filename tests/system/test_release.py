# SPDX-License-Identifier: BSD-3-Clause
"""Programs that were built against the release's headers and libraries are still recorded."""

import json
import os
import subprocess

import pytest

from harness import TOP, Server, attach, collector, run, start

pytestmark = [pytest.mark.second_tier, pytest.mark.only_on_host]

RELEASE = "95e501a"
PARTS = ["Makefile", "include", "user", "tools", "tests"]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Holds the release's collector, and test programs that are linked with its static part."""
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "-C", TOP, "archive", RELEASE, *PARTS], capture_output=True)
    if archive.returncode:
        pytest.fail(
            f"This test builds the release, commit {RELEASE}, which git cannot find here. "
            "Run it in a clone, and use `git fetch --unshallow` if the clone is shallow.\n"
            + archive.stderr.decode(),
            pytrace=False,
        )
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
    # The settings of this build, such as sanitizers, are not the release's.
    clean = ["env", "-i", f"PATH={os.environ['PATH']}", f"HOME={os.environ.get('HOME', folder)}"]
    run(*clean, "make", "-j2", "build/lib/libseatrace.so", "build/lib/libittnotify.a", cwd=folder)
    for name in ("server", "family"):
        source = f"tests/system/programs/{name}.c"
        flags = ["-O2", "-D_GNU_SOURCE", "-Iinclude", "-pthread"]
        run("cc", *flags, source, "build/lib/libittnotify.a", "-o", name, cwd=folder)
    source = TOP / "tools/bench/arguments.c"
    flags = ["-O2", "-D_GNU_SOURCE", "-Iinclude", "-Iuser"]
    run("cc", *flags, source, "build/lib/libittnotify.a", "-o", "arguments", cwd=folder)
    return folder


@pytest.fixture(params=["new collector", "old collector"])
def library(request, release):
    old = release / "build/lib/libseatrace.so"
    return old if request.param == "old collector" else collector()


def test_a_running_program(release, library, monkeypatch):
    monkeypatch.setenv("INTEL_LIBITTNOTIFY64", str(library))
    server = Server(release / "server", with_collector=False)
    server.emit("early", 5000)
    with open(f"/proc/{server.pid}/maps") as maps:
        assert str(library) in maps.read()
    recorder = attach(server.pid)
    server.emit("early", 10)
    server.emit("late", 30_000)
    trace = recorder.stop()
    assert trace.counts == {"early": 10, "late": 30_000}
    assert trace.info["lost_total"] == 0


def record_with(library, *command):
    """A shell names the library first, so that it has its probe before the program starts."""
    script = 'read -r _; exec "$@"'
    settings = {"INTEL_LIBITTNOTIFY64": library}
    shell = start("sh", "-c", f"echo; {script}", "sh", *command, env=settings)
    shell.stdout.readline()
    recorder = attach(shell.pid)
    output, _ = shell.communicate("\n")
    assert shell.returncode == 0
    trace = recorder.wait()
    trace.output = output
    return trace


def test_a_program_that_forks(release, library):
    trace = record_with(library, release / "family", "fork")
    assert len(trace.told) == 7
    trace.assert_holds_exactly(trace.told)


def test_ids_and_arguments(release, library):
    count = 2000
    trace = record_with(library, release / "arguments", count)
    assert trace.counts == {"task0": count}
    assert trace.info["lost_total"] == 0
    paths = ["/cart", "/index.html", "/api/orders", "/search"]
    events = json.loads(trace.export("chrome").read_text())["traceEvents"]
    found = [
        (it["args"]["size"], it["args"]["path"]) for it in events if "size" in it.get("args", {})
    ]
    assert found == [(i * 7919 % 65536, paths[i % 4]) for i in range(count)]
