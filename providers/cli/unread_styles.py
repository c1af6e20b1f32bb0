"""Telling the user of the style sheets that were not applied."""

from collections.abc import Iterable

_MOST = 20  # that one command names
_LONGEST_URL = 200


class UnreadStyles:
    """The pages of a site share their sheets, so each is named once."""

    def __init__(self) -> None:
        self._named: set[str] = set()

    def warning_for(self, urls: Iterable[str]) -> str | None:
        """Return None if there is nothing new to say."""
        new = [url for url in urls if url not in self._named]
        room = _MOST - len(self._named)
        if not new or room < 0:
            return None
        self._named.update(new)
        names = [url[:_LONGEST_URL] for url in new[:room]]
        if len(new) > room:
            names.append("and more")
        return f"warning: hidden text may remain, because these style sheets were not applied: {' '.join(names)}"
