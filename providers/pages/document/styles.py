"""The style sheets that a page links to. A reader fetches nothing: it is given them, or says which it lacks."""

from collections.abc import Callable
from dataclasses import dataclass

# The way to a sheet, as it is written: the page's own reference, and then that of each `@import` that leads on from it.
# Each is relative to the sheet before it, and the first to the page's base.
SheetReference = tuple[str, ...]

_MAX_PASSED_OVER = 100


@dataclass(frozen=True, slots=True, repr=False)
class LinkedSheet:
    reference: SheetReference
    text: str | None  # `None` if it could not be had


class SheetsWanted(Exception):
    """The reader stopped, so that its caller can fetch these sheets and ask again."""

    def __init__(self, base_href: str | None, references: tuple[SheetReference, ...]) -> None:
        super().__init__(base_href, references)
        self.base_href = base_href
        self.references = references


class LinkedSheets:
    """Where the reader of one page looks its sheets up. `text_of` gives `None` for one that is not at hand."""

    def __init__(self, text_of: Callable[[SheetReference], str | None] = lambda _: None) -> None:
        self._text_of = text_of
        self.unread: dict[SheetReference, None] = {}  # in the page's order
        self._passed_over: set[SheetReference] = set()

    def text_of(self, reference: SheetReference) -> str | None:
        text = self._text_of(reference)
        if text is None:
            self.unread[reference] = None
        return text

    def pass_over(self, reference: SheetReference) -> None:
        """It is past a limit. The first few are named as unread, and none is asked for."""
        if len(self._passed_over) < _MAX_PASSED_OVER and reference not in self.unread:
            self._passed_over.add(reference)
            self.unread[reference] = None

    def require(self) -> None:
        """This is called once the page's sheets have been looked up, and before any work is done with them."""


class FetchedSheets(LinkedSheets):
    """Those that a `Body` came with. If more may be fetched, the reading stops for those that were never tried."""

    def __init__(self, given: tuple[LinkedSheet, ...], base_href: str | None, *, may_fetch: bool) -> None:
        self._texts = {sheet.reference: sheet.text for sheet in given}
        self._base_href = base_href
        self._may_fetch = may_fetch
        super().__init__(self._texts.get)

    def require(self) -> None:
        settled = self._passed_over.union(self._texts)
        wanted = tuple(reference for reference in self.unread if reference not in settled)
        if wanted and self._may_fetch:
            raise SheetsWanted(self._base_href, wanted)
