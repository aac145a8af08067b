# SPDX-License-Identifier: BSD-3-Clause
"""systemd runs the flight recorder, with all of its sandbox."""

import json
import os
from pathlib import Path

import pytest

from harness import NOBODY, TOP, Server, Trace, run, seatrace_binary, start, wait_until
from harness.receiver import receiver

PACKAGE = TOP / "tools/package"
UNIT = "seatrace-flight.service"


@pytest.mark.only_in_guest
@pytest.mark.in_one_guest
@pytest.mark.patience(400)
def test_service_records_dumps_and_stops():
    """The guest has no init, so this is root's user manager, which can apply the same sandbox."""
    here = Path.cwd()
    here.chmod(0o755)
    (here / "units").mkdir()
    values = (f"BINDIR={seatrace_binary().parent}", f"SETTINGS={here}/settings")
    (here / "units" / UNIT).write_text(
        run(PACKAGE / "fill", PACKAGE / f"{UNIT}.in", *values).stdout
    )
    (here / "units/default.target").write_text("[Unit]\n")
    (here / "units/basic.target").write_text("[Unit]\n")
    defaults = (PACKAGE / "seatrace-flight.default").read_text()
    Path("settings").write_text(f'{defaults}SEATRACE_OPTIONS="--ready-fd 1"\n')
    (here / f"units/{UNIT}.d").mkdir()
    (here / f"units/{UNIT}.d/log.conf").write_text(
        f"[Service]\nStandardOutput=append:{here}/ready\nStandardError=append:{here}/log\n"
    )
    env = {"XDG_RUNTIME_DIR": here, "XDG_CONFIG_HOME": here, "XDG_STATE_HOME": here}
    env |= {"SYSTEMD_UNIT_PATH": here / "units", "SYSTEMD_IGNORE_CHROOT": 1}

    def systemctl(*arguments):
        return run("systemctl", "--user", *arguments, UNIT, env=env).stdout.strip()

    def is_ready():
        assert systemctl("show", "-P", "SubState") == "running", Path("log").read_text()
        return Path("ready").read_text()

    server = Server()
    # What init would have left, and the sandbox needs: these folders, and a /tmp to write to.
    for folder in ("system", "inaccessible/dir"):
        os.makedirs(f"/run/systemd/{folder}", exist_ok=True)
    script = "mount -t tmpfs tmpfs /tmp && exec /lib/systemd/systemd --user --log-target=console"
    manager = start("unshare", "--mount", "sh", "-c", script, env=env, stderr=None)
    wait_until(lambda: Path("systemd/private").exists() or manager.poll() is not None)
    systemctl("start")
    wait_until(is_ready)
    status = Path(f"/proc/{systemctl('show', '-P', 'MainPID')}/status").read_text()
    assert "Seccomp:\t2" in status

    server.emit("early", 100)
    later = Server()
    later.emit("late", 10)
    systemctl("kill", "--signal=USR2")
    wait_until(lambda: is_ready() and Path("seatrace/flight.data.1").exists())
    systemctl("stop")
    assert systemctl("show", "-P", "Result") == "success"
    dump = Trace(Path("seatrace/flight.data.1"))
    # The service also infers the requests that systemd serves.
    counts = {name: count for name, count in dump.counts.items() if not name.startswith("systemd:")}
    assert counts == {"early": 100, "late": 10}, (Path("log").read_text(), dump.info)
    assert Trace(Path("seatrace/flight.data")).info["complete"]

    # The same with the drop-in for fleets, whose user the guest lacks.
    drop_in = run(PACKAGE / "fill", PACKAGE / "otlp.conf.in", *values).stdout
    assert "\nUser=seatrace\n" in drop_in
    drop_in = drop_in.replace("\nUser=seatrace\n", f"\nUser={NOBODY.pw_name}\n")
    (here / f"units/{UNIT}.d/otlp.conf").write_text(drop_in)
    run("ip", "link", "set", "lo", "up")
    with receiver() as there:
        Path("settings").write_text(f"""{defaults}
            SEATRACE_OPTIONS="--ready-fd 1 --trigger stuck --over 100ms"
            OTEL_EXPORTER_OTLP_ENDPOINT={there.url}
            OTEL_EXPORTER_OTLP_PROTOCOL=http/json
        """)
        Path("ready").write_text("")
        run("systemctl", "--user", "daemon-reload", env=env)
        systemctl("start")
        wait_until(is_ready)
        recorder = Path(f"/proc/{systemctl('show', '-P', 'MainPID')}")
        assert f"Uid:\t{NOBODY.pw_uid}\t" in (recorder / "status").read_text()
        server.ask("begin", "stuck")
        wait_until(lambda: is_ready() and (there.requests or "failed" in Path("log").read_text()))
        assert "libcurl" not in (recorder / "maps").read_text()
        systemctl("stop")
    assert there.requests, Path("log").read_text()
    resources = json.loads(there.accepted[0])["resourceSpans"]
    spans = [span for it in resources for scope in it["scopeSpans"] for span in scope["spans"]]
    (span,) = (span for span in spans if not span["name"].startswith("systemd:"))
    assert span["name"] == "stuck"
    assert {"key": "seatrace.why.kind", "value": {"stringValue": "blocked"}} in span["attributes"]
