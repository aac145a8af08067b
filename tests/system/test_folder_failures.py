# SPDX-License-Identifier: BSD-3-Clause
"""A folder that cannot be written never harms the program, nor a damaged one its reader."""

import random
import shutil
from pathlib import Path

import pytest

from harness import Trace, program, run, seatrace, seatrace_binary, start
from harness.saving import OUT, save, saving_options


def assert_all_counted(trace, tasks):
    assert trace.info["lost_events"] > 0
    assert trace.info["itt_events"] + trace.info["lost_events"] == 2 * tasks


@pytest.mark.parametrize("kibibytes", [8, 100, 200, 600])
def test_a_full_disk_stops_only_the_recording(kibibytes):
    script = f"""
        mkdir disk && mount -t tmpfs -o size={kibibytes}k tmpfs disk || exit
        "$0" tasks:work:100000 thread:late:1000 fork:child:1000 names:name:3000 || exit
        cp -r disk out
    """
    env = saving_options(SAVE_TO="disk/run")["env"]
    run("unshare", "--mount", "sh", "-c", script, program("saving"), env=env)
    assert_all_counted(Trace(OUT), 105000)
    assert "No space left on device" in seatrace("info", OUT).stderr
    assert Trace(OUT).counts.keys() == ({"work"} if kibibytes >= 200 else set())


def test_a_limit_on_file_size_raises_no_signal():
    trace = save("fsize::300000 tasks:work:100000 kill")
    assert_all_counted(trace, 100000)
    assert trace.counts["work"] > 15000


def test_recording_goes_on_when_descriptors_are_free_again():
    trace = save(
        "tasks:work:1 nofile::0 tasks:work:20000 thread:work:10 nofile::64 tasks:after:20000 kill"
    )
    assert_all_counted(trace, 40011)
    assert trace.counts["after"] == 20000


def test_recording_starts_when_a_descriptor_is_free():
    starved = "domain:load nofile::0 folder:out/run tasks:work:100"
    trace = save(f"{starved} nofile::64 nap::30 tasks:after:100 kill", SAVE_TO="")
    assert trace.counts == {"after": 100}
    assert_all_counted(trace, 200)


@pytest.mark.parametrize("prefix", ["closed/run", "file/run", "x" * 1500])
def test_a_folder_that_cannot_be_made(prefix):
    Path("closed").mkdir(0o700)
    Path("file").touch()
    said = save("tasks:work:9000 fork:child:1 cut:one", SAVE_TO=prefix, VERBOSE=1).summary
    assert "has stopped" in said or "cannot record" in said


def test_another_users_folder_is_not_used():
    process = start(program("saving"), "wait", "tasks:work:1", **saving_options())
    process.stdout.readline()
    theirs = OUT / f"run-{process.pid}"
    theirs.mkdir(parents=True)
    theirs.chmod(0o777)
    process.communicate("\n")
    assert process.returncode == 0
    assert not list(theirs.iterdir())


def test_the_folder_can_be_deleted_under_the_program():
    steps = ["tasks:work:1", "wait", "tasks:work:50000", "names:name:3000", "thread:work:1"]
    process = start(program("saving"), *steps, **saving_options(VERBOSE=1))
    process.stdout.readline()
    shutil.rmtree(OUT)
    assert "has stopped" in process.communicate("\n")[1]
    assert process.returncode == 0


def test_an_empty_folder_is_explained():
    OUT.mkdir()
    assert "INTEL_SEA_SAVE_TO" in seatrace("report", OUT, status=1).stderr


@pytest.mark.parametrize("size", [64, 4096, 8192])
def test_a_later_version_is_refused(size):
    save("tasks:work:1")
    with next(OUT.glob("*/0.process")).open("r+b") as file:
        file.seek(8)
        file.write(b"\2")
        file.truncate(size)
    assert "use a newer seatrace" in seatrace("report", OUT, status=1).stderr


def test_an_earlier_boot_is_left_out():
    save("tasks:old:1")
    with next(OUT.glob("*/0.process")).open("r+b") as file:
        file.seek(40)
        file.write(b"other")
    assert save("tasks:new:1").counts == {"new": 1}
    assert "another boot" in seatrace("report", OUT).stderr


@pytest.mark.parametrize("harm", ["overwrite", "truncate", "delete"])
def test_damage_costs_only_what_it_touches(harm):
    save("tasks:first:20000 tasks:last:20000 fork:child:1000")
    (events,) = OUT.glob("*/*.events")
    if harm == "overwrite":
        events.write_bytes(bytes(16) + events.read_bytes()[16:])
    elif harm == "truncate":
        events.write_bytes(events.read_bytes()[:-1000])
    else:
        events.unlink()
    trace = Trace(OUT)
    assert not trace.info["complete"]
    assert "is damaged" in seatrace("report", OUT).stderr
    assert trace.counts["child"] == 1000
    assert harm != "overwrite" or trace.counts["last"] == 20000
    assert harm != "truncate" or trace.counts["first"] == 20000


def test_no_damage_crashes_the_reader():
    save("tasks:work:5000 function cut:one classes thread:thread:10 kill", FEATURES="sync heap")
    files = {path: path.read_bytes() for path in sorted(OUT.rglob("*")) if path.is_file()}
    chance = random.Random(1)
    for _ in range(100):
        path = chance.choice(list(files))
        content = bytearray(files[path])
        for _ in range(chance.choice([1, 8, 64])):
            # Headers lie at the start of each file, and after a lane's batch.
            place = (chance.choice([0, 16560]) + chance.randrange(400)) % len(content)
            content[place] = chance.choice([0, 255, chance.randrange(256)])
        path.write_bytes(content[: chance.choice([None, None, chance.randrange(len(content))])])
        reader = start(seatrace_binary(), "report", OUT)
        said = reader.communicate()[1]
        assert reader.returncode == 0 or (reader.returncode == 1 and "error: " in said), said
        assert "runtime error" not in said
        path.write_bytes(files[path])
