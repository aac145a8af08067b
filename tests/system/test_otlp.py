# SPDX-License-Identifier: BSD-3-Clause
"""`export -f otlp`. The second tier decodes it with OpenTelemetry's own classes."""

import base64
import importlib
import json
import os
import signal
import ssl
import sys
from collections import Counter
from pathlib import Path

import pytest

from harness import TOP, Server, attach, program, record, run, seatrace, seatrace_binary, wait_until
from harness.receiver import DROP, Reply, receiver
from test_nvtx import conda_package

pytestmark = pytest.mark.only_on_host

REQUESTS, SLOW = 600, [199, 399, 599]
IDS = ("traceId", "spanId", "parentSpanId")
OTLP = "OTEL_EXPORTER_OTLP_"
AS_JSON = {f"{OTLP}PROTOCOL": "http/json"}


@pytest.fixture
def requests():
    return record(program("fleet"), "requests", "--password=hunter2")


@pytest.fixture
def values():
    return record(program("fleet"), "values")


@pytest.fixture(scope="module")
def service():
    sys.path.append(str(conda_package("opentelemetry")))
    return importlib.import_module("opentelemetry.proto.collector.trace.v1.trace_service_pb2")


def with_ids(document, convert):
    """OTLP's JSON differs from protobuf's own in that ids are in hex, and not in base64."""
    if isinstance(document, list):
        return [with_ids(item, convert) for item in document]
    if not isinstance(document, dict):
        return document
    return {k: convert(v) if k in IDS else with_ids(v, convert) for k, v in document.items()}


def decode(service, body):
    from google.protobuf.json_format import MessageToDict

    message = service.ExportTraceServiceRequest.FromString(body)
    document = MessageToDict(message, use_integers_for_enums=True)
    return with_ids(document, lambda text: base64.b64decode(text).hex())


def plain(value):
    ((kind, inside),) = value.items()
    if kind == "arrayValue":
        return [plain(item) for item in inside["values"]]
    return {"intValue": int, "doubleValue": float}.get(kind, lambda it: it)(inside)


def attributes(owner):
    result = {pair["key"]: plain(pair["value"]) for pair in owner["attributes"]}
    assert len(result) == len(owner["attributes"])
    return result


def spans_of(documents):
    """Each with its attributes, and those of its resource, as further keys."""
    return [
        attributes(group["resource"]) | attributes(span) | span | {"scope": scope["scope"]["name"]}
        for document in documents
        for group in document["resourceSpans"]
        for scope in group["scopeSpans"]
        for span in scope["spans"]
    ]


def export(path, *options, **run_options):
    return seatrace("export", path, "-f", "otlp", *options, **run_options)


def exported(path, *options, **run_options):
    text = export(path, "-o", "-", *options, **run_options).stdout
    return spans_of(map(json.loads, text.splitlines()))


def duration(span):
    return int(span["endTimeUnixNano"]) - int(span["startTimeUnixNano"])


def assert_holds_the_requests(spans):
    assert Counter(span["name"] for span in spans) == dict.fromkeys(
        ["request", "parse", "query"], REQUESTS
    )
    assert len({span["spanId"] for span in spans}) == len(spans)
    found = {(span["name"], int(span["traceId"], 16) - 1): span for span in spans}
    for number in range(REQUESTS):
        request, parse, query = (found[name, number] for name in ("request", "parse", "query"))
        assert request["number"] == number
        assert (request["parentSpanId"], request["flags"]) == (f"{number + 7:016x}", 0x301)
        assert parse["parentSpanId"] == query["parentSpanId"] == request["spanId"]
        assert query["flags"] == 0x101 and query["thread.name"] == "storage"
        before = [found["query", number - 1]] if number else []
        links = [(link["traceId"], link["spanId"]) for link in query.get("links", [])]
        assert links == [(span["traceId"], span["spanId"]) for span in before]
    for number in SLOW:
        request = found["request", number]
        assert request["seatrace.outlier"] is True
        assert request["seatrace.why.kind"] == "blocked"
        assert request["seatrace.why.task"] == "query"
        assert request["seatrace.why.ns"] > 290e6
        assert "`storage`" in request["seatrace.why.text"]


