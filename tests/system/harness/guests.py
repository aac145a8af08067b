# SPDX-License-Identifier: BSD-3-Clause
"""Runs the system tests in guests."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .paths import BUILD, TOP

# A busy host can stop a guest's CPU for long, which is no lockup of its kernel. The rest saves
# time: above all, QEMU translates a program once if it is always at the same address.
KERNEL_ARGUMENTS = "nowatchdog norandmaps init_on_alloc=0 rcupdate.rcu_expedited=1"
QUICK_MARK = re.compile(r"mark\.\w+_in_guest")


@dataclass(frozen=True)
class Guest:
    name: str
    kernel: str
    cpus: int
    arguments: str
    quick_markers: str = ""  # what it runs with --quick

    @property
    def logs(self) -> Path:
        return BUILD / "guests" / self.name


def pytest_command(guest: Guest, quick: bool) -> list[str]:
    files = sorted(TOP.glob("tests/system/test_*.py"))
    if quick:
        # Even to collect a file takes long under emulation.
        files = [file for file in files if QUICK_MARK.search(file.read_text())]
    choice = ["-m", f"({guest.quick_markers}) and not lengthy"] if quick else []
    paths = [str(file.relative_to(TOP)) for file in files]
    return ["/usr/bin/python3", "-B", "-m", "pytest", "-v", "--guest", *choice, *paths]


class GuestRuns:
    def __init__(self, guests: Iterable[Guest], quick: bool) -> None:
        self.environment = dict(os.environ)
        self.processes: list[subprocess.Popen[bytes]] = []
        # A quick run goes on beside the host's tests, and leaves them the other cores.
        self.pool = ThreadPoolExecutor(1 if quick else len(os.sched_getaffinity(0)))
        self.runs = {guest: self.pool.submit(self.boot, guest, quick) for guest in guests}

    def boot(self, guest: Guest, quick: bool) -> None:
        guest.logs.mkdir(parents=True, exist_ok=True)
        command = [
            *(str(TOP / "tools/guest"), "--kernel", guest.kernel, "--cpus", str(guest.cpus)),
            *("--append", f"{KERNEL_ARGUMENTS} {guest.arguments}", "--scratch", str(guest.logs)),
            *("sh", "-c", f"uname -r && exec {shlex.join(pytest_command(guest, quick))}"),
        ]
        with open(guest.logs / "tests.log", "w") as log:
            process = subprocess.Popen(
                command,
                cwd=TOP,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        process.wait()

    def wait(self, guest: Guest) -> list[str]:
        """What the tests printed, and what the kernel did."""
        self.runs[guest].result()
        logs = (guest.logs / name for name in ("tests.log", "console.log"))
        return [log.read_text(errors="replace") for log in logs]

    def end(self) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)
