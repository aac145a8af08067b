# SPDX-License-Identifier: BSD-3-Clause
"""The clocks and the host that a trace.dat names. Version 7 comes from `trace-cmd convert`."""

import struct
from pathlib import Path

import pytest

from harness import Trace, run, seatrace

PAGE = 4096


def fields(*rows):
    return "".join(f"\tfield:{f};\toffset:{at};\tsize:{n};\tsigned:0;\n" for f, at, n in rows)


PAGE_FORMAT = fields(("u64 timestamp", 0, 8), ("local_t commit", 8, 8), ("char data", 16, 4080))
EVENT_FORMAT = (
    "name: tick\nID: 7\nformat:\n"
    + fields(("u16 common_type", 0, 2), ("u8 common_flags", 2, 1), ("int common_pid", 4, 4))
    + "\n"
    + fields(("int n", 8, 4))
    + '\nprint fmt: "n=%d", REC->n\n'
)


def block(text, width="Q"):
    return struct.pack(f"<{width}", len(text)) + text.encode()


def option(number, data):
    return struct.pack("<HI", number, len(data)) + data


def with_data(start, clock):
    """Adds a buffer that has one event, or none if there is no clock."""
    at = (len(start) // PAGE + 2) * PAGE
    table = b"flyrecord\0" + struct.pack("<QQ", at, PAGE if clock else 0)
    page = struct.pack("<QQIHBxii", 5 * 10**9, 16, 3, 7, 0, 100, 1)
    head = start + table + block(f"global [{clock or 'uptime'}] perf\n")
    return head.ljust(at, b"\0") + page.ljust(PAGE, b"\0")


def trace_dat(version, top, instance):
    def start(offset):
        parts = [b"\x17\x08Dtracing6\0\0\x08", struct.pack("<I", PAGE)]
        parts += [b"header_page\0", block(PAGE_FORMAT), b"header_event\0", block("#\n")]
        parts += [struct.pack("<II", 0, 1), b"test\0", struct.pack("<I", 1), block(EVENT_FORMAT)]
        parts += [block("", "I"), block("", "I"), block("100 app\n"), struct.pack("<I", 1)]
        parts += [b"options  \0", option(4, b""), option(5, b"Linux box 6.1.99 x86_64\0")]
        parts += [option(3, struct.pack("<Q", offset) + b"ours\0"), b"\0\0"]
        return with_data(b"".join(parts), top)

    Path("6.dat").write_bytes(with_data(start(len(start(0))), instance))
    if version == 7:
        run("trace-cmd", "convert", "-i", "6.dat", "--file-version", "7", "-o", "7.dat")
    return Path(f"{version}.dat")


def refusal(path):
    return seatrace("info", path, status=1).stderr


@pytest.mark.parametrize("version", [6, 7])
def test_host_and_clock(version):
    path = trace_dat(version, "mono", "mono")
    assert len(Trace(path).events("kernel")) == 2
    assert "6.1.99" in seatrace("info", path).stdout
    assert "on the clock counter" in refusal(trace_dat(version, "counter", "counter"))


def test_each_instance_has_its_own_clock():
    assert "two clocks" in refusal(trace_dat(6, "mono", "boot"))
    assert len(Trace(trace_dat(6, None, "mono")).events("kernel")) == 1

    # libtracecmd gives every instance of version 7 the clock of the top level.
    path = trace_dat(7, "mono", "mono")
    assert b"ours\0mono\0" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"ours\0mono\0", b"ours\0boot\0"))
    assert "two clocks" in refusal(path)
