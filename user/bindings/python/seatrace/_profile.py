# SPDX-License-Identifier: BSD-3-Clause
"""A task for every Python call."""

import os
import resource
import sys
import threading
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any, TypeVar

from ._markup import ITT, Task
from ._thread import Span, open_span, this_thread

Result = TypeVar("Result")


class Profiler:
    """Its tasks are overlapped, since a call may begin or end a task of the program's own."""

    def __init__(self, itt: ITT) -> None:
        self.itt = itt
        self.calls: dict[int, tuple[Task, Span | None]] = {}
        self.peak_memory = 0

    def __call__(self, frame: FrameType, event: str, argument: object) -> None:
        if event == "call":
            module = str(frame.f_globals.get("__name__"))
            if module.partition(".")[0] != __package__:
                task = self.itt.task(frame.f_code.co_qualname).begin_overlapped()
                task.arg("__FILE__", frame.f_code.co_filename).arg("__LINE__", frame.f_lineno)
                self.calls[id(frame)] = task.arg("__MODULE__", module), this_thread.state.taken
                this_thread.state.take_up(task.span)
        elif event == "return" and (call := self.calls.pop(id(frame), None)):
            ended, caller = call
            ended.end_overlapped()
            this_thread.state.take_up(open_span(caller))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
            if peak != self.peak_memory:
                self.peak_memory = peak
                self.itt.counter("MEMORY_USAGE", peak)


def trace_execution(
    fn: Callable[..., Result], args: Iterable[Any] = (), save_to: str | None = None
) -> Result:
    """Returns `fn(*args)`, and records its calls and those of the threads that it starts.

    `save_to` starts a recording to a folder, as INTEL_SEA_SAVE_TO would.
    """
    itt = ITT("python")
    if not itt.lib:
        return fn(*args)
    if save_to:
        key = itt.get_string_id("__sea_set_folder")
        itt.lib.itt_metadata_add_str(itt.domain, 0, key, os.fsencode(save_to))
    profiler = Profiler(itt)
    outer, outer_of_threads = sys.getprofile(), threading.getprofile()
    threading.setprofile(profiler)
    sys.setprofile(profiler)
    try:
        return fn(*args)
    finally:
        sys.setprofile(outer)
        threading.setprofile(outer_of_threads)
