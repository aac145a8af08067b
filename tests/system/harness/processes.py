# SPDX-License-Identifier: BSD-3-Clause
"""Starts processes, and sees to it that none outlives its test."""

import contextlib
import os
import pwd
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .paths import seatrace_binary

NOBODY = pwd.getpwnam("nobody")

started: list[subprocess.Popen[str]] = []


def start(
    *command: object, env: Mapping[str, object] | None = None, **options: Any
) -> subprocess.Popen[str]:
    """Like Popen, with pipes by default. `env` adds to the environment."""
    options = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | options
    process = subprocess.Popen(
        [str(word) for word in command],
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        start_new_session=True,
        text=True,
        **options,
    )
    started.append(process)
    return process


def run(*command: object, status: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs a command to its end, and checks its exit status."""
    process = start(*command, **options)
    stdout, stderr = process.communicate()
    assert process.returncode == status, f"{process.args!r}\n{stderr}"
    return subprocess.CompletedProcess(process.args, status, stdout, stderr)


def seatrace(*arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
    return run(seatrace_binary(), *arguments, **options)


def open_files(pid: int) -> list[Path]:
    """What a process has open, but for what it closes meanwhile."""
    files = []
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            files.append(descriptor.readlink())
    return files


def wait_until(condition: Callable[[], object]) -> None:
    """For a state that no pipe can announce. The watchdog ends a wait in vain."""
    while not condition():
        time.sleep(0.005)


def end_all() -> None:
    while started:
        with started.pop() as process:
            # Until it is waited for, its id cannot have gone to another process.
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
