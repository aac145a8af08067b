# SPDX-License-Identifier: BSD-3-Clause
"""The module `seatrace`, under the name that Intel SEAPI gave it."""

from seatrace import ITT, Task, prepare_environ, trace_execution

__all__ = ["ITT", "Task", "prepare_environ", "trace_execution"]
