# SPDX-License-Identifier: BSD-3-Clause
"""`make install` leaves a tree that works in any layout, and `make uninstall` takes it away."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from harness import TOP, Server, attach, collector, program, run, seatrace
from harness.installing import files_under, make

pytestmark = pytest.mark.only_on_host

SERVER = TOP / "tests/system/programs/server.c"

# Programs depend on these. None may go or change its version, and a new one needs a new version.
EXPORTS = {
    "SEATRACE_1": """
        __itt_api_init __itt_api_version Initialize NotifyEvent seatrace_listeners
        itt_counter_create itt_create_domain itt_create_string itt_create_track itt_get_timestamp
        itt_marker itt_metadata_add itt_metadata_add_blob itt_metadata_add_str itt_set_counter
        itt_set_track itt_task_arg_double itt_task_arg_int64 itt_task_arg_str itt_task_arg_uint64
        itt_task_begin itt_task_begin_overlapped itt_task_end itt_task_end_overlapped
        itt_write_time_sync_markers
        J_addDouble J_addLong J_addString J_beginTask J_counterCreate J_createDomain J_createString
        J_createTrack J_endTask J_getTimestamp J_marker J_setCounter J_setTrack
    """.replace("J_", "Java_com_intel_sea_IntelSEAPI_"),
    "SEATRACE_2": """
        InitializeInjectionNvtx2 InitializeInjectionNvtxExtension
        itt_task_begin_overlapped_under itt_task_begin_under itt_task_resume itt_task_suspend
        J_addDoubleTo J_addLongTo J_addStringTo J_beginOverlapped J_endOverlapped
    """.replace("J_", "Java_com_intel_sea_IntelSEAPI_"),
}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "R&D tools"
    make("install", f"PREFIX={folder}")
    return folder


def test_soname_and_symbol_versions():
    symbols = run("nm", "-Dj", "--defined-only", collector()).stdout.split()
    expected = {f"{name}@@{node}" for node, names in EXPORTS.items() for name in names.split()}
    assert set(symbols) - set(EXPORTS) == expected
    dynamic = run("readelf", "-d", collector()).stdout
    assert "soname: [libseatrace.so.1]" in dynamic
    needed = re.findall(r"Shared library: \[(lib\w+)\.", dynamic)
    assert set(needed) - {"libasan", "libubsan"} == {"libc"}


def test_every_part_has_one_version(prefix):
    env = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    version = run("pkg-config", "--modversion", "seatrace", env=env).stdout.strip()
    assert seatrace("--version").stdout == f"seatrace {version}\n"
    assert f'version = "{version}"' in (TOP / "user/bindings/python/pyproject.toml").read_text()


def test_nothing_shadows_intels_files(prefix):
    assert os.listdir(prefix / "include") == ["seatrace"]
    assert not list(prefix.glob("lib/libittnotify*"))
    assert files_under(prefix / "include/seatrace") == files_under(TOP / "include")


@pytest.mark.parametrize("libdir", ["/usr/lib", "/usr/lib/x86_64-linux-gnu", "/opt/else where"])
def test_moved_tree_finds_its_collector(libdir):
    make("install", f"DESTDIR={Path.cwd()}/stage", "PREFIX=/usr", f"LIBDIR={libdir}")
    root = Path("stage").rename("moved").resolve()
    Path("link").symlink_to(root / "usr/bin/seatrace")
    ours = f"{root}{libdir}/libseatrace.so.1"
    script = f"printenv INTEL_LIBITTNOTIFY64 && {program('endings')} _exit"
    assert run("./link", "record", "--", "sh", "-c", script).stdout.splitlines()[0] == ours
    assert json.loads(run("./link", "report", "--json").stdout)["tasks"][0]["count"] == 1000

    python = "import seatrace; print(seatrace.prepare_environ()['INTEL_LIBITTNOTIFY64'])"
    env = {"PYTHONPATH": root / "usr/lib/python3/dist-packages", "PATH": root / "usr/bin"}
    assert run("/usr/bin/python3", "-c", python, env=env).stdout == f"{ours}\n"
    assert ("rpath" in Path(ours).with_name("pkgconfig").joinpath("seatrace.pc").read_text()) == (
        libdir.startswith("/opt")
    )


def assert_attachable(path):
    server = Server(Path(path).resolve(), with_collector=False)
    recorder = attach(server.pid)
    server.emit("work", 100)
    assert recorder.stop().counts == {"work": 100}


def test_program_built_with_pkg_config(prefix):
    env = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "seatrace", env=env).stdout)
    run("cc", "-D_GNU_SOURCE", SERVER, *flags, "-o", "server")
    assert_attachable("server")


@pytest.mark.second_tier
def test_program_built_with_cmake(prefix):
    Path("flat.c").write_text("#include <seatrace.h>\nint main() { return !itt_get_timestamp(); }")
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.13)
        project(user C)
        find_package(seatrace 2 QUIET)
        if(seatrace_FOUND)
          message(FATAL_ERROR "another major version was accepted")
        endif()
        find_package(seatrace 1.0 REQUIRED)
        add_compile_definitions(_GNU_SOURCE)
        add_executable(server "{SERVER}")
        target_link_libraries(server seatrace::seatrace)
        add_executable(plain "{SERVER}")
        target_link_libraries(plain seatrace::ittnotify)
        add_executable(flat flat.c)
        target_link_libraries(flat seatrace::collector)
    """)
    run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "out")
    assert_attachable("out/server")
    plain = Server(Path("out/plain").resolve(), with_collector=False)
    assert "libseatrace" not in Path(f"/proc/{plain.pid}/maps").read_text()
    run("out/flat")


def test_hook_finds_the_collector_beside_it(prefix):
    env = {"LD_PRELOAD": "libseatrace-malloc.so", "LD_LIBRARY_PATH": prefix / "lib"}
    assert f"{prefix}/lib/libseatrace.so.1" in run("cat", "/proc/self/maps", env=env).stdout


def test_uninstall_leaves_only_what_is_not_ours():
    root = Path("stage").resolve()
    make("install", f"DESTDIR={root}")
    installed = files_under(root / "usr/local")
    assert installed >= {"lib/libIntelSEAPI64.so", "share/java/seatrace.jar"}
    assert not [name for name in installed if ".wants" in name]
    make("uninstall", f"DESTDIR={root}")
    assert [path for path in root.rglob("*") if "sea" in path.name or not path.is_dir()] == []

    settings = root / "usr/local/etc/default/seatrace-flight"
    settings.write_text("mine\n")
    for target in ("install", "uninstall"):
        assert "keeping your" in make(target, f"DESTDIR={root}").stderr
    assert files_under(root) == {str(settings.relative_to(root))}
    assert settings.read_text() == "mine\n"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("LIBDIR=lib64", "LIBDIR must be an absolute path"),
        ("O=a b", "O must be one word"),
        ("HELP_FROM=/dev/null", "does not run here"),
    ],
)
def test_bad_setting_is_refused(setting, message):
    assert message in make("install", f"DESTDIR={Path.cwd()}", setting, status=2).stderr
    assert os.listdir() == []


@pytest.mark.second_tier
def test_systemd_accepts_the_unit(tmp_path):
    make("install", f"PREFIX={tmp_path}")
    unit = tmp_path / "lib/systemd/system/seatrace-flight.service"
    result = run("systemd-analyze", "verify", unit, env={"MANPATH": tmp_path / "share/man"})
    assert "seatrace" not in result.stdout + result.stderr
    run("systemd-analyze", "security", "--offline=true", "--threshold=40", unit)
