# SPDX-License-Identifier: BSD-3-Clause
"""Domains and their tasks."""

import contextlib
import ctypes
import functools
import itertools
import operator
import sys
from collections.abc import Callable, Iterator
from typing import Any, Final, Self, SupportsFloat, SupportsIndex, TypeVar, cast, overload

from . import _decorators, _extent, _library, _loops
from ._extent import Extent
from ._thread import Span, current, current_track, now, open_span, this_thread

Function = TypeVar("Function", bound=Callable[..., Any])

MAX_CACHED_NAMES = 1 << 16

# For overlapped tasks that were given no id; far from the numbers that a program would choose.
spare_ids = itertools.count(1 << 63)


def encode(text: object) -> bytes:
    return text if isinstance(text, bytes) else str(text).encode(errors="backslashreplace")


@functools.lru_cache(MAX_CACHED_NAMES)
def string_handle(lib: ctypes.CDLL, text: str) -> int:
    return cast(int, lib.itt_create_string(encode(text)))


def typed_argument(lib: ctypes.CDLL, value: object) -> tuple[Callable[..., None], object]:
    """The function that records a value without loss, and what to pass it."""
    if not isinstance(value, str | bytes):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            if hasattr(value, "__index__"):
                whole = operator.index(cast(SupportsIndex, value))
                if -(1 << 63) <= whole < 1 << 64:
                    return lib.itt_task_arg_int64 if whole < 0 else lib.itt_task_arg_uint64, whole
            elif hasattr(value, "__float__"):
                return lib.itt_task_arg_double, float(cast(SupportsFloat, value))
    return lib.itt_task_arg_str, encode(value)


class ITT:
    """A domain, which any number of threads may share.

    Timestamps are nanoseconds on the clock of `get_timestamp`, and 0 means now. An id or a parent
    of 0 means none.
    """

    scope_global: Final = 1
    scope_process: Final = 2
    scope_thread: Final = 3
    scope_task: Final = 4

    def __init__(self, domain: str) -> None:
        self.lib: ctypes.CDLL | None = _library.find()
        self.domain: int | None = self.lib.itt_create_domain(encode(domain)) if self.lib else None
        # Both are read in place, which is much quicker than a call.
        self.listeners, self.flags = ctypes.c_uint64(), ctypes.c_int()
        if self.lib and self.domain:
            self.listeners = ctypes.c_uint64.from_address(self.lib.seatrace_listeners())
            self.flags = ctypes.c_int.from_address(self.domain)
        if self.listeners.value:
            _loops.watch(self)

    def get_string_id(self, text: str) -> int | None:
        """The handle that the functions of `lib` take for a name."""
        return string_handle(self.lib, text) if self.lib else None

    def get_timestamp(self) -> int:
        """Now, in nanoseconds of CLOCK_MONOTONIC_RAW; 0 without the collector."""
        return int(self.lib.itt_get_timestamp()) if self.lib else 0

    @overload
    def task(self, name: str, id: int = 0, parent: int = 0) -> "Task": ...

    @overload
    def task(self, name: Function) -> Function: ...

    def task(self, name: Any, id: int = 0, parent: int = 0) -> Any:
        """A task to use in `with` or `async with`, or as a decorator.

        A bare `@itt.task` names the task after the function.
        """
        if callable(name):
            return Task(self, getattr(name, "__qualname__", type(name).__qualname__))(name)
        return Task(self, name, id, parent)

    def task_submit(
        self, name: str, timestamp: float, dur: float, id: int = 0, parent: int = 0
    ) -> None:
        """Records a whole task after the fact."""
        if self.lib:
            start = int(timestamp) or self.get_timestamp()
            self.lib.itt_task_begin(self.domain, id, parent, self.get_string_id(name), start)
            self.lib.itt_task_end(self.domain, start + max(int(dur), 0))

    def marker(
        self, text: str, scope: int = scope_process, timestamp: float = 0, id: int = 0
    ) -> None:
        """Records an instant."""
        if self.lib:
            self.lib.itt_marker(self.domain, id, self.get_string_id(text), scope, int(timestamp))

    def counter(self, name: str, value: SupportsFloat, timestamp: float = 0) -> None:
        """Records a counter's new value."""
        if self.lib:
            counter = self.lib.itt_counter_create(self.domain, self.get_string_id(name))
            self.lib.itt_set_counter(counter, float(value), int(timestamp))

    @contextlib.contextmanager
    def track(self, group: str | None, name: str) -> Iterator[None]:
        """Sends this thread's events to a virtual thread. The group None is the real process."""
        if not self.lib:
            yield
            return
        outer = this_thread.state.track
        track = self.lib.itt_create_track(None if group is None else encode(group), encode(name))
        try:
            current_track.set(track)
            this_thread.state.set_track(self.lib, track)
            yield
        finally:
            current_track.set(outer)
            this_thread.state.set_track(self.lib, outer)

    def time_sync(self) -> None:
        """Writes the time-sync lines to ftrace's trace_marker, if that can be written."""
        if self.lib:
            self.lib.itt_write_time_sync_markers()


