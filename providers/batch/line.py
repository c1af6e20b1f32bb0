"""A line of a batch file, as this release or an earlier one wrote it."""

from collections.abc import Mapping
from typing import Any

from pinned_http import Error
from pinned_http.client.surface import RETRY_STATUSES

from .item import key_for

Line = Mapping[str, Any]  # the JSON of `BatchItem.to_dict`, with any keys that were added to it

_PASSING_KINDS = ("ResolveError", "ConnectError", "Timeout", "Truncated")
_PASSING_REASONS = (
    "rate_limited tls_failed extraction_failed internal_error worker_unavailable audit_unwritable "
    "needs_javascript empty backend_unavailable browser_failed stand_in"
).split()


def key_of(line: Line) -> str:
    return str(line.get("url_sha256") or key_for(line["url"]))


def failed_in_passing(line: Line) -> bool:
    """Whether the URL of a stored item may do better on another try."""
    problem = line.get("error") or line.get("refusal") or {}
    detail = problem.get("detail", {})
    status = detail.get("status_code", 0)
    page = line.get("page") or {}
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
    """Whether another try may not meet this error."""
    return failed_in_passing({"error": error.to_dict()})
