"""`Session(on_event=spans())` makes an OpenTelemetry client span of each event. A span has an origin, never a path."""

from collections.abc import Callable

from opentelemetry.trace import SpanKind, StatusCode, TracerProvider, get_tracer

from pinned_http import __version__

from ...fetch.events import Event

__all__ = ["spans"]


def spans(tracer_provider: TracerProvider | None = None) -> Callable[[Event], None]:
    """With no provider, the global one. Each span is a child of the one that was current in the call."""
    tracer = get_tracer("pinned_http", __version__, tracer_provider)

    def on_event(event: Event) -> None:
        hop, end = event.hop, int(event.time.timestamp() * 1e9)
        problem = event.reason or (str(hop.status) if hop and (hop.status or 0) >= 400 else None)
        scheme, _, authority = (event.origin or "").partition("://")
        host, colon, port = authority.rpartition(":")
        host, port = (host, port) if colon and port.isdecimal() else (authority, "443" if scheme == "https" else "80")
        attributes = {
            "pinned_http.event": event.kind.value, "pinned_http.call_id": event.call_id, "error.type": problem,
            **{f"pinned_http.tags.{name}": value for name, value in event.tags.items()},
        }  # fmt: skip
        if event.origin:
            attributes |= {"url.scheme": scheme, "server.address": host.strip("[]"), "server.port": int(port)}
        if hop is not None:
            attributes |= {
                "http.request.method": hop.method, "http.response.status_code": hop.status,
                "http.response.body.size": hop.byte_count, "network.peer.address": hop.address or None,
                "pinned_http.internal": hop.internal,
            }  # fmt: skip
        span = tracer.start_span(
            hop.method if hop else f"HTTP {event.kind}", kind=SpanKind.CLIENT,
            start_time=end - int(hop.total_ms * 1e6) if hop else end,
            attributes={
                name: value if isinstance(value, str | int | float) else str(value)
                for name, value in attributes.items()
                if value is not None
            },
        )  # fmt: skip
        if problem:
            span.set_status(StatusCode.ERROR, problem)
        span.end(end)

    return on_event