class Task:
    """Made by `ITT.task`. Arguments may be added before it begins, and until it ends."""

    __slots__ = ("_arguments", "_outer", "_track", "id", "itt", "name", "parent", "span")

    def __init__(self, itt: ITT, name: str, id: int = 0, parent: int = 0) -> None:
        self.itt = itt
        self.name = name
        self.id = id
        self.parent = parent
        self.span: Span | None = None  # the latest time that it began as an overlapped task
        self._outer: Span | None = None  # what it began in as a nested task
        self._track: int | None = None
        # Those that wait for the task to begin, or to be the innermost again.
        self._arguments: list[tuple[Callable[..., None], str, tuple[object, ...]]] = []

    def arg(self, name: str, value: object) -> Self:
        """Adds a number, or else the value as text."""
        if self.itt.lib:
            function, converted = typed_argument(self.itt.lib, value)
            self._add(function, name, converted)
        return self

    def blob(self, name: str, pointer: Any, size: int | None = None) -> Self:
        """Adds the bytes of a buffer, or `size` bytes at an address or a ctypes pointer."""
        if self.itt.lib and pointer is not None:
            if size is None or isinstance(pointer, bytes | bytearray | memoryview):
                data = memoryview(pointer).tobytes()[:size]
            else:
                data = ctypes.string_at(pointer, size) if pointer and size > 0 else b""
            self._add(self.itt.lib.itt_metadata_add_blob, name, data, len(data))
        return self

    def _add(self, function: Callable[..., None], name: str, *values: object) -> None:
        self._arguments.append((function, name, values))
        thread = this_thread.state
        if (self.span and self.span.is_open) or (
            thread.tasks and thread.tasks[-1] is self and self._track == thread.track
        ):
            self._send_arguments()

    def _send_arguments(self) -> None:
        arguments, self._arguments = self._arguments, []
        target = self.span.id if self.span and self.span.is_open else 0
        for function, name, values in arguments:
            function(self.itt.domain, target, self.itt.get_string_id(name), *values)

    def _parent_ids(self, implied: Span | None) -> tuple[int | None, int]:
        if self.parent or not implied:
            return self.itt.domain, self.parent
        return implied.domain, implied.id

    def __enter__(self) -> Self:
        if self.itt.listeners.value and self.itt.flags.value:
            extent = _extent.of_with(sys._getframe(1))
            if extent is Extent.NESTED:
                self._begin_nested()
            else:
                self._begin_block(extent)
        return self

    def _begin_nested(self) -> None:
        itt, thread = self.itt, this_thread.state
        assert itt.lib
        outer = thread.taken or open_span(current.get())
        # Inside another nested task, the nesting tells the parent.
        is_first = not thread.tasks or thread.tasks[-1]._outer is not outer
        parent = self._parent_ids(outer if is_first else None)
        name = string_handle(itt.lib, self.name)
        thread.note_change()
        itt.lib.itt_task_begin_under(itt.domain, self.id, *parent, name, 0)
        thread.tasks.append(self)
        self._outer, self._track = outer, thread.track
        if self._arguments:
            self._send_arguments()

    def __exit__(self, *exception: object) -> None:
        thread = this_thread.state
        if thread.tasks and (thread.tasks[-1] is self or self in thread.tasks) and self.itt.lib:
            if self._arguments:
                self._send_arguments()
            thread.note_change()
            if thread.tasks[-1] is self:
                thread.tasks.pop()
            else:
                thread.tasks.remove(self)
            self.itt.lib.itt_task_end(self.itt.domain, 0)
        elif self.span:
            self._end_block()

    def begin_overlapped(self) -> Self:
        """Begins it outside the thread's nesting, to be ended by `end_overlapped` on any thread."""
        itt = self.itt
        if itt.lib and itt.listeners.value and itt.flags.value:
            thread, name = this_thread.state, itt.get_string_id(self.name)
            outer = open_span(current.get())
            parent = self._parent_ids(thread.taken or outer)
            span = Span(itt.lib, itt.domain, self.id or next(spare_ids), outer, id(self))
            thread.note_change()
            itt.lib.itt_task_begin_overlapped_under(itt.domain, span.id, *parent, name, 0)
            self.span = span
            self._send_arguments()
        return self

    def end_overlapped(self) -> None:
        if self.span:
            self.span.end()

    @contextlib.contextmanager
    def resumed(self, ready_for: float = 0) -> Iterator[Self]:
        """Gives the thread's time to this overlapped task, which has waited so many nanoseconds."""
        span, outer = self.span, this_thread.state.taken
        if not span or not span.is_open:
            yield self
            return
        token = current.set(span)
        this_thread.state.take_up(span, now() - int(ready_for) if ready_for else 0)
        try:
            yield self
        finally:
            current.reset(token)
            this_thread.state.take_up(open_span(outer))

    def _begin_block(self, extent: Extent) -> None:
        """Begins it as the task of whatever runs in this context, or in a copy made later."""
        self.begin_overlapped()
        if extent is Extent.YIELDS or not self.span:
            return
        _loops.watch(self.itt)
        current.set(self.span)
        thread = this_thread.state
        # Outside a step, nothing would tell when the coroutine gives way.
        if thread.step:
            self.span.owner = thread.step.owner
            thread.take_up(self.span)

    def _end_block(self) -> None:
        # Several coroutines may be inside one Task, each with a span of its own.
        innermost, thread = current.get(), this_thread.state
        span = innermost if innermost and innermost.task == id(self) else self.span
        assert span
        was_taken = thread.taken is span
        span.end()
        if innermost is span:
            current.set(span.outer)
        if was_taken:
            thread.take_up(span.outer)

    # Coroutines take turns on one thread, so their tasks cannot nest.
    async def __aenter__(self) -> Self:
        if self.itt.listeners.value and self.itt.flags.value:
            self._begin_block(_extent.of_with(sys._getframe(1)))
        return self

    async def __aexit__(self, *exception: object) -> None:
        if self.span:
            self._end_block()

    def _copy(self) -> "Task":
        task = Task(self.itt, self.name, self.id, self.parent)
        task._arguments += self._arguments
        return task

    def __call__(self, function: Function) -> Function:
        """Makes each call of the function a task like this one."""
        if not self.itt.lib:
            return function
        return cast(Function, _decorators.wrap(function, self._copy))
