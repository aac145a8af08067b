# SPDX-License-Identifier: BSD-3-Clause
"""The tests that depend on the kernel pass on Debian's kernels too. Each boots once."""

import re
from pathlib import Path

import pytest

from harness import TOP, run


@pytest.mark.second_tier
@pytest.mark.patience(900)
@pytest.mark.parametrize(("kernel", "arguments"), [("6.1", "preempt=full"), ("6.12", "")])
def test_kernel(kernel, arguments):
    guest = (TOP / "tools/guest", "--kernel", kernel, "--append", arguments)
    selection = "--guest -m 'also_in_guest or only_in_guest' tests/system"
    tests = f"uname -r && exec /usr/bin/python3 -B -m pytest -q {selection} 2>&1"
    with open("output", "w+") as output:
        try:
            run(*guest, "--scratch", Path.cwd(), "sh", "-c", tests, cwd=TOP, stdout=output)
        finally:
            print(text := Path(output.name).read_text())
    assert text.startswith(f"{kernel}.")
    assert re.fullmatch(r"[1-9]\d* passed, 0 failed", text.splitlines()[-1])
    console = Path("console.log").read_text(errors="replace")
    assert not re.search(r"WARNING: CPU|BUG:|Oops", console), console
