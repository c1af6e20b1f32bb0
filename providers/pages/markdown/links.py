"""The links in a text that was served as Markdown, such as an llms.txt."""

from collections.abc import Iterator
from itertools import islice

from ..document.reading import Link
from .scanner import MAX_STEPS, Scanner

_LONGEST_URL = 4096
_LONGEST_LABEL = 500
_LONGEST_NOTE = 500
_MAX_HREFS = 50_000


def hrefs_in(markdown: str) -> tuple[str, ...]:
    """For a crawl."""
    return tuple(link.url for link in islice(links_in(markdown), _MAX_HREFS))


def links_in(markdown: str, steps: int = MAX_STEPS) -> Iterator[Link]:
    """A link's text has the rest of its line after it, which is where an llms.txt describes the page."""
    for link, line in Scanner(markdown, steps).links():
        if len(link.destination) > _LONGEST_URL:
            continue
        rest_of_line = line[link.end : link.end + _LONGEST_NOTE]
        note = rest_of_line.partition("[")[0].strip(" :-")
        if link.label is None:
            yield Link(_bare_url(link.destination, line), note)
        elif note:
            yield Link(link.destination, f"{link.label[:_LONGEST_LABEL]}: {note}")
        else:
            yield Link(link.destination, link.label[:_LONGEST_LABEL])


def _bare_url(url: str, line: str) -> str:
    """Take off the punctuation of the sentence that the URL stands in. If it is alone in its line, there is none."""
    # Stripping copies the line, so a long one with many URLs would take quadratic time.
    if len(line) <= 2 * _LONGEST_URL and url == line.strip():
        return url
    url = url.rstrip(".,;:!?\"'*")
    if url.count(")") > url.count("("):
        return url.removesuffix(")")
    return url
