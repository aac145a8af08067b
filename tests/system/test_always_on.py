# SPDX-License-Identifier: BSD-3-Clause
"""The flight recorder, triggers, rotation, and where output may go."""

import json
import os
import resource
import signal
import time
from pathlib import Path

import pytest

from harness import (
    NOBODY,
    Server,
    Trace,
    attach,
    program,
    record,
    run,
    seatrace,
    seatrace_binary,
    wait_until,
)

SMALL_FLIGHT = ["--flight", "1K", "--trigger", "request", "--over", "300ms", "-g"]
MS = 1_000_000


@pytest.fixture
def server():
    return Server("always_on")


def numbered(recorder):
    paths = recorder.path.parent.glob(f"{recorder.path.name}.[0-9]*")
    return sorted(paths, key=lambda path: int(path.suffix[1:]))


def wait_for_dump(recorder, number):
    path = Path(f"{recorder.path}.{number}")
    wait_until(lambda: path.exists() or recorder.process.poll() is not None)
    return Trace(path)


def ask_for_dump(recorder, number):
    recorder.process.send_signal(signal.SIGUSR2)
    return wait_for_dump(recorder, number)


def why(trace):
    return json.loads(seatrace("why", trace.path, "--json").stdout)["instances"]


def assert_stands_alone(trace):
    assert trace.info["complete"]
    assert trace.info["lost_events"] == 0
    assert not any(trace.info["anomalies"].values())


def assert_one_dump_names_the_backend(recorder, last):
    assert "dumps: 1 written, 0 lost, 0 suppressed" in last.summary
    (path,) = numbered(recorder)
    dump = Trace(path)
    assert_stands_alone(dump)
    assert_stands_alone(last)
    assert 1000 < dump.counts["request"] < 700_000
    assert dump.row("backend loop")["count"] == 0
    assert "test:request" in dump.info["host"]["trigger"]
    first = why(dump)[0]
    assert (first["name"], first["trigger"]) == ("request", dump.info["host"]["trigger"])
    assert first["duration_ns"] >= 400 * MS
    cause = first["causes"][0]
    assert cause["kind"] == "blocked"
    assert (cause["by"]["thread"], cause["by"]["task"]) == ("backend", "compact")


def test_one_slow_request_among_a_million(server):
    recorder = attach(server.pid, options=SMALL_FLIGHT)
    witness = attach(server.pid, options=["--sched", "none"])
    server.ask("backend", "-")
    server.ask("serve", "-", 900_000)
    server.ask("slow", "-")
    server.ask("serve", "-", 99_999)
    last, whole = recorder.stop(), witness.stop()
    assert whole.counts["request"] == 1_000_000
    assert whole.info["size_bytes"] >= 100 * 1024
    assert_one_dump_names_the_backend(recorder, last)


@pytest.mark.second_tier
@pytest.mark.lengthy
@pytest.mark.only_on_host
@pytest.mark.patience(600)
def test_a_buffer_that_wraps_a_hundred_times(server):
    """With a trigger the buffer keeps about a second, so the million take their time."""
    recorder = attach(server.pid, options=SMALL_FLIGHT)
    server.ask("backend", "-")
    for thousand in range(1000):
        if thousand == 900:
            server.ask("slow", "-")
        server.ask("serve", "-", 1000 - (thousand == 900))
        time.sleep(0.15)
    last = recorder.stop()
    assert 0 < 100 * last.counts["request"] <= 1_000_000
    assert_one_dump_names_the_backend(recorder, last)


def test_hung_task_fires_once(server):
    options = ["--flight", "1s", "--trigger", "req*", "--over", "blocked=300ms"]
    recorder = attach(server.pid, options=[*options, "--cooldown", "1ms"])
    server.ask("hang", "-")
    dump = wait_for_dump(recorder, 1)
    server.ask("sleep", "other", 500)
    assert "dumps: 1 written" in recorder.stop().summary
    first = why(dump)[0]
    assert first["name"] == "request"
    assert first["blocked_ns"] > 300 * MS
    assert "or more" in first["trigger"]


def test_task_that_is_older_than_the_buffer_fires(server):
    recorder = attach(server.pid, options=["--flight", "1K", "--trigger", "*", "--over", "2s"])
    server.ask("hang", "-")
    dump = wait_for_dump(recorder, 1)
    assert why(dump)[0]["name"] == "request"
    assert seatrace("why", dump.path).stdout.startswith("Trigger: test:request")


def test_triggers_are_rate_limited(server):
    options = ["--flight", "1M", "--trigger", "nap", "--over", "runnable=1h", "--over", "1ms"]
    recorder = attach(server.pid, options=[*options, "--cooldown", "1h"])
    for _ in range(20):
        server.ask("sleep", "nap", 5)
    server.ask("sleep", "other", 5)
    assert "dumps: 1 written, 0 lost, 19 suppressed" in recorder.stop().summary
    assert len(numbered(recorder)) == 1


def test_dump_has_what_began_before_it(server):
    recorder = attach(server.pid, options=["--flight", "100ms", "-g"])
    server.ask("hang", "-")
    server.ask("begin", "outer")
    server.ask("sleep", "inner", 900)
    dump = ask_for_dump(recorder, 1)
    assert_stands_alone(dump)
    assert dump.info["host"]["trigger"] == "SIGUSR2"
    begins = {event["name"]: event for event in dump.events("begin")}
    assert {"request", "outer"} <= set(begins)
    assert (begins["request"]["thread"], begins["request"]["time_ns"]) == ("stuck", 0)
    assert begins["outer"]["thread"] == "always_on"
    assert "request" not in dump.counts
    assert "pause" in dump.export("folded").read_text()


