# SPDX-License-Identifier: BSD-3-Clause
"""`top`: as JSON, as tables, and on a terminal."""

import fcntl
import json
import os
import pty
import signal
import termios
from collections import Counter
from pathlib import Path

import pytest

from harness import Server, program, seatrace, seatrace_binary, start, wait_until

ENTER, LEAVE, HOME = "\033[?1049h", "\033[?1049l", "\033[H"
NASTY = "a\nb\033[2J\033]0;x\a"
SPELLED = r"a\nb\x1b[2J\x1b]0;x"


def top(*arguments, **options):
    return start(seatrace_binary(), "top", "-i", "100ms", *arguments, **options)


def counts(intervals):
    total = Counter()
    for interval in intervals:
        for row in interval["tasks"]:
            total[row["name"]] += row["count"]
    return total


def parse(text):
    return [json.loads(line) for line in text.splitlines()]


def next_with(process, key):
    while not (interval := json.loads(process.stdout.readline()))[key]:
        pass
    return interval


class Terminal:
    """`top` on a pseudo-terminal of its own."""

    def __init__(self, *arguments, prefix=()):
        self.master, self.slave = pty.openpty()
        termios.tcsetwinsize(self.slave, (24, 120))
        self.modes = termios.tcgetattr(self.slave)
        self.unread = b""
        self.process = start(
            *(*prefix, seatrace_binary(), "top", "-i", "100ms", *arguments),
            env={"TERM": "xterm", "NO_COLOR": "1"},
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **dict.fromkeys(["stdin", "stdout", "stderr"], self.slave),
        )

    def read_to(self, text):
        while text.encode() not in self.unread:
            self.unread += os.read(self.master, 65536)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def frame_with(self, *texts):
        while True:
            frame = self.read_to(HOME).replace("\033[K", "").replace("\033[J", "")
            if all(text in frame for text in texts):
                return frame.replace("\r", "")

    def press(self, keys):
        os.write(self.master, keys.encode())

    def is_restored(self):
        return termios.tcgetattr(self.slave) == self.modes


def test_counts_add_up_over_intervals_and_children():
    server = Server()
    process = top("--json", "-p", server.pid)
    intervals = [json.loads(process.stdout.readline())]
    for turn in range(20):
        server.emit("work", 5000)
        server.ask("fork", f"child{turn}", 7)
        intervals.append(json.loads(process.stdout.readline()))
    server.quit()
    intervals += parse(process.stdout.read())
    assert process.wait() == 0
    assert counts(intervals) == {"work": 100_000} | {f"child{turn}": 7 for turn in range(20)}
    assert [i["from_ns"] for i in intervals] == [n * 10**8 for n in range(len(intervals))]
    for interval in intervals:
        assert not any(interval["lost"].values())
        length = interval["to_ns"] - interval["from_ns"]
        for row in interval["tasks"]:
            states = ("running", "runnable", "blocked", "unknown")
            assert sum(row[f"{state}_ns"] for state in states) == row["total_ns"]
            assert row["per_second"] == pytest.approx(row["count"] * 1e9 / length)


def test_command_and_domain():
    command = ("--", program("endings"), "_exit")
    assert counts(parse(seatrace("top", "--json", *command).stdout)) == {"work": 1000}
    assert not counts(parse(seatrace("top", "--json", "--domain", "no*", *command).stdout))
    assert "1,000" in seatrace("top", "-i", "1h", *command).stdout
    assert "ITT" not in seatrace("top", "--", "sh", "-c", "exit 3", status=3).stderr


def test_open_task_ages_and_then_ends():
    server = Server()
    process = top("--json", "-p", server.pid)
    process.stdout.readline()
    server.ask("begin", "stuck")
    first, _, last = (next_with(process, "open")["open"][0] for _ in range(3))
    assert (last["name"], last["tid"], last["state"]) == ("stuck", server.pid, "blocked")
    assert last["open_ns"] - first["open_ns"] == 2 * 10**8
    server.ask("end", "stuck")
    (row,) = next_with(process, "tasks")["tasks"]
    assert row["count"] == 1
    assert row["max_ns"] >= last["open_ns"]
    assert row["blocked_ns"] > 10**8


