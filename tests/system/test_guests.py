# SPDX-License-Identifier: BSD-3-Clause
"""The tests that depend on the kernel pass on Debian's kernels too. Each guest boots once."""

import re

import pytest

from harness.guests import Guest

MARKED = "also_in_guest or only_in_guest"
GUESTS = {
    "6.1-preempt": Guest("6.1", 2, "preempt=full", f"({MARKED}) and not in_one_guest"),
    "6.1-one-of-8-offline": Guest("6.1", 8, "maxcpus=7", "on_many_cpus"),
    "6.12": Guest("6.12", 2, "", MARKED),
}


@pytest.mark.second_tier
@pytest.mark.patience(900)
@pytest.mark.parametrize("guest", GUESTS.values(), ids=GUESTS)
def test_kernel(guest_runs, guest):
    output, console = guest_runs.wait(guest)
    print(output)
    assert re.search(rf"^{re.escape(guest.kernel)}\.\d", output, re.M)
    assert re.fullmatch(r"[1-9]\d* passed, 0 failed", output.splitlines()[-1])
    assert not re.search(r"WARNING: CPU|BUG:|Oops", console), console
