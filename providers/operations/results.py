"""The outcome of an operation, and its capture envelope. Both shapes are fixed."""

import json
from base64 import b64encode
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pinned_http import ConfigError

from ..rules.as_json import AsJson
from ..rules.digests import canonical_json, digest
from ..rules.taint import Taint, external
from ..rules.trace import Trace

FORMAT = 1
ENVELOPE_TAG = "playbill-provider-result-to-external-capture-v1"

Json = dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Result:
    """One of `output`, `refusal` and `error` is set. Each is plain JSON data."""

    operation: str
    trace: Annotated[Trace, AsJson()]
    output: Json | None = None
    refusal: Json | None = None
    error: Json | None = None
    source_identity: str | None = None  # None for an operation whose output is no capture
    observed_at: str = field(default_factory=lambda: _spelled(datetime.now(UTC)))
    # These are set from the rest. They are plain fields, because frameworks leave any other kind out of their JSON.
    status: Literal["ok", "refused", "error"] = "ok"
    taint: Annotated[Taint, AsJson()] = field(default_factory=lambda: external(""))

    def __post_init__(self) -> None:
        object.__setattr__(self, "status", "refused" if self.refusal else "error" if self.error else "ok")
        object.__setattr__(self, "taint", external(self.operation))

    def to_dict(self) -> Json:
        """Return it as JSON data."""
        names = ("operation", "status", "output", "refusal", "error", "trace", "taint")
        return {"format": FORMAT, **{name: getattr(self, name) for name in names}}

    def to_json(self) -> str:
        """Return it as JSON text."""
        return json.dumps(self.to_dict())

    def capture(self) -> Json:
        """Return the output of `web.fetch` or `search.web` in an envelope, which `verify` can check later."""
        if self.output is None or self.source_identity is None:
            raise ConfigError(
                "only an ok result of web.fetch or search.web can be captured", reason="nothing_to_capture"
            )
        return envelope(
            canonical_json(self.output), self.source_identity, _spelled(datetime.fromisoformat(self.observed_at))
        )

    def __repr__(self) -> str:
        return f"<Result {self.status} of {self.operation}>"


def _spelled(time: datetime) -> str:
    """With six digits of fraction, or none. Cruxible takes no other spelling."""
    return time.isoformat().replace("+00:00", "Z")


def envelope(content: bytes, source_identity: str, observed_at: str) -> Json:
    retrieved = json.loads(content)["retrieved"]
    first = retrieved["responses"][0] if "responses" in retrieved else retrieved
    return {
        "tag": ENVELOPE_TAG,
        "source_identity": source_identity,
        "coordinate_type": "http-response-v1",
        "coordinate": {
            "request_digest": digest(first["url"].encode()),
            "status": first["status_code"],
            "body_sha256": first["body_sha256"],
            "source": first["source"],
        },
        "selector_type": "whole-response-v1",
        "selector": {},
        "replayability": "attested_only",
        "content_encoding": "base64",
        "content_base64": b64encode(content).decode(),
        "byte_length": len(content),
        "bytes_digest": digest(content),
        "observed_at": observed_at,
        "source_effective_time": None,
    }
