# SPDX-License-Identifier: BSD-3-Clause
"""The tasks that probes make."""

from collections import defaultdict

from .trace import Json, Trace


def tasks(trace: Trace) -> list[tuple[str, int, Json]]:
    """The name, depth and own arguments of each whole task, in the order of their ends."""
    stacks: defaultdict[int, list[Json]] = defaultdict(list)
    found = []
    for event in trace.events("begin", "metadata", "end"):
        if event.get("domain", "").startswith("seatrace."):
            continue
        stack = stacks[event["tid"]]
        if event["type"] == "begin":
            stack.append({})
        elif event["type"] == "metadata":
            stack[-1][event["key"]] = event["value"]
        else:
            arguments = stack.pop()
            if not event["cut"]:
                found.append((event["name"], event["depth"], arguments))
    return found
