# SPDX-License-Identifier: BSD-3-Clause
"""An argument reaches its task, whether or not it shares the time and the id of its begin."""

from string import ascii_lowercase

from harness import program, record

ROUNDS = 2000


def test_arguments_keep_their_tasks_values_and_order():
    trace = record(program("arguments"))
    expected = []
    for i in range(ROUNDS):
        outer, inner = [0, 2 * i + 1, 0], [0, 2 * i + 2, 0]
        expected += [
            ("outer", outer, "first", 1 << 58),
            ("inner", inner, "own", i),
            ("inner", inner, "text", ascii_lowercase[: 1 + i % 26]),
            ("outer", outer, "from_within", i),
            ("bare", None, "own", i),
            ("inner", None, "after_child", i),
        ]
    *found, late = trace.events("metadata")
    assert [(it["task"], it.get("id"), it["key"], it["value"]) for it in found] == expected
    (begin,) = trace.events("begin", name="long")
    assert late["time_ns"] - begin["time_ns"] >= 49_000_000
