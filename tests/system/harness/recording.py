# SPDX-License-Identifier: BSD-3-Clause
"""The two ways to record: a command, or running processes."""

import itertools
import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .paths import seatrace_binary
from .processes import seatrace, start
from .trace import Trace

numbers = itertools.count(1)


def new_trace_path() -> Path:
    return Path(f"trace-{next(numbers)}.data").resolve()


def record(*command: object, options: Sequence[object] = (), **run_options: Any) -> Trace:
    path = new_trace_path()
    result = seatrace("record", "-o", path, *options, "--", *command, **run_options)
    return Trace(path, output=result.stdout, summary=result.stderr)


class Recorder:
    """A `seatrace record` in the background that has said it is ready."""

    def __init__(self, *arguments: object, prefix: Sequence[str] = (), **options: Any) -> None:
        self.path = new_trace_path()
        read_end, write_end = os.pipe()
        command = (seatrace_binary(), "record", "-o", self.path, "--ready-fd", write_end)
        self.process = start(*prefix, *command, *arguments, pass_fds=[write_end], **options)
        os.close(write_end)
        with open(read_end) as ready:
            assert ready.readline().endswith("\n"), self.process.communicate()[1]

    def wait(self, status: int = 0) -> Trace:
        output, summary = self.process.communicate()
        assert self.process.returncode == status, summary
        return Trace(self.path, output=output, summary=summary)

    def stop(self, how: signal.Signals = signal.SIGINT) -> Trace:
        self.process.send_signal(how)
        return self.wait()


def attach(*pids: int, options: Sequence[object] = (), **start_options: Any) -> Recorder:
    return Recorder("-p", ",".join(map(str, pids)), *options, **start_options)
