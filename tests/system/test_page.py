# SPDX-License-Identifier: BSD-3-Clause
"""`report --html`: the data in the page, and what Chromium makes of it."""

import itertools
import json
import os
import signal
from pathlib import Path

import pytest

from harness import Server, attach, program, record, seatrace
from harness.browser import chromium

PAGE = Path("report.html")
DATA_TAG = '<script type="application/json" id="data">'
# Each name, and how it is shown.
AWKWARD = {
    "</script><img src=x>": "</script><img src=x>",
    "<!--<script>": "<!--<script>",
    "=1+1": "=1+1",
    'a"b\\': 'a"b\\',
    "two\nlines": "two\\nlines",
    "\x1b[31mred": "\\x1b[31mred",
    "&amp; caf\xe9 \u202eleft": "&amp; caf\xe9 \\u202eleft",
}
ROW_NAMES = "tbody:not([hidden]) th code"
PATTERN = "getComputedStyle(it).backgroundImage.split('(')[0] + getComputedStyle(it).boxShadow"


def write_page(trace, *options):
    """Returns the data in it."""
    assert seatrace("report", trace.path, "--html", PAGE, *options).stdout == ""
    data, end = PAGE.read_text().split(DATA_TAG)[1].split("<", 1)
    assert end.startswith("/script>")
    return json.loads(data)


def held_up(*options):
    return record(program("causes"), "preempted-holder", options=options)


@pytest.fixture(scope="module")
def running_browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(running_browser):
    yield running_browser
    running_browser.evaluate("0")
    assert running_browser.complaints() == []
    assert running_browser.requests() == [PAGE.resolve().as_uri()]


def test_data_is_that_of_report_and_why():
    trace = held_up()
    data = write_page(trace)
    for row, reported in zip(data["tasks"], trace.report, strict=True):
        bins = row.pop("bins")
        assert sum(count for _, _, count in bins) == reported["count"]
        assert not bins or bins[-1][0] <= reported["max_ns"] < bins[-1][1]
        assert row.items() <= reported.items()
    for instance in data["instances"]:
        assert instance.pop("lanes")[0]["tid"] == instance["tid"]
    why = json.loads(seatrace("why", trace.path, "--json", "-n", 8).stdout)
    assert data["instances"] == why["instances"]
    assert data["trace"]["lost"] == trace.info["lost"]


def test_size_is_bounded():
    trace = record(program("page_names"), 6000, "<\xe9" * 300, options=["--buffer-size", "32M"])
    data = write_page(trace)
    assert PAGE.stat().st_size < 5 << 20
    assert (len(data["tasks"]), data["tasks_left_out"]) == (1000, 5001)
    assert all(row["name"].endswith("\u2026") for row in data["tasks"])
    flame = data["flames"][0]
    boxes = 1 + sum(row["total_ns"] > 0 for row in trace.report)
    assert (len(flame["rows"]), flame["left_out"]) == (4000, boxes - 4000)


def test_wrong_usage_leaves_no_page():
    trace = record(program("page_names"), 0, "work")
    for option in ("--json", "--csv", "--tree", "--counters"):
        assert "--html" in seatrace("report", trace.path, "--html", PAGE, option, status=2).stderr
    assert "overwrite" in seatrace("report", trace.path, "--html", trace.path, status=1).stderr
    seatrace("report", "missing.data", "--html", PAGE, status=1)
    assert not PAGE.exists()


@pytest.mark.second_tier
def test_leads_with_the_answer(browser):
    instances = write_page(held_up())["instances"]
    worst = next(instance for instance in instances if instance["outlier"])
    browser.open(PAGE)
    assert browser.each("h1 code") == [worst["name"]]
    cause = worst["causes"][0]["text"].replace("`", "")
    assert browser.each("#answer p")[0].lower() == cause.lower() + "."
    for number, instance in enumerate(instances, 1):
        if len(instances) > 1:
            browser.click(f".choice:nth-child({number})")
        assert browser.each(".causes .state") == [cause["kind"] for cause in instance["causes"]]
        assert browser.each(".lane code") == [lane["thread"] for lane in instance["lanes"]]
        drawn = browser.each(".track > :not(.task)", "it.className")
        assert drawn == [it[2] for lane in instance["lanes"] for it in lane["stretches"] if it[1]]


@pytest.mark.second_tier
def test_table(browser):
    trace = held_up()
    tasks = trace.report
    write_page(trace)
    browser.open(PAGE)
    assert browser.each(ROW_NAMES) == [task["name"] for task in tasks]
    assert browser.each(".row > :nth-child(2)") == [f"{task['count']:,}" for task in tasks]

    longest = {task["name"]: task["max_ns"] for task in tasks}
    browser.click('[title="The longest"]')
    assert [longest[name] for name in browser.each(ROW_NAMES)] == sorted(longest.values())[::-1]
    browser.press("Enter")
    assert [longest[name] for name in browser.each(ROW_NAMES)] == sorted(longest.values())

    browser.press("Tab")
    assert browser.each(":focus") == ["Spread"]

    browser.click("#tasks input")
    browser.press(*"REQU")
    assert browser.each(ROW_NAMES) == ["request"]
    browser.click("tbody:not([hidden]) button")
    bars = browser.each(".details .histogram > *", "parseInt(it.title)")
    assert sum(bars) == trace.row("request")["count"]


