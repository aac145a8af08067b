# SPDX-License-Identifier: BSD-3-Clause
"""A row of results: its estimate, its confidence interval, and its verdict."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate, combinations_with_replacement
from statistics import median

CONFIDENCE = 0.95
LEAST_ROUNDS = 6  # fewer give no interval of that confidence
HEADING = "| Measure | Median | Ratio | 95% interval | Runs |\n|---|---|---|---|---|"


def signed_rank_estimate(values: list[float]) -> tuple[float, float, float]:
    """The Hodges-Lehmann estimate, and the ends of Wilcoxon's exact interval around it."""
    averages = sorted((a + b) / 2 for a, b in combinations_with_replacement(values, 2))
    chances = [1.0]  # of each sum of ranks
    for rank in range(1, len(values) + 1):
        shift = [0.0] * rank
        chances = [(a + b) / 2 for a, b in zip(chances + shift, shift + chances, strict=True)]
    cut = sum(tail <= (1 - CONFIDENCE) / 2 for tail in accumulate(chances))
    if not cut:
        return median(averages), -math.inf, math.inf
    return median(averages), averages[cut - 1], averages[-cut]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.5 else f"{value:#.3g}"


def ratio(value: float) -> str:
    return f"{value:.3f}" if value < 2 else number(value)


@dataclass
class Row:
    """The limits are on the ratio if there is a base, and else on the values."""

    title: str
    unit: str
    values: list[float]
    base_name: str = ""
    base: list[float] = field(default_factory=list)  # one for each value, from the same round
    at_most: float = math.inf
    at_least: float = -math.inf
    is_single: bool = False  # taken once by design, and so judged without an interval

    def estimate(self) -> tuple[float, float, float]:
        if self.is_single:
            value = median(self.values) / median(self.base or [1])
            return value, value, value
        if not self.base:
            return median(self.values), *signed_rank_estimate(self.values)[1:]
        logs = [math.log(a / b) for a, b in zip(self.values, self.base, strict=True)]
        middle, low, high = map(math.exp, signed_rank_estimate(logs))
        return middle, low, high

    def markdown(self) -> str:
        middle, low, high = self.estimate()
        show: Callable[[float], str] = ratio if self.base else number
        cells = [
            self.title,
            f"{number(median(self.values))} {self.unit}".strip(),
            f"{ratio(middle)} x {self.base_name}" if self.base else "",
            f"{show(low)} to {show(high)}" if low < high < math.inf else "",
            str(len(self.values)),
        ]
        return f"| {' | '.join(cells)} |"

    def verdict(self, title: str) -> str:
        """Empty for a row without a limit."""
        ends = {"at least": self.at_least, "at most": self.at_most}
        limit = " and ".join(f"{word} {it:.3g}" for word, it in ends.items() if math.isfinite(it))
        if not limit:
            return ""
        middle, low, high = self.estimate()
        word = "unresolved"
        if self.at_least <= low and high <= self.at_most:
            word = "met"
        elif high < self.at_least or low > self.at_most:
            word = "MISSED"
        unit = f"x {self.base_name}" if self.base else self.unit
        return f"{word:<11}{title}: {ratio(middle)} {unit}, {limit}"
