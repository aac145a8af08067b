# SPDX-License-Identifier: BSD-3-Clause
"""The Python package."""

import shutil
import sys
import textwrap
from collections import Counter
from pathlib import Path

import pytest

from harness import Trace, collector, record, run, seatrace_binary
from harness.markup import PYTHON_PACKAGE, arguments, markers, python, samples, spans


def script(text):
    return python("-c", "import seatrace\nitt = seatrace.ITT('py')\n" + textwrap.dedent(text))


OLD_CODE = script("""
    import ctypes, sea
    first, second = sea.ITT("first"), sea.ITT("second")
    with first.task("outer", id=1) as outer:
        with second.task("inner", id=2, parent=1) as inner:
            outer.arg("text", "caf\\xe9").blob("blob", ctypes.create_string_buffer(b"abc"), 2)
            inner.arg("number", 0.5)
    first.marker("marker")
    first.counter("counter", 1.5)
    with first.track("group", "one"):
        with first.track(None, "two"), first.task("on two"):
            pass
        first.task_submit("submitted", first.get_timestamp(), 5000)
    first.time_sync()
    print(first.lib is not None)
""")

DECORATORS = script("""
    import asyncio, inspect

    @itt.task("recursive").arg("fixed", 1)
    def factorial(n):
        "Its own words."
        return n * factorial(n - 1) if n else 1

    class Shape:
        @itt.task
        def fail(self):
            raise KeyError

        @itt.task("static")
        @staticmethod
        def static():
            return 4

    @itt.task
    def generator():
        return (yield 1)

    @itt.task
    async def coroutine(wait_for, wake):
        wake.set()
        await wait_for.wait()
        return 5

    @itt.task
    async def stream(log):
        try:
            log.append((yield 1))
            yield 2
        except KeyError:
            yield 3
        finally:
            log.append("closed")

    async def main():
        a, b, log = asyncio.Event(), asyncio.Event(), []
        assert await asyncio.gather(coroutine(a, b), coroutine(b, a)) == [5, 5]
        assert [item async for item in stream([])] == [1, 2]
        items = stream(log)
        assert [await anext(items), await items.asend(9), await items.athrow(KeyError)] == [1, 2, 3]
        await items.aclose()
        assert log == [9, "closed"]

    assert (factorial(2), factorial.__doc__, Shape().static()) == (2, "Its own words.", 4)
    try:
        Shape().fail()
    except KeyError:
        print("raised")
    finished, closed = generator(), generator()
    assert next(finished) == next(closed) == 1
    with itt.task("between"):
        try:
            finished.send(6)
        except StopIteration as stop:
            print(stop.value)
    closed.close()
    asyncio.run(main())
    assert inspect.isgeneratorfunction(generator) and inspect.isasyncgenfunction(stream)
    assert inspect.iscoroutinefunction(coroutine)
""")


def test_code_written_for_seapi():
    trace = record(*OLD_CODE)
    assert spans(trace, "domain", "depth", "track") == [
        ("inner", "second", 1, None),
        ("outer", "first", 0, None),
        ("on two", "first", 0, "two"),
        ("submitted", "first", 0, "one"),
    ]
    assert arguments(trace) == [
        ("inner", "number", 0.5),
        ("outer", "text", "café"),
        ("outer", "blob", "6162"),
    ]
    assert markers(trace) == [("marker", "process")]
    assert samples(trace) == [("counter", 1.5)]
    assert trace.row("submitted")["total_ns"] == pytest.approx(5000, abs=10)


def test_values():
    values = "[True, -2**63, 2**64 - 1, 2**64, 0.25, '42', None, '\\udc80', b'bytes']"
    trace = record(*script(f"with itt.task('t') as t: [t.arg('key', v) for v in {values}]"))
    expected = [1, -(2**63), 2**64 - 1, str(2**64), 0.25, "42", "None", "\\udc80", "bytes"]
    assert arguments(trace) == [("t", "key", value) for value in expected]


