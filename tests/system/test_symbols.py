# SPDX-License-Identifier: BSD-3-Clause
"""The names of code that is stripped, compiled at run time, or in other languages."""

import http.server
import lzma
import re
import threading
from collections import Counter
from pathlib import Path

import pytest

from harness import TOP, Trace, program, record, run, seatrace

NAPS = 20


def stacks(trace, type):
    return [[f["function"] for f in e["stack"] if not f["kernel"]] for e in trace.events(type)]


def callers(trace, function):
    found = (stack for stack in stacks(trace, "blocked") if function in stack)
    return Counter(stack[stack.index(function) + 1] for stack in found)


def hottest(trace):
    return Counter(stack[0] for stack in stacks(trace, "sample") if stack).most_common(1)[0][0]


@pytest.fixture
def stripped():
    run("objcopy", "--only-keep-debug", program("stacks"), "debug")
    run("objcopy", "-S", program("stacks"), "stripped")
    return Path("stripped").resolve()


def test_code_without_a_symbol_is_grouped_by_function(stripped):
    start = re.search(r"(\w+) t crunch\n", run("nm", "debug").stdout)[1].lstrip("0")
    trace = record(stripped, "crunch", options=["-F", 999])
    assert hottest(trace) == f"stripped+0x{start}"
    leaves = {stack[0] for stack in stacks(trace, "sample") if stack}
    starts = {f"stripped+{int(it, 16):#x}" for it in re.findall(r"pc=(\w+)\.\.", frames())}
    assert {leaf for leaf in leaves if leaf.startswith("stripped")} <= starts


def frames():
    return run("readelf", "-wfN", "stripped").stdout


def test_mini_debug_info(stripped):
    run("objcopy", "--strip-debug", "debug", "mini")
    Path("mini.xz").write_bytes(lzma.compress(Path("mini").read_bytes()))
    run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", stripped)
    assert callers(record(stripped, "rest", options=["-g"]), "nap") == {"rest": NAPS}


def test_a_debug_link_without_a_build_id_must_fit(stripped):
    run("objcopy", "-R", ".note.gnu.build-id", "debug")
    run("objcopy", "-R", ".note.gnu.build-id", "--add-gnu-debuglink=debug", stripped)
    assert callers(record(stripped, "rest", options=["-g"]), "nap") == {"rest": NAPS}
    run("objcopy", "--redefine-sym", "rest=other", "debug")
    assert not callers(record(stripped, "rest", options=["-g"]), "nap")


