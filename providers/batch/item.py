"""One URL of a batch, from start to outcome. Nothing that goes wrong with it stops the others."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pinned_http import URL, Error, Refused
from pinned_http.client.surface import RETRY_STATUSES

from ..pages.page import Page
from ..rules.secrets import Secrets

_PASSING_KINDS = ("ResolveError", "ConnectError", "Timeout", "Truncated")


@dataclass(frozen=True, slots=True)
class BatchItem:
    """`index` is the URL's place in the input. One of `page` and `error` is set; a challenge is an error."""

    index: int
    url: str
    page: Page | None = None
    error: Error | None = None

    @property
    def status(self) -> Literal["ok", "refused", "error"]:
        return "ok" if self.error is None else "refused" if isinstance(self.error, Refused) else "error"

    def to_dict(self) -> dict[str, Any]:
        problem = self.error and self.error.to_dict()
        return {
            "format": 1, "url": self.url, "status": self.status, "page": self.page and self.page.to_dict(),
            "refusal": problem if self.status == "refused" else None,
            "error": problem if self.status == "error" else None,
        }  # fmt: skip


def shown(secrets: Secrets, given: str) -> str:
    """As it was given, less any credential. Where that is no URL, whatever stands before an @ may be one."""
    try:
        url = URL.parse(given)
        text = str(url) if "@" in given else given
    except Refused:
        text = re.sub(r"(?s)^(\w+://)?.*@", r"\1", given)
    return secrets.url(text.encode(errors="replace").decode())


def failed_in_passing(line: Mapping[str, Any]) -> bool:
    """Whether the URL of a stored item may do better on another try."""
    problem = line.get("error") or line.get("refusal") or {}
    detail = problem.get("detail", {})
    status = detail.get("status_code", 0)
    return bool(
        problem.get("kind") in _PASSING_KINDS
        or status in RETRY_STATUSES
        or status >= 500
        or detail.get("reason") in ("rate_limited", "tls_failed", "extraction_failed", "internal_error")
        # A stored refusal says only in its message that robots.txt was out of reach.
        or re.search(r"robots\.txt (answered (5..|429)|was cut off)", problem.get("message", ""))
    )
