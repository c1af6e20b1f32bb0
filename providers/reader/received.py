"""A reply as it really came, and a page that was read from one. Decisions are made on these, and never on a `Page`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from pinned_http import URL, Failed, Refused, Truncated

from ..fetch.responses import start_of_body
from ..pages.page import Extracted, Page
from ..pages.verdicts.verdict import VerdictKind
from ..rules.bounds import as_listed
from ..rules.statuses import status_error

DOWNLOADED = "browser_download"  # the reason of a failure, if a browser would only save the body


class TurnedAway(Failed):
    """A challenge or a block page came in place of the page. `reason` is the verdict."""


@dataclass(frozen=True, slots=True, repr=False)
class Received:
    url: URL
    status: int
    headers: Mapping[str, str]
    content: bytes
    truncated: bool = False
    cut: bool = False  # it is truncated by the server or the network, and not by our limit

    def require_2xx(self) -> None:
        if not 200 <= self.status < 300:
            body = start_of_body(self.headers, self.content)
            raise status_error(self.status, self.headers, body).at(self.url.origin)


@dataclass(frozen=True, slots=True, repr=False)
class Fetched:
    """`shown` is for the caller, and may have been scrubbed. The rest is real."""

    url: URL
    headers: Mapping[str, str]
    shown: Extracted
    links: tuple[URL, ...] = ()  # all of them, if that was asked for
    cut: bool = False  # as in `Received`
    real: Page | None = None  # the page before it was scrubbed
    styles_to_retry: tuple[str, ...] = ()  # those of `page.unread_styles` that failed for a reason that may pass

    @property
    def page(self) -> Page:
        return self.shown.page

    @property
    def canonical(self) -> URL | None:
        return canonical_of(self.real or self.page)

    def require_2xx(self) -> None:
        status, verdict = self.page.status_code or 200, self.page.verdict
        if 200 <= status < 300:
            return
        note = f": {verdict.explain()}" if verdict.product else ""
        detail = {"verdict": msgspec.to_builtins(verdict)} if verdict.turned_away else {}
        raise status_error(status, self.headers, self.page.markdown, note=note, **detail).at(self.url.origin)

    def require_content(self) -> None:
        if (verdict := self.page.verdict).turned_away:
            message = f"the reply is not the page, but: {verdict.explain()}"
            raise TurnedAway(message, reason=verdict.kind.value, verdict=msgspec.to_builtins(verdict)).at(
                self.url.origin
            )

    def require_whole(self) -> None:
        """For work that nobody watches. What our own limit has cut passes, and so does a PDF with some scans."""
        if self.cut:
            raise Truncated("the reply was cut off before its end").at(self.url.origin)
        self.require_content()
        if (verdict := self.page.verdict).kind not in (VerdictKind.OK, VerdictKind.PARTIAL):
            message = f"the reply has no content: {verdict.explain()}"
            error = Failed(message, reason=verdict.kind.value, verdict=msgspec.to_builtins(verdict)).at(self.url.origin)
            by_script = verdict.kind is VerdictKind.NEEDS_JAVASCRIPT and self.page.renderer is None
            raise error.advise('set render to "auto"') if by_script else error


def canonical_of(real: Page) -> URL | None:
    with suppress(Refused):
        return as_listed(URL.parse(real.metadata.canonical)) if real.metadata.canonical else None
    return None
