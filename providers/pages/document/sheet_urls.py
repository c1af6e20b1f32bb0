"""Where a page's style sheets are, and what those that were not applied are called."""

import string
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

from pinned_http import URL

from .links import Location, Resolver
from .styles import SheetReference

MAX_NAMED = 200
_LONGEST_URL = 4096  # characters. A long base would be repeated in every URL that is relative to it.


class SheetUrls:
    def __init__(self, location: Location, base_href: str | None) -> None:
        if location.withheld:  # its URL is then only a hint
            location = Location()
        self._bases: dict[SheetReference, Resolver] = {(): Resolver(location, base_href)}

    def found_at(self, reference: SheetReference, url: URL) -> None:
        """What a sheet imports is relative to the URL at the end of its redirects."""
        if len(str(url)) <= _LONGEST_URL:
            self._bases[reference] = Resolver(Location.of(url), None)

    def url_of(self, reference: SheetReference) -> URL | None:
        base = self._bases.get(reference[:-1])
        if base is None or len(reference[-1]) > _LONGEST_URL:
            return None
        url = base.url(reference[-1])
        if url is None or len(str(url)) > _LONGEST_URL:
            return None
        return replace(url.without_userinfo(), fragment=None)

    def names_of(self, references: Sequence[SheetReference]) -> tuple[str, ...]:
        """Return the URL of each, or the reference itself if it gives none."""
        names = (str(self.url_of(each) or _encoded(each[-1])) for each in references[:MAX_NAMED])
        return tuple(dict.fromkeys(names))


def _encoded(href: str) -> str:
    """As in a URL, so that it has no space, control or invisible character."""
    return quote(href.strip(), safe=string.punctuation, errors="replace")
