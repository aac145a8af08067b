# SPDX-License-Identifier: BSD-3-Clause
"""What a task costs the thread that emits it, under seatrace and its peers."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from rounds import Figures, Rounds
from rows import Row
from running import PROGRAMS, Run, expect_count, remove, run, size_of
from tracers import (
    attached,
    check,
    record,
    record_unchecked,
    record_with_lttng,
    record_with_uftrace,
    run_with_tracy,
    save_to,
)
from windows import stepper

from harness import Trace, collector

PAIRS = 5_000_192  # a multiple of eight names on 64 threads
TASKS = 2_000_000  # with arguments
LTTNG_TASKS = 500_000  # its traces take long to count
TRACE = Path("trace")


def work(program: str = "pairs", tasks: int = PAIRS, threads: int = 1) -> list[object]:
    return [PROGRAMS / program, tasks, threads]


def floor() -> Figures:
    return {"floor": float(run(PROGRAMS / "floor").output)}


def costs(name: str, result: Run, tasks: int = PAIRS) -> Figures:
    size = size_of(TRACE)
    remove(TRACE)
    return {
        name: float(result.output),
        f"cpu {name}": result.cpu_seconds * 1e9 / tasks,
        f"bytes {name}": size / tasks,
    }


def recorded(name: str, program: str = "pairs", threads: int = 1) -> Figures:
    return costs(name, record(TRACE, *work(program, PAIRS, threads), tasks=PAIRS))


def recorded_with_loss(tasks: int, events: int, *command: object) -> Figures:
    """For loads that can outrun the recorder. Their loss is a figure, and must be exact."""
    result = record_unchecked(TRACE, *command)
    trace = Trace(TRACE)
    lost = trace.info["lost"]["itt"]
    expect_count("the trace, with its loss,", trace.info["itt_events"] + lost, events)
    if not trace.info["lost_events"]:
        check(trace, tasks)
    return {"lost": 100 * lost / events, **costs("seatrace", result, tasks)}


def loss_row(percents: list[float]) -> Row:
    return Row("- events lost, in the worst run", "%", [max(percents)], at_most=0, is_single=True)


def under_lttng(program: str) -> Figures:
    result = record_with_lttng(TRACE.resolve(), *work(program, LTTNG_TASKS), tasks=LTTNG_TASKS)
    return costs("lttng", result, LTTNG_TASKS)


def under_tracy(program: str, tasks: int) -> Figures:
    return {"tracy": float(run_with_tracy(*work(program, tasks)).output)}


def pair(rounds: Rounds) -> Iterator[Row]:
    got = rounds.interleave(
        floor,
        lambda: recorded("1"),
        lambda: recorded("2", threads=2),
        lambda: recorded("64", threads=64),
        lambda: recorded("intel", "pairs-intel"),
        lambda: recorded("nvtx", "pairs-nvtx"),
        lambda: {"folder": float(save_to(Path("folder"), *work(), tasks=PAIRS).output)},
    )
    row = partial(Row, unit="ns", base_name="floor", base=got["floor"])
    yield Row("The floor: two reads of the CPU's counter", "ns", got["floor"])
    yield row("A bare pair", values=got["1"], at_most=1.2)
    yield row("- with 2 threads", values=got["2"], at_most=1.2)
    yield row("- with 64 threads", values=got["64"], at_most=1.2)
    yield row("- through Intel's static part", values=got["intel"])
    yield Row("- through NVTX, with a registered name", "ns", got["nvtx"], "ITT", got["1"], 1.5)
    yield row("- through `INTEL_SEA_SAVE_TO`", values=got["folder"], at_most=2)


def peers(rounds: Rounds) -> Iterator[Row]:
    got = rounds.interleave(
        lambda: recorded("seatrace"),
        lambda: costs("uftrace", record_with_uftrace(TRACE, *work("pairs-uftrace"), tasks=PAIRS)),
        lambda: under_lttng("pairs-lttng"),
        lambda: under_tracy("pairs-tracy", PAIRS),
    )
    ours, cpu = ("seatrace", got["seatrace"]), got["cpu seatrace"]
    yield Row("A bare pair under Tracy", "ns", got["tracy"], *ours, at_least=1)
    yield Row("- under uftrace", "ns", got["uftrace"], *ours, at_least=1)
    yield Row("- under LTTng-UST", "ns", got["lttng"], *ours, at_least=8)
    yield Row(
        "Application and recorder CPU, per pair", "ns", cpu, "uftrace", got["cpu uftrace"], 0.25
    )
    yield Row("- uftrace", "ns", got["cpu uftrace"])
    yield Row("- LTTng-UST", "ns", got["cpu lttng"])
    yield Row("File size, per pair", "B", got["bytes seatrace"], at_most=3)
    yield Row("- uftrace", "B", got["bytes uftrace"])
    yield Row("- LTTng-UST", "B", got["bytes lttng"])


def arguments(rounds: Rounds) -> Iterator[Row]:
    got = rounds.interleave(
        floor,
        lambda: recorded_with_loss(TASKS, 4 * TASKS, *work("arguments", TASKS)),
        lambda: under_lttng("arguments-lttng"),
        lambda: under_tracy("arguments-tracy", TASKS),
    )
    title = "A task with an id, a parent, a number and a short string"
    yield Row(title, "ns", got["seatrace"], "floor", got["floor"], 2.5)
    yield loss_row(got["lost"])
    yield Row("- under Tracy", "ns", got["tracy"], "seatrace", got["seatrace"], at_least=1)
    yield Row("- under LTTng-UST", "ns", got["lttng"], "seatrace", got["seatrace"], at_least=1)


def irregular(rounds: Rounds) -> Iterator[Row]:
    got = rounds.part(0.85).interleave(
        floor, lambda: recorded_with_loss(PAIRS, 3 * PAIRS, PROGRAMS / "irregular", PAIRS)
    )
    yield Row("The irregular load, per task", "ns", got["seatrace"], "floor", got["floor"], 1.8)
    yield loss_row(got["lost"])
    yield Row("- file size", "B", got["bytes seatrace"])
    percentiles = record(TRACE, PROGRAMS / "calls", PAIRS, tasks=PAIRS).output.split()
    titles = ("One call, with a read of the counter: median", "- p99.9", "- p99.99")
    for title, value in zip(titles, percentiles, strict=True):
        yield Row(title, "ns", [float(value)], is_single=True)


def dormant(rounds: Rounds) -> Iterator[Row]:
    def unrecorded(name: str, program: str = "pairs") -> Figures:
        result = run(*work(program, 2 * PAIRS), env={"INTEL_LIBITTNOTIFY64": collector()})
        return {name: float(result.output)}

    def beside_a_target() -> Figures:
        with stepper("paced") as target, attached(target.pid, tasks=0):
            return unrecorded("bystander")

    got = rounds.interleave(
        floor,
        beside_a_target,
        lambda: unrecorded("ours"),
        lambda: unrecorded("intel", "pairs-intel"),
        lambda: unrecorded("lttng", "pairs-lttng"),
    )
    yield Row("A dormant pair", "ns", got["ours"], "LTTng-UST", got["lttng"], 2)
    yield Row(
        "- while another process is recorded", "ns", got["bystander"], "dormant", got["ours"], 2
    )
    yield Row("- through Intel's static part", "ns", got["intel"], "floor", got["floor"], 0.2)
    yield Row("- LTTng-UST", "ns", got["lttng"])
