# SPDX-License-Identifier: BSD-3-Clause
"""record -u: functions of a program with no markup become tasks."""

import os
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest

from harness import NOBODY, attach, program, record, run, seatrace, start


def probes(*functions, binary=None):
    return [word for each in functions for word in ("-u", f"{binary or program('calls')}:{each}")]


def calls(scenario, *functions):
    return record(program("calls"), scenario, options=probes(*functions))


def ends(trace):
    return [(end["name"], end["depth"], end["cut"]) for end in trace.events("end")]


def strays(trace):
    return trace.info["anomalies"]["stray_end"]


def refusal(request):
    result = seatrace("record", "-u", request, "--", "touch", "ran", status=125)
    assert not Path("ran").exists()
    return result.stderr


def serve(binary=None):
    server = start(binary or program("calls"), "serving")
    server.stdout.readline()
    return server


def ask(server, count):
    print(count, file=server.stdin, flush=True)
    server.stdout.readline()


def build(output, source, *flags):
    Path("source.c").write_text(source)
    run("cc", "-O2", "source.c", "-o", output, *flags)
    return Path(output).resolve()


def test_counts_with_globs_and_recursion_beyond_64():
    trace = calls("plain", "leaf", "le?f", "empty", "recurse", "many_*")
    many = {f"many_{number:02}": 1 for number in range(50)}
    assert trace.counts == {"leaf": 100, "empty": 1, "recurse": 200} | many
    assert [depth for name, depth, _ in ends(trace) if name == "recurse"] == [*range(200)][::-1]
    assert trace.row("leaf")["domain"] == "calls"
    assert not any(cut for *_, cut in ends(trace))
    assert not any(trace.info["anomalies"].values())


BY_NUMBER = {"shop::buy(int)": 1}
BY_NAME = {"shop::buy(char const*)": 2}
PRICE = {"double shop::price<double>(double)": 1}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("shop::buy", BY_NUMBER | BY_NAME),
        ("shop::buy(char const*)", BY_NAME),
        ("_ZN4shop3buyEi", BY_NUMBER),
        ("shop::price<double>", PRICE),
        ("shop::*", BY_NUMBER | BY_NAME | PRICE),
    ],
)
def test_cpp_names(name, expected):
    assert calls("plain", name).counts == expected


def test_nesting_with_itt_tasks():
    trace = calls("nested", "around", "leaf")
    turn = [("leaf", 3, False), ("inner", 2, False), ("around", 1, False), ("outer", 0, False)]
    assert ends(trace) == turn * 1000


def test_overlap_with_an_itt_task_cuts_the_call():
    assert ends(calls("overlapping", "around", "leaf")) == [
        ("leaf", 2, False),
        ("around", 2, True),
        ("task", 1, False),
        ("around", 0, True),
        ("leaf", 0, False),
    ]


def test_tail_calls():
    trace = calls("tails", "tail_*", "leaf")
    assert [(name, depth) for name, depth, cut in ends(trace) if not cut] == [
        ("leaf", 1),
        ("tail_direct", 0),
        ("leaf", 1),
        ("tail_helper", 0),
        ("tail_indirect", 0),
        ("tail_maybe", 0),
        ("leaf", 1),
        ("tail_maybe", 0),
        ("tail_loop", 0),
        ("leaf", 0),
    ]
    assert len(ends(trace)) == 10
    assert strays(trace) == 0


@pytest.mark.parametrize(
    ("scenario", "name"),
    [
        pytest.param("throwing", "maybe_throw", marks=pytest.mark.also_in_guest),
        ("jumping", "maybe_jump"),
    ],
)
def test_calls_that_never_return_are_cut(scenario, name):
    trace = calls(scenario, "around", name)
    assert ends(trace) == [(name, 1, False), (name, 1, True)] * 5 + [("around", 0, False)]


@pytest.mark.parametrize("scenario", ["cancelling", "exiting"])
def test_thread_that_ends_inside(scenario):
    assert ends(calls(scenario, "around")) == [("around", 0, True)]


def test_switching_stacks():
    trace = calls("switching", "yield_to")
    # A probe on the upper stack cuts the call on the lower one, whose return then has no begin.
    assert Counter(ends(trace)) == {
        ("yield_to", 0, False): 1,
        ("yield_to", 1, False): 4,
        ("yield_to", 1, True): 2,
        ("yield_to", 2, True): 4,
    }
    assert strays(trace) == 5


def test_children():
    trace = calls("forking", "around", "leaf")
    assert trace.counts == {"around": 1, "leaf": 2}
    assert strays(trace) == 1
    options = ["--no-children", *probes("leaf")]
    assert record(program("calls"), "forking", options=options).counts == {"leaf": 1}


