# SPDX-License-Identifier: BSD-3-Clause
"""`report --html`: the data in the page, and what Chromium makes of it."""

import itertools
import json
import os
import shlex
import signal
from pathlib import Path

import pytest

from harness import Server, attach, program, record, seatrace
from harness.browser import chromium
from harness.ftrace_text import APP, GZIP, IDLE, RSYNC, imported, line, mark, switch, wake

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
ROW_NAMES = "#tasks tbody:not([hidden]) th code"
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
        bins, columns = row.pop("bins"), row.pop("columns")
        assert sum(each[2] for each in bins) == reported["count"]
        assert not bins or bins[-1][0] <= reported["max_ns"] == bins[-1][1]
        if reported["count"] > 1:
            assert sum(each[1] for each in columns) == reported["count"]
            assert max(each[4] for each in columns) == bins[-1][4] == reported["max_ns"]
        assert row.items() <= reported.items()
    listed = data["instances"][: data["listed"]]
    for instance in listed:
        assert instance.pop("lanes")[0]["tid"] == instance["tid"]
    why = json.loads(seatrace("why", trace.path, "--json", "-n", 8).stdout)
    assert (listed, data["tails"]) == (why["instances"], why["tails"])
    assert data["threads"] == trace.section("threads")
    assert data["trace"]["lost"] == trace.info["lost"]


def test_size_is_bounded():
    trace = record(program("page_names"), 6000, "<\xe9" * 300, options=["--buffer-size", "32M"])
    data = write_page(trace)
    assert PAGE.stat().st_size < 5 << 20
    assert (len(data["tasks"]), data["tasks_left_out"]) == (1000, 5001)
    assert all(row["name"].endswith("\u2026") for row in data["tasks"])
    flame = data["flames"][0]
    boxes = 2 + sum(row["total_ns"] > 0 for row in trace.report)
    assert (len(flame["rows"]), flame["left_out"]) == (4000, boxes - 4000)


def test_wrong_usage_leaves_no_page():
    trace = record(program("page_names"), 0, "work")
    for option in ("--json", "--csv", "--tree", "--counters"):
        assert "--html" in seatrace("report", trace.path, "--html", PAGE, option, status=2).stderr
    assert "overwrite" in seatrace("report", trace.path, "--html", trace.path, status=1).stderr
    seatrace("report", "missing.data", "--html", PAGE, status=1)
    assert not PAGE.exists()


@pytest.mark.second_tier
def test_each_listed_instance_is_explained(browser):
    data = write_page(held_up())
    instances = data["instances"][: data["listed"]]
    worst = next(instance for instance in instances if instance["outlier"])
    browser.open(PAGE)
    assert browser.each("h1 code") == [worst["name"]]
    assert worst["causes"][0]["text"].replace("`", "").lower() in browser.each("#answer")[0].lower()
    for number, instance in enumerate(instances, 1):
        browser.click(f".choice:nth-child({number})")
        assert browser.each(".causes .state") == [cause["kind"] for cause in instance["causes"]]
        assert browser.each(".lane code") == [lane["thread"] for lane in instance["lanes"]]
        drawn = browser.each(".thread .track > :not(.task)", "it.className")
        assert drawn == [it[2] for lane in instance["lanes"] for it in lane["stretches"] if it[1]]
        path = browser.each(".path .track > :not(.task)", "it.className")
        assert path == [leg["kind"] for leg in instance["path"] if leg["ns"]]


@pytest.mark.second_tier
def test_table(browser):
    trace = held_up()
    tasks = trace.report
    write_page(trace)
    browser.open(PAGE)
    assert browser.each(ROW_NAMES) == [task["name"] for task in tasks]
    assert browser.each("#tasks .row > :nth-child(2)") == [f"{task['count']:,}" for task in tasks]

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
    browser.click("#tasks tbody:not([hidden]) button")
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
        boxes = browser.each('.frame[style*="width: 100%"]', "[it.offsetTop, it.textContent]")
        return [name for _, name in sorted(boxes)]

    assert full_width() == ["all", "page_names"]
    browser.click('.frame[title^="left"]')
    assert full_width() == ["all", "page_names", "left"]
    browser.press("ArrowUp", "Enter", "ArrowDown", "ArrowRight", "Enter")
    assert full_width() == ["all", "page_names", "right"]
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
    assert sorted(browser.each(".frame")[2:]) == sorted(AWKWARD.values())
    assert len(data["instances"]) == len(AWKWARD)
    for number, instance in enumerate(data["instances"], 1):
        browser.click(f".choice:nth-child({number})")
        for selector in ("#slow h3 code", ".lane code", ".thread .task"):
            assert browser.each(selector)[0] == AWKWARD[instance["name"]]
    assert browser.each("script, img", "it.type") == ["module", "application/json"]


