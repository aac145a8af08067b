# SPDX-License-Identifier: BSD-3-Clause
"""The names that a release fixes for ever: none may go, and none may appear by accident.

test_install.py has the collector's symbols, and test_samples.py the keys of the JSON.
"""

import re

import pytest

from harness import BUILD, TOP, collector, run
from test_manual import COMMANDS, options_of

pytestmark = pytest.mark.only_on_host

READING = "--from --to --pid --domain"
TARGETS = "-p --pid -a --all --cgroup -d --duration --no-children --user"
TARGETS += " -u --function --probe --probes --requests"
OPTIONS = {
    "record": f"""{TARGETS} -o --output -g --stacks -F --frequency -e --event --sched
        --sync --heap --start-paused --flight --trigger --over --cooldown --rotate --keep
        --on-dump --on-dump-timeout --metrics --buffer-size --ready-fd""",
    "report": f"""{READING} --tree --threads --by --histogram --counters --task --sort -n --limit
        --json --csv --html --command-line""",
    "why": f"{READING} --task -n --count --json",
    "diff": f"""{READING} --vs --fail-above --fail-slower-than --min-change --ignore-runnable
        --task --json""",
    "top": f"{TARGETS} -i --interval -n --iterations --domain --sort --json",
    "export": f"{READING} -o --output -f --format --graph --command-line --outliers --bookmark",
    "merge": "-o --output --clock",
    "dump": f"{READING} --json",
    "info": f"{READING} --json",
    "list": "--json",
    "doctor": "-p --pid --json",
}
HOOKS = {
    "functions": "__cyg_profile_func_enter __cyg_profile_func_exit",
    "malloc": "malloc calloc realloc free memalign aligned_alloc posix_memalign valloc pvalloc",
}
# Besides a slot for each call. Intel's library has the same.
STATIC_PART = """
    __itt__ittapi_global __itt_init_ittlib __itt_fini_ittlib __itt_get_collection_state
    __itt_release_resources __itt_set_error_handler __itt_mark_pt_region_begin
    __itt_mark_pt_region_end iJIT_GetNewMethodID iJIT_IsProfilingActive iJIT_NotifyEvent
"""
# The size of each argument, which is negative for a signed one.
PROBES = {
    "task_begin": "8 8",
    "task_end": "8",
    "marker": "8 8",
    "counter": "8 8 -8",
    "batch": "8",
    "sync": "",
    "heap": "",
}
VARIABLES = """
    INTEL_LIBITTNOTIFY32 INTEL_JIT_PROFILER32
    INTEL_LIBITTNOTIFY64 INTEL_JIT_PROFILER64 INTEL_ITTNOTIFY_GROUPS INTEL_SEA_SAVE_TO
    INTEL_SEA_RING INTEL_SEA_AUTOCUT INTEL_SEA_FILTER INTEL_SEA_FEATURES INTEL_SEA_VERBOSE
    KMP_FOR_TCHECK KMP_FOR_TPROFILE SEATRACE_DEBUG SEATRACE_READERS SEATRACE_TRACE_MARKER
    SEATRACE_FILE
"""
CPP_MACROS = """
    ITT_DOMAIN ITT_SCOPE ITT_SCOPE_TASK ITT_SCOPE_REGION ITT_SCOPE_TRACK ITT_FUNCTION_TASK ITT_ARG
    ITT_MARKER ITT_COUNTER ITT_SCOPE_TASK_ID ITT_ASYNC_TASK ITT_AWAIT
"""


def test_commands_and_options():
    expected = {name: {"-h", "--help", *words.split()} for name, words in OPTIONS.items()}
    assert {command: options_of(command) for command in COMMANDS} == expected


def test_help_names_every_long_option_that_is_parsed():
    source = "".join(path.read_text() for path in TOP.glob("user/cli/*.[ch]"))
    parsed = re.findall(r'"([a-z-]+)", (?:\w+_argument|(?:\'\w\', )?\.(?:flag|value))', source)
    assert set(parsed) == {"help", *re.findall(r"--([a-z-]+)", " ".join(OPTIONS.values()))}


@pytest.mark.parametrize("hook", HOOKS)
def test_symbols_of_a_hook(hook):
    symbols = run("nm", "-Dj", "--defined-only", BUILD / f"lib/libseatrace-{hook}.so").stdout
    assert set(symbols.split()) == set(HOOKS[hook].split())


@pytest.mark.parametrize("library", ["libittnotify.a", "libseatrace-ittnotify.a"])
def test_what_the_static_part_makes_a_library_export(library):
    table = run("readelf", "-sW", BUILD / "lib" / library).stdout
    visible = set(re.findall(r"(?:GLOBAL|WEAK) +DEFAULT +\d+ (\w+)", table))
    calls = re.findall(r"(?m)^[a-z].*?(\w+)\(", (TOP / "user/loader/entry_points.txt").read_text())
    assert len(calls) == 156
    assert visible == {*STATIC_PART.split(), *(f"__itt_{call}_ptr__3_0" for call in calls)}


def test_probes():
    notes = run("readelf", "-n", collector()).stdout
    found = re.findall(r"Provider: seatrace\n +Name: (\w+)\n.*\n +Arguments: (.*)", notes)
    assert len(found) == notes.count("Provider:") == len(PROBES)
    assert {name: " ".join(re.findall(r"(-?\d+)@", places)) for name, places in found} == PROBES


def test_variables_are_these_and_in_the_manual():
    source = "".join(path.read_text() for path in TOP.glob("user/**/*.[ch]"))
    source = source.replace('" POINTER_BITS', '64"')
    read = re.findall(r'"((?:INTEL|SEATRACE|KMP)_[A-Z_0-9]+)"', source)
    assert set(read) == set(VARIABLES.split())
    manual = "".join(path.read_text() for path in TOP.glob("docs/*.md"))
    assert [name for name in VARIABLES.split() if f"`{name}" not in manual] == []


def test_macros_of_the_cpp_header():
    defined = re.findall(r"#define (\w+)", (TOP / "include/itt_notify.hpp").read_text())
    public = {name for name in defined if not name.startswith(("ITT_DETAIL_", "SEATRACE_ITT_"))}
    assert public == set(CPP_MACROS.split())