def test_numbers_follow_earlier_runs_and_obey_keep(server):
    recorder = attach(server.pid, options=["--flight", "1M", "--keep", "2"])
    other = Path(f"{recorder.path}.7")
    other.write_text("no trace")
    Path(f"{recorder.path}.6").symlink_to(record("true").path)
    for number in (8, 9, 10):
        server.ask("serve", "-", 10)
        assert ask_for_dump(recorder, number).counts == {"request": (number - 7) * 10}
    assert recorder.stop().counts == {"request": 30}
    assert [path.suffix for path in numbered(recorder)] == [".6", ".7", ".9", ".10"]
    assert other.read_text() == "no trace"


def test_failed_dump_costs_only_itself(server):
    recorder = attach(server.pid, options=["--flight", "1M"])
    server.ask("serve", "-", 1000)
    pid, unlimited = recorder.process.pid, resource.RLIM_INFINITY
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (100, unlimited))
    recorder.process.send_signal(signal.SIGUSR2)
    while "this dump is lost" not in (line := recorder.process.stderr.readline()):
        assert line
    assert not os.listdir()
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    assert ask_for_dump(recorder, 1).counts == {"request": 1000}
    assert "1 written, 1 lost" in recorder.stop().summary


def test_parts_open_alone_and_join_exactly(server):
    recorder = attach(server.pid, options=["--rotate", "16K", "-F", "999"])
    server.ask("begin", "outer")
    server.ask("serve", "-", 400_000)
    server.ask("end", "-")
    last = recorder.stop()
    parts = [*map(Trace, numbered(recorder)), last]
    assert len(parts) >= 4
    for part in parts:
        assert_stands_alone(part)
        assert "outer" not in part.counts
    assert parts[2].row("outer")["count"] == 0
    assert 0 <= 400_000 - sum(part.counts.get("request", 0) for part in parts) <= len(parts)
    seatrace("merge", "-o", "all", *(part.path for part in reversed(parts)))
    merged = Trace(Path("all"))
    assert_stands_alone(merged)
    assert merged.counts == {"request": 400_000, "outer": 1}
    assert merged.info["events"] == sum(part.info["events"] for part in parts)


def test_signal_rotates_and_keep_bounds_the_parts(server):
    recorder = attach(server.pid, options=["--rotate", "1G", "--keep", "1"])
    for number in (1, 2):
        server.ask("serve", "-", number)
        assert ask_for_dump(recorder, number).counts == {"request": number}
    assert recorder.stop().counts == {}
    assert [path.suffix for path in numbered(recorder)] == [".2"]


def test_signal_does_not_end_a_plain_recording(server):
    recorder = attach(server.pid)
    recorder.process.send_signal(signal.SIGUSR2)
    server.ask("serve", "-", 10)
    assert recorder.stop().counts == {"request": 10}


@pytest.mark.parametrize("options", ["", "--flight 1M"])
def test_streams_through_pipes(options):
    script = f"""set -o pipefail; echo serve - 5000 | "$0" record {options} -o - -- "$1" |
                 "$0" merge -o - - | "$0" report --json -"""
    output = run("bash", "-c", script, seatrace_binary(), program("always_on")).stdout
    assert [(row["name"], row["count"]) for row in json.loads(output)["tasks"]] == [
        ("request", 5000)
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--flight 10", "with its unit"),
        ("--flight 0s", "--flight takes"),
        ("--flight 1s --rotate 1M", "choose one"),
        ("--trigger a --over 1s", "add one"),
        ("--flight 1s --trigger a", "needs a limit"),
        ("--flight 1s --trigger a --trigger b --over 1s", "'a' needs a limit"),
        ("--flight 1s --over 1s", "before it"),
        ("--flight 1s --trigger a --over idle=1s", "--over takes"),
        ("--flight 1s --trigger a --over blocked=1s --sched none", "scheduler events"),
        ("--flight 1s --cooldown 1s", "there is none"),
        ("--keep 3", "add one of those"),
        ("--rotate 1M --keep 0", "from 1"),
        ("--rotate 1M -o -", "name a file"),
    ],
)
def test_wrong_usage(options, words):
    assert words in seatrace("record", *options.split(), "--", "true", status=2).stderr


@pytest.mark.parametrize("path", ["planted/out", "own/out", "planted-file"])
def test_follows_no_link_of_another_user(path):
    trace = record("true").path
    Path("victim").mkdir()
    for link, target in {"planted": "victim", "planted-file": "victim/out"}.items():
        os.symlink(target, link)
        os.lchown(link, NOBODY.pw_uid, NOBODY.pw_gid)
    os.symlink("planted", "own")
    for status, *command in (
        (125, "record", "-o", path, "--", "true"),
        (125, "record", "-o", path, "--flight", "1s", "--", "true"),
        (125, "record", "-o", path, "--rotate", "1M", "--", "true"),
        (1, "export", trace, "-o", path),
        (1, "report", trace, "--html", path),
        (1, "merge", "-o", path, trace),
    ):
        assert "symbolic link that user" in seatrace(*command, status=status).stderr
    assert not os.listdir("victim")


def test_dumps_stay_in_the_folder_that_was_opened(server):
    Path("first").mkdir()
    Path("second").mkdir()
    os.symlink("first", "link")
    recorder = attach(server.pid, options=["--flight", "1s", "-o", "link/out"])
    os.unlink("link")
    os.symlink("second", "link")
    recorder.process.send_signal(signal.SIGUSR2)
    wait_until(Path("first/out.1").exists)
    recorder.stop()
    assert (sorted(os.listdir("first")), os.listdir("second")) == (["out", "out.1"], [])
