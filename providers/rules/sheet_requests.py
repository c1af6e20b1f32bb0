"""What is sent for a style sheet. A page chose its URL, so it gets no more than that page may have.

The invariant: **a credential goes with it only while the whole way from the page stays at the page's origin,** through
every redirect and `@import`. Any other request is anonymous, even to a host for which the session has credentials.
"""

import re

from pinned_http import URL, Refused

from .cookies import ChainCookies
from .credentials import Pairs
from .redirects import Step, is_kept_for_recordings, keeps_credentials

_ACCEPT = ("Accept", "text/css,*/*;q=0.1")
_FOR_ANY_ORIGIN = ("user-agent", "accept-language")
_ABOUT_THE_PAGE = re.compile(r"accept|range|if-.*|content-.*")


def request_for(url: URL, page: Step, cookies: ChainCookies | None, *, named_by_own_origin: bool) -> Step:
    """`page` is the request that gave the page, and `cookies` are those of its redirects."""
    if not (named_by_own_origin and keeps_credentials(page.url, url)):
        return _anonymous(url, page.headers)
    headers = tuple(pair for pair in page.headers if not _ABOUT_THE_PAGE.fullmatch(pair[0].lower()))
    if cookies is not None:
        headers = cookies.added_to(headers, url)
    return Step("GET", url, (*headers, _ACCEPT), anonymous=page.anonymous)


def redirected(request: Step, target: URL) -> Step:
    """Sites send their sheets on to a CDN, so the credentials stay behind, and the redirect is followed."""
    if keeps_credentials(request.url, target):
        return request._replace(url=target)
    return _anonymous(target, request.headers)


def require_loadable(url: URL, page: URL) -> None:
    if page.scheme == "https" and url.scheme != "https":
        why = "a browser applies no style sheet over http to a page that came over https"
        raise Refused(why, reason="https_required").at(url.origin)
    if is_kept_for_recordings(url) and url.name != page.name:
        why = "a page links to a style sheet at a name that is kept for recordings"
        raise Refused(why, reason="redirect_to_invalid").at(url.origin)


def _anonymous(url: URL, headers: Pairs) -> Step:
    harmless = (pair for pair in headers if pair[0].lower() in _FOR_ANY_ORIGIN)
    return Step("GET", url, (*harmless, _ACCEPT), anonymous=True)
