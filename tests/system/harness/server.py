# SPDX-License-Identifier: BSD-3-Clause
"""Drives programs/server.c."""

import json
from pathlib import Path
from typing import Any

from .paths import collector, program
from .processes import start


class Server:
    def __init__(
        self, name: str | Path = "server", with_collector: bool = True, **options: Any
    ) -> None:
        env = {"INTEL_LIBITTNOTIFY64": collector()} if with_collector else {}
        path = name if isinstance(name, Path) else program(name)
        self.process = start(path, env=env, stderr=None, **options)
        self.pid = self.process.pid
        self.read_answer()

    def read_answer(self) -> Any:
        assert self.process.stdout
        return json.loads(self.process.stdout.readline())

    def ask(self, verb: str, name: str, count: int = 0) -> Any:
        print(verb, name, count, file=self.process.stdin, flush=True)
        return self.read_answer()

    def emit(self, name: str, count: int) -> Any:
        return self.ask("emit", name, count)

    def quit(self) -> None:
        self.process.communicate()
        assert self.process.returncode == 0