@pytest.mark.second_tier
def test_timeline_zooms(browser):
    write_page(held_up())
    browser.open(PAGE)

    def in_view():
        value, unit, *_ = browser.each(".range")[0].split()
        return float(value) * {"\xb5s": 1e-3, "ms": 1, "s": 1e3}[unit]

    whole = in_view()
    browser.drag(".track", 0.25, 0.75)
    assert in_view() == pytest.approx(whole / 2, rel=0.02)
    browser.press("+")
    assert in_view() == pytest.approx(whole / 4, rel=0.02)
    ticks = browser.each(".timeline .axis > *", "it.textContent + it.style.left")
    browser.press("ArrowRight")
    assert browser.each(".timeline .axis > *", "it.textContent + it.style.left") != ticks
    browser.press("0", "-")
    assert in_view() == whole


@pytest.mark.second_tier
def test_flame_graph_zooms(browser):
    write_page(record(program("page_names"), 1, "left", "right"))
    browser.open(PAGE)

    def full_width():
        return browser.each('.frame[style*="width: 100%"]')

    assert full_width() == ["all"]
    browser.click('.frame[title^="left"]')
    assert full_width() == ["all", "left"]
    browser.press("Escape", "ArrowDown", "ArrowRight", "Enter")
    assert full_width() == ["all", "right"]
    browser.press("Escape")
    browser.click("#flames input")
    browser.press(*"left")
    assert browser.each(".match") == ["left", "0 left"]


@pytest.mark.second_tier
def test_names_stay_text(browser):
    data = write_page(record(program("page_names"), 0, *AWKWARD))
    assert {task["name"] for task in data["tasks"]} == set(AWKWARD)
    browser.open(PAGE)
    assert sorted(browser.each(ROW_NAMES)) == sorted(AWKWARD.values())
    assert sorted(browser.each(".frame")[1:]) == sorted(AWKWARD.values())
    assert len(data["instances"]) == len(AWKWARD)
    for number, instance in enumerate(data["instances"], 1):
        browser.click(f".choice:nth-child({number})")
        for selector in ("#slow h3 code", ".lane code", ".task"):
            assert browser.each(selector)[0] == AWKWARD[instance["name"]]
    assert browser.each("script, img", "it.type") == ["module", "application/json"]


@pytest.mark.second_tier
def test_dark_and_narrow(browser):
    write_page(record(program("page_names"), 2, "long" * 100))
    browser.open(PAGE, width=360, scheme="dark")
    assert browser.each("html", "it.scrollWidth <= it.clientWidth") == [True]
    assert browser.each("html", "getComputedStyle(it).colorScheme") == ["dark"]
    browser.click("#theme")
    assert browser.each("html", "getComputedStyle(it).colorScheme") == ["light"]
    assert len(set(browser.each("#tasks .legend i", PATTERN))) == 4


@pytest.mark.second_tier
def test_says_what_is_missing(browser):
    trace = record(program("page_names"), 1200, "work")
    trace.path.write_bytes(trace.path.read_bytes()[:-1])
    write_page(trace)
    browser.open(PAGE)
    assert "The 201 with the smallest totals are left out" in browser.each("#tasks")[0]
    assert "cut off" in browser.each("#warnings")[0]

    write_page(trace, "--domain", "none")
    browser.open(PAGE)
    assert browser.each("h1") == ["No whole task to explain"]
    assert "--domain none" in browser.each("#warnings")[0]
    assert browser.each(ROW_NAMES) == []


@pytest.mark.second_tier
def test_stacks_lie_under_their_tasks(browser):
    flames = write_page(held_up("-g", "-F", 999))["flames"]
    browser.open(PAGE)
    assert browser.each("#flames h3") == ["Tasks", "On a CPU", "Blocked"]
    for flame in flames[1:]:
        rows = flame["rows"]
        assert rows[0][3] == sum(ns for depth, _, _, ns in rows if depth == 1)
        request = [row[:3] for row in rows].index([1, "request", "task"])
        below = itertools.takewhile(lambda row: row[0] > 1, rows[request + 1 :])
        assert "function" in {kind for _, _, kind, _ in below}
        browser.click(f'#flame-{flame["of"]} [title^="request:"]')
        assert browser.each(f"#flame-{flame['of']} .function")


@pytest.mark.second_tier
def test_warns_of_loss(browser):
    server = Server()
    server.emit("work", 0)
    recorder = attach(server.pid, options=["--buffer-size", "256K"])
    recorder.process.send_signal(signal.SIGSTOP)
    os.waitpid(recorder.process.pid, os.WUNTRACED)
    server.emit("work", 200_000)
    recorder.process.send_signal(signal.SIGCONT)
    trace = recorder.stop()
    write_page(trace)
    browser.open(PAGE)
    assert f"lost {trace.info['lost']['itt']:,} ITT events" in browser.each("#warnings")[0]
