# SPDX-License-Identifier: BSD-3-Clause
"""Gives each system test an empty folder and a clean environment, and ends what it started."""

import os
import signal
import tempfile
from pathlib import Path

import pytest

from harness import processes

# Keeps time-sync lines out of the machine's own ftrace buffer, in fixtures of any scope.
os.environ["SEATRACE_TRACE_MARKER"] = "/dev/null"

# `&` in a script and nohup ignore these, and so would all that a test starts. A handler is not
# inherited.
for ignored in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(ignored) == signal.SIG_IGN:
        signal.signal(ignored, lambda *_: None)


@pytest.fixture(autouse=True)
def sandbox(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("SUDO_", "INTEL_", "KMP_", "OMP_", "ONEDNN_", "NO_COLOR")):
            monkeypatch.delenv(name)
    # Unlike pytest's tmp_path, a test can open this folder to another user.
    with tempfile.TemporaryDirectory(prefix="seatrace-test-") as folder:
        monkeypatch.chdir(folder)
        yield
        processes.end_all()


@pytest.fixture
def tracefs():
    """A machine that has just booted may not have it mounted."""
    folder = Path("/sys/kernel/tracing")
    is_mounted = (folder / "instances").exists()
    if not is_mounted:
        processes.run("mount", "-t", "tracefs", "none", folder)
    yield folder
    if not is_mounted:
        processes.run("umount", "-l", folder)


@pytest.fixture
def instance(tracefs):
    """An ftrace instance of the test's own."""
    folder = tracefs / f"instances/test-{os.getpid()}"
    folder.mkdir()
    yield folder
    processes.end_all()
    folder.rmdir()
