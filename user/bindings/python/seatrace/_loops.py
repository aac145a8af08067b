# SPDX-License-Identifier: BSD-3-Clause
"""Makes a step of each callback of an event loop, and of each job of a thread pool.

Nothing is patched until somebody records. From then on the patches stay, and only test one word
while nobody does.
"""

import contextvars
import ctypes
import functools
import sys
import threading
import time
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._thread import Step, current, current_track, now, open_span, this_thread

if TYPE_CHECKING:
    from ._markup import ITT

DOMAIN = "asyncio"
NS_PER_S, NS_PER_MS = 10**9, 10**6
IPPROTO_TCP, TCP_INFO, CLOCK_MONOTONIC_COARSE = 6, 11, 6
LAST_DATA_RECV = 13  # tcpi_last_data_recv, in 32-bit words from the start of struct tcp_info

Function = Callable[..., Any]


def name_of(callback: Any) -> str:
    while isinstance(callback, functools.partial):
        # to_thread passes Context.run, with the function as its first argument.
        runs = isinstance(getattr(callback.func, "__self__", None), contextvars.Context)
        callback = callback.args[0] if runs and callback.args else callback.func
    return str(getattr(callback, "__qualname__", type(callback).__qualname__))


def ready_now() -> int:
    """When a callback that is scheduled now would have been, had the loop been free."""
    step = this_thread.state.step
    return now() - (step.delay if step else 0)


