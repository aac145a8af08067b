# SPDX-License-Identifier: BSD-3-Clause
"""The rules of a run: two tiers, no skips, no hangs, and one closing line."""

import signal

import pytest

DEFAULT_PATIENCE_S = 180
GUEST_PATIENCE = 2  # times as long

pytest.register_assert_rewrite("harness")
pytest_plugins = ["harness.retakes"]


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the second tier")
    parser.addoption("--stress", action="store_true", help="also run the hard cases in bulk")
    parser.addoption("--quick", action="store_true", help="leave out what CI has no time for")
    parser.addoption("--guest", action="store_true", help="this machine may be changed at will")


def guest_of(item):
    return item.callspec.params["guest"] if "guest" in getattr(item, "fixturenames", ()) else None


def is_wanted(item, options):
    if item.get_closest_marker("second_tier") and not options.all:
        return False
    if item.get_closest_marker("stress") and not (options.stress or options.all or options.guest):
        return False
    if item.get_closest_marker("only_on_host" if options.guest else "only_in_guest"):
        return False
    return not (options.quick and item.get_closest_marker("lengthy"))


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[it for it in items if not is_wanted(it, config.option)])
    items[:] = [item for item in items if is_wanted(item, config.option)]
    items.sort(key=lambda item: bool(guest_of(item)))


@pytest.fixture(scope="session")
def guest_runs(request):
    from harness.guests import GuestRuns

    guests = filter(None, map(guest_of, request.session.items))
    runs = GuestRuns(guests, request.config.option.quick)
    yield runs
    runs.end()


@pytest.fixture(scope="session", autouse=True)
def quick_guests_start_first(request):
    """A whole run waits for the host's tests, since some need their guest to have a core."""
    if request.config.option.quick:
        request.getfixturevalue("guest_runs")


@pytest.fixture(autouse=True)
def watchdog(request):
    marker = request.node.get_closest_marker("patience")
    seconds = marker.args[0] if marker else DEFAULT_PATIENCE_S
    seconds *= GUEST_PATIENCE if request.config.option.guest else 1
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


def pytest_exception_interact(node, report):
    """A guest takes half an hour to come to its summary."""
    if node.config.option.guest:
        print(f"\n{report.longreprtext}", flush=True)
