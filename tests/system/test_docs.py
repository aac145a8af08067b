# SPDX-License-Identifier: BSD-3-Clause
"""The README and the docs agree with the program and with each other."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, TOP, run, seatrace, seatrace_binary
from test_manual import COMMANDS, options_of

pytestmark = pytest.mark.only_on_host

README = TOP / "README.md"
PAGES = {path: path.read_text() for path in [README, *sorted(TOP.glob("docs/*.md"))]}
OPTION = r"(?<![^\s\[|])(-[a-zA-Z]\b(?!-)|--[a-z][\w-]*)"
REFERENCE = {
    "record": ["recording", "always-on"],
    "report": ["report", "reading"],
    "why": ["why", "reading"],
    "diff": ["report", "reading"],
    "top": ["top"],
    "export": ["export"],
    "merge": ["merge"],
    "dump": ["reading"],
    "info": ["reading"],
    "list": ["doctor"],
    "doctor": ["doctor"],
}
# Those of other programs, where a page gives them without the program's name.
FOREIGN = {
    "bindings": "--no-index --no-build-isolation",
    "in-other-tracers": "-c",
    "merge": "-t -l -N -R --ts-diff -C -k --header --ns --switch-events --sample-cpu",
    "seapi": "--memory --ring --cuts --bindir --ssh",
    "testing": "--guest --quick --scratch",
}


def prose(text):
    return re.sub(r"^```.*?^```", "", text, flags=re.M | re.S)


def code(text):
    """Each span of code, and each line of a block."""
    fenced = "".join(re.findall(r"^```\w*\n(.*?)^```", text, re.M | re.S))
    indented = "".join(re.findall(r"^ {4}(.*\n)", prose(text), re.M))
    spans = re.findall(r"`([^`]+)`", re.sub(r"^ {4}.*", "", prose(text), flags=re.M))
    lines = (fenced + indented).replace("\\\n", "").splitlines()
    return [" ".join(piece.split()) for piece in lines + spans]


def anchors(text):
    headings = re.findall(r"^#+ (.*)", prose(text), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(PAGES[page]))


@pytest.fixture(scope="module")
def options():
    return {command: options_of(command) for command in COMMANDS}


def test_links_and_anchors_resolve():
    broken = []
    for page in PAGES:
        for path, anchor in links(page):
            target = Path(os.path.normpath(page.parent / path)) if path else page
            if not target.exists() or (anchor and anchor not in anchors(PAGES[target])):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_tables_are_whole():
    broken = []
    for page, text in PAGES.items():
        for table in re.findall(r"(?:^\|.*\n)+", prose(text), re.M):
            rows = table.splitlines()
            widths = {len(re.findall(r"(?<!\\)\|", row)) for row in rows}
            if len(rows) < 3 or set(rows[1]) - set("|-:") or len(widths) > 1:
                broken.append(f"{page.name}: {rows[0]}")
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - {TOP / path for path, _ in links(README)} == {README}


def test_named_source_files_exist():
    pieces = [piece for text in PAGES.values() for piece in code(text)]
    named = re.findall(r"(?<![\w/.-])(?:user|tools|tests|bpf)/[\w/.*-]*[\w*]", " ".join(pieces))
    assert len(named) > 20
    assert [path for path in named if not any(TOP.glob(path))] == []


def test_every_option_is_on_the_page_of_its_command(options):
    missing = []
    for command in COMMANDS:
        text = "".join(PAGES[TOP / f"docs/{page}.md"] for page in REFERENCE[command])
        given = set(re.findall(OPTION, " ".join(code(text)))) | {"-h", "--help"}
        missing += [f"{command} {option}" for option in sorted(options[command] - given)]
    assert missing == []


def test_every_option_in_the_docs_exists(options):
    anywhere = set().union(options_of("-h"), *options.values())
    commands = "|".join(COMMANDS)
    wrong, checked = [], 0
    for page, text in PAGES.items():
        for piece in code(text):
            found = re.search(rf"(?:^|seatrace )({commands})(| .*?)(?: -- | \| |$)", piece)
            if found:
                known, words = options[found[1]], found[2]
            elif re.match(r"--?[a-zA-Z][\w-]*( |$)", piece):
                known, words = anywhere | set(FOREIGN.get(page.stem, "").split()), piece
            else:
                continue
            given = re.findall(OPTION, words)
            checked += len(given)
            wrong += [f"{page.name}: {each} in {piece}" for each in given if each not in known]
    assert checked > 200
    assert wrong == []


def test_help_has_one_layout():
    for command in ["-h", *COMMANDS]:
        text = seatrace("help", command).stdout
        assert re.fullmatch(r"Usage: .*?\n\n[A-Z]\w+s\b.*\nOptions:\n.*\nExamples:\n.*", text, re.S)
        assert [line for line in text.splitlines() if len(line) > 80] == []
        assert re.findall(r"^ {2,6}-.*  [a-z].*", text, re.M) == []


@pytest.mark.parametrize("page", ["README.md", "docs/getting-started.md"])
def test_commands_run(page):
    """In a copy of the tree, with the example as the reader's program."""
    Path("build/examples").mkdir(parents=True)
    Path("build/bin").symlink_to(seatrace_binary().parent)
    for copy in ("build/examples/shop", "program"):
        shutil.copy(BUILD / "examples/shop", copy)
    command = r"^ {4}(?:\$ )?(?:sudo )?((?:build/|tools/|make).*?)(?: +#.*)?$"
    ran = []
    for line in re.findall(command, PAGES[TOP / page], re.M):
        if line.startswith("make"):
            run(*line.split(), "--dry-run", "-C", TOP, f"O={BUILD}")
        elif line.startswith("tools/"):  # one runs this test, and test_reading.py runs the other
            assert line in ("tools/demo", "tools/test")
        else:
            result = run("sh", "-c", line)
            assert " why" not in line or "` took " in result.stdout
            ran.append(line.split()[1])
    assert {"record", "why", "report", "export"} <= set(ran)
