"""Telling that two URLs are one page. Only a tracking parameter is known to mean nothing; the rest are suspicions."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cache

from pinned_http import URL

from .digests import digest

_TRACKING = r"utm_\w{1,30}|[gdy]clid|[gw]braid|fbclid|msclkid|igshid|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok"
_SESSION = r"(?:php|j|asp)?_?sess(?:ion)?[_-]?(?:id|key|token)?|sid|oscsid|zenid|cfid|cftoken"
_RANDOM = r"(?=[\w.-]{0,40}\d)[\w.-]{16,200}+"
_TRACKER, _SESSION_NAME = re.compile(f"(?i)(?:{_TRACKING})=.*"), re.compile(f"(?i){_SESSION}")
_IN_PATH = re.compile(rf"(?i);({_SESSION})=([^/;]*)")
_ANY_TOKEN = re.compile(rf"(?i)[?&;](?:(?:{_TRACKING}|{_SESSION})=[^&]*+|\w{{1,30}}={_RANDOM})")
_TOKEN_OF_A_SESSION = re.compile(rf"(?i)[?&;](?:{_TRACKING}|(?:{_SESSION})(?=={_RANDOM}))=[^\s&#)]*+")
_ENDING = re.compile(r"(?i)(?:/(?:index|default)(?:\.(?:html?|php|aspx?))?|\.html?|/)?(?:\.md)?$")
_TARGET = re.compile(r"\]\(([^\s()#]*+)[^\s()]*+\)")


def without(url: URL, sessions: Collection[str] = ()) -> URL:
    """Return the URL less its tracking parameters, and less the session ids that have these names."""
    if not (url.query or ";" in url.path):
        return url

    def is_idle(name: str, value: str) -> bool:
        return name in sessions and bool(re.fullmatch(_RANDOM, value))

    pairs = (url.query or "").split("&")
    kept = [pair for pair in pairs if not (_TRACKER.fullmatch(pair) or is_idle(*pair.partition("=")[::2]))]
    path = _IN_PATH.sub(lambda match: "" if is_idle(match[1], match[2]) else match[0], url.path)
    return replace(url, path=path, query="&".join(kept) or None)


def session_names(url: URL) -> set[str]:
    names = [pair.partition("=")[0] for pair in (url.query or "").split("&")]
    return {*filter(_SESSION_NAME.fullmatch, names), *(name for name, _ in _IN_PATH.findall(url.path))}


def has_a_token(url: URL) -> bool:
    return bool(_ANY_TOKEN.search(url.target))


def plainer(url: URL, canonical: URL | None) -> URL | None:
    """Return a URL that would be a better name for the page, if it turns out to give the same one."""
    if canonical and canonical.same_origin(url) and canonical != url and not has_a_token(canonical):
        if family(canonical) == family(url):
            if len(canonical.query or "") < len(url.query or "") or _IN_PATH.search(url.path):
                return canonical
        elif not url.path.startswith(_ENDING.sub("", canonical.path) + "/"):  # many name their front page on every page
            return canonical
    names = session_names(url)
    kept = [pair for pair in (without(url).query or "").split("&") if pair.partition("=")[0] not in names]
    bare = replace(url, path=_IN_PATH.sub("", url.path), query="&".join(kept) or None)
    return bare if bare != url else None


def family(url: URL) -> str:
    """Return what is the same in `/a`, `/a/`, `/a/index.html`, `/a.md` and `/a?b`."""
    return f"{url.name}{stem(_IN_PATH.sub('', url.path))}"


def is_same_file(url: URL, other: URL) -> bool:
    """Whether they differ only in the ending of their last segment."""
    alike = ((family(each), each.origin, each.path.count("/"), each.query, each.fragment) for each in (url, other))
    return url != other and len(set(alike)) == 1


def kin(url: URL) -> list[URL]:
    """Return the usual other names of a page of HTML."""
    paths = (stem(url.path) + ending for ending in ("", "/", ".html", "/index.html"))
    return [other for path in paths if path and (other := replace(url, path=path, query=None)) != url]


def likeness(url: URL, title: str | None, markdown: str) -> str:
    """Return a digest of a page's text that does not depend on which of its URLs it was read at."""
    own = str(replace(url, query=None, fragment=None))

    @cache  # Speed: many links lead to one page
    def plain(target: str) -> str:
        if target.partition("?")[0] == own:  # a link to the page itself takes on the query that it was read with
            return "]()"
        return f"]({stem(_ANY_TOKEN.sub('', target).replace('&', '?'))})"

    return digest(f"{title}\n{_TARGET.sub(lambda link: plain(link[1]), markdown)}".encode(errors="replace"))


def without_tokens(text: str) -> str:
    """Return the text less the session ids and tracking parameters in its links."""
    return _TOKEN_OF_A_SESSION.sub("", text)


def stem(path: str) -> str:
    """Return the path less an ending that only says how it is served."""
    return path[:-30] + _ENDING.sub("", path[-30:], count=1)
