# SPDX-License-Identifier: BSD-3-Clause
"""Input that is compressed or in an archive, and input that is no recording."""

import bz2
import gzip
import io
import lzma
import random
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest

from harness import TOP, Trace, run, seatrace, seatrace_binary

TASKS = 4000
TEXT = "".join(
    f"app-7 [000] 5.{us:06}: tracing_mark_write: {'E' if us % 2 else 'B|7|job'}\n"
    for us in range(2 * TASKS)
).encode()


def as_zip(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def as_tar(**members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


def as_zstd(data):
    """A frame of blocks that are stored as they are."""
    blocks = [data[at : at + 1000] for at in range(0, len(data), 1000)]
    frame = b"\x28\xb5\x2f\xfd\0\0"
    frame += b"".join((len(block) << 3).to_bytes(3, "little") + block for block in blocks)
    return frame + b"\1\0\0"


PACKERS = {
    "gzip": gzip.compress,
    "two gzips": lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:]),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": as_zstd,
    "zip": lambda data: as_zip(README=b"A slow run.\n", trace=data, junk=b"\0\5\x16\7"),
    "tar": lambda data: as_tar(empty=b"", trace=data),
    "tar with JSON": lambda data: as_tar(before=b'{"run": 1}', trace=data, after=b"{}"),
    "tar.gz": lambda data: gzip.compress(as_tar(trace=data)),
    "atrace -z": lambda data: b"capturing trace... done\nTRACE:\n" + zlib.compress(data),
}


def saved(content):
    Path("input").write_bytes(content)
    return Path("input")


def refusal(content):
    return seatrace("info", saved(content), status=1).stderr


@pytest.mark.parametrize("kind", PACKERS)
def test_packed_input_opens_from_a_file_and_from_a_pipe(kind):
    path = saved(PACKERS[kind](TEXT))
    assert Trace(path).counts == {"job": TASKS}
    piped = run("sh", "-c", 'cat input | "$0" report -', seatrace_binary())
    assert (piped.stdout, piped.stderr) == (seatrace("report", path).stdout, "")


@pytest.mark.parametrize("kind", ["gzip", "xz", "atrace -z"])
def test_cut_data_says_so_and_gives_its_start(kind):
    trace = Trace(saved(PACKERS[kind](TEXT)[:-40]))
    assert "input is cut off" in seatrace("info", trace.path).stderr
    assert TASKS * 0.8 < trace.counts["job"] <= TASKS
    assert not trace.info["complete"]


def test_cut_gzip_data_gives_all_that_is_left_of_it():
    packed = gzip.compress(TEXT)[:-400]
    left = zlib.decompressobj(wbits=31).decompress(packed)
    assert Trace(saved(packed)).counts == {"job": left.count(b": E\n")}


@pytest.mark.parametrize("wrap", [bytes, lambda data: as_tar(trace=data)])
@pytest.mark.parametrize("command", ['"$0" info input', 'cat input | "$0" info -'])
def test_a_wrong_byte_in_gzip_data_is_noticed(wrap, command):
    saved(gzip.compress(wrap(TEXT), compresslevel=0).replace(b"job", b"jab", 1))
    assert "damaged (incorrect data check)" in run("sh", "-c", command, seatrace_binary()).stderr


def test_archives_without_exactly_one_recording():
    assert "several recordings, such as a and b" in refusal(as_zip(a=TEXT, b=TEXT))
    assert "nor an archive with one" in refusal(as_tar(notes=b"nothing\n"))
    assert "cannot unpack input" in refusal(gzip.compress(TEXT)[:20])


@pytest.mark.parametrize("kind", ["zip", "atrace -z", "bzip2"])
def test_data_that_unpacks_too_far(kind):
    assert "unpacks to more than" in refusal(PACKERS[kind](TEXT[:100] + bytes(100 << 20)))


def test_damaged_data_never_crashes():
    chance = random.Random(1)
    for pack in PACKERS.values():
        data = bytearray(pack(TEXT[:3000]))
        data[chance.randrange(len(data))] ^= 0x55
        run("sh", "-c", '"$0" info "$1"; test $? -le 1', seatrace_binary(), saved(data))


@pytest.mark.parametrize(
    ("format", "name"),
    [("perfetto", "Perfetto's"), ("sqlite", "SQLite"), ("dot", "Graphviz"), ("folded", "folded")],
)
def test_an_export_is_named_for_what_it_is(format, name):
    content = Trace(saved((TOP / "tests/samples/v1/kernel.data").read_bytes())).export(format)
    assert name in refusal(content.read_bytes())
    assert name in refusal(gzip.compress(content.read_bytes()))


def test_other_files_are_named_for_what_they_are():
    assert "a program" in seatrace("info", seatrace_binary(), status=1).stderr
    seatrace("report", saved(TEXT), "--html", "page.html")
    assert "an HTML page" in seatrace("info", "page.html", status=1).stderr
    assert "'perf report'" in refusal(b"# Samples: 9\n#\n# Overhead  Command\n")
    assert "is not a" in seatrace("info", "/dev/zero", status=1).stderr