def test_decorators():
    trace = record(*DECORATORS)
    assert trace.output == "raised\n6\n"
    # A busy machine can stretch any step of the loop into a task of another domain.
    assert [span[:3] for span in spans(trace, "kind", "depth", "domain") if span[3] == "py"] == [
        *[("recursive", "task", depth) for depth in (2, 1, 0)],
        ("static", "task", 0),
        ("Shape.fail", "task", 0),
        ("generator", "overlapped", 0),
        ("between", "task", 0),
        ("generator", "overlapped", 0),
        *[("coroutine", "overlapped", 0)] * 2,
        *[("stream", "overlapped", 0)] * 2,
    ]
    assert arguments(trace) == [("recursive", "fixed", 1)] * 3


def test_threads():
    command = script("""
        import sys, threading
        sys.setswitchinterval(1e-5)

        @itt.task
        def step(name):
            with itt.task(name) as task:
                task.arg("owner", name)

        def work(name):
            with itt.track(None, name):
                for _ in range(500):
                    step(name)

        for name in "abcd":
            threading.Thread(target=work, args=[name]).start()
    """)
    trace = record(*command)
    assert Counter(spans(trace, "depth", "track")) == {
        span: 500 for name in "abcd" for span in [("step", 0, name), (name, 1, name)]
    }
    assert Counter(arguments(trace)) == {(name, "owner", name): 500 for name in "abcd"}


def test_trace_execution():
    command = script("""
        def leaf(): return 1
        def root(n): return leaf() + leaf() + n
        print(seatrace.trace_execution(root, [3]))
    """)
    trace = record(*command)
    assert trace.output == "5\n"
    assert spans(trace, "domain") == [("leaf", "python"), ("leaf", "python"), ("root", "python")]
    assert arguments(trace)[:3] == [
        ("root", "__FILE__", "<string>"),
        ("root", "__LINE__", 5),
        ("root", "__MODULE__", "__main__"),
    ]
    assert {name for name, _ in samples(trace)} == {"MEMORY_USAGE"}


def test_trace_execution_to_a_folder():
    command = script("seatrace.trace_execution(lambda: None, save_to='saved')")
    run(*command, env={"INTEL_LIBITTNOTIFY64": collector()})
    (folder,) = Path().glob("saved-*")
    assert Trace(folder).counts == {"<lambda>": 1}


@pytest.mark.parametrize("library", ["", "missing.so", "libc.so.6"])
def test_does_nothing_without_the_library(library):
    for command, output in ((OLD_CODE, "False\n"), (DECORATORS, "raised\n6\n")):
        result = run(*command, env={"INTEL_LIBITTNOTIFY64": library})
        assert (result.stdout, result.stderr) == (output, "")


def test_prepare_environ():
    def prepared(argument, **env):
        text = f"""import argparse, sea
print(sea.prepare_environ({argument}).get("INTEL_LIBITTNOTIFY64"), bool(sea.ITT("d").lib))"""
        return run(*python("-c", text), env={"PATH": "/nowhere"} | env, executable="/usr/bin/env")

    found = f"{collector().resolve()} True\n"
    assert prepared(f"argparse.Namespace(bindir='{collector().parent}')").stdout == found
    assert prepared(f"'{seatrace_binary().parent}'", INTEL_LIBITTNOTIFY64="other").stdout == found
    assert prepared("", PATH=seatrace_binary().parent).stdout == found
    assert prepared("'/nowhere'", INTEL_LIBITTNOTIFY64=collector()).stdout == found
    assert prepared("'/nowhere'", INTEL_LIBITTNOTIFY64="other").stdout == "other False\n"


def test_pip_installs_it_offline():
    source, site = shutil.copytree(PYTHON_PACKAGE, Path("source").resolve()), Path("site").resolve()
    options = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--target", site]
    run(sys.executable, "-m", "pip", "--isolated", "install", *options, source)
    version = run(seatrace_binary(), "--version").stdout.split()[1]
    assert (site / f"seatrace-{version}.dist-info").is_dir()
    assert (site / "seatrace/py.typed").exists() and (site / "sea/py.typed").exists()
    command = python("-c", "import sea\nwith sea.ITT('d').task('installed'): pass", path=site)
    assert record(*command).counts == {"installed": 1}
