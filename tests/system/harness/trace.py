# SPDX-License-Identifier: BSD-3-Clause
"""A trace file, as the reading commands show it."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .paths import TOP
from .processes import run, seatrace

Json = dict[str, Any]


def json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line]


@dataclass
class Trace:
    path: Path
    output: str = ""  # of the recorded command
    summary: str = ""  # the recorder's standard error

    def __post_init__(self) -> None:
        opened.append(self)

    @cached_property
    def told(self) -> list[Json]:
        """What the recorded program said that it did."""
        return json_lines(self.output)

    @cached_property
    def info(self) -> Any:
        return json.loads(seatrace("info", self.path, "--json").stdout)

    @cached_property
    def report(self) -> list[Json]:
        rows: list[Json] = json.loads(seatrace("report", self.path, "--json").stdout)["tasks"]
        for row in rows:
            parts = ("running_ns", "runnable_ns", "blocked_ns", "unknown_ns")
            assert sum(row[part] for part in parts) == row["total_ns"], row
        return rows

    def section(self, key: str) -> list[Json]:
        """Another list of the report, such as its counters."""
        rows: list[Json] = json.loads(seatrace("report", self.path, "--json").stdout)[key]
        return rows

    @cached_property
    def report_lines(self) -> list[str]:
        """The report's text, with one space between columns."""
        lines = seatrace("report", self.path).stdout.splitlines()
        return [" ".join(line.split()) for line in lines]

    @cached_property
    def dump_text(self) -> str:
        return seatrace("dump", self.path, "--json").stdout

    @cached_property
    def dump(self) -> list[Json]:
        return json_lines(self.dump_text)

    @property
    def counts(self) -> dict[str, int]:
        """Whole instances by name, over all domains."""
        counts: dict[str, int] = {}
        for row in self.report:
            if row["count"]:
                counts[row["name"]] = counts.get(row["name"], 0) + row["count"]
        return counts

    def row(self, name: str, domain: str | None = None) -> Json:
        (row,) = (it for it in self.report if it["name"] == name and domain in (None, it["domain"]))
        return row

    def events(self, *types: str, **fields: object) -> list[Json]:
        # Parsing is what takes the time in a guest, so lines that cannot match are left out.
        words = [f'"{type}"' for type in types]
        lines = self.dump_text.split("\n")
        return [
            event
            for event in (json.loads(it) for it in lines if any(word in it for word in words))
            if event["type"] in types and all(event[key] == fields[key] for key in fields)
        ]

    def assert_holds_exactly(self, told: list[Json]) -> None:
        """It has the tasks that the threads say they emitted, and no others."""
        expected: Counter[tuple[int, int, str]] = Counter()
        for line in told:
            expected[line["pid"], line["tid"], line["name"]] += line["count"]
        ends = self.events("end", cut=False)
        assert Counter((end["pid"], end["tid"], end["name"]) for end in ends) == expected
        assert self.info["itt_events"] == 2 * expected.total()
        assert self.info["lost_events"] == 0, self.info["lost"]

    def export(self, format: str = "perfetto") -> Path:
        path = self.path.with_suffix(f".{format}")
        seatrace("export", self.path, "-f", format, "-o", path)
        return path


opened: list[Trace] = []  # by the present test


def has_hidden_switch(trace: Trace) -> bool:
    """Whether a target's state is unknown for a switch that was neither reported nor lost."""
    try:
        info = trace.info
    except AssertionError:
        return False
    return bool(info["hidden_ns"] and info["unseen_switches"] and not info["lost"]["sched"])


def perfetto_sql(path: Path, *queries: str) -> list[list[list[Any]]]:
    """The rows of each query, from a trace that Perfetto must load without an error."""
    errors = "select name, value from stats where severity != 'info' and value > 0"
    found, *tables = json_lines(run(TOP / "tools/perfetto-sql", path, errors, *queries).stdout)
    assert found == []
    return tables
