# SPDX-License-Identifier: BSD-3-Clause
"""A pytest plugin. It runs a failed test again only if the kernel spoiled one of its traces.

The kernels of some hosts do not report the switches of certain threads. The thread that runs next
then has unknown time, which is the right answer and not the one that a test expects.
"""

from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from .trace import has_hidden_switch, opened

TAKES = 5

spoiled: list[str] = []  # a test's name for each such take


def pytest_runtest_makereport(item: pytest.Item, call: Any) -> None:
    """The traces are looked at here, before the test's folder is removed."""
    if call.when == "call" and call.excinfo and any(map(has_hidden_switch, opened)):
        spoiled.append(item.nodeid)


def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool:
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    # The guests' kernels hide nothing.
    for take in range(1 if item.config.option.guest else TAKES):
        opened.clear()
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        if spoiled.count(item.nodeid) == take:
            break
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter: Any) -> None:
    for name in spoiled:
        terminalreporter.line(f"the kernel hid a switch in a take of {name}")
