"""The credential rule, for a chain of redirects that another HTTP library follows, and hands us one hop at a time.

Such a library copies headers from hop to hop, and adds its defaults to each. We cannot see who gave a header, so once
the chain has left its first origin, a credential passes only if it is known to be meant for the origin at hand.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from pinned_http import URL

from .credentials import Pairs, is_credential
from .redirects import keeps_credentials


class Chain(NamedTuple):
    """What is known of the hops so far. The host library carries it from each request to the next."""

    latest: URL  # the origin of the latest hop
    is_home: bool  # no hop has left the origin that the caller named
    cookies: Mapping[str, URL]  # each `name=value` that the library has offered, and to which origin it did so first
    been_public: bool = False
    redirected: bool = False  # the latest reply was a redirect

    @classmethod
    def starting_at(cls, url: URL, *, been_public: bool = False) -> "Chain":
        return cls(_origin_of(url), True, {}, been_public)

    def crosses_to(self, url: URL) -> bool:
        return not keeps_credentials(self.latest, url)

    def on_to(self, url: URL, headers: Pairs) -> "Chain":
        origin = _origin_of(url)
        offered = [cookie for name, value in headers if name.lower() == "cookie" for cookie in _cookies_in(value)]
        cookies = {**dict.fromkeys(offered, origin), **self.cookies}
        return self._replace(latest=origin, is_home=self.is_home and not self.crosses_to(url), cookies=cookies)

    def passing(self, headers: Pairs, forwarded: Collection[str], meant_for_it: Collection[str]) -> Pairs:
        """Return the headers that may go with the latest hop, which has left home.

        `meant_for_it` holds the logins and the cookies that the library keeps under the name of that very host.
        """
        kept = []
        for name, value in headers:
            if not is_credential(name, forwarded) or value in meant_for_it:
                kept.append((name, value))
            elif name.lower() == "cookie":
                cookies = [cookie for cookie in _cookies_in(value) if self._may_have(cookie, meant_for_it)]
                if cookies:
                    kept.append((name, "; ".join(cookies)))
        return tuple(kept)

    def _may_have(self, cookie: str, meant_for_it: Collection[str]) -> bool:
        # A cookie that was given with no domain is offered to every host, and so to the first one too.
        is_its_own = keeps_credentials(self.cookies[cookie], self.latest)
        return is_its_own or cookie.replace('"', "") in meant_for_it


def cookie_for(url: URL, name: str, value: str | None, domain: str) -> str | None:
    """Return a jar's cookie as `meant_for_it` holds it, if its domain covers the URL's host."""
    domain = domain.lower().strip(".")
    if not domain or not f".{url.name}".endswith(f".{domain}"):
        return None
    return f"{name}={value}".replace('"', "")  # libraries differ in when they quote a value


def _cookies_in(header: str) -> list[str]:
    return [cookie.strip() for cookie in header.split(";") if cookie.strip()]


def _origin_of(url: URL) -> URL:
    return URL(url.scheme, url.host, url.port, "/")
