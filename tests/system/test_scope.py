# SPDX-License-Identifier: BSD-3-Clause
"""-a and --cgroup, and recording across namespaces."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import (
    NOBODY,
    Recorder,
    Server,
    Trace,
    attach,
    collector,
    open_files,
    program,
    record,
    run,
    seatrace,
    seatrace_binary,
    start,
    wait_until,
)
from harness.processes import end_all

NAMESPACES = ["unshare", "--pid", "--fork", "--mount-proc"]
OVERLAY = """
    mount -t tmpfs tmpfs box && cd box && mkdir lower upper work root
    cp "$1" lower/copy.so
    mount -t overlay overlay -o lowerdir=lower,upperdir=upper,workdir=work root
    INTEL_LIBITTNOTIFY64=$PWD/root/copy.so exec "$0"
"""


class Wrapped(Server):
    """A server that another command starts."""

    def __init__(self, *command, library=None, **options):
        env = {"INTEL_LIBITTNOTIFY64": library} if library else {}
        self.process = start(*command, env=env, stderr=None, **options)
        self.pid = self.process.pid
        self.read_answer()


def container(*wrapper):
    """Pid 1 of its own namespaces, with a copy of the collector that only it can see."""
    Path("box").mkdir(exist_ok=True)
    server = Wrapped(*wrapper, *NAMESPACES, "sh", "-ec", OVERLAY, program("server"), collector())
    server.pid = int(Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text())
    return server


def cgroup_root():
    mounts = map(str.split, Path("/proc/mounts").read_text().splitlines())
    return next(Path(mount[1]) for mount in mounts if mount[2] == "cgroup2")


@pytest.fixture
def group():
    path = cgroup_root() / f"seatrace-test-{os.getpid()}"
    (path / "below").mkdir(parents=True)
    yield path
    end_all()
    wait_until(lambda: "populated 0" in (path / "cgroup.events").read_text())
    for folder, _, _ in os.walk(path, topdown=False):
        os.rmdir(folder)


def inside(group):
    return ["sh", "-c", f'echo $$ > {group}/cgroup.procs && exec "$@"', "sh"]


def member(group, library=None):
    return Wrapped(*inside(group), program("server"), library=library or collector())


def copy_of_collector(name):
    return Path(shutil.copy(collector(), name)).resolve()


def probe_count(recorder):
    count = 0
    for path in Path(f"/proc/{recorder.process.pid}/fdinfo").iterdir():
        try:
            count += "link_type:\tperf" in (text := path.read_text()) or "\tuprobe" in text
        except FileNotFoundError:
            continue
    return count


def processes(trace):
    return {process["pid"]: process for process in trace.info["processes"]}


def test_tracepoints_of_a_process_that_joins_an_empty_cgroup(group):
    script = "import os; print(flush=True); input(); [os.getppid() for _ in range(100)]"
    joiner, bystander = (start(sys.executable, "-c", script) for _ in range(2))
    recorder = Recorder("--cgroup", group, "-e", "syscalls:sys_enter_getppid")
    joiner.stdout.readline()
    (group / "cgroup.procs").write_text(str(joiner.pid))
    (hold,) = (file for file in open_files(recorder.process.pid) if file.name == "free_buffer")
    name = hold.parent.name
    show = f"mount -t tracefs none /mnt; cat /mnt/instances/{name}/set_event_pid"
    wait_until(lambda: str(joiner.pid) in run("unshare", "-m", "sh", "-ec", show).stdout.split())
    for process in (joiner, bystander):
        process.communicate("\n")
    assert [event["tid"] for event in recorder.stop().events("kernel")] == [joiner.pid] * 100


def test_attach_lets_go_of_a_deleted_copy_once_it_is_unused():
    copies = [copy_of_collector(name) for name in ("kept.so", "ended.so")]
    kept, ended = (Wrapped(program("server"), library=copy) for copy in copies)
    for server in (kept, ended):
        server.emit("earlier", 1)
    recorder = attach(kept.pid, ended.pid)
    before = probe_count(recorder)
    for copy in copies:
        copy.unlink()
    ended.quit()
    wait_until(lambda: probe_count(recorder) == before // 2)
    kept.emit("kept", 1000)
    trace = recorder.stop()
    assert (trace.counts, trace.info["lost_events"]) == ({"kept": 1000}, 0)


@pytest.mark.only_in_guest
@pytest.mark.on_many_cpus
def test_whole_machine():
    first, boxed, unmarked = Server(), container(), Server(with_collector=False)
    first.emit("before", 5)
    recorder = Recorder("-a", "--sched", "target")
    later = Server()
    first.emit("first", 1000)
    later.emit("later", 2000)
    boxed.emit("boxed", 3000)
    later.quit()
    trace = recorder.stop()
    assert trace.counts == {"first": 1000, "later": 2000, "boxed": 3000}
    assert trace.info["lost_events"] == 0
    inner_pids = {pid: process["inner_pid"] for pid, process in processes(trace).items()}
    assert inner_pids[boxed.pid] == 1
    assert all(inner_pids[pid] == pid for pid in (1, first.pid, later.pid, unmarked.pid))
    assert not {2, recorder.process.pid} & set(inner_pids)
    assert all(row["unknown_ns"] == 0 for row in trace.report)

    recorder = attach(boxed.pid)
    boxed.emit("reached", 100)
    assert recorder.stop().counts == {"reached": 100}


@pytest.mark.only_in_guest
@pytest.mark.in_one_guest
def test_whole_machine_shows_an_unmarked_hog_among_many():
    crowd = start(program("sleepers"), 2000)
    crowd.stdout.readline()
    recorder = Recorder("-a")
    hog = start(program("sleepers"), "--spin")
    hog.communicate()
    trace = recorder.stop()
    assert trace.info["lost_events"] == 0
    assert sum(process["name"] == "sleepers" for process in trace.info["processes"]) == 2002
    busiest = max(trace.section("threads"), key=lambda row: row["running_ns"])
    assert (busiest["pid"], busiest["process"]) == (hog.pid, "sleepers")
    assert any(str(hog.pid) in line.split() for line in trace.report_lines)


def test_cgroup(group):
    early, outsider, moved = member(group), Server(), Server()
    early.emit("before", 5)
    recorder = Recorder("--cgroup", group, "--sched", "target")
    later = member(group / "below")
    (group / "cgroup.procs").write_text(str(moved.pid))
    for server, name in ((early, "early"), (outsider, "out"), (later, "later"), (moved, "moved")):
        server.emit(name, 700)
    later.ask("fork", "brief", 30)
    trace = recorder.stop()
    assert trace.counts == {"early": 700, "later": 700, "moved": 700, "brief": 30}
    assert trace.info["lost_events"] == 0
    assert all(row["unknown_ns"] == 0 for row in trace.report)
    cgroups = {pid: process["cgroup"] for pid, process in processes(trace).items()}
    assert cgroups.pop(early.pid) == cgroups.pop(moved.pid) == f"/{group.name}"
    assert list(cgroups.values()) == [f"/{group.name}/below"] * 2
    assert processes(trace)[early.pid]["cgroup_id"] == group.stat().st_ino
    assert f"/{group.name}/below" in seatrace("info", trace.path).stdout

    seatrace("merge", trace.path, record("true").path, "-o", "merged")
    assert processes(Trace(Path("merged")))[early.pid] == processes(trace)[early.pid]


@pytest.mark.also_in_guest
def test_cgroup_that_is_made_again(group):
    """As systemd does when it restarts a service."""
    service = group / "slice" / "shop.service"
    others = [service.with_name("shop.service2"), group / "below" / service.name]
    service.mkdir(parents=True)
    recorder = Recorder("--cgroup", service, "--sched", "none")
    first = member(service)
    first.emit("first", 10)
    first.quit()
    service.rmdir()
    service.parent.rmdir()
    for folder in (service / "worker", *others):
        folder.mkdir(parents=True)
    member(service / "worker").emit("second", 20)
    bystander = Server()
    for folder in (*others, service.parent):
        (folder / "cgroup.procs").write_text(str(bystander.pid))
        bystander.emit("bystander", 1)
    trace = recorder.stop()
    assert (trace.counts, trace.info["lost_events"]) == ({"first": 10, "second": 20}, 0)


def test_cgroup_with_a_long_path(group):
    deep = group.joinpath(*"abcdefghijklmnopqrst", "n" * 255)
    deep.mkdir(parents=True)
    inner, outer = member(deep), member(deep.parent)
    recorder = Recorder("--cgroup", deep)
    inner.emit("inner", 10)
    outer.emit("outer", 10)
    assert recorder.stop().counts == {"inner": 10}


def test_cgroup_that_is_the_root_of_a_mount(group):
    inner, outer = member(group / "below"), member(group)
    Path("mounted").mkdir()
    script = f'mount --bind {group}/below mounted && exec "$@"'
    recorder = Recorder("--cgroup", "mounted", prefix=["unshare", "-m", "sh", "-c", script, "sh"])
    inner.emit("inner", 10)
    outer.emit("outer", 10)
    assert recorder.stop().counts == {"inner": 10}


def test_container_that_starts_later(group):
    recorder = Recorder("--cgroup", f"/{group.name}")
    own = probe_count(recorder)
    boxed = container(*inside(group))
    wait_until(lambda: probe_count(recorder) > own)
    boxed.emit("boxed", 500)
    namespace = Path(f"/proc/{boxed.pid}/ns/pid").stat().st_ino
    boxed.quit()
    wait_until(lambda: probe_count(recorder) == own)
    trace = recorder.stop()
    assert trace.counts == {"boxed": 500}
    found = processes(trace)[boxed.pid]
    assert (found["inner_pid"], found["outer_pid"]) == (1, boxed.pid)
    assert found["pid_namespace"] == namespace
    assert "INNER PID" in seatrace("info", trace.path).stdout


@pytest.mark.parametrize("by_cgroup", [True, False])
def test_collector_that_overlayfs_copies_up(group, by_cgroup):
    """As when a container's first step is chown -R. The path and the inode number stay."""
    steps = (
        """sh -c 'echo {}; read go; chmod 700 root/copy.so; echo {}; read go; exec "$0"' "$0" """
    )
    Path("box").mkdir()
    script = OVERLAY.replace('"$0"', steps)
    boxed = Wrapped(
        *inside(group), "unshare", "-m", "sh", "-ec", script, program("server"), collector()
    )
    recorder = Recorder("--cgroup", group) if by_cgroup else attach(boxed.pid)
    before = probe_count(recorder)
    for _ in range(2):
        boxed.ask("go", "on")
    wait_until(lambda: probe_count(recorder) > before)
    boxed.emit("boxed", 500)
    assert recorder.stop().counts == {"boxed": 500}


