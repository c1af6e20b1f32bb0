"""The links in a text that was served as Markdown, such as an llms.txt. It takes linear time."""

import re
from collections.abc import Iterator
from html import unescape

from ..document.reading import Link

_TEXT = r"(?:[^\[\]\\\n]|\\.|\[[^\[\]\n]{0,200}+\]){0,500}+"
_PLAIN = r"[^\s()\\]|\\."
_DESTINATION = (
    rf"<([^<>\n]{{1,4096}}+)>|((?:{_PLAIN}|\((?:{_PLAIN}|\((?:{_PLAIN}){{0,200}}+\)){{0,500}}+\)){{1,4096}}+)"
)
_TITLE = r"""(?: {1,9}(?:"[^"\n]{0,500}+"|'[^'\n]{0,500}+'|\([^()\n]{0,500}+\)))?"""
_LINK = re.compile(
    rf"`[^`\n]{{1,500}}+`|(!?)\[({_TEXT})\]"
    rf"(?:\( {{0,9}}(?:{_DESTINATION}){_TITLE} {{0,9}}\)|: {{1,9}}(?:{_DESTINATION}))"
    r"|(https?://[^\s<>]{1,4096}+)"
)
_FENCE = re.compile(r" {0,8}(`{3,}+(?!.*`)|~{3,})")
_LONGEST_NOTE = 500


def links_in(markdown: str) -> Iterator[Link]:
    """A link's text has the rest of its line after it, which is where an llms.txt describes the page."""
    fence = ""
    for line in (match[0] for match in re.finditer(r"[^\r\n]+", markdown)):
        if (mark := _FENCE.match(line)) and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
        for link in () if fence else _LINK.finditer(line):
            picture, text, inline, bare = link[1], link[2], link[3] or link[4], link[7]
            defined = link[5] or link[6] if not line[: link.start()].strip() and text and text[0] != "^" else None
            note = line[link.end() : link.end() + _LONGEST_NOTE].partition("[")[0].strip(" :-")
            if (written := inline or defined) and not picture:
                yield Link(_unescaped(written), f"{text}: {note}" if note else text)
            elif bare:
                yield Link(bare if bare == line.strip() else _trimmed(bare), note)


def _unescaped(destination: str) -> str:
    return re.sub(r"\\([^\w\s]|_)|&#?\w{1,8};", lambda match: match[1] or unescape(match[0]), destination)


def _trimmed(url: str) -> str:
    """Less the punctuation of the sentence that it stands in."""
    url = url.rstrip(".,;:!?\"'*")
    return url[:-1] if url.endswith(")") and url.count(")") > url.count("(") else url