def test_loss_is_shown():
    server = Server()
    process = top("--json", "-p", server.pid)
    process.stdout.readline()
    process.send_signal(signal.SIGSTOP)
    server.emit("flood", 3_000_000)
    process.send_signal(signal.SIGCONT)
    server.quit()
    intervals = parse(process.stdout.read())
    lost = sum(interval["lost"]["itt"] for interval in intervals)
    assert lost > 0
    # A gap can leave a begin or an end on each side of it without its partner.
    assert 0 <= 6_000_000 - lost - 2 * counts(intervals)["flood"] < 100


def test_ways_to_stop():
    server = Server()
    common = ("top", "-i", "100ms", "-p", server.pid)
    assert seatrace(*common, "-n", 3).stdout.count("0 ended, 0 open, no events lost") == 3
    assert len(parse(seatrace(*common, "--json", "-d", "250ms").stdout)) >= 2
    assert seatrace("top", "-i", "100ms", "-n", 1, "--", "sleep", "1000").stdout
    process = top("-p", server.pid)
    process.stdout.close()
    assert process.wait() == 0


@pytest.mark.parametrize("bad", ["-i 1ms", "-n 0", "--sort size", "-d soon", "-p x"])
def test_bad_options(bad):
    assert bad.split()[1] in seatrace("top", *bad.split(), "--", "true", status=2).stderr


def test_names_stay_text():
    command = ("--", program("named_tasks"), NASTY)
    assert counts(parse(seatrace("top", "--json", *command).stdout)) == {NASTY: 1}
    table = seatrace("top", *command).stdout
    assert SPELLED in table
    assert "\033" not in table
    terminal = Terminal(*command, "stay")
    frame = terminal.frame_with("OPEN FOR").removeprefix(ENTER)
    assert frame.count(SPELLED) >= 3  # the thread, the domain and the name
    assert "\033" not in frame


def test_keys_and_resizing():
    terminal = Terminal("--", program("named_tasks"), "zebra", "repeat")
    frame = terminal.frame_with("[t total]", "zebra", "brief")
    assert frame.index("zebra") < frame.index("brief")
    terminal.press("\033[15~p")
    terminal.read_to("[paused]")
    terminal.press("n")
    paused = terminal.read_to("[n name]").split(HOME)[-1].splitlines()[0]
    termios.tcsetwinsize(terminal.slave, (5, 70))
    terminal.read_to(HOME)
    terminal.press("n")
    lines = terminal.frame_with().split("\n")
    assert lines[0] in paused
    assert len(lines) <= 5
    assert max(map(len, lines)) == 70
    termios.tcsetwinsize(terminal.slave, (24, 120))
    terminal.press("p")
    frame = terminal.frame_with("p pause", "DOMAIN", "zebra", "brief")
    assert frame.index("brief") < frame.rindex("zebra")
    assert not terminal.is_restored()
    terminal.press("q")
    terminal.read_to(LEAVE)
    terminal.read_to("events lost")
    assert terminal.is_restored()
    assert terminal.process.wait() == 0


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM])
def test_signal_restores_the_terminal(how):
    terminal = Terminal("-p", Server().pid)
    terminal.read_to("events lost")
    terminal.process.send_signal(how)
    terminal.read_to(LEAVE)
    assert terminal.process.wait() == (0 if how in (signal.SIGINT, signal.SIGTERM) else -how)
    assert terminal.is_restored()


def test_suspend_restores_the_terminal():
    script = '"$@"; echo "stopped $(jobs -p)."; read line; fg'
    terminal = Terminal("-p", Server().pid, prefix=("bash", "-mc", script, "bash"))
    terminal.read_to("events lost")
    terminal.press("\032")
    terminal.read_to(LEAVE)
    terminal.read_to("stopped ")
    stat = Path(f"/proc/{terminal.read_to('.')}/stat")
    wait_until(lambda: stat.read_text().split()[2] == "T")
    assert terminal.is_restored()
    terminal.press("\n")
    terminal.read_to(ENTER)
    terminal.read_to("events lost")
    terminal.press("q")
    terminal.read_to(LEAVE)
    assert terminal.process.wait() == 0
