# SPDX-License-Identifier: BSD-3-Clause
"""The recorder's memory, the room that names take, and the short cuts at its start."""

import os
import re
import signal
from pathlib import Path

import pytest

from harness import Server, Trace, attach, program, record, seatrace

MIB = 1 << 20
RING = 27  # BPF_MAP_TYPE_RINGBUF


def descriptions(recorder):
    for path in sorted(Path(f"/proc/{recorder.process.pid}/fdinfo").iterdir()):
        try:
            yield dict(re.findall(r"^(\w+):\s+(\S+)$", path.read_text(), re.MULTILINE))
        except FileNotFoundError:
            continue


def ring_sizes(recorder):
    rings = (each for each in descriptions(recorder) if each.get("map_type") == str(RING))
    return [int(ring["max_entries"]) for ring in rings]


def emit_while_stopped(server, recorder, name, pairs):
    recorder.process.send_signal(signal.SIGSTOP)
    os.waitpid(recorder.process.pid, os.WUNTRACED)
    server.emit(name, pairs)
    recorder.process.send_signal(signal.SIGCONT)


def test_rings_are_mapped_once():
    recorder = attach(Server().pid, options=["-g", "--sched", "target"])
    maps = Path(f"/proc/{recorder.process.pid}/maps").read_text()
    ranges = re.findall(r"^(\w+)-(\w+) .*bpf-map$", maps, re.MULTILINE)
    mapped = sum(int(end, 16) - int(start, 16) for start, end in ranges)
    assert 0.9 < mapped / sum(ring_sizes(recorder)) < 1.1
    recorder.stop()


@pytest.mark.only_on_host
def test_busy_cpu_gets_a_large_ring_and_loses_nothing_on_the_way():
    server = Server()
    os.sched_setaffinity(server.pid, {min(os.sched_getaffinity(0))})
    recorder = attach(server.pid, options=["--sched", "target"])
    first = max(ring_sizes(recorder))
    assert first <= 16 * MIB
    # A pair takes 16 bytes.
    emit_while_stopped(server, recorder, "before", first // 2 // 16)
    meanwhile = 0
    while max(ring_sizes(recorder)) == first:
        meanwhile += server.emit("meanwhile", 1000)["count"]
    # By the end of a round, BPF has been given the new ring.
    size = recorder.path.stat().st_size
    for _ in range(2):
        while recorder.path.stat().st_size == size:
            meanwhile += server.emit("meanwhile", 1000)["count"]
        size = recorder.path.stat().st_size
    pairs = max(ring_sizes(recorder)) * 3 // 4 // 16
    emit_while_stopped(server, recorder, "after", pairs)
    trace = recorder.stop()
    assert trace.info["lost_events"] == 0
    assert trace.counts == {"before": first // 2 // 16, "meanwhile": meanwhile, "after": pairs}


def test_chosen_size_of_the_rings_stays():
    server = Server()
    recorder = attach(server.pid, options=["--buffer-size", "16M", "--sched", "none"])
    sizes = ring_sizes(recorder)
    assert sizes.count(16 * MIB) == os.cpu_count()
    emit_while_stopped(server, recorder, "work", 12 * MIB // 16)
    assert recorder.stop().counts == {"work": 12 * MIB // 16}


def forked_names(children, *options):
    trace = record(program("forked_names"), children, options=["--sched", "none", *options])
    expected = {f"shared {i}": children for i in range(0, 5000, 100)}
    assert trace.counts == expected | {f"own {child}": 1 for child in range(children)}
    assert not any(trace.info["anomalies"].values())
    return trace


def test_the_names_of_forks_are_written_once():
    one, many = forked_names(1), forked_names(50)
    assert many.info["size_bytes"] < 50 * one.info["size_bytes"] / 5
    seatrace("merge", "-o", "merged", one.path, many.path)
    assert Trace(Path("merged")).counts["shared 4900"] == 51


def test_a_flight_buffer_keeps_the_names_of_each_fork():
    forked_names(3, "--flight", "8M")


@pytest.mark.also_in_guest
def test_excerpt_of_the_kernels_types_gives_the_same_programs():
    """With a limit on the size of files there is no excerpt. A tag is a hash of the code."""
    tags = []
    for prefix in ([], ["prlimit", f"--fsize={1 << 30}"]):
        recorder = attach(Server().pid, options=["-g", "-F", "9"], prefix=prefix)
        tags.append({each["prog_tag"] for each in descriptions(recorder) if "prog_tag" in each})
        recorder.stop()
    assert len(tags[0]) > 15
    assert tags[0] == tags[1]
