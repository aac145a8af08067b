# SPDX-License-Identifier: BSD-3-Clause
"""A reader that goes by docs/file-format.md alone finds what seatrace does."""

import bisect
import ctypes
import io
import struct
from collections import Counter, defaultdict

import pytest

from harness import TOP, Trace, program, record

zstd, xxhash = ctypes.CDLL("libzstd.so.1"), ctypes.CDLL("libxxhash.so.0")
zstd.ZSTD_decompress.restype = ctypes.c_size_t
xxhash.XXH3_64bits.restype = ctypes.c_uint64
TICKS = (1 << 24) - 1


def check(data):
    return xxhash.XXH3_64bits(data, ctypes.c_size_t(len(data))) & 0xFFFFFFFF


def number(stream, size):
    return int.from_bytes(stream.read(size), "little")


def chunks(data):
    magic, version, at = struct.unpack_from("<8sII", data)
    assert magic == b"SEATRACE" and version in (1, 2)
    while at < len(data):
        magic, kind, codec, stored, *checks = struct.unpack_from("<4sHH8xI28xII", data, at)
        payload = data[at + 56 : at + 56 + stored]
        assert (magic, checks) == (b"\xf5CHK", [check(payload), check(data[at : at + 52])])
        assert codec == (version if kind in (2, 3) else 0)
        yield kind, (codec, payload) if codec else payload
        at += 56 + stored


def streams_of(codec, payload):
    count = 6 + codec
    sizes, frames = struct.unpack_from(f"<{count}I", payload), payload[4 * count :]
    room, size = ctypes.create_string_buffer(sum(sizes)), ctypes.c_size_t
    assert zstd.ZSTD_decompress(room, size(len(room)), frames, size(len(frames))) == len(room)
    whole = io.BytesIO(room.raw)
    return [io.BytesIO(whole.read(size)) for size in sizes]


def time_step(times):
    zigzag = shift = 0
    while True:
        byte = number(times, 1)
        zigzag |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            return (zigzag >> 1) ^ -(zigzag & 1)


def further_words(count, payloads, widths, last):
    narrowed = min(count, 8) if widths else 0
    for i in range(narrowed):
        width = number(widths[0], 1)
        last[i] = payloads.read(width) + last[i][width:]
    return b"".join(last[:narrowed]) + payloads.read(8 * (count - narrowed))


def records(packed):
    """Each one's kind, tid, time, further fields, and events as (first word, further bytes)."""
    heads, times, shapes, misses, steps, leaps, payloads, *widths = streams = streams_of(*packed)
    slots, last_words, time = [0] * 255, defaultdict(lambda: [bytes(8)] * 8), 0
    while head := heads.read(8):
        kind, words, tid = struct.unpack("<HHI", head)
        time += time_step(times)
        fields = heads.read(48 if kind == 1 else words * 8 - 16)
        left, ticks, events = words - 2 - len(fields) // 8, 0, []
        while left:
            if (slot := number(shapes, 1)) == 255:
                shape = number(misses, 5)
                slot = (shape * 0x9E3779B97F4A7C15 % 2**64 >> 48) * 255 >> 16
                slots[slot] = shape
            step = number(steps, 1)
            ticks = (ticks + (number(leaps, 3) if step == 255 else step)) & TICKS
            word = slots[slot] << 24 | ticks
            length = word >> 46 & 0xFFF if word >> 58 >= 4 else 1
            events.append((word, further_words(length - 1, payloads, widths, last_words[slot])))
            left -= length
        yield kind, tid, time, fields, events
    assert not any(stream.read() for stream in streams)


def names_in(fields):
    image, at = fields[:8], 8
    while at < len(fields) and fields[at : at + 2] != b"\0\0":
        words, kind, id = struct.unpack_from("<HBxI", fields, at)
        yield (image, kind == 1, id), fields[at + 16 :].split(b"\0")[0].decode(errors="replace")
        at += words * 8


def monotonic(points, counter):
    after = min(max(bisect.bisect(points, (counter,)), 1), len(points) - 1)
    (x0, y0), (x1, y1) = points[after - 1 : after + 1]
    return y0 + (counter - x0) * (y1 - y0) // (x1 - x0)


def read(path):
    """The times of switches, those of begins for names with short ones, and the records' kinds."""
    everything = list(chunks(path.read_bytes()))
    assert (everything[0][0], everything[-1][0]) == (1, 5)
    points = sorted({struct.unpack_from("<QQ", data) for kind, data in everything if kind == 4})
    found = [each for kind, data in everything if kind in (2, 3) for each in records(data)]
    names = dict(pair for kind, _, _, fields, _ in found if kind == 2 for pair in names_in(fields))
    begins = defaultdict(list)
    for _, _, _, fields, events in (each for each in found if each[0] == 1):
        image, base, not_before, count, clock = struct.unpack("<8s8xQQI8xH2x", fields)
        assert count == len(events)
        for word, _ in events:
            reading = base + (word & TICKS)
            if word >> 58 == 1 and reading >= not_before:
                name = names[image, False, word >> 24 & 0x3FFFFF]
                begins[name].append(monotonic(points, reading) if clock else reading)
    for _, _, time, fields, _ in (each for each in found if each[0] == 32):
        begins.get(fields[104:].split(b"\0")[1].decode(), []).append(time)
    switches = [time for kind, _, time, *_ in found if kind == 4]
    return switches, begins, Counter(each[0] for each in found)


@pytest.mark.parametrize("sample", [None, "v1/kernel.data", "v1/merged.data", "v2/merged.data"])
def test_it_agrees_with_dump(sample):
    if sample:
        trace = Trace(TOP / "tests/samples" / sample)
    else:
        trace = record(program("saving"), "tasks:work:3000", "nap::150", "thread:other:10")
    switches, begins, kinds = read(trace.path)

    def times(*types, **fields):
        start = trace.info["start_monotonic_ns"]
        return sorted(start + event["time_ns"] for event in trace.events(*types, **fields))

    assert kinds[4] + kinds[5] == trace.info["sched_events"] > 0
    assert sorted(switches) == pytest.approx(times("switch"), rel=0, abs=20_000)
    assert begins
    for name, found in begins.items():
        assert sorted(found) == pytest.approx(times("begin", name=name), rel=0, abs=20_000)
