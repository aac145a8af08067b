# SPDX-License-Identifier: BSD-3-Clause
"""The scenes in which Python's runtime is the point. Usage: python.py NAME"""

import asyncio
import contextlib
import contextvars
import json
import os
import re
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import seatrace

REQUESTS = 15
SLOW_REQUEST = 9
SLOWNESS = int(os.environ.get("SCENE_SLOWNESS", "1"))
DELAY = 0.1 * SLOWNESS
GIL = {"reason": "thread", "object": "GIL", "culprit": "rival", "root_reason": "work"}

itt = seatrace.ITT("test")


def tell(**line: object) -> None:
    os.write(1, f"{json.dumps(line)}\n".encode())


def take_name(name: str) -> None:
    tell(thread=name, pid=os.getpid(), tid=threading.get_native_id())


def compute(seconds: float) -> None:
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        sum(range(2000))


@contextlib.contextmanager
def timed(number: int) -> Iterator[None]:
    start = time.monotonic_ns()
    yield
    tell(request=number, wall=time.monotonic_ns() - start)


def serve(handle: Callable[[bool], object], rival: Callable[[], object]) -> None:
    """The rival runs on a thread of its own, from the start of the slow request."""
    go = threading.Event()

    def run_rival() -> None:
        take_name("rival")
        go.wait()
        rival()

    thread = threading.Thread(target=run_rival)
    thread.start()
    for number in range(REQUESTS):
        with timed(number), itt.task("request"):
            if number == SLOW_REQUEST:
                go.set()
            handle(number == SLOW_REQUEST)
    thread.join()


def serve_in_loop(handle: Callable[[bool], Awaitable[object]]) -> None:
    async def run() -> None:
        for number in range(REQUESTS):
            with timed(number):
                async with itt.task("request"):
                    await handle(number == SLOW_REQUEST)

    asyncio.run(run())


def gil_held() -> None:
    """One call of C code keeps the GIL throughout."""
    pattern = re.compile("a*b")
    start = time.thread_time()
    pattern.search("a" * 3000)
    length = int(3000 * (DELAY / (time.thread_time() - start)) ** 0.5)

    def match() -> None:
        with itt.task("bad_regex"):
            pattern.search("a" * length)

    serve(lambda _: time.sleep(0.004 * SLOWNESS), match)
    tell(truth=GIL | {"culprit_task": "bad_regex"})


def gil_shared() -> None:
    """After each of its system calls, the request waits a switch interval for the GIL."""
    is_over = False

    def crunch() -> None:
        with itt.task("crunch"):
            while not is_over:
                sum(range(2000))

    def chat(is_slow: bool) -> None:
        nonlocal is_over
        for _ in range(16):
            time.sleep(0.0001)
        is_over |= is_slow

    sys.setswitchinterval(0.005 * SLOWNESS)
    serve(chat, crunch)
    tell(truth=GIL | {"culprit_task": "crunch"})


def lock() -> None:
    """A lock of the program's own, whose holder leaves the GIL free."""
    held = threading.Lock()
    held.acquire()

    def refresh() -> None:
        with itt.task("refresh"):
            time.sleep(DELAY)
        held.release()

    serve(lambda is_slow: held.acquire() if is_slow else compute(0.001), refresh)
    truth = {"reason": "thread", "syscall": "futex", "object": "futex", "culprit": "rival"}
    tell(truth=truth | {"culprit_task": "refresh", "root_reason": "timer"})


def block_loop(callback: Callable[[], object]) -> None:
    async def handle(is_slow: bool) -> None:
        if is_slow:
            # Its own context keeps it from counting as the request's work.
            asyncio.get_running_loop().call_soon(callback, context=contextvars.Context())
        await asyncio.sleep(0.002)

    serve_in_loop(handle)


def loop_computes() -> None:
    def json_dump() -> None:
        with itt.task("json_dump"):
            compute(DELAY)

    block_loop(json_dump)
    tell(truth={"reason": "queued", "culprit": "server", "culprit_task": ".*json_dump"})


def loop_sleeps() -> None:
    """The callback has no markup."""

    def blocking_call() -> None:
        time.sleep(DELAY)

    block_loop(blocking_call)
    tell(truth={"reason": "queued", "culprit": "server", "culprit_task": ".*blocking_call"})


def slow_coroutine() -> None:
    async def part(name: str, seconds: float) -> None:
        async with itt.task(name):
            await asyncio.sleep(0.001)
            compute(seconds)

    async def handle(is_slow: bool) -> None:
        await part("fetch", 0.002)
        await asyncio.create_task(part("render", DELAY if is_slow else 0.001))

    serve_in_loop(handle)
    tell(truth={"reason": "work", "task": "render"})


def executor_queue() -> None:
    pool = ThreadPoolExecutor(1, initializer=take_name, initargs=("worker",))

    def export() -> None:
        with itt.task("export"):
            time.sleep(DELAY)

    async def handle(is_slow: bool) -> None:
        if is_slow:
            contextvars.Context().run(lambda: pool.submit(export))
        await asyncio.get_running_loop().run_in_executor(pool, compute, 0.001)

    serve_in_loop(handle)
    tell(truth={"reason": "queued", "culprit": "worker", "culprit_task": ".*export"})


def coroutines() -> None:
    """They only sleep, so none of their time is their own code."""
    serve_in_loop(lambda _: asyncio.sleep(0.012 * SLOWNESS))
    tell(truth={"is_clean": True, "reason": "timer|suspended"})


if __name__ == "__main__":
    take_name("server")
    globals()[sys.argv[1]]()
