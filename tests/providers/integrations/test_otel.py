import pytest

from tests.support.helpers import raises, redirect

trace = pytest.importorskip("opentelemetry.sdk.trace")


def test_each_event_is_a_client_span(session, net):
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    from pinned_providers.integrations.otel import spans

    provider, exporter = trace.TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    web = session(network=net.serve("https://a.example:8443/", redirect("http://[::1]/")), on_event=spans(provider))
    with provider.get_tracer("app").start_as_current_span("job"), raises("private_or_internal_address"):
        web.get("https://a.example:8443/?hidden", tags={"tenant": "t1"})
    hop, refusal, job = exporter.get_finished_spans()
    assert (hop.name, hop.kind.name, hop.parent.span_id) == ("GET", "CLIENT", job.context.span_id)
    names = "server.address", "server.port", "http.response.status_code", "pinned_http.tags.tenant"
    assert [hop.attributes[name] for name in names] == ["a.example", 8443, 302, "t1"] and "hidden" not in hop.to_json()
    assert (refusal.attributes["server.address"], refusal.status.description) == ("::1", "private_or_internal_address")
