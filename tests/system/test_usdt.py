# SPDX-License-Identifier: BSD-3-Clause
"""--probe and --probes: USDT probes become tasks and markers. And the arguments of -u."""

import json
import shutil
import signal
from pathlib import Path

import pytest

from harness import Trace, attach, perfetto_sql, program, seatrace, start, wait_until
from harness.probing import tasks

ORDER = "shop:order__start item=arg1:str count=arg2 to order__done price=arg1 or order__failed"
PAY = "shop:pay__start to pay__done"
ORDERS = [("order", 0, {"item": "tea", "count": -i, "price": -2 * i}) for i in range(100)]


def probes(*specs):
    return [word for spec in specs for word in ("--probe", spec)]


class Shop:
    def __init__(self):
        # Its own copy, so that no other test's probes are on it.
        self.process = start(shutil.copy(program("usdt"), Path("shop").resolve()))
        self.pid = self.process.pid
        self.play("nothing")

    def play(self, scene):
        print(scene, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer.endswith("done\n")
        return answer

    def record(self, scene, *options):
        recorder = attach(self.pid, options=options)
        self.play(scene)
        return recorder.stop()


@pytest.fixture
def shop():
    return Shop()


@pytest.mark.also_in_guest
def test_probes_calls_and_their_arguments_nest(shop):
    deliver = "street=arg1:str floor=arg2:s32 urgent=arg3:u8 note=arg4:strn cents=arg6:s64"
    trace = shop.record("orders", *probes(ORDER, PAY), "-u", f"shop:deliver {deliver}")
    given = {"street": "High Street", "floor": -1, "urgent": 1, "note": "ring", "cents": -5 * 10**9}
    inner = [("pay", 2, {}), ("deliver", 1, given)]
    assert tasks(trace) == [task for order in ORDERS for task in (*inner, order)]
    assert trace.row("order")["domain"] == "shop"
    assert trace.info["lost_events"] == 0
    assert not any(trace.info["anomalies"].values())
    assert shop.play("semaphore") == "0 done\n"


@pytest.mark.also_in_guest
def test_texts_that_are_cold_null_empty_unreadable_or_long(shop):
    trace = shop.record("texts", *probes(ORDER))
    items = [arguments.get("item") for *_, arguments in tasks(trace)]
    assert items == ["cold", None, "", "", "x" * 1023, "x" * 1023]
    assert trace.info["anomalies"]["truncated_value"] == 2


def test_a_text_is_recorded_only_when_asked_for(shop):
    trace = shop.record("orders", *probes("shop:order__start to order__done as sale of tea"))
    assert tasks(trace) == [("sale of tea", 0, {})] * 100


def test_a_marker_and_the_signs_of_its_numbers(shop):
    trace = shop.record("numbers", *probes("shop:numbers a=arg1 b=arg2 c=arg3 d=arg1:u8"))
    assert [marker["name"] for marker in trace.events("marker")] == ["numbers"]
    values = {event["key"]: event["value"] for event in trace.events("metadata")}
    assert values == {"a": -3, "b": 2**64 - 1, "c": 7, "d": 253}


def test_another_end_cuts_what_is_open_within(shop):
    trace = shop.record("failure", *probes(ORDER, PAY))
    ends = [(end["name"], end["cut"]) for end in trace.events("end")]
    assert ends == [("pay", True), ("order", False)]
    assert trace.info["anomalies"]["stray_end"] == 1


def test_one_probe_ends_a_task_and_then_begins_the_next(shop):
    trace = shop.record("orders", *probes(PAY, "shop:order__start to pay__start as choose"))
    assert tasks(trace) == [("choose", 0, {}), ("pay", 0, {})] * 100


def test_a_status_and_the_gaps_between(shop):
    specs = ("shop:status text=arg1:str to status as work", "shop:open to close gaps as pause")
    trace = shop.record("session", *probes(*specs))
    assert [(name, arguments["text"]) for name, _, arguments in tasks(trace)] == [
        *(("work", text) for text in ("alone", "first", "second")),
        ("pause", "second"),
        ("work", "last"),
    ]


def test_children_are_recorded_and_strangers_are_not(shop):
    stranger = start("./shop")
    recorder = attach(shop.pid, options=probes(ORDER))
    stranger.communicate("orders")
    shop.play("child")
    assert tasks(recorder.stop()) == ORDERS


def test_no_children_leaves_strangers_untouched(shop):
    recorder = attach(shop.pid, options=["--no-children", *probes(ORDER, PAY)])
    assert start("./shop").communicate("semaphore")[0] == "0 done\n"
    assert shop.play("semaphore") != "0 done\n"
    shop.play("orders")
    assert recorder.stop().counts == {"order": 100, "pay": 100}


def test_lost_hits_are_counted_and_no_task_spans_them(shop):
    recorder = attach(shop.pid, options=["--buffer-size", "64K", "--sched", "none", *probes(ORDER)])
    recorder.process.send_signal(signal.SIGSTOP)
    threads = Path(f"/proc/{recorder.process.pid}/task")
    wait_until(lambda: all(") T " in it.read_text() for it in threads.glob("*/stat")))
    shop.play("flood")
    recorder.process.send_signal(signal.SIGCONT)
    shop.play("orders")
    trace = recorder.stop()
    assert trace.info["lost_events"] > 0
    assert trace.info["itt_events"] + trace.info["lost_events"] == 2 * 2100
    assert all(task in ORDERS for task in tasks(trace))


def test_merge_and_export_of_two_recordings(shop):
    recorders = [attach(shop.pid, options=probes(ORDER)) for _ in range(2)]
    shop.play("orders")
    seatrace("merge", "-o", "merged.data", *(recorder.stop().path for recorder in recorders))
    merged = Trace(Path("merged.data"))
    assert tasks(merged) == ORDERS
    query = "select count(*) from slice join args using (arg_set_id) where string_value = 'tea'"
    assert perfetto_sql(merged.export(), query) == [[[100]]]


def test_a_trigger_dumps_a_probes_task(shop):
    flight = ["--flight", "5s", "--trigger", "order", "--over", "1ns"]
    recorder = attach(shop.pid, options=[*flight, *probes(ORDER)])
    shop.play("orders")
    dump = Path(f"{recorder.path}.1")
    wait_until(dump.exists)
    recorder.stop()
    assert tasks(Trace(dump))[0] == ORDERS[0]


def test_top_takes_probes_and_functions(shop):
    Path("scene").write_text("orders")
    options = [*probes(ORDER), "-u", "./shop:deliver floor=arg2:s32"]
    with open("scene") as scene:
        lines = seatrace("top", "--json", *options, "--", "./shop", stdin=scene).stdout.splitlines()
    rows = [row for line in lines for row in json.loads(line)["tasks"]]
    for name in ("order", "deliver"):
        assert sum(row["count"] for row in rows if row["name"] == name) == 100


def test_a_preset_as_an_editor_on_windows_saves_it(shop):
    text = f"# Ours\n\n\t./shop:{ORDER}  # why\n{PAY} as pay up \n{PAY}\tas pay up"
    Path("my shop.probes").write_text(text, encoding="utf-8-sig", newline="\r\n")
    trace = shop.record("orders", "--probes", "./my shop.probes")
    assert trace.counts == {"order": 100, "pay up": 100}


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--probe", "shop:sale", "has no probe shop:sale; it has close, numbers, open, order__d"),
        ("--probe", "./shop:store:open", "has no probe store:open; it has shop:close, shop:numb"),
        ("--probe", "store:open", "no file that the targets run has probes of store"),
        ("--probe", "true:shop:open", "true has no USDT probes"),
        ("--probe", "./none:shop:open", "cannot open ./none"),
        ("--probe", "shop:status a=arg1:strn", "a needs arg2 of status, which has 1 argument"),
        ("--probes", "mysql", "has jvm, php, postgres, python, ruby. A file of your own needs"),
        ("--probes", "./wrong", "./wrong:2: a line expects KEY=argN, 'to PROBE' or 'as NAME'"),
        ("--probes", "./wide", "save it as UTF-8"),
        ("--probes", "/dev/null", "names no probe"),
        ("--probes", "/dev/zero", "too much for a preset"),
    ],
)
def test_what_cannot_be_probed(shop, option, value, message):
    Path("wrong").write_text("shop:open\r\nshop:open until close\r\n")
    Path("wide").write_text("shop:open\n", encoding="utf-16")
    assert message in seatrace("record", option, value, "-p", shop.pid, status=1).stderr


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--probe", "open", "begins with [BINARY:]PROVIDER:PROBE"),
        ("--probe", "open a=arg1:str", "begins with [BINARY:]PROVIDER:PROBE"),
        ("--probe", "shop:open to", "needs a probe after 'to'"),
        ("--probe", "shop:open a=arg0", "takes arg1 to arg12 after a="),
        ("--probe", "shop:open a=arg1:float", "not 'float'"),
        ("--probe", "shop:open as", "a name of 1 to 255 bytes"),
        ("--probe", "shop:open" + " a=arg1" * 9, "at most 8 arguments"),
        ("-u", "shop:deliver floor=arg2", "needs the type of floor, as in floor=arg2:s32"),
        ("-u", "shop:deliver floor=arg7:s32", "takes arg1 to arg6"),
    ],
)
def test_mistyped_specs(option, value, message):
    assert message in seatrace("record", option, value, "--", "true", status=2).stderr
