"""A status outside 2xx, as an error."""

from collections.abc import Mapping
from math import ceil

from pinned_http import HttpStatus
from pinned_http.client.surface import RETRY_STATUSES, retry_after


def status_error(status: int, headers: Mapping[str, str], *, note: str = "", **detail: object) -> HttpStatus | None:
    if 200 <= status < 300:
        return None
    from http import HTTPStatus

    phrase = next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
    error = HttpStatus(f"the server answered {status}{phrase}{note}", retryable=status in RETRY_STATUSES)
    error.detail.update(status_code=status, **detail)
    add_headers(error, headers)
    return error


def add_headers(error: HttpStatus, headers: Mapping[str, str]) -> None:
    error.headers = headers
    if (seconds := retry_after(headers)) is not None:
        error.detail.setdefault("retry_after", ceil(seconds))
