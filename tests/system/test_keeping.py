# SPDX-License-Identifier: BSD-3-Clause
"""No command destroys a recording, and what is made to be passed on holds no secret."""

import gzip
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from harness import NOBODY, Trace, program, record, run, seatrace, seatrace_binary

NESTED = {"outer": 10, "inner": 40}
MODES = {"plain": [], "rotate": ["--rotate", "1K", "--keep", "1"], "flight": ["--flight", "1M"]}
FORMATS = ["perfetto", "chrome", "systrace", "sqlite", "dot", "folded"]
OUTPUTS = [["report", "--html"], *(["export", "-f", each, "-o"] for each in FORMATS)]
AS_NOBODY = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []}
UNDER_SUDO = {"SUDO_UID": NOBODY.pw_uid, "SUDO_GID": NOBODY.pw_gid}
PERF = b"PERFILE2 and the only copy"


@pytest.fixture
def trace():
    return record(program("annotations"), "nested").path


def contents(pattern="*"):
    return {path.name: path.read_bytes() for path in Path().glob(pattern)}


def states():
    """A rename, even one that is undone, changes a file's ctime."""
    return {path: (path.read_bytes(), path.stat().st_ctime_ns) for path in Path().iterdir()}


def mode_of(path):
    return os.stat(path).st_mode & 0o777


@pytest.mark.parametrize("mode", [*MODES, "folder"])
def test_a_run_that_fails_to_start_touches_nothing(trace, mode):
    os.chmod(".", 0o777)
    for name in ("seatrace.data", "seatrace.data.old", "seatrace.data.1", "seatrace.data.2"):
        shutil.copy(trace, name)
    before = states()
    how = AS_NOBODY if mode == "folder" else {}
    for status, *arguments in [
        (127, "--", "./typo"),
        (126, "--", "./seatrace.data"),
        (125, "-u", f"{program('annotations')}:nosuch", "--", "true"),
    ]:
        said = seatrace("record", *MODES.get(mode, []), *arguments, status=status, **how).stderr
        assert "kept" not in said
        assert states() == before


def test_a_mistyped_script_pushes_no_trace_out(trace):
    content = Path(shutil.copy(trace, "seatrace.data")).read_bytes()
    seatrace("record", "--", "env", "./typo", status=127)
    assert "seatrace.data.old.1" in seatrace("record", "--", "env", "./typo", status=127).stderr
    assert Path("seatrace.data.old.1").read_bytes() == content


@pytest.mark.parametrize("options", [[], MODES["flight"]], ids=["plain", "flight"])
def test_record_pushes_out_only_its_own_traces(options):
    Path("perf.data").write_bytes(PERF)
    Path("perf.data.old").write_bytes(PERF * 2)
    for _ in range(3):
        seatrace("record", "-o", "perf.data", *options, "--", "true")
    files = contents()
    assert len(files) == 4
    assert (files["perf.data.old.1"], files["perf.data.old.2"]) == (PERF * 2, PERF)


def test_a_restarted_rotation_keeps_the_last_part_of_every_run():
    for _ in range(3):
        seatrace("record", "--rotate", "1G", "--", "true")
    assert contents().keys() == {"seatrace.data", "seatrace.data.old", "seatrace.data.old.1"}


def test_a_file_that_cannot_be_moved_keeps_the_command_from_running():
    os.chmod(".", 0o1777)
    Path("seatrace.data").write_bytes(PERF)
    said = seatrace("record", "--", "touch", "ran", status=125, **AS_NOBODY).stderr
    assert "belongs to user 0" in said
    assert contents() == {"seatrace.data": PERF}


@pytest.mark.parametrize("command", [*OUTPUTS[:2], OUTPUTS[4], ["merge", "-o"]], ids=" ".join)
def test_no_output_destroys_a_file_however_often_it_is_tried(trace, command):
    packed = gzip.compress(trace.read_bytes())
    for number, content in enumerate([PERF, packed, b"the format of an unknown tracer"]):
        name = f"recording{number}"
        Path(name).write_bytes(content)
        assert f"kept as {name}.old" in seatrace(*command, name, trace).stderr
        for _ in range(3):
            seatrace(*command, name, trace)
        assert content in contents(f"{name}.*").values()


