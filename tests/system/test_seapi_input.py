# SPDX-License-Identifier: BSD-3-Clause
"""Intel SEAPI's folders of .sea files, from a writer that follows their format."""

import shutil
import struct
from pathlib import Path

import pytest

from harness import TOP, Trace, seatrace

BEGIN, END, OPEN, CLOSE, METADATA, MARKER, COUNTER, REGION, REGION_END = range(9)
NEW, SNAPSHOT, DELETE, RELATION = range(9, 13)
PADDING = bytes(1000)


class Folder:
    def __init__(self, path="out/pid-100"):
        self.path = Path(path)
        self.path.mkdir(parents=True)
        self.text("process.dct", "{'time_freq':0,'bits':64}")
        self.handles = {}

    def text(self, name, text):
        (self.path / name).write_text(text)

    def handle(self, text):
        handle = self.handles.setdefault(text, 0x7F0000001000 + 32 * len(self.handles))
        self.text(f"{handle}.str", text)
        return struct.pack("=Q", handle)

    def record(self, us, type, name=None, **fields):
        """The fields are in the order of their flags."""
        layouts = {
            "id": lambda id: struct.pack("=QQ", 0xD0, id),
            "parent": lambda id: struct.pack("=QQ", 0xD0, id),
            "name": self.handle,
            "tid": struct.Struct("=q").pack,
            "data": lambda data: struct.pack("=Q", len(data)) + data,
            "value": struct.Struct("=d").pack,
            "function": struct.Struct("=Q").pack,
            "pid": struct.Struct("=q").pack,
        }
        flags, body = 0, b""
        for bit, (key, pack) in enumerate(layouts.items()):
            value = name if key == "name" else fields.get(key)
            if value is not None:
                flags |= 1 << bit
                body += pack(value)
        return struct.pack("=QBB", 10**9 + 1000 * us, type, flags) + body

    def write(self, name, *records):
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_bytes(b"".join(records))


def durations(trace):
    return {e["name"]: e["duration_ns"] // 1000 for e in trace.events("end", cut=False)}


def test_every_kind_of_record():
    folder = Folder()
    r = folder.record
    folder.text("100,101.tid", "a worker with a long name")
    folder.text("-1.pid", "GPU")
    folder.text("-1,-1.tid", "queue")
    folder.write(
        "IntelSEAPI/100.sea",
        r(0, METADATA, "__process__", data=b"/opt/bin/a-game-with-a-long-name", value=-1),
        r(1, NEW, "mutex:spin:lock", id=5),
        r(2, SNAPSHOT, id=5, data=b"state=prepare"),
        r(4, SNAPSHOT, id=5, data=b"state=acquired"),
        r(7, SNAPSHOT, id=5, data=b"state=releasing"),
        r(8, DELETE, id=5),
    )
    folder.write(
        "app/101.sea",
        r(10, BEGIN, "outer", id=1),
        r(11, OPEN, "request", id=2, parent=1),
        r(10, METADATA, "size", id=1, value=2.5),
        r(11, METADATA, "url", id=2, data=b"/a"),
        r(12, RELATION, "dependent_on", id=1, parent=2),
        r(13, MARKER, "ping", data=b"track_group"),
        r(14, COUNTER, "depth", value=3),
        r(50, END, id=1),
        r(60, CLOSE, id=2),
        r(70, REGION, "level", id=3),
        r(75, REGION_END, id=3),
        r(80, REGION),
        r(96, REGION_END),
        r(100, BEGIN, function=0x1234, value=7000),
        r(20, BEGIN, "draw", pid=-1, tid=-1),
        r(29, END, pid=-1, tid=-1),
        PADDING,
    )
    folder.write("io/101.sea", r(20, BEGIN, "read"), r(30, END))

    trace = Trace(folder.path)
    assert durations(trace) == {
        **{"outer": 40, "request": 49, "level": 5, "app": 16, "0x1234": 7, "draw": 9, "read": 10},
        **{"wait mutex:spin:lock": 2, "hold mutex:spin:lock": 3},
    }
    (read,) = trace.events("begin", name="read")
    assert [read[key] for key in ("domain", "depth", "pid", "tid")] == ["io", 1, 100, 101]
    assert read["thread"] == "a worker with a long name"
    assert trace.events("begin", name="draw")[0]["thread"] == "queue"
    assert {it["name"] for it in trace.info["processes"]} == {"a-game-with-a-long-name", "GPU"}
    arguments = [(e["task"], e["key"], e["value"]) for e in trace.events("metadata")]
    assert arguments == [("outer", "size", 2.5), ("request", "url", "/a")]
    (link,) = trace.events("relation")
    assert (link["head"], link["relation"], link["tail"]) == ("outer", "dependent_on", "request")
    assert [(e["name"], e["scope"]) for e in trace.events("marker")] == [("ping", "process")]
    assert [(e["name"], e["value"]) for e in trace.events("counter")] == [("depth", 3)]
    assert seatrace("report", folder.path).stderr == ""


def test_the_halves_of_a_ring_go_by_their_times():
    folder = Folder()
    r = folder.record
    folder.write("app/7-1.sea", r(1, END), r(2, BEGIN, "across"), PADDING)
    folder.write("app/7-0.sea", r(5, END), r(6, BEGIN, "open"), PADDING)
    assert durations(Trace(folder.path)) == {"across": 3}
    assert "1 ends and arguments are left out" in seatrace("info", folder.path).stderr


@pytest.mark.parametrize(("half", "tasks"), [("", {"long": 8, "b": 1}), ("-0", {"b": 1})])
def test_a_task_goes_on_across_cuts_unless_a_ring_lies_between(half, tasks):
    folder = Folder()
    r = folder.record
    folder.write(f"app/7!z-first!{half}.sea", r(1, BEGIN, "long"))
    folder.write(f"app/7!autocut#0{half}.sea", r(3, BEGIN, "b"), r(4, END), r(9, END))
    assert durations(Trace(folder.path)) == tasks


def test_the_folder_around_several_processes():
    for pid in (100, 200):
        folder = Folder(f"out [1]/pid-{pid}")
        folder.write(f"app/{pid}.sea", folder.record(1, BEGIN, f"of {pid}"), folder.record(2, END))
    ends = Trace(Path("out [1]")).events("end")
    assert sorted((end["pid"], end["name"]) for end in ends) == [(100, "of 100"), (200, "of 200")]
    seatrace("merge", "-o", "merged", "out [1]/pid-100", "out [1]/pid-200")
    assert Trace(Path("merged")).counts == {"of 100": 1, "of 200": 1}
    shutil.copytree(TOP / "tests/samples/v1/folder", "out [1]/run-1")
    assert "both Intel SEAPI and seatrace" in seatrace("info", "out [1]", status=1).stderr


@pytest.mark.parametrize("tail", [b"\1\2\3", struct.pack("=QBBQ", 1, MARKER, 0x10, 2**63)])
def test_damage_is_named_and_the_rest_is_read(tail):
    folder = Folder()
    assert "holds no events" in seatrace("info", folder.path, status=1).stderr
    folder.write("app/7.sea", folder.record(1, BEGIN, "job"), folder.record(2, END), tail)
    assert "7.sea is cut off or damaged in record 3" in seatrace("info", folder.path).stderr
    assert (Trace(folder.path).counts, Trace(folder.path).info["complete"]) == ({"job": 1}, False)
