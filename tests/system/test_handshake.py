# SPDX-License-Identifier: BSD-3-Clause
"""The collector serves the static part of every ITT release, and keeps no pointer into it."""

import pytest

from harness import program, record

RELEASES = ["2015", "3.18", "3.20", "3.24.0", "3.24.1", "3.24.2", "3.25.4", "3.26.0", "3.26.3"]


@pytest.mark.parametrize(
    ("scenario", "rounds"),
    [("one-global", 1), ("two-globals", 2), ("freed-lists", 1), ("second-init", 2)],
)
def test_every_release(scenario, rounds):
    each_release = f'for release; do "$0" "$release" {scenario} || exit; done'
    trace = record("sh", "-xc", each_release, program("handshake"), *RELEASES)

    rows = {(row["domain"], row["name"]): row["count"] for row in trace.report}
    names = ["early first", "early second", "late"]
    assert rows == {("test", name): rounds * len(RELEASES) for name in names}
    # A counter is known by its name, so a second round adds to the first.
    samples = trace.events("counter", name="early counter")
    assert [event["value"] for event in samples] == [7, 14][:rounds] * len(RELEASES)
    # Counters have had units since 3.24.2.
    units = [event.get("unit") for event in samples]
    assert units == [None] * 5 * rounds + ["bytes"] * 4 * rounds
