# SPDX-License-Identifier: BSD-3-Clause
"""`doctor` finds each fault that can be made on this machine, and gives its fix."""

import json
import os
import shutil
import threading
from pathlib import Path

import pytest

from harness import NOBODY, Server, collector, program, run, seatrace, seatrace_binary, start
from harness.privileges import LEAST, nobody_with

AS_NOBODY = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []}
VARIABLE = "INTEL_LIBITTNOTIFY64"


def doctor(*arguments, prefix=(), status=0, binary=None, **options):
    """Each check by name, as "status: finding; fix"."""
    command = (*prefix, binary or seatrace_binary(), "doctor", "--json", *arguments)
    result = run(*command, status=status, **options)
    assert result.stderr == ""
    answer = json.loads(result.stdout)
    checks = answer["checks"]
    assert answer["can_record"] == (status == 0) == all(c["status"] != "failed" for c in checks)
    for check in checks:
        assert bool(check["fix"]) == (check["status"] in ("warning", "failed")), check
    return {c["name"]: f"{c['status']}: {c['finding']}; {c['fix']}" for c in checks}


def assert_says(check, status, *words):
    assert check.startswith(status) and all(str(word) in check for word in words), check


def after(script):
    """Runs a script first, in a mount namespace of its own."""
    return ["unshare", "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh"]


def hiding(folder):
    return f"mount -t tmpfs none {folder}"


def server_naming(monkeypatch, path, **options):
    with monkeypatch.context() as patch:
        patch.setenv(VARIABLE, str(path))
        return Server(with_collector=False, **options)


@pytest.mark.also_in_guest
def test_root_can_record():
    checks = doctor()
    for name in ("kernel", "capabilities", "btf", "collector", "bpf", "uprobes", "tracefs", "perf"):
        assert_says(checks[name], "ok")
    assert_says(checks["recording"], "ok", "6000 events", "BPF")
    assert os.listdir() == []


@pytest.mark.also_in_guest
def test_without_root():
    checks = doctor(env={"TMPDIR": "/dev/shm"}, **AS_NOBODY)
    assert_says(checks["capabilities"], "warning", "CAP_BPF and CAP_PERFMON", "sudo")
    assert_says(checks["bpf"], "skipped")
    assert_says(checks["recording"], "ok", "6000 events", "folder")
    assert_says(checks["tracefs"], "warning", "sudo")
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        assert_says(checks["perf"], "warning", "perf_event_paranoid=2")
    else:
        assert_says(checks["perf"], "ok")


def test_collector_whose_probe_attaches_and_never_fires():
    """Its notes name a semaphore that the code does not read."""
    data = collector().read_bytes()
    at = data.index(b"seatrace\0batch") - 8
    Path("deaf.so").write_bytes(data[:at] + bytes([data[at] + 14]) + data[at + 1 :])
    checks = doctor(env={VARIABLE: Path("deaf.so").resolve()}, status=1)
    assert_says(checks["uprobes"], "ok")
    assert_says(checks["recording"], "failed", "0 of the 6000", "deaf.so")


def test_without_root_or_a_folder():
    checks = doctor(env={"TMPDIR": "/missing"}, status=1, **AS_NOBODY)
    assert_says(checks["temporary_folder"], "failed", "/missing", "TMPDIR")


@pytest.mark.usefixtures("tracefs")
def test_fewest_capabilities():
    checks = doctor(prefix=nobody_with(*LEAST))
    assert_says(checks["uprobes"], "ok")
    assert_says(checks["capabilities"], "warning", "other users", "CAP_SYS_PTRACE", "CAP_SYSLOG")
    assert_says(checks["tracefs"], "warning", "CAP_DAC_OVERRIDE")


def test_seccomp():
    assert_says(doctor(prefix=[program("refuse_bpf")], status=1)["bpf"], "failed", "seccomp")
    checks = doctor(prefix=[program("refuse_perf"), shutil.which("setpriv"), *nobody_with()[1:]])
    assert_says(checks["perf"], "warning", "no scheduler events", "seccomp")


def test_user_namespace():
    checks = doctor(prefix=["unshare", "--map-root-user"], status=1)
    assert_says(checks["capabilities"], "failed", "user namespace")
    assert_says(checks["bpf"], "failed")


def test_pid_namespace():
    unshare = ["unshare", "--pid", "--fork"]
    assert_says(doctor(prefix=[*unshare, "--mount-proc"])["pid_namespace"], "warning", "--pid=host")
    assert_says(doctor(prefix=unshare, status=1)["pid_namespace"], "failed", "--mount-proc")


def test_old_kernel():
    checks = doctor(prefix=["setarch", "--uname-2.6"])
    assert_says(checks["kernel"], "warning", "Linux 2.6", "6.1 or later")


def test_no_btf():
    checks = doctor(prefix=after(hiding("/sys/kernel/btf")), status=1)
    assert_says(checks["btf"], "warning", "CONFIG_DEBUG_INFO_BTF")
    assert_says(checks["bpf"], "failed", "CONFIG_DEBUG_INFO_BTF")


