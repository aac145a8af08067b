# SPDX-License-Identifier: BSD-3-Clause
"""Runs `make install` and its kin."""

import os
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from .paths import TOP
from .processes import run


def make(*arguments: object, **options: Any) -> CompletedProcess[str]:
    """Takes the build as it is: root must not leave files of its own there."""
    return run("make", "-s", "-C", TOP, "--old-file=all", *arguments, **options)


def files_under(folder: Path) -> set[str]:
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def jobs() -> str:
    return f"-j{os.cpu_count()}"
