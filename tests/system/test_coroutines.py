# SPDX-License-Identifier: BSD-3-Clause
"""What the bindings tell of coroutines, read from the trace's own bytes."""

import re
import struct
import textwrap
from collections import namedtuple

import pytest

from harness import TOP, collector, program, record, run
from harness.markup import arguments, python
from test_own_reader import chunks, names_in, records

MS = 1_000_000
# In `text`, +a begins a task, -a ends it, >a takes it up, and < lays it down.
Event = namedtuple("Event", "text tid parent ready is_nested")
LOOPS = pytest.mark.parametrize("loop", ["asyncio", "uvloop"])


def long_event(word, data):
    """Its name, id, other id and payload."""
    flags, at, ids = word >> 39 & 0x7F, 8, []
    at += 8 * (flags & 1)
    for flag in (2, 4):
        ids.append(data[at : at + 24] if flags & flag else None)
        at += 24 * bool(flags & flag)
    return struct.unpack_from("<I", data)[0], *ids, data[at:]


def story(trace):
    packed = [data for kind, data in chunks(trace.path.read_bytes()) if kind in (2, 3)]
    found = sorted((each for data in packed for each in records(data)), key=lambda each: each[2])
    names = dict(pair for kind, _, _, fields, _ in found if kind == 2 for pair in names_in(fields))
    raw = [
        (struct.unpack_from("<Q", fields, 16)[0] + (word & 0xFFFFFF), tid, fields[:8], word, data)
        for kind, tid, _, fields, events in found
        if kind == 1
        for word, data in events
    ]
    tasks, events = {}, []
    for _, tid, image, word, data in sorted(raw, key=lambda each: each[0]):
        op = word >> 58
        short = word >> 24 & 0x3FFFFF, None, None, b""
        name, id, other, payload = long_event(word, data) if data else short
        if op in (1, 4, 6):
            tasks[id] = names[image, False, name]
        text = {1: "+", 4: "+", 6: "+", 7: "-", 24: ">", 25: "<"}.get(op)
        if text:
            text += tasks[id] if op != 25 else ""
            ready = int.from_bytes(payload, "little")
            events.append(Event(text, tid, other and tasks[other], ready, op in (1, 4)))
    return events


def command(text, loop="asyncio"):
    start = f"""
        import asyncio, contextlib, socket, threading, time, {loop}, seatrace
        itt, other = seatrace.ITT("py"), seatrace.ITT("other")
        def run(main):
            {loop}.new_event_loop().run_until_complete(main())
    """
    return python("-c", textwrap.dedent(start) + textwrap.dedent(text))


def told(text, loop="asyncio"):
    return story(record(*command(text, loop)))


def outline(events, *names):
    """A busy machine can stretch any step into a task, so only those named are kept."""
    return " ".join(event.text for event in events if event.text[1:] in ("", *names))


def only(events, text):
    (event,) = (event for event in events if event.text == text)
    return event


@LOOPS
@pytest.mark.parametrize(
    "markup",
    [
        "async def work(name):\n async with itt.task(name): await asyncio.sleep(0)",
        "async def work(name):\n with itt.task(name):\n  try: await asyncio.sleep(0)\n  finally: 0",
        "work = lambda name: itt.task(name)(asyncio.sleep)(0)",
        "@contextlib.contextmanager\ndef span(name):\n with itt.task(name): yield\n"
        "async def work(name):\n with span(name): await asyncio.sleep(0)",
        "async def work(name):\n with contextlib.ExitStack() as stack:\n"
        "  stack.enter_context(itt.task(name))\n  await asyncio.sleep(0)",
    ],
    ids=["async with", "with", "decorator", "contextmanager", "ExitStack"],
)
def test_coroutines_take_turns(markup, loop):
    main = "\nasync def main(): await asyncio.gather(work('a'), work('b'))\nrun(main)"
    assert outline(told(markup + main, loop), "a", "b") == "+a >a < +b >b < >a -a >b -b"


def test_one_task_object_in_two_coroutines():
    trace = record(
        *command("""
            shared = itt.task("shared")
            async def work():
                async with shared: await asyncio.sleep(0)
            async def main(): await asyncio.gather(work(), work())
            run(main)
        """)
    )
    assert trace.counts["shared"] == 2


def test_a_block_that_cannot_be_suspended_still_nests():
    events = told("""
        async def main():
            with itt.task("outer"):
                with other.task("plain"): pass
                await asyncio.sleep(0)
        run(main)
    """)
    assert not only(events, "+outer").is_nested
    assert (only(events, "+plain").is_nested, only(events, "+plain").parent) == (True, "outer")


@LOOPS
def test_children_know_their_parent(loop):
    text = """
        async def child(name):
            async with other.task(name): await asyncio.sleep(0)
        def blocking():
            with other.task("inside"): pass
        async def main():
            async with itt.task("request", id=5):
                await asyncio.create_task(child("created"))
                await asyncio.gather(child("gathered"))
                async with asyncio.TaskGroup() as group:
                    group.create_task(child("grouped"))
                await asyncio.to_thread(blocking)
            await child("later")
        run(main)
    """
    events = told(text, loop)
    for name in ("created", "gathered", "grouped", "blocking"):
        assert only(events, f"+{name}").parent == "request"
    assert (only(events, "+inside").parent, only(events, "+later").parent) == ("blocking", None)
    assert only(events, ">blocking").tid != only(events, "+blocking").tid
    assert only(events, ">blocking").ready > 0


