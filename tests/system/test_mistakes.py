# SPDX-License-Identifier: BSD-3-Clause
"""What a new user gets wrong does no harm, and is answered with the way to do it."""

import re
import shutil
from pathlib import Path

import pytest

from harness import program, record, run, seatrace, seatrace_binary


@pytest.fixture
def trace():
    return shutil.move(record(program("endings"), "_exit").path, "seatrace.data")


def test_no_output_replaces_a_trace(trace):
    content = Path(shutil.copy(trace, "server.data")).read_bytes()
    for command in ("report --html", "export -o", "export -f sqlite -o"):
        said = seatrace(*command.split(), "server.data", status=1).stderr
        assert "server.data, which is a trace" in said
        assert Path("server.data").read_bytes() == content
    Path("page.html").write_text("SEA")
    seatrace("report", "--html", "page.html")
    assert "<html" in Path("page.html").read_text()


def test_export_warns_of_a_name_that_promises_another_format(trace):
    assert "did you mean -f chrome?" in seatrace("export", "-o", "out.json").stderr
    assert "did you mean -f sqlite?" in seatrace("export", "-o", "out.db").stderr
    for arguments in ("-o out.pftrace", "-o out", "-f chrome -o out.json", "-f perfetto -o out.db"):
        assert "warning" not in seatrace("export", *arguments.split()).stderr


@pytest.mark.parametrize(
    ("line", "status", "advice"),
    [
        ("why checkout", 1, "if 'checkout' is a task, put --task before it"),
        ("why a.data checkout", 2, "goes after --task"),
        ("export a.data out.json", 2, "goes after -o"),
        ("report a.data b.data", 2, "'seatrace merge' joins several"),
        ("./server", 2, "put 'record --' before it"),
        ("reprot", 2, "did you mean 'report'?"),
        ("wyh", 2, "did you mean 'why'?"),
        ("foo", 2, "unknown command 'foo'\n"),
    ],
)
def test_advice(line, status, advice):
    assert advice in seatrace(*line.split(), status=status).stderr


def test_diff_says_what_to_do_about_no_tasks(trace):
    assert "check the filters" in seatrace("diff", trace, trace, "--task", "none").stderr


def test_version_is_also_a_command():
    assert seatrace("version").stdout == seatrace("--version").stdout


@pytest.mark.parametrize("name", ["seatrace.data", "it's $HOME.data", "-n.data"])
def test_the_suggested_command_can_be_pasted(name):
    summary = seatrace("record", "-o", name, "--", program("endings"), "_exit").stderr
    (command,) = re.findall(r"next: (seatrace why.*)", summary)
    shown = run("/bin/sh", "-c", command, env={"PATH": seatrace_binary().parent}).stdout
    assert "`work` took" in shown
