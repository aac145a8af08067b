# SPDX-License-Identifier: BSD-3-Clause
"""Takes each measure several times, and prints medians, spread and ratios as a Markdown table."""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from measures import Measures

GROUPS = ("pair", "peers", "dormant", "irregular", "scheduler", "reading", "turnaround", "real")


@dataclass
class Row:
    title: str
    figure: str
    unit: str
    against: str = ""  # the figure that it is divided by
    limit: float = 0  # for that ratio, or else for the figure itself


READERS = ("report", "why", "chrome", "perfetto")
ROWS = [
    Row("The floor: two reads of the CPU's counter", "floor", "ns"),
    Row("Application thread, per pair", "pair seatrace", "ns", "floor", 1.4),
    Row("- against LTTng", "pair seatrace", "ns", "pair lttng", 1 / 8),
    Row("- with 2 threads", "pair 2 threads", "ns", "pair seatrace", 1.1),
    Row("- with 64 threads", "pair 64 threads", "ns", "pair seatrace", 1.1),
    Row("- through Intel's static part", "pair intel", "ns", "floor"),
    Row("- through `INTEL_SEA_SAVE_TO`", "pair folder", "ns", "floor", 2),
    Row("- Tracy, to a viewer that discards", "pair tracy", "ns", "floor"),
    Row("- uftrace", "pair uftrace", "ns", "floor"),
    Row("- LTTng-UST", "pair lttng", "ns", "floor"),
    Row("Application and recorder CPU, per pair", "cpu seatrace", "ns", "cpu uftrace", 1 / 3),
    Row("- uftrace", "cpu uftrace", "ns"),
    Row("- LTTng-UST", "cpu lttng", "ns"),
    Row("Dormant, with our header", "dormant seatrace", "ns", "dormant lttng", 2),
    Row("- through Intel's static part", "dormant intel", "ns", "floor", 1 / 5),
    Row("- LTTng-UST", "dormant lttng", "ns"),
    Row("File size, per pair", "bytes seatrace", "B", limit=3),
    Row("- uftrace", "bytes uftrace", "B"),
    Row("- LTTng-UST", "bytes lttng", "B"),
    *(
        row
        for place, title in (("pinned", "on one CPU"), ("free", "on any CPUs"))
        for base in [f"pipe {place} untraced"]
        for row in (
            Row(f"`perf bench sched pipe` {title}", base, "us"),
            Row("- recorded", f"pipe {place} seatrace", "us", base, 1.15),
            Row("- under `perf record`", f"pipe {place} perf", "us", base),
        )
    ),
    Row("`report`", "report", "s", "report uftrace", 1 / 5),
    Row("- `uftrace report`", "report uftrace", "s"),
    Row("`why`", "why", "s"),
    Row("`export -f chrome`", "chrome", "s", "chrome uftrace", 1 / 2),
    Row("`export -f perfetto`", "perfetto", "s", "chrome uftrace", 1 / 4),
    Row("- `uftrace dump --chrome`", "chrome uftrace", "s"),
    *(Row(f"`{name}` at ten times the size", f"{name} x10", "s", name, 12) for name in READERS),
    *(Row(f"- memory of `{name}`", f"memory {name} x10", "MB", limit=64) for name in READERS),
    Row("Start of `record` to ready", "start", "s", limit=0.3),
    Row("SIGINT to exit", "stop", "s", limit=0.5),
    Row("Irregular load, per task and argument", "pair irregular", "ns", "floor"),
    Row("- events lost", "lost irregular", "%"),
    Row("- file size", "bytes irregular", "B"),
    Row("- `report`", "report irregular", "s"),
    Row("One call, with a read of the counter: median", "p50", "ns"),
    Row("- p99.9", "p99.9", "ns"),
    Row("- p99.99", "p99.99", "ns"),
    Row("oneDNN, a product of 256 x 256", "matmul untraced", "us"),
    Row("- recorded", "matmul seatrace", "us", "matmul untraced", 1.01),
    Row("OpenMP, a step of a 512 x 512 stencil", "stencil untraced", "us"),
    Row("- recorded", "stencil seatrace", "us", "stencil untraced", 1.01),
]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def print_row(row: Row, figures: dict[str, list[float]]) -> None:
    values = figures[row.figure]
    judged, ratio, target = median(values), "", ""
    if row.against in figures:
        judged /= median(figures[row.against])
        ratio = f"{number(judged)} x {row.against}"
    if row.limit and (ratio or not row.against):
        verdict = "met" if judged <= row.limit else "**missed**"
        target = f"{row.limit:.3g} {'x' if ratio else row.unit}: {verdict}"
    spread = f"{number(min(values))} to {number(max(values))}"
    print(f"| {row.title} | {number(median(values))} {row.unit} | {spread} | {ratio} | {target} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench/run")
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("groups", nargs="*", help=", ".join(GROUPS))
    options = parser.parse_intermixed_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no group '{unknown.pop()}'; choose from {', '.join(GROUPS)}")
    measures = Measures(options.build.resolve())
    figures = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="seatrace-bench-") as folder:
        os.chdir(folder)
        for turn in range(options.runs):
            print(f"round {turn + 1} of {options.runs}", file=sys.stderr)
            for group in options.groups or GROUPS:
                for name, value in getattr(measures, group)():
                    figures[name].append(value)
    print("| Measure | Median | Range | Ratio | At most |\n|---|---|---|---|---|")
    for row in ROWS:
        if row.figure in figures:
            print_row(row, figures)


if __name__ == "__main__":
    main()
