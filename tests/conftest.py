# SPDX-License-Identifier: BSD-3-Clause
"""The rules of a run: two tiers, no skips, no hangs, and one closing line."""

import signal

import pytest

DEFAULT_PATIENCE_S = 180

pytest.register_assert_rewrite("harness")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the second tier")
    parser.addoption("--guest", action="store_true", help="this machine may be changed at will")


def pytest_collection_modifyitems(config, items):
    for marker, option in (("second_tier", "--all"), ("only_in_guest", "--guest")):
        if not config.getoption(option):
            unwanted = [item for item in items if item.get_closest_marker(marker)]
            config.hook.pytest_deselected(items=unwanted)
            items[:] = [item for item in items if item not in unwanted]
    items.sort(key=lambda item: "guest" in getattr(item, "fixturenames", ()))


@pytest.fixture(scope="session", autouse=True)
def guest_runs(request):
    """Guests start with the first test, and the last tests wait for them."""
    from harness.guests import GuestRuns

    waiting = [item for item in request.session.items if "guest" in item.fixturenames]
    runs = GuestRuns(item.callspec.params["guest"] for item in waiting)
    yield runs
    runs.end()


@pytest.fixture(autouse=True)
def watchdog(request):
    marker = request.node.get_closest_marker("patience")
    seconds = marker.args[0] if marker else DEFAULT_PATIENCE_S
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"hung for {seconds} s"))
    signal.alarm(seconds)
    yield
    signal.alarm(0)


def count(config, *outcomes):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    return sum(len(stats.get(outcome, [])) for outcome in outcomes)


def count_failed(config):
    return count(config, "failed", "error", "skipped", "xfailed", "xpassed")


def pytest_sessionfinish(session):
    if count_failed(session.config) and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_unconfigure(config):
    if config.pluginmanager.has_plugin("terminalreporter"):
        print(f"{count(config, 'passed')} passed, {count_failed(config)} failed")
