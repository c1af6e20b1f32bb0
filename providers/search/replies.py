"""What the built-in backends share."""

import html
import json
import re
from html.entities import html5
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
        raise Refused("this backend needs a key", reason="unresolved_secret_ref", ref=name).advise(remedy)
    return key


def judged_too_long(status: int, said: object) -> bool:
    """The services' limits on a query have changed before, so we let them say."""
    return status in (400, 414, 422) and (
        status == 414 or bool(re.search(r"(?i)too.long|at most \d+ (char|word)", str(said)))
    )


def too_long(service: str, said: object) -> Refused:
    message = f"{service} finds the query too long ({excerpt(said or 'no reason')})"
    return Refused(message, reason="query_too_long").advise("shorten it")


def period_covering(hours: float | None) -> str | None:
    return next((name for length, name in _PERIODS if hours is not None and hours <= length), None)


def without_markup(text: str | None) -> str:
    """Only the tags that services add for emphasis go. `vector<int>` is text."""
    plain = re.sub(r"</?(?:strong|b|em|mark)>", "", text or "")
    # An entity needs its semicolon, or the `&copy=2` of a URL would become a sign.
    return re.sub(
        r"&(?:#\w{1,8}|(\w+));",
        lambda name: html5.get(f"{name[1]};", name[0]) if name[1] else html.unescape(name[0]),
        plain,
    )


def one_line(text: object, limit: int) -> str:
    return " ".join(re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", str(text)).split())[:limit]


def excerpt(text: object, limit: int = 200) -> str:
    """For an error. It ends between words, because the first half of an echoed key would escape the scrubbing."""
    line = one_line(text, limit + 1)
    return line if len(line) <= limit else f"{line.rpartition(' ')[0]} ..."
