import gzip
import hashlib
import json
import pickle
from base64 import b64decode

import pytest

from pinned_http import ConfigError, Policy
from pinned_providers import verify
from pinned_providers.cli.selftest.recordings import run_cases
from pinned_providers.testing import CLOSE, reply
from tests.support.helpers import SECRET, redirect, typed

A = "https://a.example/"
HTML = b"<html lang=de><title>T</title><meta name=author content='Shore Notes'><h1>T</h1><p>Text</p>"


def sha(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def test_the_result_has_the_fixed_shape(session, net):
    net.serve(A, redirect("/p")).serve(
        A + "p", reply(HTML, headers={"Content-Type": "text/html", "ETag": "e", "X": "y"})
    )
    result = pickle.loads(pickle.dumps(session().run("web.fetch", {"url": A})))
    data = json.loads(result.to_json())
    assert data == result.to_dict()
    output, trace = data.pop("output"), data.pop("trace")
    assert data == {
        "format": 1, "operation": "web.fetch", "status": "ok", "refusal": None, "error": None,
        "taint": {"trust": "external", "source": "web.fetch"},
    }  # fmt: skip
    assert (trace["endpoints_contacted"], [hop["status"] for hop in trace["hops"]]) == (
        ["https://a.example"],
        [302, 200],
    )
    assert b64decode(output["retrieved"].pop("body_base64")) == HTML and "trafilatura" in output["derived"].pop(
        "engine"
    )
    assert output == {
        "input_bucket": "source_kind=static_html;access=public;page_weight=light",
        "retrieved": {
            "url": A, "final_url": A + "p", "status_code": 200, "byte_count": len(HTML), "body_sha256": sha(HTML),
            "headers": {"content-type": "text/html", "content-length": str(len(HTML)), "etag": "e"},
            "source": "network", "renderer": None,
        },
        "derived": {
            "kind": "markdown", "text": "# T\n\nText",
            "metadata": {"title": "T", "author": "Shore Notes", "published": None,
                         "sitename": "a.example", "language": "de"},
        },
    }  # fmt: skip
    assert net.requests[0].headers["accept-encoding"] == "identity"


def test_the_envelope(session, net):
    result = session(network=net.serve(A, reply(HTML))).run("web.fetch", {"url": A, "logical_source": "mine"})
    envelope = result.capture()
    content = b64decode(envelope.pop("content_base64"))
    assert content == json.dumps(result.output, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    assert envelope.pop("observed_at").endswith("Z")
    assert envelope == {
        "tag": "playbill-provider-result-to-external-capture-v1", "source_identity": "mine",
        "coordinate_type": "http-response-v1",
        "coordinate": {"request_digest": sha(A.encode()), "status": 200, "body_sha256": sha(HTML), "source": "network"},
        "selector_type": "whole-response-v1", "selector": {}, "replayability": "attested_only",
        "content_encoding": "base64", "byte_length": len(content), "bytes_digest": sha(content),
        "source_effective_time": None,
    }  # fmt: skip
    with pytest.raises(ConfigError):
        session().run("web.fetch", {}).capture()


@pytest.mark.parametrize(
    ("path", "fields", "bucket"),
    [
        ("", {"max_bytes": 262145, "paced": True}, "static_html rate_limited medium"),
        ("?x=a.pdf", {"max_bytes": 2 << 20, "credential_ref": "k", "paced": True}, "static_html authenticated medium"),
        ("pdf", {}, "static_html public light"),
        ("v1/api/x", {"max_bytes": 32 << 20}, "api_json public heavy"),
        ("feed.RSS", {}, "api_json public light"),
        ("", {"expected_format": "json"}, "api_json public light"),
        ("", {"max_bytes": (2 << 20) + 1}, "static_html public heavy unclaimed"),
        ("x.json", {"render": True}, "js_rendered public light unclaimed"),
        ("api/x%2Epdf", {}, "binary public light unclaimed"),
        ("", {"expected_format": "bytes"}, "binary public light unclaimed"),
    ],
)
def test_admission(session, net, path, fields, bucket):
    result = session(network=net.serve(A + "*", reply(json=[])), secrets={"k": SECRET}).run(
        "web.fetch", {"url": A + path, **fields}, policy=Policy(["a.example"])
    )
    spelled = "source_kind={};access={};page_weight={}".format(*bucket.split())
    if "unclaimed" in bucket:
        assert (result.refusal["code"], result.refusal["detail"]["input_bucket"]) == ("unclaimed_bucket", spelled)
        assert "read" in result.refusal["detail"]["remedy"] and not net.lookups
    else:
        assert result.output["input_bucket"] == spelled


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ({"url": A, "headers": {}}, "headers"),
        ({}, "url"),
        ({"url": 1}, "url"),
        ({"url": A, "max_bytes": True}, "max_bytes"),
        ({"url": A, "max_bytes": (32 << 20) + 1}, "max_bytes"),
        ({"url": A, "extract": "yes"}, "extract"),
        ({"url": A, "expected_format": "pdf"}, "expected_format"),
        ({"url": A + "\ud800"}, "surrogate"),
        ([A], "object"),
    ],
)
def test_input_is_closed(session, net, fields, names):
    result = session().run("web.fetch", fields)
    assert result.refusal["detail"]["reason"] == "invalid_input" and names in result.refusal["message"].split(";")[0]
    assert result.trace == {"endpoints_contacted": [], "hops": []}