def test_merge_keeps_the_first_of_a_glob(trace):
    content = Path(shutil.copy(trace, "a.data")).read_bytes()
    seatrace("merge", "-o", "a.data", trace)
    assert Path("a.data.old").read_bytes() == content


@pytest.mark.only_on_host  # tmpfs has no extended attributes before Linux 6.6
def test_our_own_outputs_do_not_pile_up(trace):
    for _ in range(4):
        assert "kept" not in seatrace("export", trace, "-o", "export").stderr
        seatrace("merge", trace, "-o", "merged")
    assert contents().keys() == {trace.name, "export", "merged", "merged.old"}
    Path("export").write_bytes(PERF)  # in place, as `tracer > export` would
    seatrace("export", trace, "-o", "export")
    assert Path("export.old").read_bytes() == PERF


def test_a_descriptor_loses_nothing(trace):
    Path("perf.data").write_bytes(PERF)
    with open("perf.data", "ab") as file:
        fd = file.fileno()
        seatrace("export", trace, "-f", "dot", "-o", f"/dev/fd/{fd}", pass_fds=[fd])
    assert Path("perf.data").read_bytes().startswith(PERF + b"digraph")


def test_arguments_are_passed_on_only_on_request():
    trace = record("env", "DB_PASSWORD=hunter2", program("annotations"), "nested").path
    for number, command in enumerate(OUTPUTS):
        seatrace(*command, number, trace)
        assert b"hunter2" not in Path(str(number)).read_bytes()
        assert mode_of(str(number)) == 0o600
    assert '"command":"annotations"' in Path("0").read_text()
    query = "SELECT value FROM trace WHERE key = 'command'"
    assert sqlite3.connect("4").execute(query).fetchall() == [("annotations",)]
    for command in (OUTPUTS[0], OUTPUTS[4]):
        seatrace(*command, "whole", trace, "--command-line")
        assert b"env DB_PASSWORD=hunter2" in Path("whole").read_bytes()


def test_an_export_is_for_those_who_can_read_its_trace(trace):
    def export(name, **how):
        seatrace("export", trace, "-o", name, **{"umask": 0o022} | how)
        return mode_of(name)

    Path("public").write_text("earlier")
    os.chmod("public", 0o644)
    assert export("public") == 0o600
    assert export("sudo", env=UNDER_SUDO) == 0o600 and os.stat("sudo").st_uid == NOBODY.pw_uid
    os.chown(trace, NOBODY.pw_uid, 12345)
    os.chmod(trace, 0o640)
    assert export("group") == 0o640 and os.stat("group").st_gid == 12345
    assert export("masked", umask=0o077) == 0o600
    os.chmod(".", 0o777)
    assert export("other-group", **AS_NOBODY) == 0o600


@pytest.mark.parametrize("env", [{}, UNDER_SUDO], ids=["root", "sudo"])
def test_root_records_to_a_folder_where_bpf_fails(env):
    recorder = (program("refuse_bpf"), seatrace_binary(), "record")
    result = run(*recorder, "--", "sh", "-c", 'nice; "$0" nested', program("annotations"), env=env)
    assert "warning: cannot load the BPF programs" in result.stderr
    assert "recording without BPF: no wake-ups" in result.stderr
    assert "error" not in result.stderr
    assert int(result.stdout.split()[0]) == os.nice(0)
    trace = Trace(Path("seatrace.data"))
    assert trace.counts == NESTED and trace.row("outer")["unknown_ns"] == 0
    for options in (["-g"], MODES["flight"]):
        said = run(*recorder, *options, "--", "true", status=125).stderr
        assert "error: cannot load the BPF programs" in said
