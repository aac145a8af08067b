# SPDX-License-Identifier: BSD-3-Clause
"""Runs groups of measures. Prints a Markdown table, and below it the verdicts on their limits."""

import argparse
import contextlib
import os
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator

import emitting
import reading
import recorder
import servers
from rounds import Rounds
from rows import HEADING, LEAST_ROUNDS, Row

import programs
from harness import processes

Group = Callable[[Rounds], Iterator[Row]]

# With the seconds of each. The later groups make up for any that ran over.
GROUPS: dict[str, tuple[Group, int]] = {
    "pair": (emitting.pair, 32),
    "peers": (emitting.peers, 32),
    "arguments": (emitting.arguments, 24),
    "irregular": (emitting.irregular, 20),
    "dormant": (emitting.dormant, 8),
    "reading": (reading.reading, 45),
    "recorder": (recorder.footprint, 10),
    "flight": (recorder.flight, 10),
    "idle": (recorder.idle, 12),
    "forks": (recorder.forks, 4),
    "pipe": (programs.pipe, 38),
    "compute": (programs.compute, 45),
    "onednn": (programs.onednn, 32),
    "openmp": (programs.openmp, 32),
    "redis": (servers.redis_with_many_clients, 70),
    "redis-1": (servers.redis_with_one_client, 50),
    "postgres": (servers.postgres, 63),
}
GRACE_SECONDS = 180


def give_up(*_: object) -> None:
    raise TimeoutError("the group hangs")


def run_group(name: str, rounds: Rounds) -> list[str]:
    """Prints its rows, and returns their verdicts."""
    verdicts, subject = [], ""
    with tempfile.TemporaryDirectory(prefix="seatrace-bench-") as folder, contextlib.chdir(folder):
        signal.alarm(GRACE_SECONDS + max(0, int(rounds.deadline - time.monotonic())))
        try:
            for row in GROUPS[name][0](rounds):
                print(row.markdown(), flush=True)
                is_detail = row.title.startswith("-")
                verdicts.append(row.verdict(f"{subject} {row.title}" if is_detail else row.title))
                subject = subject if is_detail else row.title
        except Exception as error:
            traceback.print_exc()
            verdicts.append(f"{'FAILED':<11}{error!r:.200}")
        finally:
            signal.alarm(0)
            processes.end_all()
    return [f"{name:<10}{verdict}" for verdict in verdicts if verdict]


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/bench/run", description=__doc__)
    parser.add_argument(
        "--time",
        type=float,
        default=1,
        metavar="FACTOR",
        help="take so many times as long, for narrower intervals; 0 takes a single round",
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    options = parser.parse_intermixed_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no group '{unknown.pop()}'; choose from {', '.join(GROUPS)}")
    os.environ["SEATRACE_TRACE_MARKER"] = os.devnull
    signal.signal(signal.SIGALRM, give_up)
    names = options.groups or list(GROUPS)
    seconds = [GROUPS[name][1] for name in names]
    whole = Rounds(
        time.monotonic() + options.time * sum(seconds), LEAST_ROUNDS if options.time else 1
    )
    print(HEADING, flush=True)
    verdicts = []
    for i, name in enumerate(names):
        verdicts += run_group(name, whole.part(seconds[i] / sum(seconds[i:])))
    print("", *verdicts, sep="\n")
    return any("FAILED" in verdict for verdict in verdicts)


if __name__ == "__main__":
    sys.exit(main())