def test_collector_replaced_on_disk(group):
    library = copy_of_collector("copy.so")
    old = member(group, library)
    old.emit("before", 1)
    copy_of_collector("next.so").rename(library)
    recorder = Recorder("--cgroup", group)
    old.emit("old", 100)
    member(group, library).emit("new", 200)
    assert recorder.stop().counts == {"old": 100, "new": 200}


def test_copy_that_comes_unannounced_counts_as_loss(group):
    server = member(group, Path("copy.so").resolve())
    recorder = Recorder("--cgroup", group)
    copy_of_collector("copy.so")
    server.emit("early", 10)
    trace = recorder.stop()
    assert trace.info["lost"]["unread"] == 1
    assert "before there was a probe" in trace.summary


def test_copies_of_one_user_are_bounded(group):
    folder = collector().parent / "copies"
    folder.mkdir(0o755)
    as_nobody = ["setpriv", f"--reuid={NOBODY.pw_uid}", program("server")]
    servers = [
        Wrapped(*inside(group), *as_nobody, library=copy_of_collector(folder / f"{number}.so"))
        for number in range(34)
    ]
    recorder = Recorder("--cgroup", group)
    for server in servers:
        server.emit("work", 10)
    trace = recorder.stop()
    assert trace.counts == {"work": 320}
    assert trace.info["lost"]["unread"] == 2
    assert trace.summary.count("too many copies") == 1


