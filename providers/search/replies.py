"""What the built-in backends share."""

import html
import json
import re
from typing import Any, TypeVar

import msgspec

from pinned_http import HttpStatus, Refused, ResponseFormat

from .types import BackendReply

T = TypeVar("T")

_PERIODS = ((24, "day"), (7 * 24, "week"), (30 * 24, "month"), (365 * 24, "year"))


def loose_json(reply: BackendReply) -> Any:
    """None if the body is not JSON."""
    try:
        return json.loads(reply.body.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None


def shaped(reply: BackendReply, shape: type[T], service: str) -> T:
    try:
        return msgspec.convert(loose_json(reply), shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise ResponseFormat(f"the reply is not the JSON that {service} gives: {error}") from None


def failure(reply: BackendReply, reason: str, message: str, **detail: object) -> HttpStatus:
    retryable = reason == "rate_limited" or reply.status_code >= 500
    return HttpStatus(message, reason=reason, retryable=retryable, status_code=reply.status_code, **detail)


def require_key(key: str, name: str) -> str:
    if not key:
        remedy = f"set the environment variable {name}"
        raise Refused(f"this backend needs a key; {remedy}", reason="unresolved_secret_ref", ref=name, remedy=remedy)
    return key


def too_long(service: str, limit: str) -> Refused:
    return Refused(
        f"{service} takes a query of at most {limit}; shorten it", reason="query_too_long", remedy="shorten it"
    )


def period_covering(hours: float | None) -> str | None:
    return next((name for length, name in _PERIODS if hours is not None and hours <= length), None)


def without_markup(text: str | None) -> str:
    """Only the tags that services add for emphasis go. `vector<int>` is text."""
    return html.unescape(re.sub(r"</?(?:strong|b|em|mark)>", "", text or ""))


def one_line(text: object, limit: int) -> str:
    return " ".join(re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", str(text)).split())[:limit]
