"""The cookies of one redirect chain. Each goes back to the host that set it, and to no other."""

import re
import time
from typing import NamedTuple

from pinned_http import URL

from .credentials import Pairs, overlay

MAX_COOKIES, MAX_COOKIE_BYTES, MAX_TOTAL_BYTES = 50, 4096, 16_384
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class _Cookie(NamedTuple):
    pair: str
    secure: bool


class ChainCookies:
    def __init__(self) -> None:
        self._jar: dict[tuple[str, str, str], _Cookie] = {}  # by host, path and name

    def take(self, url: URL, set_cookie: str) -> None:
        first, *rest = set_cookie.split(";")
        name, equals, value = (part.strip(" \t") for part in first.partition("="))
        attributes = {key.strip().lower(): text.strip() for key, _, text in (part.partition("=") for part in rest)}
        cookie = _Cookie(f"{name}={value}", "secure" in attributes)
        if not (name and equals) or _CONTROL.search(first) or (cookie.secure and url.scheme != "https"):
            return
        domain = attributes.get("domain", "").lower().strip(".")
        if domain and not f".{url.name}".endswith(f".{domain}"):  # RFC 6265, 5.3, step 6
            return
        path = attributes.get("path", "")
        key = url.name, path if path.startswith("/") else url.path.rpartition("/")[0] or "/", name
        self._jar.pop(key, None)
        # The caps are per host, so that an earlier host in the chain cannot crowd out a later one.
        held = [len(other.pair) for (host, _, _), other in self._jar.items() if host == url.name]
        room = min(MAX_COOKIE_BYTES, MAX_TOTAL_BYTES - sum(held))
        if len(held) < MAX_COOKIES and len(cookie.pair) <= room and not _expired(attributes):
            self._jar[key] = cookie

    def added_to(self, headers: Pairs, url: URL) -> Pairs:
        """The chain's cookies join the caller's, and replace those of the same name."""
        if not (cookies := self._for_url(url)):
            return headers
        names = {cookie.partition("=")[0] for cookie in cookies}
        given = [part.strip() for name, value in headers if name.lower() == "cookie" for part in value.split(";")]
        kept = [part for part in given if part and part.partition("=")[0] not in names]
        return overlay(headers, (("Cookie", "; ".join(kept + cookies)),))

    def _for_url(self, url: URL) -> list[str]:
        """Longer paths first (RFC 6265, 5.4)."""
        return [
            cookie.pair
            for (host, path, _), cookie in sorted(self._jar.items(), key=lambda item: -len(item[0][1]))
            if host == url.name
            and (url.scheme == "https" or not cookie.secure)
            and (url.path == path or url.path.startswith(path.removesuffix("/") + "/"))
        ]


def _expired(attributes: dict[str, str]) -> bool:
    from email.utils import mktime_tz, parsedate_tz

    if re.fullmatch(r"-?[0-9]+", age := attributes.get("max-age", "")):
        return age.startswith("-") or not age.strip("0")
    try:
        date = parsedate_tz(attributes.get("expires", ""))
        return date is not None and mktime_tz(date) < time.time()
    except (ValueError, OverflowError, IndexError):
        return False