def test_a_file_has_spans_parents_links_and_causes(requests):
    text = requests.export("otlp").read_text()
    assert "hunter2" not in text
    spans = spans_of(map(json.loads, text.splitlines()))
    assert_holds_the_requests(spans)
    assert {(span["service.name"], span["scope"]) for span in spans} == {("fleet", "test")}
    ours = [span for span in spans if span["name"] == "request"]
    for key in ("running_ns", "runnable_ns", "blocked_ns"):
        assert sum(span.get(f"seatrace.{key}", 0) for span in ours) == requests.row("request")[key]
    for span in spans:
        by_reason = [key for key in span if key.endswith("_ns") and key.count(".") == 2]
        known = sum(span[key] for key in by_reason)
        assert known + span.get("seatrace.unknown_ns", 0) == duration(span)


def test_the_verdict_is_that_of_why(requests):
    told = json.loads(seatrace("why", requests.path, "--task", "request", "--json").stdout)
    slowest = told["instances"][0]
    spans = exported(requests.path, "--outliers")
    (span,) = (it for it in spans if it.get("number") == slowest["args"]["number"])
    assert int(span["startTimeUnixNano"]) == slowest["start_realtime_ns"]
    assert span["seatrace.why.text"].split("\n") == [cause["text"] for cause in slowest["causes"]]
    assert span["seatrace.why.reason"] == slowest["causes"][0]["reason"]


def test_only_outliers_leaves_no_parent_missing(requests):
    spans = exported(requests.path, "--outliers")
    marked = [span for span in exported(requests.path) if "seatrace.outlier" in span]
    assert {span["spanId"] for span in spans} == {span["spanId"] for span in marked}
    assert set(SLOW) <= {span.get("number") for span in spans} and len(spans) < REQUESTS
    for span in spans:
        remote = f"{int(span['traceId'], 16) + 6:016x}"
        assert span["parentSpanId"] in {remote, *(other["spanId"] for other in spans)}


def test_filters_select(requests):
    assert exported(requests.path, "--domain", "other") == []
    assert exported(requests.path, "--pid", os.getpid()) == []


def test_a_parent_outlasts_the_queue():
    spans = exported(record(program("fleet"), "crowded").path)
    assert len(spans) == 20001 and {span["traceId"] for span in spans} == {f"{10:032x}"}
    assert {span["parentSpanId"] for span in spans[:-1]} == {spans[-1]["spanId"]}


def assert_holds_the_values(spans):
    (span,) = spans
    assert span["name"] == "values \ufffd\n" and "parentSpanId" not in span
    assert span["text"] == '"café"\ufffd'
    assert (span["least"], span["most"]) == (-(2**63), str(2**64 - 1))
    assert span["reals"] == [0.1, float("-inf")]
    assert span["seatrace.arg.seatrace.outlier"] == "forged" and "seatrace.outlier" not in span


def test_values_and_the_resource(values):
    env = {"OTEL_RESOURCE_ATTRIBUTES": "service.name=a, zone = eu%2C1,host.name=h,"}
    spans = exported(values.path, env=env | {"OTEL_SERVICE_NAME": "shop"})
    assert_holds_the_values(spans)
    assert [spans[0][key] for key in ("service.name", "zone", "host.name")] == ["shop", "eu,1", "h"]


def test_only_a_valid_traceparent_is_joined():
    trace, span = "ab" * 16, "cd" * 8
    valid = [f"00-{trace}-{span}-00", f" 00-{trace}-{span}-01\r", f"01-{trace}-{span}-01-more"]
    invalid = [f"ff-{trace}-{span}-01", f"00-{trace.upper()}-{span}-01", f"00-{trace}-{span}-01-x"]
    invalid += [f"00-{'0' * 32}-{span}-01", f"00-{trace}-{'0' * 16}-01", f"00-{trace}-{span}", ""]
    Path("input").write_text("".join(f"{line}\n" for line in valid + invalid))
    with open("input") as lines:
        spans = exported(record(program("fleet"), "headers", stdin=lines).path)
    joined = [(it["traceId"] == trace, it.get("parentSpanId")) for it in spans]
    assert joined == [(True, span)] * len(valid) + [(False, None)] * len(invalid)
    assert len({it["traceId"] for it in spans}) == 1 + len(invalid)


