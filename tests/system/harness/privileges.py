# SPDX-License-Identifier: BSD-3-Clause
"""Runs commands as nobody, with chosen capabilities."""

from pathlib import Path

from .processes import NOBODY

HAS_UPROBE_LINKS = b"\0bpf_uprobe_multi_link\0" in Path("/sys/kernel/btf/vmlinux").read_bytes()
# The fewest with which this kernel records.
LEAST = ["bpf", "perfmon"] if HAS_UPROBE_LINKS else ["sys_admin"]


def nobody_with(*capabilities: str) -> list[str]:
    """The words to put before a command."""
    listed = ",".join(["-all", *(f"+{name}" for name in capabilities)])
    user = [f"--reuid={NOBODY.pw_uid}", f"--regid={NOBODY.pw_gid}", "--clear-groups"]
    return ["setpriv", *user, f"--inh-caps={listed}", f"--ambient-caps={listed}"]
