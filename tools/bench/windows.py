# SPDX-License-Identifier: BSD-3-Clause
"""Times a running process in short windows, without and with a tracer attached."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any

from rounds import Rounds
from rows import Row
from running import PROGRAMS

from harness import collector, start

# Does so many operations, and returns the seconds that one took.
Work = Callable[[int], float]
# Traces a process, and then checks the trace against the operations of each call of the work.
Tracer = Callable[[list[int]], AbstractContextManager[object]]

WINDOW_SECONDS = 0.3
# The recorder reads its rings this often. After one such period it is as busy as it will stay.
# Untraced windows get the same, since a program is slow for a while after a pause.
LEAD_IN_SECONDS = 0.1
# For the kernel to finish taking a tracer down, which would slow the untraced window.
SETTLING_SECONDS = 0.03
# About how long the load rests while a tracer comes, and while it goes.
ATTACH_SECONDS = 0.2


class Stepper:
    """Drives a program that is built on steps.h."""

    def __init__(self, name: str, env: Mapping[str, object] | None = None) -> None:
        settings = {"INTEL_LIBITTNOTIFY64": collector()} if env is None else env
        self.process = start(PROGRAMS / name, env={"OMP_NUM_THREADS": 2, **settings}, stderr=None)
        self.pid = self.process.pid
        self.step(1)

    def step(self, count: int) -> float:
        assert self.process.stdout
        print(count, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline()) / 1e9


@contextmanager
def stepper(name: str, env: Mapping[str, object] | None = None) -> Iterator[Stepper]:
    program = Stepper(name, env)
    with program.process:
        yield program


@dataclass
class Variant:
    title: str
    tracer: Tracer
    limit: dict[str, Any] = field(default_factory=dict)  # without one, it gets the fewest rounds
    traced: list[float] = field(default_factory=list)
    untraced: list[float] = field(default_factory=list)


@contextmanager
def only_pause(_: list[int]) -> Iterator[None]:
    """Stands in for a tracer, to show what the method itself adds."""
    time.sleep(ATTACH_SECONDS)
    yield
    time.sleep(ATTACH_SECONDS)


def alternate(rounds: Rounds, work: Work, variants: list[Variant], window: float) -> None:
    """Half an untraced window lies on either side of a traced one, so that a drift cancels."""
    trial = 64
    while trial * work(trial) < LEAD_IN_SECONDS / 2:
        trial *= 2
    rate = 1 / work(trial)
    lead_in, half = (max(1, int(rate * it)) for it in (LEAD_IN_SECONDS, window / 2))
    for turn in rounds:
        for variant in variants:
            if turn >= rounds.least and not variant.limit:
                continue
            work(lead_in)
            before = work(half)
            with variant.tracer([lead_in, half, half]):
                work(lead_in)
                variant.traced.append((work(half) + work(half)) / 2)
            time.sleep(SETTLING_SECONDS)
            work(lead_in)
            variant.untraced.append((before + work(half)) / 2)


def compare(
    title: str,
    rounds: Rounds,
    work: Work,
    variants: list[Variant],
    unit: str = "a second",
    window: float = WINDOW_SECONDS,
) -> Iterator[Row]:
    """The unit is `us` for the time of an operation, or else that of their rate."""

    def shown(seconds: list[float]) -> list[float]:
        return [it * 1e6 if unit == "us" else 1 / it for it in seconds]

    alternate(rounds, work, variants, window)
    yield Row(title, unit, shown(variants[0].untraced))
    for it in variants:
        yield Row(it.title, unit, shown(it.traced), "untraced", shown(it.untraced), **it.limit)
