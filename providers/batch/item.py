"""One URL of a batch, from start to outcome. Nothing that goes wrong with it stops the others."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pinned_http import URL, Error, Refused
from pinned_http.client.surface import RETRY_STATUSES

from ..pages.page import Page
from ..rules.as_json import AsJson
from ..rules.digests import digest
from ..rules.secrets import Secrets

_PASSING_KINDS = ("ResolveError", "ConnectError", "Timeout", "Truncated")
_PASSING_REASONS = (
    "rate_limited tls_failed extraction_failed internal_error worker_unavailable audit_unwritable "
    "needs_javascript empty backend_unavailable browser_failed stand_in"
).split()


@dataclass(frozen=True, slots=True)
class BatchItem:
    """`index` is the URL's place in the input. One of `page` and `error` is set.

    A challenge, a cut reply and a page with no content are errors.
    """

    index: int
    url: str
    page: Page | None = None
    error: Annotated[Error | None, AsJson()] = None
    url_sha256: str | None = field(default=None, kw_only=True, repr=False)  # of the real URL, if `url` is scrubbed
    status: Literal["ok", "refused", "error"] = field(default="ok", kw_only=True, repr=False)  # set from `error`

    def __post_init__(self) -> None:
        status = "ok" if self.error is None else "refused" if isinstance(self.error, Refused) else "error"
        object.__setattr__(self, "status", status)

    def to_dict(self) -> dict[str, Any]:
        """Return it as JSON data, as a line of a batch file has it."""
        problem = self.error and self.error.to_dict()
        return {
            "format": 1, "url": self.url, "status": self.status, "page": self.page and self.page.to_dict(),
            "refusal": problem if self.status == "refused" else None,
            "error": problem if self.status == "error" else None,
            **({"url_sha256": self.url_sha256} if self.url_sha256 else {}),
        }  # fmt: skip


def item_for(index: int, given: str, secrets: Secrets, page: Page | None, error: Error | None) -> BatchItem:
    url = shown(secrets, given)
    return BatchItem(index, url, page, error, url_sha256=None if url == _without_userinfo(given) else key_for(given))


def shown(secrets: Secrets, given: str) -> str:
    """Return the URL as it was given, less any credential."""
    with suppress(Refused):
        secrets = secrets.plus_userinfo(URL.parse(given))
    return secrets.url(_without_userinfo(given))


def key_for(given: str) -> str:
    """Return what a URL's line is known by, however it was spelled. Scrubbing can make two URLs look the same."""
    try:
        return digest(str(URL.parse(given)).encode())
    except Refused:
        return digest(_without_userinfo(given).encode())


def key_of(line: Mapping[str, Any]) -> str:
    return str(line.get("url_sha256") or key_for(line["url"]))


def _without_userinfo(given: str) -> str:
    """Where it is no URL, whatever stands before an @ may be a credential."""
    try:
        url = URL.parse(given)
        text = str(url) if "@" in given else given
    except Refused:
        text = re.sub(r"(?s)^(\w+://)?.*@", r"\1", given)
    return text.encode(errors="replace").decode()


def failed_in_passing(line: Mapping[str, Any]) -> bool:
    """Whether the URL of a stored item may do better on another try."""
    problem = line.get("error") or line.get("refusal") or {}
    detail = problem.get("detail", {})
    status, page = detail.get("status_code", 0), line.get("page") or {}
    return bool(
        # Earlier releases called a cut reply or an empty shell ok, and did not say what had cut a page.
        page.get("truncated")
        or page.get("verdict", {}).get("kind", "ok") not in ("ok", "partial")
        or problem.get("kind") in _PASSING_KINDS
        or status in RETRY_STATUSES
        or status >= 500
        or detail.get("reason") in _PASSING_REASONS
        # Earlier releases did not store whether robots.txt was merely out of reach, so it is asked again.
        or (detail.get("reason") == "robots_disallowed" and detail.get("temporary", True))
    )


def may_pass(error: Error) -> bool:
    return failed_in_passing({"error": error.to_dict()})
