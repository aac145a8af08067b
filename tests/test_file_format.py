# SPDX-License-Identifier: BSD-3-Clause
"""docs/file-format.md gives every kind and op the number and the name that the headers do."""

import re

import pytest

from harness import TOP


def declared(header, enum):
    body = re.search(rf"enum {enum} {{(.*?)}};", (TOP / header).read_text(), re.DOTALL)[1]
    pairs = re.findall(r"^\t[A-Z]+_(\w+) =\s+(\d+)", body, re.MULTILINE)
    assert len(pairs) == len(re.findall(r"^\t[A-Z]", body, re.MULTILINE))
    return {int(number): name.lower().replace("_", " ") for name, number in pairs}


def documented(heading):
    page = (TOP / "docs/file-format.md").read_text()
    names = {}
    for row in page.split(heading)[1].split("\n\n")[0].splitlines()[2:]:
        numbers, words = row.split("|")[1:3]
        first, *rest = map(int, re.findall(r"\d+", numbers))
        listed = range(first, rest[0] + 1) if " to " in numbers else (first, *rest)
        names.update(zip(listed, words.strip().lower().split(", "), strict=True))
    return names


@pytest.mark.parametrize(
    ("header", "enum", "heading"),
    [
        ("user/store/chunk.h", "chunk_kind", "| Kind | Name | Payload"),
        ("user/wire/record.h", "record_kind", "| Kind | Name | Further fields"),
        ("user/wire/batch.h", "name_kind", "| Name kind | Name"),
        ("user/wire/event.h", "event_op", "| Op | Name"),
    ],
)
def test_page_names_them_all(header, enum, heading):
    assert documented(heading) == declared(header, enum)
