# SPDX-License-Identifier: BSD-3-Clause
"""Includes point one way: as the table in docs/architecture.md allows."""

import re
from graphlib import TopologicalSorter

import pytest

from harness import TOP

ROWS = re.findall(
    r"^\| `(?:user/)?(\w+)` \| .* \|(.*)\|$", (TOP / "docs/architecture.md").read_text(), re.M
)
MAY_INCLUDE = {folder: set(re.findall(r"\w+", allowed)) for folder, allowed in ROWS}
FOLDERS = [TOP / "bpf", TOP / "include", *sorted(TOP.glob("user/*"))]


def beneath(folder):
    return {folder}.union(*(beneath(lower) for lower in MAY_INCLUDE[folder]))


def test_the_table_has_every_folder_and_no_cycle():
    order = TopologicalSorter(MAY_INCLUDE).static_order()
    assert set(order) == set(MAY_INCLUDE) == {folder.name for folder in FOLDERS}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_includes(folder):
    for source in folder.rglob("*.[ch]"):
        included = set(re.findall(r'^#include "(?:\.\./)*(\w+)/', source.read_text(), re.M))
        assert (included & set(MAY_INCLUDE)) - beneath(folder.name) == set(), source
