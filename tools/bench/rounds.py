# SPDX-License-Identifier: BSD-3-Clause
"""Repeats measures in turn, for as long as a group's time lasts."""

import itertools
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from rows import LEAST_ROUNDS

Figures = Mapping[str, float]
Series = dict[str, list[float]]


@dataclass
class Rounds:
    deadline: float
    least: int = LEAST_ROUNDS

    def __iter__(self) -> Iterator[int]:
        """Begins no round that would end late, beyond the least number."""
        for turn in itertools.count():
            start = time.monotonic()
            yield turn
            now = time.monotonic()
            if turn + 1 >= self.least and now + (now - start) > self.deadline:
                return

    def part(self, share: float) -> "Rounds":
        now = time.monotonic()
        return Rounds(now + share * (self.deadline - now), self.least)

    def interleave(self, *measures: Callable[[], Figures]) -> Series:
        """Each round takes every measure once, in a new random order."""
        series = defaultdict(list)
        for _ in self:
            for measure in random.sample(measures, len(measures)):
                for name, value in measure().items():
                    series[name].append(value)
        return dict(series)
