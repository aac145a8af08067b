# SPDX-License-Identifier: BSD-3-Clause
"""Tells from the bytecode whether a `with` block can be suspended, so that its task cannot nest."""

import dis
import enum
import inspect
import sys
from types import CodeType, FrameType
from typing import Any

from ._thread import now, this_thread

MAX_CACHED_BLOCKS = 1 << 14
SUSPENDABLE = inspect.CO_COROUTINE | inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
ENTERS = ("__enter__", "__aenter__")
# The low bits of the argument of RESUME say what it comes after.
RESUME_MASK = AFTER_AWAIT = 3


class Extent(enum.Enum):
    NESTED = enum.auto()
    AWAITS = enum.auto()  # it gives way to the event loop, which is watched
    YIELDS = enum.auto()  # it gives way to its consumer or to another greenlet, unseen


# By the code's id(), since to hash code takes long. The value keeps that id taken.
blocks: dict[tuple[int, int], tuple[CodeType, Extent]] = {}


def handlers_at(entries: list[Any], offset: int) -> list[int]:
    """The exception handlers around an instruction, innermost first."""
    found: list[int] = []
    while entry := next((each for each in entries if each.start <= offset < each.end), None):
        if entry.target in found:
            break
        found.append(offset := entry.target)
    return found


def analyze(code: CodeType, entered_at: int) -> Extent:
    bytecode: Any = dis.Bytecode(code)
    entries, later = bytecode.exception_entries, [it for it in bytecode if it.offset > entered_at]
    # The block is all that the handler of the statement covers. `async with` awaits before it.
    handlers = {it.offset for it in bytecode if it.opname == "PUSH_EXC_INFO"}
    around = set(handlers_at(entries, entered_at))
    inside = (target for it in later for target in handlers_at(entries, it.offset))
    block = next((it for it in inside if it in handlers and it not in around), None)
    pauses = {
        it.arg & RESUME_MASK
        for it in later
        if it.opname == "RESUME" and block in handlers_at(entries, it.offset)
    }
    if not pauses:
        return Extent.NESTED
    is_await = pauses == {AFTER_AWAIT} or code.co_flags & inspect.CO_ITERABLE_COROUTINE
    return Extent.AWAITS if is_await else Extent.YIELDS


def of_with(frame: FrameType | None) -> Extent:
    """For the frame that has called `__enter__` or `__aenter__`."""
    if not frame:
        return Extent.NESTED
    # gevent runs each handler in a greenlet of its own, and switches in any call that waits.
    greenlets = sys.modules.get("gevent") and sys.modules.get("greenlet")
    if greenlets and greenlets.getcurrent().parent:
        return Extent.YIELDS
    code = frame.f_code
    # A context manager that wraps a task lasts as long as the block of its own caller.
    if code.co_name in ENTERS:
        extent = of_with(frame.f_back)
        return Extent.AWAITS if extent is Extent.NESTED and code.co_name == "__aenter__" else extent
    # A call by name, as ExitStack makes, can be ended anywhere.
    if ENTERS[0] in code.co_names or ENTERS[1] in code.co_names:
        return Extent.AWAITS if this_thread.state.step else Extent.NESTED
    if not code.co_flags & SUSPENDABLE:
        return Extent.NESTED
    key = id(code), frame.f_lasti
    block = blocks.get(key)
    if not block:
        if len(blocks) >= MAX_CACHED_BLOCKS:
            blocks.clear()
        # This takes long enough to pass for a callback that holds the loop.
        thread = this_thread.state
        thread.note_change()
        block = blocks[key] = code, analyze(code, frame.f_lasti)
        if thread.step:
            thread.step.since = now()
    # So does a generator under contextlib.contextmanager.
    if block[1] is Extent.YIELDS and frame.f_back and frame.f_back.f_code.co_name in ENTERS:
        return of_with(frame.f_back)
    return block[1]