@pytest.mark.second_tier
def test_a_receiver_gets_all_after_failures(requests, service):
    failures = [Reply(503), Reply(), Reply(429, {"Retry-After": "2"}), Reply(), Reply(DROP)]
    with receiver(*failures) as there:
        said = export(requests.path, "-o", there.url).stderr
    assert f"sent 1,800 spans to {there.url}/v1/traces" in said
    assert [request.status for request in there.requests] == [503, 200, 429, 200, DROP, 200, 200]
    assert there.requests[3].time - there.requests[2].time >= 2
    spans = spans_of(decode(service, body) for body in there.accepted)
    assert_holds_the_requests(spans)
    assert spans == exported(requests.path)


@pytest.mark.second_tier
def test_both_encodings_are_one_message(values, service):
    from google.protobuf.json_format import ParseDict

    with receiver() as there:
        export(values.path, "-o", there.url)
    assert_holds_the_values(spans_of([decode(service, there.accepted[0])]))
    document = json.loads(values.export("otlp").read_text())
    document = with_ids(document, lambda text: base64.b64encode(bytes.fromhex(text)).decode())
    request = service.ExportTraceServiceRequest
    assert ParseDict(document, request()) == request.FromString(there.accepted[0])


@pytest.mark.second_tier
def test_a_partial_success_is_final(requests, service):
    reply = service.ExportTraceServiceResponse()
    reply.partial_success.rejected_spans = 300
    reply.partial_success.error_message = "too old"
    with receiver(Reply(body=reply.SerializeToString())) as there:
        said = export(requests.path, "-o", there.url, status=1).stderr
    assert "300 of 1,800 spans were not delivered" in said and "too old" in said
    assert len(there.requests) == 4


@pytest.mark.parametrize(
    ("reply", "count", "words"),
    [
        (Reply(400, body=b'{"message": "no \\u001b tenant"}'), "1,288", "400: no \\x1b tenant"),
        (Reply(500, {"Content-Type": "text/html"}, b"<html>"), "1,288", "status 500. "),
        (Reply(307, {"Location": "/elsewhere"}), "1,288", "status 307"),
        (Reply(429, {"Retry-After": "3600"}), "1,288", "a pause of 3600 s"),
        (Reply(body=b'{"partialSuccess": {"rejectedSpans": "7"}}'), "7", "it rejected them"),
    ],
)
def test_a_refusal_counts_what_was_not_delivered(requests, reply, count, words):
    before = requests.path.read_bytes()
    with receiver(Reply(), reply) as there:
        url = there.url.replace("//", "//user:hunter2@") + "/in?key=hunter2"
        said = export(requests.path, "-o", url, "--bookmark", "mark", env=AS_JSON, status=1).stderr
    assert f"{count} of 1,800 spans were not delivered to {there.url}/in: " in said
    assert words in said and "hunter2" not in said
    assert len(there.requests) == (4 if reply.status == 200 else 2)
    assert requests.path.read_bytes() == before and Path("mark").read_text() == ""


def test_the_variables(values):
    with receiver() as there:
        env = AS_JSON | {f"{OTLP}ENDPOINT": f"{there.url}/base/", f"{OTLP}COMPRESSION": "gzip"}
        env |= {f"{OTLP}HEADERS": "Key=general", f"{OTLP}TRACES_HEADERS": "Key=a%20b=,Other=c"}
        export(values.path, env=env | {f"{OTLP}TRACES_ENDPOINT": ""})
        export(values.path, env=env | {f"{OTLP}TRACES_ENDPOINT": there.url})
    assert [request.path for request in there.requests] == ["/base/v1/traces", "/"]
    headers = there.requests[0].headers
    assert [headers[key] for key in ("Key", "Other", "Content-Encoding")] == ["a b=", "c", "gzip"]
    assert_holds_the_values(spans_of([json.loads(there.accepted[0])]))


