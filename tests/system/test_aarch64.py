# SPDX-License-Identifier: BSD-3-Clause
"""Everything builds for aarch64, and the collector and the reader work there, under qemu-user."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import BUILD, TOP, Trace, run, seatrace
from harness.installing import jobs

pytestmark = [pytest.mark.second_tier, pytest.mark.patience(900)]

TRIPLET = "aarch64-linux-gnu"
UNIT_TESTS = sorted(path.stem for path in TOP.glob("tests/unit/test_*.c"))


class CrossBuild:
    def __init__(self, folder):
        self.folder = folder
        self.root = run("bash", "-c", ". tools/lib/setup.sh && arm64_root", cwd=TOP).stdout.strip()
        libraries = [f"{self.root}{top}/lib/{TRIPLET}" for top in ("/usr", "")]
        # Not qemu's -L, under which "/" itself opens as the other root.
        self.qemu = ["qemu-aarch64", "-E", f"LD_LIBRARY_PATH={':'.join(libraries)}"]
        self.qemu += ["-E", f"GCONV_PATH={libraries[0]}/gconv"]
        loader = f"-Wl,--dynamic-linker={libraries[1]}/ld-linux-aarch64.so.1"
        run(
            *("make", "-C", TOP, jobs(), f"O={folder}", "CFLAGS=-O1", "SANITIZE="),
            *(f"CC={TRIPLET}-gcc --sysroot={self.root} {loader}", f"AR={TRIPLET}-ar"),
            f"LDFLAGS=-Wl,-rpath-link,{':'.join(libraries)}",
            *("all", "unit-tests", folder / "tests/programs/endings", folder / "examples/shop"),
            env={
                "PKG_CONFIG_SYSROOT_DIR": self.root,
                "PKG_CONFIG_LIBDIR": f"{libraries[0]}/pkgconfig:{self.root}/usr/share/pkgconfig",
            },
        )

    def run(self, name, *arguments, **options):
        return run(*self.qemu, self.folder / name, *arguments, **options)

    def save(self, *command, **options):
        env = {
            "INTEL_LIBITTNOTIFY64": self.folder / "lib/libseatrace.so",
            "INTEL_SEA_SAVE_TO": Path("saved").resolve(),
        }
        self.run(*command, env=env, **options)
        (folder,) = Path().glob("saved*")
        return folder


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return CrossBuild(tmp_path_factory.mktemp("aarch64"))


@pytest.mark.lengthy
def test_unit_tests(build):
    def run_one(name):
        cases = re.findall(
            r"(?:cmocka_unit_test\w*|scene_test)\(", (TOP / f"tests/unit/{name}.c").read_text()
        )
        output = build.run(f"tests/unit/{name}", cwd=TOP).stdout
        assert output.count("[       OK ]") == len(cases) > 0, name

    # Emulation is slow, so every CPU takes part.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        assert list(pool.map(run_one, UNIT_TESTS))


def test_collector_saves_every_task(build):
    assert Trace(build.save("tests/programs/endings", "_exit")).counts == {"work": 1000}


def test_both_readers_agree_on_a_threaded_program(build):
    folder = build.save("examples/shop")
    assert Trace(folder).counts["checkout"] == 200
    for command in ("dump", "report"):
        arguments = (command, folder, "--json")
        assert build.run("bin/seatrace", *arguments).stdout == seatrace(*arguments).stdout


def test_bpf_programs_are_built_for_it(build):
    """They read the registers, so the same source gives other code."""
    name = "obj/bpf/seatrace.bpf.o"
    ours, native = (run("readelf", "-x", "perf_event", top / name) for top in (build.folder, BUILD))
    assert ours.stdout != native.stdout
