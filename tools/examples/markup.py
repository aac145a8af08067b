# SPDX-License-Identifier: BSD-3-Clause
"""Nested tasks, arguments, a counter, markers and a virtual track, as in markup.cpp."""

import seatrace

itt = seatrace.ITT("server")


def parse() -> None:
    with itt.task("parse").arg("bytes", 512):
        itt.marker("header read", itt.scope_task)


@itt.task
def draw() -> None:
    pass


def render() -> None:
    with itt.task("render").arg("scale", 1.5), itt.track("GPU", "queue 0"):
        draw()


def handle(path: str) -> None:
    with itt.task("request") as task:
        parse()
        render()
        task.arg("path", path)


itt.marker("deployed", itt.scope_global)
itt.marker("listening", itt.scope_process)
itt.counter("pending", 1)
handle("/index.html")
itt.counter("pending", 0)
itt.marker("idle", itt.scope_thread)