@pytest.mark.second_tier
def test_dark_and_narrow(browser):
    write_page(record(program("page_names"), 2, "long" * 100))
    browser.open(PAGE, width=360, scheme="dark")
    assert browser.each("html", "it.scrollWidth <= it.clientWidth") == [True]
    assert browser.each("html", "getComputedStyle(it).colorScheme") == ["dark"]
    assert browser.each("#theme") == ["Theme: dark"]
    browser.click("#theme")
    assert browser.each("#theme") == ["Theme: light"]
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
    assert browser.each("h1 code") == ["page_names"]
    assert "--domain none" in browser.each("#warnings")[0]
    assert browser.each(ROW_NAMES) == []


@pytest.mark.second_tier
def test_stacks_lie_under_their_tasks(browser):
    flames = write_page(held_up("-g", "-F", 999))["flames"]
    browser.open(PAGE)
    assert browser.each("#flames h3") == ["Tasks", "On a CPU", "Blocked"]
    for flame in flames[2:]:
        rows = flame["rows"]
        assert rows[0][3] == sum(ns for depth, _, _, ns in rows if depth == 1)
        request = [row[:3] for row in rows].index([2, "request", "task"])
        below = itertools.takewhile(lambda row: row[0] > 2, rows[request + 1 :])
        assert "function" in {kind for _, _, kind, _ in below}
        browser.click(f'#flame-{flame["of"]} [title^="request:"]')
        assert browser.each(f"#flame-{flame['of']} .function")
    browser.click("#flame-blocked input")
    browser.press(*"[kernel]")
    assert browser.each("#flame-blocked .readout")[0].endswith("100.0%")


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


def with_tail(name="request", slow=16):
    """Of 1 ms requests, some wait 20 ms behind gzip, and the slowest waits 300 ms for rsync."""
    lines, at = [switch(0, IDLE, "R", APP)], 1
    for number in range(12 * slow):
        lines += [line(at, APP, f"tracing_mark_write: C|100|depth|{number}"), mark(at, name)]
        if number == 7:
            lines += [switch(at, APP, "S", RSYNC), wake(at + 300, RSYNC, APP)]
            lines.append(switch(at := at + 300, RSYNC, "S", APP))
        elif number % 12 == 0:
            lines += [switch(at, APP, "R", GZIP), switch(at := at + 20, GZIP, "R", APP)]
        lines.append(mark(at + 1))
        at += 2
    return imported(*lines)


def is_in_view(browser, selector):
    """Whether its middle is on the screen, with nothing over it."""
    check = """(box => it.contains(document.elementFromPoint(
        box.x + box.width / 2, box.y + box.height / 2)))(it.getBoundingClientRect())"""
    return browser.each(selector, check)[0]


def test_a_long_tail_has_a_timeline_of_its_milder_part():
    lines, at = [switch(0, IDLE, "R", APP)], 1
    for rival, count, ms in ((None, 1000, 0), (GZIP, 200, 10), (RSYNC, 100, 40)):
        for _ in range(count):
            waiting = [switch(at, APP, "R", rival), switch(at + ms, rival, "S", APP)] if ms else []
            lines += [mark(at, "request"), *waiting, mark(at + ms + 1)]
            at += ms + 2
    data = write_page(imported(*lines))
    assert [group["count"] for group in data["tails"][0]["groups"]] == [200, 100]
    lanes = [data["instances"][place]["lanes"] for place in data["examples"][0]]
    assert [each[1]["thread"] for each in lanes] == ["gzip", "rsync"]


@pytest.mark.second_tier
def test_leads_with_the_tail(browser):
    write_page(with_tail())
    browser.open(PAGE)
    assert browser.each("h1") == ["request was slow 17 times in 192"]
    common, slowest = browser.each("#answer p")
    assert common.startswith("16 of 17 slow ones waited for a CPU behind gzip")
    assert slowest.startswith("The slowest took 301 ms")
    assert "rsync" in slowest
    assert browser.each(".lane code") == ["app", "gzip"]
    browser.click("#answer p:last-child button")
    assert browser.each(".lane code") == ["app", "rsync"]