class Watcher:
    def __init__(self, itt: "ITT") -> None:
        # To import these takes longer than all the rest of this package.
        import asyncio
        import concurrent.futures

        assert itt.lib
        self.itt, self.lib, self.listeners = itt, itt.lib, itt.listeners
        self.timer_type, self.pool_type = asyncio.TimerHandle, concurrent.futures.ThreadPoolExecutor
        self.ready_at: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self.polled_at: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self.watches_uvloop = False
        self.getsockopt = ctypes.PyDLL(None).getsockopt
        self.jiffy = int(time.clock_getres(CLOCK_MONOTONIC_COARSE) * NS_PER_S)
        self.patch(asyncio.Handle, "_run", self.run_handle)
        self.patch(asyncio.BaseEventLoop, "call_soon", self.call_soon)
        self.patch(asyncio.BaseEventLoop, "call_soon_threadsafe", self.call_soon)
        self.patch(asyncio.SelectorEventLoop, "_process_events", self.process_events)
        self.patch(self.pool_type, "submit", self.submit)
        if sys.version_info >= (3, 12):
            self.patch(asyncio.BaseEventLoop, "create_task", self.create_task)

    @functools.cached_property
    def own(self) -> "ITT":
        return type(self.itt)(DOMAIN)

    def patch(self, owner: type, name: str, hook: Function) -> None:
        original, listeners = getattr(owner, name), self.listeners

        @functools.wraps(original)
        def method(*args: Any, **kwargs: Any) -> Any:
            if listeners.value:
                return hook(original, *args, **kwargs)
            return original(*args, **kwargs)

        setattr(owner, name, method)

    def watch_uvloop(self) -> None:
        """Its handles are compiled code, so the callbacks that it is given are wrapped instead."""
        loop_type = getattr(sys.modules.get("uvloop"), "Loop", None)
        if loop_type and not self.watches_uvloop:
            self.watches_uvloop = True
            self.patch(loop_type, "call_soon", self.wrap_soon)
            self.patch(loop_type, "call_soon_threadsafe", self.wrap_soon)
            self.patch(loop_type, "call_later", self.wrap_later)

    def run_step(self, callback: Any, context: Any, ready_at: int, run: Callable[[], Any]) -> Any:
        thread = this_thread.state
        outer_step, outer_task, outer_track = thread.step, thread.taken, thread.track
        task = open_span(context.get(current))
        owner: Any = getattr(callback, "__self__", None)
        thread.note_change()
        if hasattr(type(owner), "get_coro"):
            step = Step(id(owner), 0, functools.partial(self.show, owner.get_coro()))
        else:
            # It may serve any task: a transport has the context of whoever opened it. It passes
            # its lateness on, as a timer does to the coroutine that it wakes.
            task, delay = None, max(now() - ready_at, 0) if ready_at else 0
            step = Step(0, delay, functools.partial(self.show, callback))
        thread.step = step
        thread.take_up(task, ready_at)
        thread.set_track(self.lib, context.get(current_track) or outer_track)
        try:
            return run()
        finally:
            thread.set_track(self.lib, outer_track)
            thread.note_change()
            thread.take_up(open_span(outer_task))
            thread.step = outer_step
            if outer_step:
                outer_step.since = now()

    def show(self, code: Any, start: int) -> None:
        """Records the thread's time since `start` as a task that is named after the code."""
        own, parent = self.own, this_thread.state.taken
        ids = (parent.domain, parent.id) if parent else (None, 0)
        self.lib.itt_task_begin_under(own.domain, 0, *ids, own.get_string_id(name_of(code)), start)
        self.lib.itt_task_end(own.domain, 0)

    def run_handle(self, original: Function, handle: Any) -> Any:
        loop = handle._loop
        if isinstance(handle, self.timer_type):
            ready_at = now() - int((loop.time() - handle.when()) * NS_PER_S)
        else:
            ready_at = self.ready_at.pop(handle, 0)
        run = functools.partial(original, handle)
        return self.run_step(handle._callback, handle._context, ready_at, run)

    def call_soon(self, original: Function, *args: Any, **kwargs: Any) -> Any:
        ready_at = ready_now()
        handle = original(*args, **kwargs)
        self.ready_at[handle] = ready_at
        return handle

    def data_age(self, fd: int) -> int:
        """At least this long ago a TCP socket last got data. It is 0 for any other file."""
        info = (ctypes.c_uint32 * (LAST_DATA_RECV + 1))()
        size = ctypes.c_uint32(ctypes.sizeof(info))
        self.getsockopt(fd, IPPROTO_TCP, TCP_INFO, info, ctypes.byref(size))
        return max(int(info[LAST_DATA_RECV]) * NS_PER_MS - self.jiffy, 0)

    def process_events(self, original: Function, loop: Any, events: Any) -> Any:
        """A file is known to be ready only from this poll on, unless its socket can tell more."""
        polled_at = now()
        gap = polled_at - self.polled_at.get(loop, polled_at)
        self.polled_at[loop] = polled_at
        for key, _ in events:
            reader, writer = key.data
            if writer:
                self.ready_at[writer] = polled_at
            if reader:
                age = self.data_age(key.fd) if gap > self.jiffy else 0
                # Data from before the last poll is not what has made it ready.
                self.ready_at[reader] = polled_at - (age if age < gap else 0)
        return original(loop, events)

    def create_task(self, original: Function, *args: Any, **kwargs: Any) -> Any:
        """An eager task takes its first step in here."""
        taken = this_thread.state.taken
        try:
            return original(*args, **kwargs)
        finally:
            this_thread.state.take_up(open_span(taken))

    def as_step(self, callback: Function, ready_at: int) -> Function:
        if getattr(callback, "func", None) == self.run_callback or not callable(callback):
            return callback
        return functools.partial(self.run_callback, callback, ready_at)

    def run_callback(self, callback: Function, ready_at: int, *args: Any) -> Any:
        run = functools.partial(callback, *args)
        return self.run_step(callback, contextvars.copy_context(), ready_at, run)

    def wrap_soon(
        self, original: Function, loop: Any, callback: Function, *args: Any, **kwargs: Any
    ) -> Any:
        return original(loop, self.as_step(callback, ready_now()), *args, **kwargs)

    def wrap_later(
        self, original: Function, loop: Any, delay: float, callback: Function, *args: Any, **kw: Any
    ) -> Any:
        due = now() + int(min(max(0, delay), NS_PER_S) * NS_PER_S)
        return original(loop, delay, self.as_step(callback, due), *args, **kw)

    def submit(
        self, original: Function, pool: Any, function: Function, /, *args: Any, **kwargs: Any
    ) -> Any:
        """A job of an overlapped task is its child, from now until a thread has done it."""
        # A subclass may send its jobs elsewhere, as that for interpreters does.
        if type(pool) is not self.pool_type or not (
            this_thread.state.taken or open_span(current.get())
        ):
            return original(pool, function, *args, **kwargs)
        job, submitted_at = self.own.task(name_of(function)).begin_overlapped(), now()

        def work() -> Any:
            with job.resumed(now() - submitted_at):
                try:
                    return function(*args, **kwargs)
                finally:
                    job.end_overlapped()

        try:
            future = original(pool, work)
        except BaseException:
            job.end_overlapped()
            raise
        # A job that is cancelled never runs.
        future.add_done_callback(lambda _: job.end_overlapped())
        return future


watcher: Watcher | None = None
first_watch = threading.RLock()


def watch(itt: "ITT") -> None:
    global watcher
    if not watcher:
        with first_watch:
            watcher = watcher or Watcher(itt)
    watcher.watch_uvloop()
