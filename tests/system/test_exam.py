# SPDX-License-Identifier: BSD-3-Clause
"""`why` passes tools/exam, and the exam fails answers that deserve it."""

import re
import runpy

import pytest

from harness import TOP, start

pytestmark = pytest.mark.stress

EXAM = TOP / "tools/exam"
KERNEL_FAMILIES = [
    *("children", "disk", "ipc", "locks", "memory", "network"),
    *("polling", "quota", "running", "tcp_timers", "timers"),
]
# One for each of the kernel's signals.
KERNEL_SAMPLE = [
    *("disk/cold_read", "memory/high", "network/tcp"),
    *("quota/siblings", "running/fault_storm", "timers/socket_expires"),
]


def sit(*arguments):
    """The grade of each scene, in an exam that was passed."""
    process = start(EXAM, *arguments)
    output, errors = process.communicate()
    assert process.returncode == 0, re.sub(r"(?m)^right .*\n", "", output) + errors
    return {name: grade for grade, name in re.findall(r"(?m)^(\w+|not run) +(\w+/\w+)", output)}


@pytest.mark.only_on_host
def test_host():
    grades = sit()
    # These need cgroup controllers that a host may have off. The guests run them.
    not_run = {name.split("/")[0] for name, grade in grades.items() if grade == "not run"}
    assert not_run <= {"disk", "memory", "quota"}
    assert list(grades.values()).count("right") >= 90


@pytest.mark.only_in_guest
@pytest.mark.on_many_cpus
@pytest.mark.patience(300)
def test_sample_in_guest():
    assert sit("--guest", *KERNEL_SAMPLE) == dict.fromkeys(KERNEL_SAMPLE, "right")


@pytest.mark.only_in_guest
@pytest.mark.lengthy
@pytest.mark.patience(1800)
def test_kernel_families_in_guest():
    assert "not run" not in sit("--guest", *KERNEL_FAMILIES).values()


def party(tid, task=None):
    return {"pid": tid, "tid": tid, "thread": "name", "task": task}


WORK = {"kind": "running", "reason": "work", "tid": 2, "task": "query", "by": None}
RIGHT_CAUSE = {
    **{"kind": "blocked", "reason": "thread", "ns": 99, "tid": 1, "task": None, "text": ""},
    **{"syscall": "read", "object": "tcp 127.0.0.1:80", "by": party(2, "query"), "chain": [WORK]},
}


@pytest.mark.only_on_host
@pytest.mark.parametrize(
    ("change", "grade"),
    [
        ({}, "right"),
        ({"reason": "interrupt", "by": None, "chain": []}, "vague"),
        ({"syscall": None}, "vague"),
        ({"object": None}, "vague"),
        ({"chain": []}, "vague"),
        ({"ns": 30}, "vague"),
        ({"reason": "timer", "by": None, "chain": []}, "wrong"),
        ({"kind": "runnable"}, "wrong"),
        ({"by": party(3)}, "wrong"),
        ({"by": party(2, "vacuum")}, "wrong"),
        ({"syscall": "write"}, "wrong"),
        ({"object": "tcp 127.0.0.1:81"}, "wrong"),
        ({"chain": [WORK | {"kind": "blocked", "reason": "disk"}]}, "wrong"),
    ],
)
def test_grading(change, grade):
    exam = runpy.run_path(str(EXAM))
    truth = exam["Truth"](
        reason="thread",
        syscall="read",
        object=":80",
        culprit="database",
        culprit_task="query",
        root_reason="work",
    )
    roles = {1: "server", 2: "database", 3: "bystander"}
    grader = exam["Grader"](exam["Take"](truth, roles, set(roles), [1] * 9 + [100]))
    instance = {"name": "request", "tid": 1, "duration_ns": 100, "typical_ns": 1}
    grader.check({"instances": [instance | {"causes": [RIGHT_CAUSE | change]}]})
    assert grader.grade == grade
