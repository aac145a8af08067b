# SPDX-License-Identifier: BSD-3-Clause
"""The INTEL_SEA_* variables, and the commands that a program gives as metadata."""

import os
import shutil
from pathlib import Path

import pytest

from harness import NOBODY, Trace, collector, program, record, run
from harness.saving import OUT, save, saving_options


def cut(name):
    (folder,) = OUT.glob(f"*/cut-{name}")
    return Trace(folder)


def test_cuts_can_be_read_together_or_alone():
    whole = save(
        "tasks:before:10 helper:before:10 cut:one helper:first:20 tasks:first:9000 "
        "cut:../two tasks:second:30 cut:one tasks:again:40 cut: tasks:after:50 kill"
    )
    assert whole.counts == {"before": 20, "first": 9020, "second": 30, "again": 40, "after": 50}
    markers = whole.events("marker", domain="__sea_cut", scope="process")
    assert [marker["name"] for marker in markers] == ["one", "../two", "one", ""]
    assert cut("one").counts == {"first": 9020, "again": 40}
    assert cut(".._two").counts == {"second": 30}


def test_a_deleted_cut_is_no_damage():
    save("cut:old tasks:old:20000 nap::30 cut:new tasks:new:20000")
    shutil.rmtree(cut("old").path)
    assert Trace(OUT).counts == {"new": 20000}
    assert Trace(OUT).info["complete"]


def test_autocut():
    whole = save("tasks:work:240000", AUTOCUT=1)
    assert whole.counts == {"work": 240000}
    assert sorted(path.name for path in OUT.glob("*/cut-*")) == [
        f"cut-autocut#{i}" for i in range(3)
    ]
    assert max(path.stat().st_size for path in OUT.rglob("*.events")) < 1.2 * 2**20
    assert 55000 < cut("autocut#1").counts["work"] < 75000


@pytest.mark.parametrize(("first", "variables"), [("", {"RING": 1}), ("ring:1", {})])
def test_the_ring_forgets_old_events(first, variables):
    trace = save(
        f"{first} helper:idle:10 tasks:old:20000 nap::1050 tasks:kept:1 nap::1050 "
        "ring:0 ring:1 tasks:new:1 ring:0 tasks:new:999 kill",
        **variables,
    )
    assert trace.counts == {"kept": 1, "new": 1000}
    assert trace.info["complete"]
    assert not list(OUT.glob("*/0.0.*.events"))


def test_set_folder_moves_every_thread_at_once():
    save(
        "tasks:nowhere:5 folder:a/run tasks:a:10 helper:a:10 folder:b/run helper:b:20 tasks:b:20 "
        "fork:b:20 folder: tasks:nowhere:5 helper:nowhere:5 folder:a/run helper:back:30 "
        "nap::30 tasks:back:9000 kill",
        SAVE_TO="",
    )
    assert Trace(Path("a")).counts == {"a": 20, "back": 9030}
    assert Trace(Path("b")).counts == {"b": 60}


def test_no_task_is_paired_across_a_stop():
    trace = save("begin:first folder: end begin:second folder:out/run end tasks:whole:1")
    assert trace.counts == {"whole": 1}


def test_commands_leave_a_recorder_undisturbed():
    steps = "tasks:work:100 folder:out/run tasks:work:100 cut:one folder: tasks:work:100"
    trace = record(program("saving"), *steps.split())
    assert trace.counts == {"work": 300}
    assert [marker["name"] for marker in trace.events("marker")] == ["one"]
    assert Trace(OUT).counts == {"work": 100}


def test_filter():
    domains = Path("domains")
    assert save("domain:b domain:a", FILTER=domains).counts == {"a": 1, "b": 1}
    assert domains.read_text() == "a\nb\n"
    shutil.rmtree(OUT)
    domains.write_text("#unseen\r\n#b\r\na")
    trace = save("domain:b domain:bb resume domain:b domain:a", FILTER=domains)
    assert trace.counts == {"a": 1, "bb": 1}
    assert domains.read_text() == "a\n#b\nbb\n#unseen\n"


@pytest.mark.parametrize("line", ["# b", " #\tb ", "\ufeff#b"])
def test_filter_lines_as_people_write_them(line):
    Path("domains").write_text(f"{line}\n")
    assert save("domain:b domain:a", FILTER="domains").counts == {"a": 1}


def test_verbose():
    said = save("tasks:work:1", VERBOSE=0, RING="soon").summary
    (folder,) = OUT.iterdir()
    assert f"recording to {folder.resolve()}\n" in said
    assert "INTEL_SEA_RING must be a whole number" in said


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        ("", set()),
        ("sync", {"sync"}),
        ("heap", {"heap"}),
        ("memstat", {"heap"}),
        ("memcount,sync mfp", {"heap", "sync"}),
    ],
)
def test_classes_of_events(features, expected):
    trace = save("classes", FEATURES=features)
    assert {event["type"] for event in trace.dump} & {"heap", "sync"} == expected
    has_counter = b"malloc:size<24>(count)" in trace.export().read_bytes()
    assert has_counter == ("memcount" in features)


def test_stacks():
    dump = save("tasks:work:1", FEATURES="stacks").dump
    (stack,) = (event["value"] for event in dump if event.get("key") == "stack")
    assert "main" in stack.split()


def test_paused():
    assert save("tasks:early:5 resume tasks:late:7", FEATURES="paused").counts == {"late": 7}


@pytest.mark.parametrize("is_setuid", [False, True])
def test_setuid_programs_ignore_the_variables(is_setuid):
    # A loader would not even look for the collector, so this one is linked with it.
    Path("linked.c").write_text(
        "#include <sys/auxv.h>\n"
        "void *itt_create_domain(const char *); void itt_task_end(void *, unsigned long);\n"
        'int main(void) { itt_task_end(itt_create_domain("d"), 0); return getauxval(AT_SECURE); }'
    )
    run("cc", "linked.c", "-o", "linked", collector(), f"-Wl,-rpath,{collector().parent}")
    # To a user without rights, who can still write here.
    os.chown("linked", NOBODY.pw_uid, NOBODY.pw_gid)
    Path("linked").chmod(0o4755 if is_setuid else 0o755)
    env = saving_options(FILTER="domains", VERBOSE=1)["env"]
    said = run("./linked", env=env, status=int(is_setuid)).stderr
    assert [bool(said), OUT.exists(), Path("domains").exists()] == [not is_setuid] * 3