def test_no_uprobes():
    checks = doctor(prefix=after(hiding("/sys/bus/event_source")), status=1)
    assert_says(checks["uprobes"], "failed", "uprobes")


def test_no_tracefs():
    prefix = [*after(hiding("/sys/kernel/tracing")), *nobody_with()]
    assert_says(doctor(prefix=prefix)["tracefs"], "warning", "mount -t tracefs")


def test_lockdown_and_clocksource_as_sysfs_tells_them():
    clock = "/sys/devices/system/clocksource/clocksource0"
    script = f"""{hiding(clock)}; echo hpet > {clock}/current_clocksource
        {hiding("/sys/kernel")}; mkdir /sys/kernel/security
        echo 'none integrity [confidentiality]' > /sys/kernel/security/lockdown"""
    checks = doctor(prefix=after(script), status=1)
    assert_says(checks["clock"], "warning", "hpet")
    assert_says(checks["lockdown"], "failed", "lockdown=integrity")


def test_own_collector():
    assert_says(doctor(env={VARIABLE: "/bin/sh"})["collector"], "warning", "/bin/sh", "unset")
    alone = Path(shutil.copy(seatrace_binary(), ".")).resolve()
    assert_says(doctor(binary=alone, status=1)["collector"], "failed", VARIABLE)


def test_named_then_loaded_then_deleted(monkeypatch):
    os.chmod(".", 0o755)
    copy = Path(shutil.copy(collector(), "any name")).resolve()
    server = server_naming(monkeypatch, copy, **AS_NOBODY)
    assert_says(doctor("-p", server.pid)["process_collector"], "ok", f"will load {copy}")
    server.emit("work", 1)
    assert_says(doctor("-p", server.pid)["process_collector"], "ok", f"has loaded {copy};")
    copy.unlink()
    assert_says(doctor("-p", server.pid)["process_collector"], "ok", "deleted")
    checks = doctor("-p", server.pid, prefix=nobody_with("bpf", "perfmon"))
    assert_says(checks["process_collector"], "warning", "deleted", "CAP_CHECKPOINT_RESTORE")


def test_wrong_collector(monkeypatch):
    for path, words in ((program("collector-v2.so"), "no seatrace"), ("/gone.so", "not exist")):
        checks = doctor("-p", server_naming(monkeypatch, path).pid)
        assert_says(checks["process_collector"], "warning", path, words, "restart")


@pytest.mark.parametrize(
    ("name", "words"), [("server", f"without {VARIABLE}"), ("server-default", "seatrace's loader")]
)
def test_no_collector(name, words):
    # A collector that is installed on this machine must not be found.
    environment = after(f"{hiding('/usr/local')}; mount --bind /dev/null /etc/ld.so.cache")
    server = start(*environment, program(name))
    server.stdout.readline()
    assert_says(doctor("-p", server.pid)["process_collector"], "warning", words)


def test_libgomp_and_no_itt():
    shell = start("sh", "-c", "echo; read line", env={"LD_PRELOAD": "libgomp.so.1"})
    shell.stdout.readline()
    checks = doctor("-p", shell.pid)
    assert_says(checks["process_openmp"], "warning", "libomp.so.5")
    assert_says(checks["process_collector"], "ok", "needs none")


def test_another_users_process():
    pid = Server().pid
    checks = doctor("-p", pid, prefix=nobody_with("bpf"), status=1)
    assert_says(checks["capabilities"], "failed", "without CAP_PERFMON,")
    assert_says(checks["process_access"], "warning", "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH")
    checks = doctor("-p", pid, prefix=nobody_with(*LEAST, "sys_ptrace", "dac_read_search"))
    assert_says(checks["process_collector"], "ok")


def test_no_process():
    pid = Path("/proc/sys/kernel/pid_max").read_text().strip()
    assert_says(doctor("-p", pid, status=1)["process"], "failed", "no process")
    zombie = start("true")
    os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)
    assert_says(doctor("-p", zombie.pid, status=1)["process"], "failed", "has ended")
    done = threading.Event()
    thread = threading.Thread(target=done.wait, daemon=True)
    thread.start()
    assert_says(doctor("-p", thread.native_id, status=1)["process"], "failed", "is a thread")
    done.set()


def test_text_stays_text(monkeypatch):
    server = server_naming(monkeypatch, "/\x1b[2J\nok")
    text = seatrace("doctor", "-p", server.pid).stdout
    assert "/\\x1b[2J\\nok" in text and "\x1b" not in text
    assert "fix: for its ITT events, restart it" in text


@pytest.mark.parametrize("arguments", [["-p", "x"], ["-p"], ["1"], ["-p1", "-p2"], ["--jsn"]])
def test_wrong_usage(arguments):
    assert "doctor --help" in seatrace("doctor", *arguments, status=2).stderr
