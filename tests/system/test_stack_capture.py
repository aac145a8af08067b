# SPDX-License-Identifier: BSD-3-Clause
"""What stacks depend on: the kernel's limit on samples, and its names for mappings."""

from pathlib import Path

from harness import program, record, run, seatrace_binary

LIMIT = "/proc/sys/kernel/perf_event_max_sample_rate"


def record_under(limit, *command, status=0):
    """A file of the test's own stands in for the limit."""
    Path("limit").write_text(f"{limit}\n")
    script = f'mount --bind limit {LIMIT} && exec "$@"'
    ours = [seatrace_binary(), "record", "-o", "out", "-F", 1000, "--", *command]
    return run("unshare", "--mount", "sh", "-c", script, "sh", *ours, status=status).stderr


def test_a_rate_above_the_limit_is_refused():
    assert "no more than 750 samples a second" in record_under(750, "true", status=125)


def test_a_limit_that_falls_gets_a_warning():
    assert "samples are missing" not in record_under(1000, "true")
    assert "samples are missing" in record_under(1000, "sh", "-c", "echo 750 > limit")


def test_code_on_the_heap_is_in_no_file():
    trace = record(program("stacks"), "itt-jit", "heap", options=["-g"])
    stacks = ([frame["function"] for frame in event["stack"]] for event in trace.events("blocked"))
    callers = {stack[stack.index("nap") + 1] for stack in stacks if "nap" in stack}
    assert callers == {"first", "second"}
