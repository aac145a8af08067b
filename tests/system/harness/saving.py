# SPDX-License-Identifier: BSD-3-Clause
"""Runs programs/saving.c as `nobody`, recording to the folder `out`."""

import os
import signal
from pathlib import Path
from typing import Any

from .paths import collector, program
from .processes import NOBODY, run
from .trace import Trace

KILLED = -signal.SIGKILL
OUT = Path("out")


def saving_options(**variables: object) -> dict[str, Any]:
    """For run() and start(). Each keyword is the end of a variable's name."""
    os.chown(".", NOBODY.pw_uid, NOBODY.pw_gid)
    variables = {"SAVE_TO": OUT / "run"} | variables
    env = {f"INTEL_SEA_{name}": value for name, value in variables.items()}
    return {
        "env": env | {"INTEL_LIBITTNOTIFY64": collector()},
        "user": NOBODY.pw_uid,
        "group": NOBODY.pw_gid,
        "extra_groups": [],
    }


def save(steps: str, **variables: object) -> Trace:
    status = KILLED if steps.endswith("kill") else 0
    result = run(program("saving"), *steps.split(), status=status, **saving_options(**variables))
    assert not result.stderr or "VERBOSE" in variables
    return Trace(OUT, output=result.stdout, summary=result.stderr)
