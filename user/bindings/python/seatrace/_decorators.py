# SPDX-License-Identifier: BSD-3-Clause
"""Wraps a function in a task, and keeps its kind: frameworks ask `inspect` how to call it.

What can be suspended gets an overlapped task, from its first step to its last.
"""

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._markup import Task


def wrap(function: Callable[..., Any], new_task: Callable[[], "Task"]) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        with new_task():
            return function(*args, **kwargs)

    async def await_call(*args: Any, **kwargs: Any) -> Any:
        async with new_task():
            return await function(*args, **kwargs)

    def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        task = new_task().begin_overlapped()
        try:
            return (yield from function(*args, **kwargs))
        finally:
            task.end_overlapped()

    # There is no `yield from` for these.
    async def generate_async(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        async with new_task():
            generator = function(*args, **kwargs)
            step = generator.asend(None)
            while True:
                try:
                    item = await step
                except StopAsyncIteration:
                    return
                try:
                    step = generator.asend((yield item))
                except GeneratorExit:
                    await generator.aclose()
                    raise
                except BaseException as error:
                    step = generator.athrow(error)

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
