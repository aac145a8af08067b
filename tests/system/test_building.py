# SPDX-License-Identifier: BSD-3-Clause
"""Applications build with our headers and libraries alone."""

import shutil
from pathlib import Path

import pytest

from harness import BUILD, TOP, Server, attach, collector, program, record, run

pytestmark = pytest.mark.only_on_host

PROGRAMS = TOP / "tests/system/programs"
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wundef", "-Werror"]
COMPILERS = ["gcc -std=c99", "clang -std=c11", "g++ -xc++ -std=c++11", "clang++ -xc++ -std=c++20"]


def compile_with(compiler, *arguments):
    return run(*compiler.split(), *WARNINGS, f"-I{TOP}/include", *arguments)


def pkg_config_flags():
    """They lead to this run's own copy of the collector."""
    return run(
        *("pkg-config", "--cflags", "--libs", f"--define-variable=libdir={collector().parent}"),
        "seatrace",
        env={"PKG_CONFIG_PATH": BUILD / "lib/pkgconfig"},
    ).stdout.split()


@pytest.mark.parametrize("compiler", COMPILERS)
def test_every_call_compiles_and_arrives(compiler):
    compile_with(compiler, PROGRAMS / "conformance.c", f"-L{BUILD}/lib", "-littnotify")
    env = {"INTEL_LIBITTNOTIFY64": program("collector-v2.so")}
    assert run("./a.out", env=env).stdout == run(program("conformance"), env=env).stdout


@pytest.mark.parametrize("compiler", COMPILERS)
def test_compiled_out_calls_need_no_library(compiler):
    source = PROGRAMS / "conformance.c"
    compile_with(
        compiler, "-DINTEL_NO_ITTNOTIFY_API", "-Wno-unused", "-Wno-unused-parameter", "-c", source
    )
    undefined = run("nm", "--undefined-only", "conformance.o").stdout
    assert "itt" not in undefined


@pytest.mark.parametrize("compiler", COMPILERS)
def test_each_header_stands_alone(compiler):
    headers = ["ittnotify.h", "legacy/ittnotify.h", "libittnotify.h", "jitprofiling.h"]
    sources = [Path(f"{number}.c") for number in range(len(headers))]
    for source, header in zip(sources, headers, strict=True):
        source.write_text(f"#include <{header}>\n" * 2)
    for option in ("-DINTEL_ITTNOTIFY_ENABLE_LEGACY", "-DINTEL_NO_MACRO_BODY"):
        assert compile_with(compiler, option, "-fsyntax-only", *sources).stderr == ""


def test_generated_header_is_current():
    loader = TOP / "user/loader"
    script, table = loader / "generate.awk", loader / "entry_points.txt"
    generated = run("awk", "-v", "output=header", "-f", script, table).stdout
    assert generated == (TOP / "include/ittnotify/calls.h").read_text(), "run `make itt-header`"


def test_library_keeps_to_its_prefixes():
    names = run("nm", "-gj", "--defined-only", BUILD / "lib/libittnotify.a").stdout.split()
    assert "__itt_task_begin_ptr__3_0" in names
    assert [name for name in names if not name.startswith(("__itt_", "iJIT_"))] == []


def build_with_pkg_config(name, *options):
    run("gcc", "-D_GNU_SOURCE", *options, PROGRAMS / f"{name}.c", *pkg_config_flags(), "-o", name)
    return Path(name).resolve()


@pytest.mark.parametrize("earlier_tasks", [0, 5])
def test_pkg_config_program_can_be_attached_to_with_no_variable(earlier_tasks):
    server = Server(build_with_pkg_config("server"), with_collector=False)
    server.emit("earlier", earlier_tasks)
    for count in (1000, 10):
        recorder = attach(server.pid)
        server.emit("work", count)
        assert recorder.stop().counts == {"work": count}
        server.emit("between", 5)


def test_variable_overrides_the_default_collector():
    client = build_with_pkg_config("loading")
    env = {"INTEL_LIBITTNOTIFY64": program("collector-v0.so")}
    assert run(client, "pause", env=env).stdout == "pause\n"
    assert record(client, "threads").counts == {"work": 800}


def test_default_collector_is_found_under_a_sanitizer():
    client = build_with_pkg_config("loading", "-fsanitize=address")
    assert run(client, "state", "jit").stdout == "state 4\njit 1\n"


def test_program_runs_without_the_default_collector():
    shutil.copy(BUILD / "lib/libseatrace-ittnotify.a", ".")
    run(
        "gcc",
        "-D_GNU_SOURCE",
        f"-I{TOP}/include",
        PROGRAMS / "loading.c",
        "libseatrace-ittnotify.a",
    )
    assert run("./a.out", "untouched", "each-group", "skipped").stdout == "skipped\n"


def test_example_of_the_manual():
    source = (TOP / "docs/markup.md").read_text().split("```c\n")[1].split("```")[0]
    Path("shop.c").write_text(source)
    run("cc", *WARNINGS, "shop.c", *pkg_config_flags(), "-o", "shop")
    trace = record("./shop")
    assert trace.counts == {"order": 3}
    assert [event["value"] for event in trace.events("metadata", task="order")] == [1, 2, 3]
