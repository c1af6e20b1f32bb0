"""A status outside 2xx, as an error."""

from collections.abc import Mapping
from math import ceil

from pinned_http import HttpStatus
from pinned_http.client.surface import RETRY_STATUSES, retry_after

BODY_CHARACTERS = 1000
BODY_BYTES = 4 * (BODY_CHARACTERS + 1)  # which hold more than that many characters, in any encoding


def status_error(status: int, headers: Mapping[str, str], body: str, *, note: str = "", **detail: object) -> HttpStatus:
    from http import HTTPStatus

    phrase = next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
    error = HttpStatus(f"the server answered {status}{phrase}{note}", retryable=status in RETRY_STATUSES)
    error.detail.update(status_code=status, **detail)
    add_reply(error, headers, body)
    return error


def add_reply(error: HttpStatus, headers: Mapping[str, str], body: str) -> None:
    error.headers, error.body = headers, body[:BODY_CHARACTERS]
    if (seconds := retry_after(headers)) is not None:
        error.detail.setdefault("retry_after", ceil(seconds))
