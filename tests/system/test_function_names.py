# SPDX-License-Identifier: BSD-3-Clause
"""The recorder finds a program's symbols through the program's own view of the files."""

import os
import signal

from harness import attach, collector, program, start, wait_until


def test_process_that_has_lost_its_root_but_is_no_zombie_yet():
    parent = start(program("half_dead"), env={"INTEL_LIBITTNOTIFY64": collector()})
    parent.stdout.readline()
    recorder = attach(parent.pid)
    recorder.process.send_signal(signal.SIGSTOP)
    print(file=parent.stdin, flush=True)
    child = int(parent.stdout.readline())
    wait_until(lambda: not os.path.exists(f"/proc/{child}/root"))
    recorder.process.send_signal(signal.SIGCONT)
    assert recorder.stop().counts == {"last_words": 1}
    parent.communicate()