@pytest.fixture
def server():
    """It has the file `debug` under every build id, and notes what it is asked for."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def translate_path(self, path):
            self.server.asked.append(path)
            return "debug"

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_debuginfod_only_if_it_is_named(stripped, server):
    env = {"DEBUGINFOD_CACHE_PATH": Path("cache").resolve(), "no_proxy": "*", "LD_DEBUG": "files"}
    trace = record(stripped, "rest", options=["-g"], env=env | {"DEBUGINFOD_URLS": ""})
    assert "libdebuginfod" not in trace.summary
    assert not callers(trace, "nap")

    url = f"http://127.0.0.1:{server.server_port}"
    trace = record(stripped, "rest", options=["-g"], env=env | {"DEBUGINFOD_URLS": url})
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", stripped).stdout)[1]
    assert "libdebuginfod" in trace.summary
    assert server.asked.count(f"/buildid/{build_id}/debuginfo") == 1
    assert callers(trace, "nap") == {"rest": NAPS}
    # The same file was sent for the C library, and does not fit it.
    assert all(stack.count("main") == 1 for stack in stacks(trace, "blocked") if "nap" in stack)
    seatrace("merge", "-o", "merged", trace.path)
    assert callers(Trace(Path("merged")), "nap") == {"rest": NAPS}


def in_own_tmp(script):
    start = 'exec <"$0"; mount -t tmpfs none /tmp; cat >/tmp/a; chmod +x /tmp/a; '
    unshare = ("unshare", "--mount", "--pid", "--fork")
    return record(*unshare, "sh", "-ec", start + script, program("stacks"), options=["-g"])


def test_a_perf_map_that_is_written_at_the_exit():
    assert callers(in_own_tmp("/tmp/a late-jit"), "nap") == {"Late.method": NAPS}


def test_the_perf_map_of_an_earlier_process_is_not_used():
    stale = "echo 1 ffffffffffff stale >/tmp/perf-1.map; touch -d -1hour /tmp/perf-1.map"
    trace = in_own_tmp(f"{stale}; exec /tmp/a late-jit")
    assert callers(trace, "nap") == {"Late.method": NAPS}


def test_jitdump():
    trace = record(program("stacks"), "jit-dump", options=["-g"])
    assert callers(trace, "nap") == {"Dumped.method": NAPS}


RUST = """
pub trait Area { fn area(&self) -> u64; }
pub struct Square<T>(T);
impl Area for Square<u64> {
    #[inline(never)]
    fn area(&self) -> u64 { (0..self.0).map(|_| unsafe { std::ptr::read_volatile(&self.0) }).sum() }
}
mod plot {
    #[inline(never)]
    pub fn survey(side: u64) -> u64 { crate::Area::area(&crate::Square(side)) + 1 }
}
fn main() { println!("{}", plot::survey(std::env::args().count() as u64 * 200_000_000)); }
"""


@pytest.mark.second_tier
@pytest.mark.parametrize("scheme", [(), ("-C", "symbol-mangling-version=v0")], ids=["legacy", "v0"])
def test_rust(scheme):
    Path("land.rs").write_text(RUST)
    run("rustc", "-O", *scheme, "land.rs")
    trace = record("./land", options=["-F", 499, "-u", "./land:land::plot::survey"])
    assert hottest(trace) == "<land::Square<u64> as land::Area>::area"
    assert trace.counts == {"land::plot::survey": 1}


GO = """
package main

var total uint64

//go:noinline
func tally() {
	for i := uint64(0); i < 100000000; i++ {
		total += i
	}
}

func main() { tally() }
"""


@pytest.mark.second_tier
@pytest.mark.parametrize("mode", ["exe", "pie"])
def test_stripped_go(mode):
    Path("tally.go").write_text(GO)
    env = {"GOCACHE": Path("cache").resolve(), "GOPROXY": "off", "GOTOOLCHAIN": "local"}
    run("go", "build", f"-buildmode={mode}", "-ldflags=-s -w", "tally.go", env=env)
    trace = record("./tally", options=["-F", 499])
    assert hottest(trace) == "main.tally"
    assert any({"main.tally", "runtime.main"} <= set(it) for it in stacks(trace, "sample"))


PYTHON = """
import time
def descend(depth):
    return descend(depth - 1) if depth else time.sleep(0.01)
def serve():
    for _ in range(20):
        descend({})
serve()
"""


@pytest.mark.second_tier
@pytest.mark.parametrize("option", ["perf", "perf_jit"])
@pytest.mark.parametrize("depth", [3, 100])
def test_every_python_frame(option, depth):
    fetch = 'micromamba create -qy -p "$PWD/result" -c conda-forge python=3.13'
    script = f'. "$0"; fetch() {{ {fetch}; }}; cached python-3.13 fetch'
    folder = run("bash", "-c", script, TOP / "tools/lib/setup.sh").stdout.strip()
    command = (f"{folder}/bin/python3", "-X", option, "-c", PYTHON.format(depth))
    # Python leaves its files in /tmp.
    private = ("unshare", "--mount", "sh", "-ec", 'mount -t tmpfs none /tmp; exec "$@"', "sh")
    trace = record(*private, *command, options=["-g"])
    names = [[it.split(":")[2] for it in s if it[:4] == "py::"] for s in stacks(trace, "blocked")]
    assert [*["descend"] * (depth + 1), "serve", "<module>"] in names
