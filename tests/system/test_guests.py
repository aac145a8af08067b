# SPDX-License-Identifier: BSD-3-Clause
"""The system tests pass on Debian's kernels too. Each guest boots once."""

import re

import pytest

from harness.guests import Guest

MARKED = "also_in_guest or only_in_guest"
# Without tsc=reliable, 6.1 keeps time by the HPET, and the collector needs its other clock.
GUESTS = [
    Guest("6.1-one-of-8-offline", "6.1", 8, "maxcpus=7 tsc=reliable", "on_many_cpus"),
    Guest("6.1-preempt", "6.1", 2, "preempt=full", f"({MARKED}) and not in_one_guest"),
    Guest("6.12", "6.12", 2, "tsc=reliable", "in_one_guest or on_many_cpus"),
    Guest("newest", "newest", 2, "tsc=reliable", "on_many_cpus"),
    pytest.param(Guest("6.1", "6.1", 2, "tsc=reliable"), marks=pytest.mark.lengthy),
]


@pytest.mark.second_tier
@pytest.mark.patience(3 * 3600)
@pytest.mark.parametrize("guest", GUESTS, ids=lambda guest: guest.name)
def test_kernel(guest_runs, guest):
    output, console = guest_runs.wait(guest)
    print(re.sub(r"(?m)^.* PASSED .*\n", "", output))
    release = re.search(r"^(\d+)\.(\d+)\b", output, re.M)
    if guest.kernel == "newest":
        assert (int(release[1]), int(release[2])) >= (7, 2)
    else:
        assert release[0] == guest.kernel
    assert re.fullmatch(r"[1-9]\d* passed, 0 failed", output.splitlines()[-1])
    assert not re.search(r"WARNING: CPU|BUG:|Oops", console), console