def test_names_that_are_no_collector(group):
    os.mkfifo("fifo")
    Path("cut.so").write_bytes(collector().read_bytes()[:5000])
    for name in ("fifo", "cut.so", "/dev/zero", "missing"):
        member(group, Path(name).resolve())
    recorder = Recorder("--cgroup", group)
    member(group).emit("work", 10)
    trace = recorder.stop()
    assert (trace.counts, trace.info["lost_events"]) == ({"work": 10}, 0)


def test_stacks_of_a_member_that_starts_later(group):
    recorder = Recorder("--cgroup", group, "-g")
    server = member(group)
    server.emit("work", 10)
    wait_until(lambda: "pipe" in Path(f"/proc/{server.pid}/wchan").read_text())
    trace = recorder.stop()
    assert list(processes(trace)) == [server.pid]
    assert trace.info["blocking_stacks"] > 0


def test_top_of_a_cgroup(group):
    command = [*inside(group), "sh", "-c", 'echo emit work 40 | "$0"', program("server")]
    lines = seatrace("top", "--json", "--cgroup", group, "--", *command).stdout.splitlines()
    assert sum(task["count"] for line in lines for task in json.loads(line)["tasks"]) == 40


@pytest.mark.also_in_guest
def test_command_from_inside_a_pid_namespace():
    command = [seatrace_binary(), "record", "-o", "out", "--", program("endings"), "_exit"]
    run(*NAMESPACES, *command)
    trace = Trace(Path("out"))
    assert trace.counts == {"work": 1000}
    assert trace.row("work")["unknown_ns"] == 0
    (process,) = trace.info["processes"]
    assert process["pid"] == process["inner_pid"] == 2 != process["outer_pid"]
    assert [thread["tid"] for thread in process["threads"]] == [2]