@pytest.mark.parametrize(
    ("name", "value"),
    [("PROTOCOL", "grpc"), ("TIMEOUT", "1s"), ("HEADERS", "a=hunter2%0d%0ab:c"), ("HEADERS", "a")],
)
def test_a_wrong_variable_sends_nothing(values, name, value):
    with receiver() as there:
        said = export(values.path, "-o", there.url, env={OTLP + name: value}, status=1).stderr
    assert OTLP + name in said and "hunter2" not in said and not there.requests


def test_wrong_usage(values):
    assert f"{OTLP}ENDPOINT" in export(values.path, status=2).stderr
    assert "no HTTP URL" in export(values.path, "-o", "file:///nowhere", status=1).stderr
    with receiver() as there:
        assert "-f otlp" in seatrace("export", values.path, "-o", there.url, status=2).stderr
    seatrace("export", values.path, "-o", "out", "--outliers", status=2)
    Path("notes").write_text("12\n")
    assert "no bookmark" in export(values.path, "-o", "out", "--bookmark", "notes", status=1).stderr
    assert set(os.listdir()) == {values.path.name, "notes"}
    assert Path("notes").read_text() == "12\n"


def test_tls_is_verified_both_ways(values):
    for side in ("server", "client"):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", f"{side}.key"]
        names = ["-subj", f"/CN={side}", "-addext", "subjectAltName=IP:127.0.0.1"]
        run("openssl", "req", "-x509", "-nodes", *key, *names, "-out", f"{side}.pem")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile="client.pem")
    tls.load_cert_chain("server.pem", "server.key")
    tls.verify_mode = ssl.CERT_REQUIRED
    env = {f"{OTLP}CLIENT_CERTIFICATE": "client.pem", f"{OTLP}CLIENT_KEY": "client.key"}
    with receiver(tls=tls) as there:
        assert "certificate" in export(values.path, "-o", there.url, env=env, status=1).stderr
        export(values.path, "-o", there.url, env=env | {f"{OTLP}CERTIFICATE": "server.pem"})
    assert len(there.requests) == 1


def test_a_bookmark_covers_only_what_was_sent():
    def sent(name, *options):
        export(TOP / f"tests/samples/v1/{name}.data", "-o", "out", *options, env=AS_JSON)
        return Path("out").read_bytes()

    whole = sent("markup")
    assert sent("kernel", "--bookmark", "later") and sent("markup", "--bookmark", "later") == whole
    assert sent("markup", "--bookmark", "part", "--from", "2s") != whole
    assert sent("markup", "--bookmark", "part", "--to", "1s") == sent("markup", "--to", "1s")
    assert len(sent("markup", "--bookmark", "part")) < len(whole)


def test_a_hook_sends_each_span_of_overlapping_dumps_once():
    server = Server()
    with receiver() as there:
        hook = f'{seatrace_binary()} export "$SEATRACE_FILE" -f otlp --bookmark mark'
        env = AS_JSON | {f"{OTLP}ENDPOINT": there.url}
        options = ["--flight", "64M", "--on-dump", hook, "--metrics", "seatrace.prom"]
        recorder = attach(server.pid, options=options, env=env)
        server.emit("early", 10)
        # What ended in a dump's last 0.1 s may come again.
        run("sleep", 0.3)
        recorder.process.send_signal(signal.SIGUSR2)
        wait_until(lambda: there.requests)
        server.emit("late", 5)
        assert "libcurl" not in Path(f"/proc/{recorder.process.pid}/maps").read_text()
        last = recorder.stop()
    assert last.counts == {"early": 10, "late": 5} and "are left out: 10\n" in last.summary
    spans = spans_of(map(json.loads, there.accepted))
    assert Counter(span["name"] for span in spans) == {"early": 10, "late": 5}


@pytest.mark.parametrize(
    ("name", "child"), [("coroutines", "reply"), ("tbb_straggler", "tbb_parallel_for")]
)
def test_a_request_keeps_work_that_ran_elsewhere(name, child):
    spans = exported(record(program(name)).path)
    traces = {span["traceId"] for span in spans if span["name"] == "request"}
    children = [span for span in spans if span["name"] == child]
    assert children and all(span["traceId"] in traces for span in children)
