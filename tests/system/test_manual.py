# SPDX-License-Identifier: BSD-3-Clause
"""The man pages and the completion, which both come from --help, say what the program does."""

import os
import pty
import re
from pathlib import Path

import pytest

from harness import TOP, program, record, run, seatrace, seatrace_binary, start

pytestmark = pytest.mark.only_on_host

COMPLETION = TOP / "tools/package/completion.sh"
COMMANDS = re.findall(r'\{ "(\w+)", \w+_main,', (TOP / "user/cli/main.c").read_text())


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("man")
    run(TOP / "tools/package/man-pages", seatrace_binary(), folder, "/usr/share/doc/seatrace")
    return folder


def options_of(command):
    found = re.findall(
        r"^ {2,6}(?:(-\w)\b,? ?)?(--[\w-]+)?", seatrace("help", command).stdout, re.M
    )
    return {name for names in found for name in names if name}


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_page_is_valid_and_has_every_word_of_the_help(pages, command):
    page = pages / f"seatrace-{command}.1".replace("-.", ".")
    assert run("mandoc", "-Tlint", "-Wwarning", page).stdout == ""
    shown = re.sub(".\b", "", run("mandoc", "-Tascii", "-Owidth=500", page).stdout)
    words = iter(re.sub(r"seatrace-(\w+)\(1\)", r"\1", shown).split())
    text = re.sub(
        r"^Usage:|^[A-Z][a-z ]*:$", "", seatrace("help", command or "-h").stdout, flags=re.M
    )
    assert [word for word in text.split() if word not in words] == []
    tags = " ".join(re.findall(r"^\.TP\n\\fB(\\-.*?)\\fR", page.read_text(), re.M))
    assert set(re.findall(r"-[\w-]+", tags.replace("\\", ""))) == options_of(command or "-h")


def complete(line):
    script = """. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _seatrace "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"
    """
    result = run("bash", "-c", script, COMPLETION, seatrace_binary(), *line.split(" "))
    assert result.stderr == ""
    return set(result.stdout.split())


def test_commands_and_options_complete():
    assert complete("") == complete("help ") == {"help", *COMMANDS}
    assert complete("--v") == {"--version"}
    for command in COMMANDS:
        assert complete(f"{command} -") == options_of(command)


def test_values_complete():
    Path("a.data").touch()
    for line in ("why ", "report --json ", "record -o ", "export --output ", "record -- cat "):
        assert complete(line) == {"a.data"}, line
    assert complete("record -d ") == complete("diff --fail-above ") == set()
    assert f"1,{os.getpid()}" in complete("record -p 1,")
    assert "nobody" in complete("record --user nob")


def test_offered_values_are_accepted():
    trace = record(program("endings"), "_exit").path
    listed = re.search(r"One of: (.*?)\.", " ".join(seatrace("help", "export").stdout.split()))[1]
    assert complete("export -f ") == set(listed.split(", "))
    lines = ("export --graph", "merge --clock", "record --sched", "top --sort", "report --sort")
    for line in lines:
        values = complete(f"{line} ")
        assert len(values) >= 3
        for value in values:
            seatrace(*line.split(), value, "--help")
    for line in ("report --sort", "top --sort", "record --sched", "merge --clock"):
        listed = re.search("takes (.*), not", seatrace(*line.split(), "?", status=2).stderr)[1]
        assert complete(f"{line} ") == set(re.split(", | or ", listed))
    for value in complete("report --sort "):
        seatrace("report", trace, "--sort", value)


@pytest.mark.parametrize(
    "library",
    [
        "/dev/null",
        pytest.param("/usr/share/bash-completion/bash_completion", marks=pytest.mark.second_tier),
    ],
)
def test_tab_in_an_interactive_bash(library):
    Path("my trace.data").touch()
    Path("rc").write_text(f". {library}; . '{COMPLETION}'; set -o emacs; unset HISTFILE")
    typed = {
        "exp\tmy\t--form\tsql\t": "export|my trace.data|--format|sqlite",
        "record --sched=ta\t--hea\t-- sha256su\t": "record|--sched=target|--heap|--|sha256sum",
    }
    ours, theirs = pty.openpty()
    env = {"PATH": f"{seatrace_binary().parent}:/usr/bin:/bin", "INPUTRC": "/dev/null"}
    shell = start("bash", "--rcfile", "rc", "-i", env=env, stdin=theirs, stderr=theirs)
    for keys, words in typed.items():
        # Control-A goes back to the start, to print the line instead of running it.
        os.write(ours, f"seatrace {keys}\x01printf '%s|' \x05; echo\n".encode())
        assert shell.stdout.readline() == f"seatrace|{words}|\n"
    os.close(ours)
    os.close(theirs)
