# SPDX-License-Identifier: BSD-3-Clause
"""Files of each format version read as they did when they were made, but for added keys."""

import json
import lzma

import pytest

from harness import TOP, seatrace
from harness.trace import json_lines

SAMPLES = TOP / "tests/samples"
NAMES = ["flight.data", "kernel.data", "loss.data", "markup.data", "merged.data"]
VERSIONS = {"v1": [*NAMES, "folder"], "v2": [*NAMES, "forks.data", "server.data"]}


def without_additions(found, expected):
    if isinstance(found, dict) and isinstance(expected, dict):
        return {
            key: without_additions(found[key], expected[key]) for key in found if key in expected
        }
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return [without_additions(*pair) for pair in zip(found, expected, strict=True)]
    return found


def is_kept(found, expected):
    """Compares as text, since to Python true is 1."""
    kept = without_additions(found, expected)
    return json.dumps(kept, sort_keys=True) == json.dumps(expected, sort_keys=True)


def test_only_additions_pass():
    expected = {"a": [{"b": 1}]}
    assert is_kept({"a": [{"b": 1, "new": 2}], "new": 3}, expected)
    for rows in ([{"b": 2}], [{"b": True}], [{}], [], [{"b": 1}, {"b": 1}]):
        assert not is_kept({"a": rows}, expected)


@pytest.mark.parametrize("name", [f"{it}/{name}" for it in VERSIONS for name in VERSIONS[it]])
def test_reads_as_it_did(name):
    sample = SAMPLES / name
    for command in ("info", "report", "dump"):
        path = sample.with_suffix(f".{command}.json")
        packed = sample.with_suffix(f".{command}.json.xz")
        text = path.read_bytes() if path.exists() else lzma.decompress(packed.read_bytes())
        expected = json_lines(text.decode())
        if sample.is_dir():
            # That of the trace which the reader makes of the folder.
            expected[0].pop("size_bytes", None)
        found = json_lines(seatrace(command, "--json", sample).stdout)
        assert len(found) == len(expected) > 0
        for line, wanted in zip(found, expected, strict=True):
            assert is_kept(line, wanted), (command, line, wanted)
