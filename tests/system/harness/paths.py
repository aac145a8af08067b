# SPDX-License-Identifier: BSD-3-Clause
"""Where the built files are.

Tests use copies. A probe belongs to a file, so a private collector keeps this run's probes off
every other process; and any user can reach the copies, wherever the checkout is.
"""

import atexit
import functools
import os
import shutil
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
BUILD = TOP / os.environ.get("O", "build")


@functools.cache
def private_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="seatrace-build-"))
    atexit.register(shutil.rmtree, folder)
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, folder / part, symlinks=True)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
    return folder


def seatrace_binary() -> Path:
    return private_folder() / "bin/seatrace"


def collector() -> Path:
    return private_folder() / "lib/libseatrace.so"


@functools.cache
def program(name: str) -> Path:
    """A program of tests/system/programs."""
    copy = Path(shutil.copy(BUILD / "tests/programs" / name, private_folder()))
    copy.chmod(0o755)
    return copy
