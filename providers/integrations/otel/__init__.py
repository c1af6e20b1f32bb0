"""`Session(on_event=spans())` makes OpenTelemetry spans, by its conventions for HTTP. A span never has a path."""

from collections import deque
from collections.abc import Callable

from opentelemetry.trace import SpanKind, StatusCode, TracerProvider, get_tracer

from pinned_http import __version__

from ...fetch.events import Event

__all__ = ["spans"]

_KNOWN_METHODS = "CONNECT DELETE GET HEAD OPTIONS PATCH POST PUT QUERY TRACE".split()


def spans(tracer_provider: TracerProvider | None = None) -> Callable[[Event], None]:
    """With no provider, the global one. Each span is a child of the one that was current in the call."""
    tracer = get_tracer("pinned_http", __version__, tracer_provider)
    failed: deque[tuple[str, str | None]] = deque(maxlen=1000)  # calls and origins that have an error span

    def on_event(event: Event) -> None:
        hop, end = event.hop, int(event.time.timestamp() * 1e9)
        if event.method is None and (event.call_id, event.origin) in failed:
            return  # it is the call's verdict on a request that has its span
        problem = event.reason or (str(hop.status) if hop and (hop.status or 0) >= 400 else None)
        name = event.method if event.method in _KNOWN_METHODS else "HTTP"
        span = tracer.start_span(
            name if event.method else f"pinned_http {event.kind}",
            kind=SpanKind.CLIENT if event.method else SpanKind.INTERNAL, start_time=end - int(event.elapsed_ms * 1e6),
            attributes={
                name: value if isinstance(value, str | int | float) else str(value)
                for name, value in {**_attributes(event), "error.type": problem}.items()
                if value is not None
            },
        )  # fmt: skip
        if problem:
            span.set_status(StatusCode.ERROR, event.reason)
            failed.append((event.call_id, event.origin))
        span.end(end)

    return on_event


def _attributes(event: Event) -> dict[str, object]:
    found: dict[str, object] = {f"pinned_http.tags.{name}": value for name, value in event.tags.items()}
    found |= {"pinned_http.event": event.kind.value, "pinned_http.call_id": event.call_id}
    if event.method is None or event.method in _KNOWN_METHODS:
        found["http.request.method"] = event.method
    else:
        found |= {"http.request.method": "_OTHER", "http.request.method_original": event.method}
    if event.origin:
        scheme, _, authority = event.origin.partition("://")
        host, colon, port = authority.rpartition(":")
        host, port = (host, port) if colon and port.isdecimal() else (authority, "443" if scheme == "https" else "80")
        found |= {"url.full": f"{event.origin}/", "url.scheme": scheme}
        found |= {"server.address": host.strip("[]"), "server.port": int(port)}
    if hop := event.hop:
        found |= {"http.response.status_code": hop.status, "http.response.body.size": hop.byte_count}
        found |= {"network.peer.address": hop.address or None, "pinned_http.internal": hop.internal}
    return found
