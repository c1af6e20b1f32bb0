"""URLs as people type and paste them."""

import re

INVISIBLE = " \t\r\n\x1a\u00a0\u200b\u200e\u200f\u2060\ufeff"
STARTS_WITH_HTTP = re.compile(r"(?i)https?:")
HTTP_ANYWHERE = re.compile(r"(?i)https?://")

_WITH_NO_SCHEME = re.compile(r"(?i)(//)?([\w.:@%-]+\.[a-z][\w-]+\.?|(\d{1,3}\.){3}\d{1,3}|\[[\da-f:]+\])([:/?#].*)?")
# A scheme, as against a host with a port, or a user with a password.
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:(?![0-9]+(?:[/?#]|$))")
_PATH = re.compile(
    r"(?i)(\.\.?|~|)/(?!/)|[^/:?#]+\.(pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|epub|eml|m?html?|ipynb|txt|csv)\Z"
)
_MARKED_UP = re.compile(
    r"(?:(?:[-*+•]|\d+[.)])\s+)?"  # a bullet or a number, and then one of these:
    r'(?:=HYPERLINK\("([^"]+)".*'  # a spreadsheet's formula
    r"|\[[^\]]*\]\((\S+)\)"  # a Markdown link
    r"|<(\S+)>"
    r"|[“'`](\S+)[”'`]"
    r"|(\S+))"
)
_LONGEST_MARKED_UP = 10_000


def typed_url(text: str) -> str:
    """A bare host means https."""
    text = text.strip(INVISIBLE)
    if not text or _SCHEME.match(text):
        return text
    return f"https://{text.removeprefix('//')}"


def is_like_a_path(text: str) -> bool:
    """As against a bare host. It goes by the text alone."""
    return _PATH.match(text) is not None


def is_like_a_url(text: str) -> bool:
    return bool(STARTS_WITH_HTTP.match(text) or _WITH_NO_SCHEME.fullmatch(text))


def without_markup(text: str) -> str:
    """Return a URL less a note after it, a bullet before it, and Markdown's brackets."""
    if not text.startswith("["):
        text = re.split(r"(?<=\S)\s+#", text, maxsplit=1)[0]
    if len(text) >= _LONGEST_MARKED_UP:
        return text
    match = _MARKED_UP.fullmatch(text)
    if match is None:
        return text
    [inside] = [group for group in match.groups() if group]
    if is_like_a_url(inside):
        return inside
    return text