@pytest.mark.second_tier
def test_a_bar_leads_to_an_instance(browser):
    (task,) = write_page(with_tail("it's slow"))["tasks"]
    browser.open(PAGE)
    browser.click("#tasks tbody button")
    assert browser.each(".details .histogram > :last-child", "it.title")[0].endswith("to 301 ms")
    assert browser.each(".counter p") == ["depth, up to 191"]
    for bar, ms in [
        (".details .histogram > :last-child", "301"),
        (".trend > :first-child", "21.0"),
    ]:
        browser.click(bar)
        assert f"took {ms} ms" in browser.each("#slow h3")[0]
        assert is_in_view(browser, "#slow h3")

    # A typical one is not explained in the page.
    browser.click(".trend > :last-child")
    _, *command = shlex.split(browser.each("kbd")[0])
    (instance,) = json.loads(seatrace(*command, "--json").stdout)["instances"]
    assert [instance["start_ns"], instance["duration_ns"]] == task["columns"][-1][3:]
    browser.press("ArrowLeft")
    assert browser.each(".trend > :nth-last-child(2)", "it === document.activeElement") == [True]


@pytest.mark.second_tier
def test_path_crosses_threads(browser):
    data = write_page(record(program("page_relay")))
    browser.open(PAGE)
    number = [instance["name"] for instance in data["instances"]].index("job") + 1
    browser.click(f".choice:nth-child({number})")
    lanes = browser.each(".thread code")
    assert {"page_relay", "worker"} <= set(lanes)
    bottoms = browser.each(".thread .track", "it.getBoundingClientRect().bottom")
    (drawn,) = browser.each(".timeline path", "it.getBoundingClientRect().toJSON()")
    ends = sorted(bottoms[lanes.index(name)] for name in ("page_relay", "worker"))
    assert [drawn["top"], drawn["bottom"]] == pytest.approx(ends, abs=5)
    assert browser.each("#flame-unnested .frame") == ["all", "page_relay", "job"]


@pytest.mark.second_tier
def test_without_markup_it_leads_with_the_processes(browser):
    lines = [switch(0, IDLE, "R", APP), switch(20, APP, "R", GZIP), switch(30, GZIP, "S", APP)]
    write_page(imported(*lines, switch(35, APP, "S", IDLE)))
    browser.open(PAGE)
    assert browser.each("h1") == ["app ran for 25.0 ms, the busiest of 2 processes"]
    assert browser.each("#answer p") == ["It was runnable for 10.0 ms, 10.0 ms of it behind gzip."]
    assert browser.each("section:not([hidden]) h2")[0] == "Processes"
    browser.click("#processes tbody button")
    assert browser.each("#processes .causes li > div") == ["behind gzip"]


@pytest.mark.second_tier
def test_deep_flame_graph_by_keyboard(browser):
    lines = [mark(0, "a narrow one"), mark(1), *(mark(1, f"level {n}") for n in range(80))]
    write_page(imported(*lines, *[mark(9)] * 80))
    browser.open(PAGE)
    browser.click(".frame")
    browser.press(*["ArrowDown"] * 3)
    assert browser.each("#flames .readout")[0].startswith("level 1:")
    browser.each(".frame", "it.dispatchEvent(new PointerEvent('pointerenter'))")
    assert browser.each("#flames .readout")[0].startswith("level 1:")
    box = browser.each("#flames .readout", "it.getBoundingClientRect().toJSON()")[0]
    assert 0 <= box["top"] < box["bottom"] <= 900


@pytest.mark.second_tier
def test_long_table_on_a_phone(browser):
    long = "very long " * 300 + "name"
    names = ["Zebra", "apple", "Mango", *(f"row {number}" for number in range(60))]
    lines = [each for at, name in enumerate(names) for each in (mark(at, name), mark(at + 1))]
    write_page(imported(*lines, mark(100, long), mark(200)))
    browser.open(PAGE, width=360)
    assert browser.each("#answer", "it.offsetHeight")[0] < 300
    assert browser.each("h1 code", "it.title") == [long]
    assert browser.each("#tasks tbody button > span", "it.title")[0].startswith(long)

    browser.click("#tasks thead button")
    assert browser.each(ROW_NAMES) == ["apple", "Mango", *names[3:], long, "Zebra"]
    browser.each("#tasks .scroller", "(it.scrollIntoView(), it.scrollTo(9999, 9999))")
    assert is_in_view(browser, "#tasks thead th:last-child")
    assert is_in_view(browser, "#tasks tbody:last-child th")
    browser.click("#tasks input")
    browser.press(*"mango ")
    assert browser.each(ROW_NAMES) == ["Mango"]
