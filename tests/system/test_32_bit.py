# SPDX-License-Identifier: BSD-3-Clause
"""32-bit programs, under the 64-bit recorder."""

import shutil
from pathlib import Path

import pytest

from harness import BUILD, TOP, Trace, program, record, run, seatrace_binary
from harness.installing import jobs

pytestmark = [pytest.mark.second_tier, pytest.mark.only_on_host]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """A build with `make lib32`, and with 32-bit test programs at its top."""
    folder = tmp_path_factory.mktemp("lib32")
    run("make", "-C", TOP, jobs(), f"O={folder}", "CFLAGS=-O1", "WERROR=1", "lib32")
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, folder / part, symlinks=True)
    for name in ("saving", "conformance"):
        source, archive = TOP / f"tests/system/programs/{name}.c", folder / "lib32/libittnotify.a"
        flags = ["-D_GNU_SOURCE", f"-I{TOP}/include", "-w"]
        run("i686-linux-gnu-gcc", *flags, source, archive, "-o", folder / name)
    return folder


def record_with(tree, *command, options=()):
    run(tree / "bin/seatrace", "record", "-o", "32.data", *options, "--", *command)
    return Trace(Path("32.data"))


def test_exact_counts_beside_a_64_bit_program(tree):
    script = f"{tree}/saving tasks:narrow:200000 thread:other:10; {program('saving')} tasks:wide:5"
    trace = record_with(tree, "sh", "-c", script)
    assert trace.counts == {"narrow": 200_000, "other": 10, "wide": 5}
    assert (trace.info["lost_events"], trace.row("narrow")["running_ns"] > 0) == (0, True)


def test_every_call_reads_as_from_a_64_bit_program(tree):
    def outline(trace):
        keys = ("type", "domain", "name", "kind", "key", "scope", "track", "action", "value")
        kinds = ("begin", "end", "marker", "metadata", "counter", "heap", "sync", "histogram")
        return [[event.get(key) for key in keys] for event in trace.events(*kinds)]

    options = ["--sync", "--heap"]
    narrow = outline(record_with(tree, tree / "conformance", options=options))
    assert len(narrow) > 50
    assert narrow == outline(record(program("conformance"), options=options))


def test_a_folder_under_seapis_name(tree):
    env = {"INTEL_LIBITTNOTIFY32": tree / "lib32/libIntelSEAPI32.so", "INTEL_SEA_SAVE_TO": "out/a"}
    run(tree / "saving", "tasks:work:100000", env=env)
    assert Trace(Path("out")).counts == {"work": 100_000}


@pytest.mark.parametrize("prefix", [[], ["env"]])
def test_a_message_without_that_build(tree, prefix):
    assert not (seatrace_binary().parent / "../lib32").exists()
    assert "`make lib32`" in record(*prefix, tree / "saving", "tasks:work:1").summary
