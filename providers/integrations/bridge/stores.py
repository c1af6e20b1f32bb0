"""The cookies and logins that a host library keeps for one host, and that may therefore go there after a redirect."""

import os
from collections.abc import Iterable
from http.cookiejar import Cookie
from netrc import NetrcParseError, netrc

from pinned_http import URL, Refused

from ...rules.credentials import basic_of
from ...rules.relayed import cookie_for


def cookies_for(url: URL, jar: Iterable[Cookie]) -> set[str]:
    found = (cookie_for(url, cookie.name, cookie.value, cookie.domain) for cookie in list(jar))
    return set(filter(None, found))


def netrc_logins_for(url: URL) -> set[str]:
    """This only recognises a login that the library has chosen to send. It adds none."""
    try:
        user, account, password = netrc(os.environ.get("NETRC")).hosts[url.name]
        return {basic_of((user or account, password))}
    except (KeyError, OSError, ValueError, NetrcParseError, Refused):
        return set()
