# SPDX-License-Identifier: BSD-3-Clause
"""How long the reading commands take. Output is thrown away, so that the disk is not measured."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from emitting import PAIRS, work
from rounds import Figures, Rounds
from rows import Row
from running import Run, remove, run
from tracers import record, record_with_uftrace

from harness import Trace, seatrace_binary

SHORT, LONG, PEERS, DATABASE = Path("short"), Path("long"), Path("uftrace"), Path("sqlite")
NOWHERE = Path(os.devnull)
COMMANDS = ("report", "why", "export -f chrome", "export -f perfetto")


def read(command: str, trace: Path) -> Run:
    output = ["-o", "-"] if command in COMMANDS[2:] else []
    return run(seatrace_binary(), *command.split(), *output, trace, to=NOWHERE)


def timed(name: str, command: str, trace: Path = SHORT) -> Figures:
    seconds = read(command, trace).seconds
    remove(DATABASE)
    return {name: seconds}


def middle_of(trace: Path) -> str:
    middle = Trace(trace).info["duration_ns"] // 2_000_000
    return f"report --from {middle}ms --to {middle + 1}ms"


def reading(rounds: Rounds) -> Iterator[Row]:
    record(SHORT, *work(), tasks=PAIRS)
    record(LONG, *work(tasks=10 * PAIRS), tasks=10 * PAIRS)
    record_with_uftrace(PEERS, *work("pairs-uftrace"), tasks=PAIRS)
    dump = [run("uftrace", "dump", "--chrome", "-d", PEERS, to=NOWHERE).seconds]
    tenfold = {command: read(command, LONG) for command in COMMANDS}
    got = rounds.interleave(
        *(partial(timed, command, command) for command in COMMANDS),
        partial(timed, "sqlite", f"export -f sqlite -o {DATABASE}"),
        partial(timed, "window", middle_of(SHORT)),
        partial(timed, "long window", middle_of(LONG), LONG),
        lambda: {"uftrace": run("uftrace", "report", "-d", PEERS).seconds},
    )
    peer, report = ("`uftrace report`", got["uftrace"]), ("`report`", got["report"])
    yield Row("`report`", "s", got["report"], *peer, 0.2)
    yield Row("- of 1 ms in the middle", "s", got["window"], *report, 0.1)
    yield Row(
        "- the same at ten times the size", "s", got["long window"], "that", got["window"], 1.1
    )
    yield Row("`why`", "s", got["why"], *peer, 0.25)
    yield Row("- `uftrace report`", "s", got["uftrace"])
    yield Row("`export -f sqlite`", "s", got["sqlite"], *report, 4)
    single = partial(Row, is_single=True)
    for command, limit in zip(COMMANDS[2:], (0.5, 0.25), strict=True):
        yield single(f"`{command}`", "s", got[command], "`uftrace dump`", dump, limit)
    yield single("- `uftrace dump --chrome`", "s", dump)
    for command, result in tenfold.items():
        title = f"`{command}` at ten times the size"
        yield single(title, "s", [result.seconds], f"`{command}`", got[command], 12)
        yield single("- its memory", "MB", [result.peak_mb], at_most=64)
