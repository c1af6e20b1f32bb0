"""Checking a stored result against itself. This shows consistency. It does not prove that the origin sent it."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from pinned_http import ConfigError, Error

from ..fetch.receipts import Retrieved
from ..pages.document.reading import ENGINE
from ..pages.html.engine import engine
from ..rules.digests import canonical, digest
from ..search.ranking import SearchRetrieved, engine_of, material, rank
from ..search.registry import backend_named
from .results import FORMAT, Json, Result, envelope
from .web_fetch import derived_from, page_from


@dataclass(frozen=True, slots=True)
class Verification:
    """`differences` names each part that is not what the stored bytes give.

    `engine_changed` is (then, now) if another engine derived the text. It was then not derived again, nor compared.
    """

    differences: tuple[str, ...]
    engine_changed: tuple[str, str] | None = None
    ok: bool = field(default=True, kw_only=True)  # it is set from the differences

    def __post_init__(self) -> None:
        object.__setattr__(self, "ok", not self.differences)


def verify(stored: Result | Mapping[str, Any] | str | bytes) -> Verification:
    """`stored` is a Result or a capture envelope: the object, its dictionary, or its JSON."""
    try:
        data = (
            json.loads(stored.removeprefix("\ufeff") if isinstance(stored, str) else stored)
            if isinstance(stored, str | bytes)
            else stored
        )
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"this is not JSON: {error}", reason="not_verifiable") from None
    data = data.to_dict() if isinstance(data, Result) else data
    if isinstance(data, Mapping) and ("content_base64" in data or "bytes_digest" in data):
        return _verify_envelope(data)
    if not isinstance(data, Mapping) or not isinstance(data.get("format"), int) or "operation" not in data:
        raise ConfigError("this is neither a Result nor a capture envelope", reason="not_verifiable")
    if data["format"] > FORMAT:
        raise ConfigError(f"this Result is of format {data['format']}; upgrade pinned-http", reason="not_verifiable")
    if data["operation"] not in ("web.fetch", "search.web") or data.get("status") != "ok":
        raise ConfigError("only an ok Result of web.fetch or search.web holds bytes to verify", reason="not_verifiable")
    checked = _verify_output(data.get("output"))
    return Verification((*checked.differences, *_last_hop(data)), checked.engine_changed)


def _verify_envelope(stored: Mapping[str, Any]) -> Verification:
    try:
        content = b64decode(stored["content_base64"], validate=True)
    except (KeyError, TypeError, ValueError):
        return Verification(("content_base64",))
    found = list(_unequal({"bytes_digest": digest(content), "byte_length": len(content)}, stored, ""))
    try:
        output = json.loads(content)
        expected = envelope(content, stored["source_identity"], stored["observed_at"])
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        return Verification((*found, "content_base64"))
    inner = _verify_output(output)
    return Verification(
        tuple(dict.fromkeys([*found, *_unequal(expected, stored, ""), *inner.differences])), inner.engine_changed
    )


def _verify_output(output: Any) -> Verification:
    found: list[str] = []
    try:
        stored, retrieved = output["derived"], output["retrieved"]
        searched = "responses" in retrieved
        responses = msgspec.convert(retrieved["responses"] if searched else [retrieved], list[Retrieved])
        for index, response in enumerate(responses):
            found += _check_bytes(response, f"retrieved.responses.{index}." if searched else "retrieved.")
        if not searched and stored["kind"] == "none" and stored["text"] is None:
            return Verification(tuple(found))
        then = stored["engine"]
        now = engine_of(retrieved["backend"]) if searched else _engine_for(stored["kind"])
        if then != now:
            return Verification(tuple(found), (str(then), now))
        if searched:
            search = msgspec.convert(retrieved, SearchRetrieved, strict=False)
            backend = backend_named(search.backend)
            found += _unequal(_plain(material(backend, search)), canonical(retrieved), "retrieved.")
            again: object = rank(backend, search)
        else:
            again = derived_from(page_from(responses[0]))
        return Verification((*found, *_unequal(_plain(again), canonical(stored), "derived.")))
    except ConfigError as error:  # the backend's name has changed, or it is not installed here
        return Verification((*found, f"derived ({error.message})"))
    except (LookupError, TypeError, ValueError, msgspec.ValidationError, Error):
        return Verification((*found, "derived (nothing can be derived from retrieved as it stands)"))


def _engine_for(kind: str) -> str:
    if kind != "markdown":
        return ENGINE
    return engine()


def _plain(value: object) -> Json:
    return canonical(msgspec.json.decode(msgspec.json.encode(value)))  # type: ignore[no-any-return]


def _check_bytes(retrieved: Retrieved, prefix: str) -> Iterator[str]:
    try:
        body = retrieved.body
    except ValueError:
        yield f"{prefix}body_base64"
        return
    expected = {"byte_count": len(body), "body_sha256": digest(body), "body_base64": b64encode(body).decode()}
    yield from _unequal(expected, msgspec.structs.asdict(retrieved), prefix)


def _last_hop(result: Any) -> Iterator[str]:
    """The trace digests the bytes as sent, which for web.fetch are the stored ones."""
    if result["operation"] == "web.fetch":
        try:
            retrieved = result["output"]["retrieved"]
            expected = {name: retrieved[name] for name in ("body_sha256", "byte_count")}
            yield from _unequal(
                {**expected, "status": retrieved["status_code"]}, result["trace"]["hops"][-1], "trace.hops.last."
            )
        except (LookupError, TypeError):
            yield "trace.hops"


def _unequal(expected: Mapping[str, Any], stored: Any, prefix: str) -> Iterator[str]:
    for name, value in expected.items():
        if not isinstance(stored, Mapping) or name not in stored:
            yield prefix + name
        elif isinstance(value, dict) and value:
            yield from _unequal(value, stored[name], f"{prefix}{name}.")
        elif stored[name] != value:
            yield prefix + name
