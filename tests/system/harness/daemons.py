# SPDX-License-Identifier: BSD-3-Clause
"""Debian's nginx, Redis and PostgreSQL, on loopback and with all their files in the test's folder.

    with daemons.redis() as redis:
        record("redis-cli", "-p", redis.port, "ping")

Each takes `prefix`, words to put before its command, such as those of a `seatrace record`.
"""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .processes import NOBODY, run, start, wait_until

HOST = "127.0.0.1"
DATABASE_USER = "postgres"
AS_NOBODY = ["setpriv", f"--reuid={NOBODY.pw_uid}", f"--regid={NOBODY.pw_gid}", "--clear-groups"]


@dataclass(frozen=True)
class Daemon:
    pid: int  # of the server's first process, even behind a prefix
    port: int
    folder: Path  # holds its output, as the file `log`

    @property
    def children(self) -> list[int]:
        """Its workers or backends."""
        listed = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text()
        return [int(pid) for pid in listed.split()]


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def new_folder(name: str) -> Path:
    """Belongs to nobody, as whom nginx's workers and PostgreSQL run."""
    Path.cwd().chmod(0o755)
    folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=Path.cwd()))
    shutil.chown(folder, NOBODY.pw_uid, NOBODY.pw_gid)
    folder.chmod(0o755)
    return folder


def text_of(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except FileNotFoundError:
        return ""


@contextlib.contextmanager
def running(
    command: Sequence[object],
    folder: Path,
    port: int,
    pid_file: Path,
    ready_line: str,
    ending: signal.Signals = signal.SIGTERM,
) -> Iterator[Daemon]:
    with open(folder / "log", "a") as log:
        process = start(*command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def wait_for(condition: Callable[[], object]) -> None:
        wait_until(lambda: process.poll() is not None or condition())
        assert process.returncode is None, text_of(folder / "log")

    # A connection to try the port would show in a trace as a request.
    wait_for(lambda: ready_line in text_of(folder / "log") and text_of(pid_file).strip())
    pid = int(text_of(pid_file).split()[0])
    handle = os.pidfd_open(pid)
    try:
        yield Daemon(pid, port, folder)
    finally:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(handle, ending)
        os.close(handle)
        process.wait()


@contextlib.contextmanager
def redis(*options: object, prefix: Sequence[object] = ()) -> Iterator[Daemon]:
    folder, port = new_folder("redis"), free_port()
    pid_file = folder / "pid"
    command = ["redis-server", "--bind", HOST, "--port", port, "--pidfile", pid_file, "--save", ""]
    with running([*prefix, *command, *options], folder, port, pid_file, "Ready to accept") as it:
        yield it


@contextlib.contextmanager
def nginx(
    server: str = "location / { return 200 ok; }", workers: int = 1, prefix: Sequence[object] = ()
) -> Iterator[Daemon]:
    """`server` is the inside of the server block. Files are served from the daemon's folder."""
    folder, port = new_folder("nginx"), free_port()
    spools = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off;
        user {NOBODY.pw_name} nogroup;
        worker_processes {workers};
        pid pid;
        error_log stderr notice;
        events {{}}
        http {{
            access_log off;
            {" ".join(f"{spool}_temp_path {spool};" for spool in spools)}
            server {{
                listen {HOST}:{port};
                root .;
                {server}
            }}
        }}
    """)
    command = [*prefix, "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with running(command, folder, port, folder / "pid", "start worker process ") as it:
        wait_until(lambda: len(it.children) == workers)
        yield it


def postgres_program(name: str) -> Path:
    """Of the newest version. Debian keeps these off the PATH."""
    versions = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
    return max(versions, key=lambda path: int(path.parts[-3]))


@contextlib.contextmanager
def postgres(
    settings: Mapping[str, object] | None = None, prefix: Sequence[object] = ()
) -> Iterator[Daemon]:
    """A new cluster, which trusts the user `postgres` and has a database of that name."""
    folder, port = new_folder("postgres"), free_port()
    data = folder / "data"
    initdb = [postgres_program("initdb"), "--no-sync", "--no-locale", "--auth=trust"]
    run(*AS_NOBODY, *initdb, "-U", DATABASE_USER, data, cwd=folder)
    command = [*prefix, *AS_NOBODY, postgres_program("postgres"), "-D", data]
    command += ["-h", HOST, "-p", port, "-k", folder]
    command += [f"--{name}={value}" for name, value in (settings or {}).items()]
    # SIGQUIT ends the backends at once, and still removes the shared memory.
    ready_line = "ready to accept connections"
    with running(command, folder, port, data / "postmaster.pid", ready_line, signal.SIGQUIT) as it:
        yield it


def psql(database: Daemon) -> list[object]:
    """The words that start a client, which prints bare values."""
    place = ["-h", HOST, "-p", database.port, "-U", DATABASE_USER]
    return [postgres_program("psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", *place]
