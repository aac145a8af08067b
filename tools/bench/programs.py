# SPDX-License-Identifier: BSD-3-Clause
"""What a recorder costs programs that switch, compute, or carry markup of their own."""

import re
import shlex
from collections.abc import Iterator

from rounds import Rounds
from rows import Row
from running import on_cpu, words
from tracers import attached, perf_attached
from windows import Variant, compare, only_pause, stepper

from harness import start


def pipe(rounds: Rounds) -> Iterator[Row]:
    """The tracers attach to a shell, and follow its children."""
    shell = start("sh", stderr=None)

    def measure(title: str, prefix: list[object], rounds: Rounds) -> Iterator[Row]:
        def bounce(count: int) -> float:
            assert shell.stdout
            command = shlex.join(words(*prefix, "perf", "bench", "sched", "pipe", "-l", count))
            print(f"echo $({command})", file=shell.stdin, flush=True)
            return float(re.findall(r"([\d.]+) usecs/op", shell.stdout.readline())[0]) / 1e6

        variants = [
            Variant(
                "- recorded",
                lambda runs: attached(shell.pid, tasks=0, switches=2 * sum(runs)),
                {"at_most": 1.15},
            ),
            Variant("- under `perf record`", lambda runs: perf_attached(shell.pid, sum(runs))),
        ]
        return compare(f"`perf bench sched pipe` {title}", rounds, bounce, variants, "us", 0.2)

    yield from measure("on one CPU", on_cpu(-1), rounds.part(0.6))
    yield from measure("on any CPUs", [], rounds)


def compute(rounds: Rounds) -> Iterator[Row]:
    with stepper("compute", {}) as program:
        variants = [
            Variant("- recorded", lambda _: attached(program.pid, tasks=0), {"at_most": 1.01}),
            Variant(
                "- with no tracer, as a control", only_pause, {"at_least": 0.99, "at_most": 1.01}
            ),
        ]
        yield from compare(
            "A step of arithmetic on every CPU", rounds, program.step, variants, "us"
        )


def marked_up(rounds: Rounds, title: str, name: str, task: str, each: int) -> Iterator[Row]:
    """A library can do more once it finds a collector, so that is measured too."""
    with stepper(name) as program:
        variant = Variant(
            "- recorded",
            lambda runs: attached(program.pid, tasks=each * sum(runs), name=task),
            {"at_least": 0.99},
        )
        yield from compare(title, rounds.part(0.85), program.step, [variant])
        steps = max(1, int(0.04 / program.step(200)))

    def rate(env: dict[str, object] | None) -> float:
        with stepper(name, env) as fresh:
            fresh.step(steps // 4 + 1)
            return 1 / fresh.step(steps)

    got = rounds.interleave(lambda: {"dormant": rate(None)}, lambda: {"none": rate({})})
    yield Row("- with the collector dormant", "a second", got["dormant"], "without it", got["none"])


def onednn(rounds: Rounds) -> Iterator[Row]:
    """oneDNN marks a product on each of its two threads."""
    return marked_up(rounds, "oneDNN, products of 256 x 256", "matmul", "matmul", 2)


def openmp(rounds: Rounds) -> Iterator[Row]:
    return marked_up(rounds, "OpenMP, steps of a 512 x 512 stencil", "stencil", " parallel ", 1)
