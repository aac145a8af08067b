# SPDX-License-Identifier: BSD-3-Clause
"""A process whose events the recorder cannot get is counted as loss, and named with the cause."""

import shutil
from pathlib import Path

import pytest

from harness import NOBODY, collector, program, record, run, start
from harness.paths import BUILD, TOP
from harness.recording import attach

VARIABLE = "INTEL_LIBITTNOTIFY64"
AS_NOBODY = f"setpriv --reuid={NOBODY.pw_uid} --regid={NOBODY.pw_gid} --clear-groups"


def copy_of_collector(name):
    return Path(shutil.copy(collector(), name)).resolve()


def record_unwatched(script, *arguments, **options):
    """The recorder stands still while the script runs, so it is sure to come too late."""
    whole = f"kill -STOP $PPID; {script}; kill -CONT $PPID"
    return record("sh", "-c", whole, program("family"), *arguments, **options)


@pytest.mark.also_in_guest
@pytest.mark.in_one_guest
@pytest.mark.parametrize(("name", "then"), [("own.so", "true"), ("libseatrace.so.1", "rm")])
def test_brief_child_with_its_own_copy(name, then):
    copy = copy_of_collector(name)
    trace = record_unwatched(f'{VARIABLE}="$1" "$0" child; {then} "$1"', copy)
    assert (trace.info["itt_events"], trace.info["lost"]["unread"]) == (0, 1)
    assert f"process {trace.told[0]['pid']} (family) loaded the collector {copy}" in trace.summary


def test_brief_children_with_the_recorders_copy_lose_nothing():
    trace = record_unwatched(f'"$0" child; {AS_NOBODY} "$0" child')
    trace.assert_holds_exactly(trace.told)
    assert "warning" not in trace.summary


def test_child_that_cannot_read_the_collector():
    env = {VARIABLE: copy_of_collector("private.so")}
    script = f'{AS_NOBODY} /bin/true; {AS_NOBODY} "$0" child'
    trace = record_unwatched(script, env=env)
    assert (trace.info["itt_events"], trace.info["lost"]["unread"]) == (0, 1)
    assert f"process {trace.told[0]['pid']} (family) has ITT calls" in trace.summary
    assert "private.so: Permission denied" in trace.summary


def test_mapping_that_overlayfs_has_copied_up():
    for folder in ("lower", "upper", "work", "merged"):
        Path(folder).mkdir()
    copy_of_collector("lower/copy.so")
    mount = "mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none merged"
    script = f'{mount}; exec "$0"'
    env = {VARIABLE: Path("merged/copy.so").resolve()}
    server = start("unshare", "--mount", "sh", "-ec", script, program("server"), env=env)

    def emit():
        print("emit work 10", file=server.stdin, flush=True)
        assert server.stdout.readline()

    assert server.stdout.readline()
    emit()
    Path(f"/proc/{server.pid}/cwd/merged/copy.so").chmod(0o700)
    recorder = attach(server.pid)
    emit()
    trace = recorder.stop()
    assert (trace.info["itt_events"], trace.info["lost"]["unread"]) == (0, 1)
    assert f"process {server.pid} (server) maps the collector" in trace.summary


@pytest.mark.only_on_host
@pytest.mark.parametrize(
    "flags",
    [
        "-fuse-ld=lld",
        "-fuse-ld=lld -Wl,-z,max-page-size=65536,-z,separate-code,--gc-sections",
        "-fuse-ld=gold -Wl,-z,max-page-size=2097152",
        "-Wl,-z,noseparate-code",
    ],
)
def test_collector_works_however_it_is_linked(flags):
    objects = [
        BUILD / "obj" / source.relative_to(TOP).with_suffix(".o")
        for source in TOP.glob("user/collector/*.c")
    ]
    script = f"-Wl,-Bsymbolic,-z,relro,-z,now,--version-script={TOP}/user/collector/exports.map"
    run("cc", "-shared", script, *flags.split(), *objects, "-o", "linked.so")
    trace = record(program("family"), "child", env={VARIABLE: Path("linked.so").resolve()})
    trace.assert_holds_exactly(trace.told)


def test_summary_tells_when_the_duration_has_ended_the_command():
    said = "of -d are up, so the command is ended with SIGTERM"
    assert said in record("sleep", "600", options=["-d", "50ms"]).summary
    assert said not in record("true", options=["-d", "600"]).summary
