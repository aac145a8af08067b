# SPDX-License-Identifier: BSD-3-Clause
"""Writes ftrace's text, for traces whose every time is known. Times are milliseconds."""

from pathlib import Path

from .trace import Trace

Thread = tuple[str, int]
IDLE, APP, GZIP, RSYNC = ("swapper/0", 0), ("app", 100), ("gzip", 200), ("rsync", 300)


def line(ms: int, thread: Thread, text: str, cpu: int = 0) -> str:
    name, tid = thread
    return f"{name}-{tid} ({tid or '-----'}) [{cpu:03}] ..... {10 + ms / 1000:.6f}: {text}"


def switch(ms: int, old: Thread, state: str, new: Thread, cpu: int = 0) -> str:
    text = f"prev_comm={old[0]} prev_pid={old[1]} prev_prio=120 prev_state={state}"
    text += f" ==> next_comm={new[0]} next_pid={new[1]} next_prio=120"
    return line(ms, old, f"sched_switch: {text}", cpu)


def wake(ms: int, waker: Thread, woken: Thread, target: int = 0, cpu: int = 0) -> str:
    text = f"sched_waking: comm={woken[0]} pid={woken[1]} prio=120 target_cpu={target:03}"
    return line(ms, waker, text, cpu)


def mark(ms: int, name: str | None = None) -> str:
    """APP begins a task, or with no name ends one."""
    return line(ms, APP, f"tracing_mark_write: {f'B|100|{name}' if name else 'E|100'}")


def imported(*lines: str, name: str = "text") -> Trace:
    Path(name).write_text("# tracer: nop\n" + "\n".join(lines) + "\n")
    return Trace(Path(name))
