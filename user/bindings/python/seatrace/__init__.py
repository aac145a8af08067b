# SPDX-License-Identifier: BSD-3-Clause
"""Marks up a Python program for seatrace. Without the collector, every call does nothing.

itt = seatrace.ITT("server")
with itt.task("request") as task:
    task.arg("path", path)
"""

from ._library import prepare_environ
from ._markup import ITT, Task
from ._profile import trace_execution

__all__ = ["ITT", "Task", "prepare_environ", "trace_execution"]