def test_unknown_operations_and_endpoints(session, net):
    assert "web.fetch" in session().run("web.get", {}).refusal["message"]
    result = session(endpoint="http://127.0.0.1:8888").run("web.fetch", {"url": "http://127.0.0.1:8888/"})
    assert result.refusal["detail"]["reason"] == "endpoint_session" and not net.connections


@pytest.mark.parametrize("ref", ["missing", "search.web.instance_credential", "BRAVE_API_KEY", "TAVILY_API_KEY"])
def test_secrets_that_input_cannot_name(session, net, ref):
    web = session(secrets={} if ref == "missing" else {ref: SECRET})
    assert web.run("web.fetch", {"url": A, "credential_ref": ref}).refusal["code"] == "unresolved_secret_ref"


@pytest.mark.parametrize("header", ["authorization", "X-Key", "User-Agent"])
def test_a_credential_ref_is_sent_and_stays_at_its_origin(session, net, header):
    net.serve(A, redirect("https://b.example/"))
    web = session(secrets={"k": SECRET}, policy=Policy(["*.example"]))
    result = web.run("web.fetch", {"url": A, "credential_ref": "k", "credential_header": header})
    assert net.requests[0].headers[header] == SECRET and len(result.trace["hops"]) == 1
    assert result.refusal["code"] == "cross_origin_credentialed_redirect"


def gzipped(body):
    return reply(gzip.compress(body), headers={"Content-Encoding": "gzip", "Content-Type": "text/plain"})


@pytest.mark.parametrize(
    ("answer", "fields", "outcome"),
    [
        (reply(b"x" * 11), {"max_bytes": 10}, "body_too_large"),
        (gzipped(b"x" * 1000), {"max_bytes": 100}, "body_too_large"),
        (gzipped(SECRET.encode()), {"extract": False}, "credential_echoed"),
        (typed("text/plain", SECRET.encode("utf-16")), {}, "credential_echoed"),
        (reply(b"x" * 11, status=404), {"max_bytes": 10}, "HttpStatus"),
        (reply("<title>Just a moment...</title>"), {"extract": False}, "TurnedAway"),
        (reply("<p>Log in"), {"expected_format": "json"}, "ResponseFormat"),
        (typed("text/plain", "not json"), {"expected_format": "json"}, "ResponseFormat"),
        (typed("text/xml", "<a/>"), {"expected_format": "csv"}, "ResponseFormat"),
        (reply(json={}), {"expected_format": "html"}, "ResponseFormat"),
        (reply("whole")[:-1], {}, "Truncated"),
        (typed("text/plain", "[1]"), {"expected_format": "json"}, "verbatim"),
        (typed("application/vnd.ms-excel", "a;b"), {"expected_format": "csv"}, "verbatim"),
        (typed("application/pdf", b"%PDF-1.4"), {}, "none"),
        (reply("<p>text"), {"extract": False}, "none"),
    ],
    ids=range(15),
)
def test_outcomes(session, net, answer, fields, outcome):
    result = session(network=net.serve(A, answer, CLOSE), secrets={"k": SECRET}).run("web.fetch", {"url": A, **fields})
    found = result.refusal["detail"]["reason"] if result.refusal else (result.error or result.output["derived"])["kind"]
    assert found == outcome and len(result.trace["hops"]) == 1
    assert not result.output or verify(result).ok


def test_an_origin_that_compresses_anyway(session, net):
    answer = gzipped(b"text")
    output = session(network=net.serve(A, answer)).run("web.fetch", {"url": A}).output
    assert answer.endswith(b64decode(output["retrieved"]["body_base64"])) and output["derived"]["text"] == "text"


def test_the_selftest_covers_every_claimed_bucket():
    cases = dict(run_cases())
    assert not any(cases.values()) and sum(name.startswith("source_kind=") for name in cases) == 15


@pytest.mark.parametrize(
    ("expected", "body", "parses"),
    [
        ("json", '{"a": 1}', True),
        ("json", '{"a": ', False),
        ("json", "NaN", False),
        ("csv", 'a;"b,c"\n', True),
        ("csv", '"a,b\n', False),
    ],
)
def test_a_body_of_an_expected_format_must_parse(session, net, expected, body, parses):
    net.serve("https://a.example/", typed({"json": "application/json", "csv": "text/csv"}[expected], body))
    assert (
        session().run("web.fetch", {"url": "https://a.example/", "expected_format": expected}).status == "ok"
    ) is parses