@pytest.mark.parametrize("options", [[], ["--no-children"]])
def test_attach_in_mid_call_beside_a_bystander(options):
    copy = Path(shutil.copy(program("calls"), "served")).resolve()
    server, bystander = serve(copy), serve(copy)
    copy.unlink()
    recorder = attach(server.pid, options=options + probes("around", "leaf", binary="served"))
    ask(bystander, 7)
    ask(server, 30)
    ask(server, 0)
    trace = recorder.wait()
    assert trace.counts == {"leaf": 30}
    assert strays(trace) == 1
    ask(bystander, 0)
    assert bystander.wait() == 0


def test_lost_records_are_counted_and_pair_nothing():
    server = serve()
    options = ["--buffer-size", "64K", "--sched", "none", *probes("leaf")]
    recorder = attach(server.pid, options=options)
    recorder.process.send_signal(signal.SIGSTOP)
    os.waitpid(recorder.process.pid, os.WUNTRACED)
    ask(server, 20000)
    recorder.process.send_signal(signal.SIGCONT)
    ask(server, 100)
    trace = recorder.stop()
    assert trace.info["lost"]["itt"] > 0
    assert trace.info["itt_events"] + trace.info["lost"]["itt"] == 2 * 20100
    assert {depth for _, depth, _ in ends(trace)} == {0}
    seen = sum(1 if cut else 2 for *_, cut in ends(trace)) + strays(trace)
    assert seen == trace.info["itt_events"]


def test_stripped_library_and_fixed_program_on_path():
    library = build("libwork.so", "int work(int x) { return x + 1; }", "-shared", "-fPIC", "-s")
    source = "int work(int); int main(void) { return work(work(0)) - 2; }"
    build("worker", source, "-no-pie", "-fno-pie", library)
    options = ["-u", "./libwork.so:work", "-u", "worker:main"]
    path = f"{Path.cwd()}:{os.environ['PATH']}"
    trace = record("sh", "-c", "worker; worker", options=options, env={"PATH": path})
    assert ends(trace) == [("work", 1, False), ("work", 1, False), ("main", 0, False)] * 2


@pytest.mark.parametrize("flags", [["-O0"], ["-fPIE"], ["-no-pie", "-fno-pie"]])
def test_a_switch_is_no_tail_call(flags):
    cases = "".join(f"case {n}: sink += {n * n + 3}; sink ^= {n}; break;" for n in range(9))
    source = f"""volatile int sink;
        __attribute__((noipa)) void pick(int x) {{ switch (x) {{ {cases} }} }}
        int main(void) {{ for (int i = 0; i < 9; i++) pick(i); }}"""
    binary = build("picker", source, *flags)
    trace = record(binary, options=probes("pick", binary=binary))
    assert trace.counts == {"pick": 9}
    assert strays(trace) == 0


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("recurce", "near matches: recurse"),
        ("buy", "shop::buy(int)"),
        ("melted", "is inlined everywhere"),
        ("odd_data", "holds data"),
        ("odd_start", "cannot step over"),
    ],
)
def test_functions_that_are_refused(name, message):
    assert message in refusal(f"{program('calls')}:{name}")


def test_files_that_are_refused():
    run("strip", "-o", "bare", program("calls"))
    assert "is stripped" in refusal("./bare:leaf")
    Path("script").write_text("#!/bin/sh\n")
    assert "no ELF program" in refusal("./script:main")
    assert "cannot open absent" in refusal("absent:main")
    os.mkfifo("fifo")
    assert "no regular file" in refusal("./fifo:main")
    run("objcopy", "--add-section", ".go.buildinfo=script", program("calls"), "gopher")
    assert "built by Go" in refusal("./gopher:leaf")
    crowd = "".join(f"void f{n}(void) {{}}" for n in range(1001))
    assert "over 1000 functions" in refusal(f"{build('crowd', crowd, '-O0', '-shared')}:f*")


def test_usage():
    for request in ("leaf", ":leaf", "calls:", "shop::buy"):
        result = seatrace("record", "-u", request, "--", "true", status=2)
        assert "BINARY:FUNCTION" in result.stderr
    os.chown(".", NOBODY.pw_uid, NOBODY.pw_gid)
    result = seatrace("record", *probes("leaf"), "--", "true", status=125, user=NOBODY.pw_uid)
    assert "-u needs root" in result.stderr


@pytest.mark.parametrize("library", ["libc.so.6", "libm.so.6"])
def test_instructions_are_read_as_objdump_reads_them(library):
    path = run("cc", f"-print-file-name={library}").stdout.strip()
    listing = run("objdump", "-d", "-j", ".text", "--insn-width=15", path).stdout
    rows = (line.split("\t") for line in listing.splitlines())
    # objdump joins FWAIT to the instruction after it.
    known = {row[1]: row[2] for row in rows if len(row) == 3 and not row[1].startswith("9b")}
    Path("code").write_text("\n".join(known) + "\n")
    with open("code") as code:
        answers = run(program("x86_lengths"), stdin=code).stdout.splitlines()
    assert len(known) > 10000
    assert not [
        (code, text, answer)
        for (code, text), answer in zip(known.items(), answers, strict=True)
        if answer != f"{len(code.split())} {int('ret' in text.split())}"
    ]
