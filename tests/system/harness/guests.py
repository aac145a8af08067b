# SPDX-License-Identifier: BSD-3-Clause
"""Runs the tests that depend on the kernel in guests, one after another, beside the other tests."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .paths import TOP

MARK = re.compile(r"mark\.\w+_in_guest")


@dataclass(frozen=True)
class Guest:
    kernel: str
    cpus: int
    arguments: str
    markers: str


class GuestRuns:
    def __init__(self, guests: Iterable[Guest]) -> None:
        self.environment = dict(os.environ)
        self.process: subprocess.Popen[str] | None = None
        self.pool = ThreadPoolExecutor(1)
        self.runs = {guest: self.pool.submit(self.boot, guest) for guest in guests}

    def boot(self, guest: Guest) -> tuple[str, str]:
        # Even to collect a file takes long under emulation.
        files = sorted(TOP.glob("tests/system/test_*.py"))
        marked = (f"tests/system/{it.name}" for it in files if MARK.search(it.read_text()))
        tests = f"/usr/bin/python3 -B -m pytest -q --guest -m '{guest.markers}' {' '.join(marked)}"
        with tempfile.TemporaryDirectory() as scratch:
            # A busy host can stop a guest's CPU for long, which is no lockup of its kernel.
            machine = ["--cpus", str(guest.cpus), "--append", f"nowatchdog {guest.arguments}"]
            command = [str(TOP / "tools/guest"), "--kernel", guest.kernel, *machine]
            self.process = subprocess.Popen(
                [*command, "--scratch", scratch, "sh", "-c", f"uname -r && exec {tests} 2>&1"],
                cwd=TOP,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                start_new_session=True,
            )
            output = self.process.communicate()[0]
            return output, Path(scratch, "console.log").read_text(errors="replace")

    def wait(self, guest: Guest) -> tuple[str, str]:
        """What the tests printed, and what the kernel did."""
        return self.runs[guest].result()

    def end(self) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGTERM)
