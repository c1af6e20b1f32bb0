from contextlib import suppress

import pytest

from pinned_http import Error
from pinned_providers.testing import CLOSE, RESET, Delay, reply
from tests.support.helpers import raises, redirect

trace = pytest.importorskip("opentelemetry.sdk.trace")


@pytest.fixture
def traced():
    """Gives the hook, the provider, and a function that lists the spans."""
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    from pinned_providers.integrations.otel import spans

    provider, exporter = trace.TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return spans(provider), provider, exporter.get_finished_spans


def test_each_event_is_a_client_span(session, net, traced):
    hook, provider, finished = traced
    web = session(network=net.serve("https://a.example:8443/", redirect("http://[::1]/")), on_event=hook)
    with provider.get_tracer("app").start_as_current_span("job"), raises("private_or_internal_address"):
        web.get("https://a.example:8443/?hidden", tags={"tenant": "t1"})
    hop, refusal, job = finished()
    assert (hop.name, hop.kind.name, hop.parent.span_id) == ("GET", "CLIENT", job.context.span_id)
    names = "server.address", "server.port", "http.response.status_code", "pinned_http.tags.tenant"
    assert [hop.attributes[name] for name in names] == ["a.example", 8443, 302, "t1"] and "hidden" not in hop.to_json()
    assert (refusal.attributes["server.address"], refusal.status.description) == ("::1", "private_or_internal_address")


@pytest.mark.parametrize(
    "steps", [(RESET,), (CLOSE,), (reply("whole")[:-1], RESET), (b"junk\r\n\r\n",), (reply(status=500),), (Delay(5),)]
)
@pytest.mark.parametrize("way", ["get", "read"])
def test_a_request_that_fails_is_one_span_with_a_method_and_a_length(session, net, traced, steps, way):
    web = session(network=net.serve("https://a.example/*", Delay(0.02), *steps), on_event=traced[0], timeout=0.3)
    with suppress(Error):
        getattr(web, way)("https://a.example/hidden?hidden")
    (span,) = traced[2]()
    assert (span.name, span.attributes["http.request.method"], span.status.is_ok) == ("GET", "GET", False)
    assert span.end_time - span.start_time >= 15e6 and span.attributes["error.type"]
    assert span.attributes["url.full"] == "https://a.example/" and "hidden" not in span.to_json()


def test_an_unknown_method_is_other(session, traced):
    with raises("resolve_failed"):
        session(on_event=traced[0]).request("PURGE", "https://nowhere.example/")
    (span,) = traced[2]()
    methods = [span.attributes[f"http.request.{name}"] for name in ("method", "method_original")]
    assert (span.name, methods) == ("HTTP", ["_OTHER", "PURGE"]) and span.end_time > span.start_time
