"""What follows a redirect: the next request, or the reason why there is none."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple
from urllib.parse import quote

from pinned_http import URL, Headers, ProtocolError, Refused
from pinned_http.client.surface import Rewinds

from .credentials import Pairs, is_credential

STATUSES = frozenset({301, 302, 303, 307, 308})
_ABOUT_THE_BODY = ("content-", "digest", "repr-digest", "last-modified", "expect")  # RFC 9110, 15.4
_REFRESH = re.compile(r"""(?is)\s*([0-9]{0,9})[0-9.]*\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""")
_LONGEST_REFRESH = 30  # seconds
_ASCII = bytes(range(128))


class Step(NamedTuple):
    """One request of a chain. `url` has no userinfo, and `headers` has no host credential or chain cookie."""

    method: str
    url: URL
    headers: Pairs = ()
    body: Any = None
    body_length: int | None = None
    credentialed: bool = False
    idempotent: bool = False
    temporary: bool = False  # what led here from the step before was not a permanent move
    anonymous: bool = False  # it gets no host credential
    upgrade: str | None = None  # the protocol to switch to

    def __repr__(self) -> str:
        return f"<Step {self.method} {self.url.origin}>"


def target_of(url: URL, headers: Headers) -> URL | None:
    """Where a redirect points; None if it points nowhere, which makes it the final response."""
    locations = set(headers.get_all("location")) - {""}
    if len(locations) > 1:
        raise ProtocolError("the redirect has two different locations", reason="ambiguous_location").at(url.origin)
    return parse_target(url, quote(locations.pop(), safe=_ASCII, encoding="latin-1")) if locations else None


def refresh_target(content: str) -> str | None:
    """Return the reference in a `Refresh` header or tag, if a browser would soon go there."""
    if (match := _REFRESH.match(content)) and int(match[1] or 0) <= _LONGEST_REFRESH:
        return (match[2] or match[3] or match[4] or "").strip() or None
    return None


def parse_target(url: URL, text: str) -> URL:
    try:
        target = URL.parse(text, url).without_userinfo()
    except Refused as error:
        reason = "unsupported_redirect_scheme" if error.reason == "unsupported_scheme" else error.reason
        raise Refused(f"the redirect cannot be followed: {error.message}", reason=reason).at(url.origin) from None
    return URL.parse(f"#{url.fragment}", target) if target.fragment is None and url.fragment else target


def follow(
    step: Step, status: int, target: URL, *, followed: int, limit: int, has_allowlist: bool, forwarded: Collection[str]
) -> Step:
    url = step.url
    if followed >= limit:
        remedy = "unless they go in a circle, raise max_redirects"
        raise _refusal(url, target, "redirect_limit", f"and that is more than {limit} redirects", remedy)
    if target.name != url.name and is_kept_for_recordings(target):
        raise _refusal(url, target, "redirect_to_invalid", "which is kept for recordings", "report it to the site")
    if (status == 303 and step.method != "HEAD") or (status in (301, 302) and step.method == "POST"):
        kept = tuple(pair for pair in step.headers if not pair[0].lower().startswith(_ABOUT_THE_BODY))
        if kept != step.headers:
            step = step._replace(credentialed=any(is_credential(name, forwarded) for name, _ in kept))
        step = step._replace(method="GET", headers=kept, body=None, body_length=None)
    if not keeps_credentials(url, target):
        if step.credentialed:
            remedy = "request that origin itself, use host credentials, or name a harmless header in forward_headers"
            why = "another origin, and the request carries a credential"
            raise _refusal(url, target, "cross_origin_credentialed_redirect", why, remedy)
        if step.body:
            require_body_may_cross(url, target, has_allowlist=has_allowlist)
    if not isinstance(step.body, bytes | Rewinds | None):
        remedy = "pass bytes or a file that can seek"
        raise _refusal(url, target, "unrepeatable_body", "and a streamed body cannot be sent twice", remedy)
    return step._replace(url=target, temporary=status not in (301, 308))


def require_body_may_cross(url: URL, target: URL, *, has_allowlist: bool) -> None:
    """A body may hold anything, so it follows a redirect only to an origin that the operator has named."""
    if not has_allowlist:
        remedy = "send it to that origin yourself, or set allow_hosts"
        raise _refusal(url, target, "cross_origin_body_redirect", "which would get the request's body", remedy)


def is_kept_for_recordings(url: URL) -> bool:
    return f".{url.name}".endswith(".invalid")


def keeps_credentials(url: URL, target: URL) -> bool:
    """Within an origin, and on an upgrade of the same host to https."""
    upgrade = (url.scheme, url.port, target.scheme, target.port) == ("http", 80, "https", 443)
    return url.same_origin(target) or (upgrade and url.name == target.name)


def _refusal(url: URL, target: URL, reason: str, why: str, remedy: str) -> Refused:
    message = f"{url.origin} redirects to {target.origin}, {why}"
    return Refused(message, reason=reason, url=url.origin, location=target.origin).advise(remedy)
