# SPDX-License-Identifier: BSD-3-Clause
"""Which task a thread is working on.

A context names the overlapped task that its code belongs to. A step is one stretch in which a
thread runs that code, such as one callback of an event loop, and the thread takes the task up for
as long as the step lasts.
"""

import ctypes
import functools
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._markup import Task

# Code without markup that holds an event loop for longer than this becomes a task.
LONG_NS = 1_000_000

now = functools.partial(time.clock_gettime_ns, time.CLOCK_MONOTONIC_RAW)


class Span:
    """An overlapped task that has begun."""

    __slots__ = ("domain", "id", "idle_since", "is_open", "lib", "outer", "owner", "task")

    def __init__(
        self, lib: ctypes.CDLL, domain: int | None, id: int, outer: "Span | None", task: int
    ) -> None:
        self.lib, self.domain, self.id = lib, domain, id
        self.outer = outer  # that of the context that it began in
        self.task = task  # the id() of its Task
        self.owner = 0  # the id() of the asyncio task that began it
        self.idle_since = now()  # when a thread last laid it down
        self.is_open = True

    def end(self) -> None:
        if not self.is_open:
            return
        thread = this_thread.state
        thread.note_change()
        self.lib.itt_task_end_overlapped(self.domain, 0, self.id)
        self.is_open = False
        # Or else a task that starts its own successor would keep all its ancestors alive.
        self.outer = open_span(self.outer)
        if thread.taken is self:
            thread.taken = None


current: ContextVar[Span | None] = ContextVar("seatrace.span", default=None)
current_track: ContextVar[int | None] = ContextVar("seatrace.track", default=None)


def open_span(span: Span | None) -> Span | None:
    """The span, or else its nearest ancestor that has not ended."""
    while span and not span.is_open:
        span = span.outer
    return span


class Step:
    __slots__ = ("delay", "depth", "on_long", "owner", "since")

    def __init__(
        self, owner: int = 0, delay: int = 0, on_long: Callable[[int], None] | None = None
    ) -> None:
        self.owner = owner  # the id() of the asyncio task that runs, if it is one
        self.delay = delay  # how late it is, if what it schedules is late by as much
        self.on_long = on_long  # is told the start of a long stretch without markup
        self.depth = len(this_thread.state.tasks)
        self.since = now()


class ThreadState:
    __slots__ = ("step", "taken", "tasks", "track")

    def __init__(self) -> None:
        self.tasks: list[Task] = []  # the nested ones
        self.taken: Span | None = None
        self.step: Step | None = None
        self.track: int | None = None

    def note_change(self) -> None:
        """Must come before each change in what the thread is working on."""
        step = self.step
        if not step or not step.on_long:
            return
        start, step.since = step.since, now()
        if step.since - start <= LONG_NS or len(self.tasks) > step.depth:
            return
        # A child with no markup of its own works for its parent's task, but has its own name.
        if not self.taken or self.taken.owner not in (0, step.owner):
            step.on_long(start)

    def take_up(self, span: Span | None, ready_at: int = 0) -> None:
        """Works on this span from now on, or on none. `ready_at` is 0 if it is not known."""
        old = self.taken
        if span is old:
            return
        self.note_change()
        self.taken, time = span, now()
        if old:
            old.idle_since = time
        if span:
            ready_for = time - max(ready_at, span.idle_since) if ready_at else 0
            span.lib.itt_task_resume(span.domain, span.id, max(ready_for, 0))
        elif old:
            old.lib.itt_task_suspend()

    def set_track(self, lib: ctypes.CDLL, track: int | None) -> None:
        if track != self.track:
            self.track = track
            lib.itt_set_track(track)


class ThisThread(threading.local):
    def __init__(self) -> None:
        self.state = ThreadState()


this_thread = ThisThread()
