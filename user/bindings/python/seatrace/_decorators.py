# SPDX-License-Identifier: BSD-3-Clause
"""Wraps a function in a task, and keeps its kind: frameworks ask `inspect` how to call it.

What can be suspended gets an overlapped task, from its first step to its last.
"""

import functools
import inspect
import types
from collections.abc import AsyncGenerator, Callable, Generator
from typing import TYPE_CHECKING, Any

from ._thread import Step, current, open_span, this_thread

if TYPE_CHECKING:
    from ._markup import Task

Steps = Generator[Any, Any, Any]


def in_step(function: Callable[[Any], Any], value: Any) -> Any:
    """Calls it for the context's task. An event loop that is watched has seen to that already."""
    thread = this_thread.state
    outer, is_watched = thread.taken, thread.step
    if not is_watched:
        thread.step = Step()
    thread.take_up(open_span(current.get()))
    try:
        return function(value)
    finally:
        if not is_watched:
            thread.step = None
            thread.take_up(open_span(outer))


@types.coroutine
def drive(inner: Any, call: Callable[[Callable[[Any], Any], Any], Any]) -> Steps:
    """Like `yield from inner`, but makes each of its steps through `call`."""
    method, value = inner.send, None
    while True:
        try:
            item = call(method, value)
        except StopIteration as stop:
            return stop.value
        try:
            method, value = inner.send, (yield item)
        except GeneratorExit:
            call(lambda _: inner.close(), None)
            raise
        except BaseException as error:
            method, value = inner.throw, error


def wrap(function: Callable[..., Any], new_task: Callable[[], "Task"]) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        with new_task():
            return function(*args, **kwargs)

    async def await_call(*args: Any, **kwargs: Any) -> Any:
        async with new_task() as task:
            coroutine = function(*args, **kwargs)
            is_watched = this_thread.state.step and this_thread.state.step.on_long
            if is_watched or not task.span:
                return await coroutine
            return await drive(coroutine.__await__(), in_step)

    def generate(*args: Any, **kwargs: Any) -> Steps:
        def resume(method: Callable[[Any], Any], value: Any) -> Any:
            with task.resumed():
                return method(value)

        task = new_task().begin_overlapped()
        try:
            generator = function(*args, **kwargs)
            return (yield from drive(generator, resume) if task.span else generator)
        finally:
            task.end_overlapped()

    # There is no `yield from` for these.
    async def generate_async(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        async def resume(step: Any) -> Any:
            """The task is the context's until the generator yields to its consumer."""
            if not task.span:
                return await step
            outer = current.get()
            current.set(task.span)
            try:
                return await drive(step, in_step)
            finally:
                current.set(outer)
                if this_thread.state.step:
                    this_thread.state.take_up(open_span(outer))

        task = new_task().begin_overlapped()
        try:
            generator = function(*args, **kwargs)
            step = generator.asend(None)
            while True:
                try:
                    item = await resume(step)
                except StopAsyncIteration:
                    return
                try:
                    step = generator.asend((yield item))
                except GeneratorExit:
                    await resume(generator.aclose())
                    raise
                except BaseException as error:
                    step = generator.athrow(error)
        finally:
            task.end_overlapped()

    if isinstance(function, staticmethod | classmethod):
        return type(function)(wrap(function.__func__, new_task))
    wrapper: Callable[..., Any] = call
    if inspect.iscoroutinefunction(function):
        wrapper = await_call
    elif inspect.isgeneratorfunction(function):
        wrapper = generate
    elif inspect.isasyncgenfunction(function):
        wrapper = generate_async
    return functools.wraps(function)(wrapper)
