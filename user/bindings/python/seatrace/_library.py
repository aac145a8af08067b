# SPDX-License-Identifier: BSD-3-Clause
"""Finds and loads the collector."""

import ctypes
import functools
import os
import shutil
from collections.abc import Iterator
from ctypes import c_char_p, c_double, c_int, c_int64, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

VARIABLE = "INTEL_LIBITTNOTIFY64"
SONAME = "libseatrace.so.1"

BEGIN_UNDER = [c_void_p, c_uint64, c_void_p, c_uint64, c_void_p, c_uint64]

# The result and the parameters of each function in seatrace.h.
FUNCTIONS: dict[str, tuple[Any, list[Any]]] = {
    "itt_create_domain": (c_void_p, [c_char_p]),
    "itt_create_string": (c_void_p, [c_char_p]),
    "itt_marker": (None, [c_void_p, c_uint64, c_void_p, c_int, c_uint64]),
    "itt_task_begin": (None, [c_void_p, c_uint64, c_uint64, c_void_p, c_uint64]),
    "itt_task_end": (None, [c_void_p, c_uint64]),
    "itt_task_begin_overlapped": (None, [c_void_p, c_uint64, c_uint64, c_void_p, c_uint64]),
    "itt_task_end_overlapped": (None, [c_void_p, c_uint64, c_uint64]),
    "itt_task_begin_under": (None, BEGIN_UNDER),
    "itt_task_begin_overlapped_under": (None, BEGIN_UNDER),
    "itt_task_resume": (None, [c_void_p, c_uint64, c_uint64]),
    "itt_task_suspend": (None, []),
    "itt_task_arg_int64": (None, [c_void_p, c_uint64, c_void_p, c_int64]),
    "itt_task_arg_uint64": (None, [c_void_p, c_uint64, c_void_p, c_uint64]),
    "itt_task_arg_double": (None, [c_void_p, c_uint64, c_void_p, c_double]),
    "itt_task_arg_str": (None, [c_void_p, c_uint64, c_void_p, c_char_p]),
    "itt_metadata_add": (None, [c_void_p, c_uint64, c_void_p, c_double]),
    "itt_metadata_add_str": (None, [c_void_p, c_uint64, c_void_p, c_char_p]),
    "itt_metadata_add_blob": (None, [c_void_p, c_uint64, c_void_p, c_void_p, c_uint32]),
    "itt_counter_create": (c_void_p, [c_void_p, c_void_p]),
    "itt_set_counter": (None, [c_void_p, c_double, c_uint64]),
    "itt_create_track": (c_void_p, [c_char_p, c_char_p]),
    "itt_set_track": (None, [c_void_p]),
    "itt_get_timestamp": (c_uint64, []),
    "itt_write_time_sync_markers": (None, []),
    "seatrace_listeners": (c_void_p, []),
}


@functools.cache
def load(path: str) -> ctypes.CDLL | None:
    """None if there is no such file, or if it is another tool's collector."""
    try:
        # PyDLL keeps the GIL. To give it up at each event would change the program's scheduling.
        library = ctypes.PyDLL(path)
        for name, (result, parameters) in FUNCTIONS.items():
            function = getattr(library, name)
            function.restype, function.argtypes = result, parameters
    except (OSError, AttributeError):
        return None
    return library


def find() -> ctypes.CDLL | None:
    path = os.environ.get(VARIABLE, SONAME)
    return load(path) if path else None


def is_collector(path: str) -> bool:
    """Does not load it: the collector reads its settings then, and the caller may yet set them."""
    try:
        return b"itt_task_resume\0" in Path(path).read_bytes()
    except OSError:
        return False


def candidates(bindir: str | os.PathLike[str] | None) -> Iterator[Path]:
    if named := os.environ.get(VARIABLE):
        yield Path(named)
    if bindir:
        yield Path(bindir, "libIntelSEAPI64.so")
        yield Path(bindir, "../lib", SONAME)
    if program := shutil.which("seatrace"):
        for folder in ("../lib/seatrace", "../lib"):
            yield Path(program).resolve().parent / folder / SONAME


def prepare_environ(args: object = None) -> dict[str, str]:
    """Names the collector in the environment, for this process and its children.

    `args` is the collector's folder, or an object with that as its `bindir`. Call this before
    starting threads, and before making an `ITT`. Returns a copy of the environment, which is
    unchanged if no collector is found.
    """
    bindir = args if isinstance(args, str | os.PathLike) else getattr(args, "bindir", None)
    for candidate in candidates(bindir):
        path = os.path.realpath(candidate)
        if is_collector(path):
            os.environ[VARIABLE] = os.environ["INTEL_JIT_PROFILER64"] = path
            break
    return dict(os.environ)