def test_running_process_from_inside_a_pid_namespace():
    boxed = container()
    ready, told = os.pipe()
    enter = ["nsenter", "--target", boxed.pid, "--pid", "--mount", seatrace_binary()]
    out = Path("out").resolve()
    options = ["-p", 1, "-g", "-o", out, "--ready-fd", told]
    recorder = start(*enter, "record", *options, pass_fds=[told], stdin=subprocess.DEVNULL)
    os.close(told)
    with open(ready) as line:
        assert line.readline(), recorder.communicate()[1]
    boxed.emit("work", 100)
    boxed.ask("fork", "child", 7)
    boxed.emit("work", 100)
    wait_until(lambda: "child" in seatrace("report", out).stdout)
    boxed.quit()  # which ends all in its namespace
    recorder.communicate()
    trace = Trace(out)
    assert trace.counts["child"] == 7
    assert processes(trace)[1]["outer_pid"] == boxed.pid


def test_foreign_proc_is_refused():
    command = [seatrace_binary(), "record", "-o", "out", "--", "true"]
    assert "--mount-proc" in run("unshare", "--pid", "--fork", *command, status=125).stderr


@pytest.mark.only_in_guest
def test_cgroup_v1_is_refused():
    Path("v1").mkdir()
    script = 'mount -t cgroup -o none,name=test test v1 && exec "$0" record --cgroup v1'
    error = run("unshare", "--mount", "sh", "-c", script, seatrace_binary(), status=1).stderr
    assert "belongs to cgroup v1" in error


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--cgroup", "/no/such"], 1, "there is no cgroup /no/such"),
        (["--cgroup", "/no/such", "-p", "1"], 2, "only one of"),
        (["--cgroup", "/no/such", "--no-children"], 2, "does not go with"),
    ],
)
def test_wrong_usage(options, status, words):
    assert words in seatrace("record", *options, status=status).stderr