@LOOPS
@pytest.mark.parametrize("start", ["asyncio.create_task(hog())", "loop.call_soon(hog_callback)"])
def test_a_timer_that_is_due_behind_code_without_markup(start, loop):
    text = f"""
        def hog_callback(): time.sleep(0.1)
        async def hog(): hog_callback()
        async def request():
            async with itt.task("request"): await asyncio.sleep(0.04)
        async def main():
            loop, waiting = asyncio.get_running_loop(), asyncio.create_task(request())
            {start}
            await waiting
        run(main)
    """
    trace = record(*command(text, loop))
    row = trace.row("hog" if "task" in start else "hog_callback")
    assert (row["domain"], row["count"]) == ("asyncio", 1) and row["total_ns"] >= 100 * MS
    ready = [event.ready for event in story(trace) if event.text == ">request"][-1]
    assert 55 * MS <= ready <= trace.row("request", "py")["total_ns"] - 39 * MS


def test_data_that_comes_while_the_loop_is_held():
    trace = record(
        *command("""
            server = socket.create_server(("127.0.0.1", 0))
            def hog(peer):
                time.sleep(0.05)
                peer.send(b"x")
                time.sleep(0.1)
            async def main():
                reader, writer = await asyncio.open_connection(*server.getsockname())
                asyncio.get_running_loop().call_soon(hog, server.accept()[0])
                async with itt.task("request"): await reader.read(1)
            run(main)
        """)
    )
    ready = [event.ready for event in story(trace) if event.text == ">request"][-1]
    assert 75 * MS <= ready <= trace.row("request", "py")["total_ns"] - 50 * MS


def test_tasks_in_greenlets_keep_their_own_ends():
    events = told("""
        import gevent
        from gevent.event import Event
        first_may_end, second_may_end = Event(), Event()
        @itt.task("first")
        def first():
            first_may_end.wait()
        def second():
            with itt.task("second"):
                first_may_end.set()
                second_may_end.wait()
        greenlets = [gevent.spawn(first), gevent.spawn(second)]
        greenlets[0].join()
        second_may_end.set()
        greenlets[1].join()
    """)
    assert outline(events, "first", "second") == "+first +second -first -second"


def test_generators():
    events = told("""
        @itt.task("g")
        def numbers(): yield 1
        def undecorated():
            with itt.task("u"): yield 1
        @itt.task("s")
        async def stream():
            await asyncio.sleep(0)
            yield 1
        async def main():
            async with itt.task("a"):
                async for _ in stream(): pass
        list(numbers()), list(undecorated())
        run(main)
    """)
    expected = "+g >g < >g < -g +u -u +a >a +s >s < >s >a >s >a -s -a"
    assert outline(events, *"gusa") == expected


def test_a_decorated_coroutine_under_an_unknown_loop():
    events = told("""
        coroutine = itt.task("a")(asyncio.sleep)(0)
        coroutine.send(None)
        with contextlib.suppress(StopIteration): coroutine.send(None)
    """)
    assert outline(events, "a") == "+a >a < >a < -a"


def test_a_track_stays_with_its_coroutine():
    trace = record(
        *command("""
            async def work(name, track):
                with track:
                    await asyncio.sleep(0)
                    itt.marker(name)
            async def main():
                await asyncio.gather(
                    work("off", contextlib.nullcontext()), work("on", itt.track(None, "t")))
            run(main)
        """)
    )
    assert [(it["name"], it.get("track")) for it in trace.events("marker")] == [
        ("off", None),
        ("on", "t"),
    ]


def test_nothing_is_patched_while_nobody_records():
    text = """
        async def main():
            async with itt.task("a"): print(hasattr(asyncio.Handle._run, "__wrapped__"))
        run(main)
    """
    assert run(*command(text), env={"INTEL_LIBITTNOTIFY64": collector()}).stdout == "False\n"
    assert record(*command(text)).output == "True\n"


def test_cpp_coroutines():
    trace = record(program("coroutines"))
    events = story(trace)
    assert " ".join(event.text for event in events) == (
        "+request >request +child >child >request < +hog >child -child < >request +reply -request <"
    )
    assert only(events, "+child").parent == "request"
    on_worker = [it for it in events if it.text[0] == ">" and it.tid != events[0].tid]
    assert [event.ready >= 20 * MS for event in on_worker] == [True, True]
    assert arguments(trace) == [("child", "caught", 1), ("request", "result", 7)]


@pytest.mark.only_on_host
@pytest.mark.parametrize("flags", [[], ["-DINTEL_NO_ITTNOTIFY_API"]])
def test_clang_takes_the_cpp_coroutines(flags):
    source = TOP / "tests/system/programs/coroutines.cpp"
    options = ["-fsyntax-only", "-std=c++20", f"-I{TOP}/include", "-Wall", "-Wextra", "-Wshadow"]
    assert run("clang++", *options, *flags, source).stderr == ""


def test_the_example_in_the_manual():
    text = (TOP / "docs/bindings.md").read_text().partition("### asyncio")[2]
    trace = record(*python("-c", re.search(r"```python\n(.*?)```", text, re.S)[1]))
    begins = sorted(event["name"] for event in trace.events("begin", kind="overlapped"))
    assert begins == ["fetch", "fetch", "request", "sleep"]
