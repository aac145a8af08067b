# SPDX-License-Identifier: BSD-3-Clause
"""What the system tests share."""

from .paths import BUILD, TOP, collector, program, seatrace_binary
from .processes import NOBODY, open_files, run, seatrace, start, wait_until
from .recording import Recorder, attach, record
from .server import Server
from .trace import Trace, perfetto_sql

__all__ = [
    "BUILD",
    "NOBODY",
    "TOP",
    "Recorder",
    "Server",
    "Trace",
    "attach",
    "collector",
    "open_files",
    "perfetto_sql",
    "program",
    "record",
    "run",
    "seatrace",
    "seatrace_binary",
    "start",
    "wait_until",
]
