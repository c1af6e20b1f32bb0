"""Whether a reply is the page, or something put in its place. This reports; it solves and disguises nothing."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from ..document.reading import Coverage, Seen, Shortfall
from .markers import MARKERS, Marker
from .verdict import Verdict, VerdictKind

# In characters of visible text. A marker in the body counts only on a page with little else.
LITTLE_TEXT, NEXT_TO_NONE = 2000, 200

_BY_STATUS = {403: VerdictKind.BLOCKED, 451: VerdictKind.BLOCKED, 429: VerdictKind.RATE_LIMITED}
_BY_COVERAGE = {Coverage.NOTHING: VerdictKind.EMPTY, Coverage.PART: VerdictKind.PARTIAL, Coverage.MOST: VerdictKind.OK}
_ASKS_FOR_JAVASCRIPT = re.compile(
    r"(enable|require|need|turn on|without)\b.{0,40}javascript|javascript\b.{0,40}(abled|required)"
)
_EMPTY_MOUNT = re.compile(
    r'<(div|main)\b[^<>]{0,200}\bid="?(root|app|__\w+|svelte|main-app)\b[^<>]{0,200}>\s*</\1>|<app-root'
)


class _Searched(NamedTuple):
    """The parts of a page in which markers are looked for, in lower case."""

    title: str = ""
    text: str = ""
    source: str = ""


def judge(status: int, headers: Mapping[str, str], seen: Seen, shortfall: Shortfall | None = None) -> Verdict:
    verdict = _of_protection(status, headers, seen)
    if verdict is not None:
        return verdict
    if status >= 400:
        return Verdict(VerdictKind.HTTP_ERROR, (f"status {status}",))
    verdict = _of_content(seen)
    if verdict.ok and shortfall is not None:
        return Verdict(_BY_COVERAGE[shortfall.coverage], (shortfall.why,))
    return verdict


def _of_protection(status: int, headers: Mapping[str, str], seen: Seen) -> Verdict | None:
    """Return a verdict if the site has turned us away."""
    searched = _Searched()
    # An article about a challenge page may quote all of its markers.
    if len(seen.text) < LITTLE_TEXT and not seen.selector_found:
        searched = _Searched(seen.title.lower(), seen.text.lower(), seen.source.lower().replace("'", '"'))
    found = [marker for marker in MARKERS if _shows(marker, status, headers, searched)]
    counts = Counter(marker.product for marker in found)

    def rank(marker: Marker) -> tuple[bool, bool, int]:
        """A product that turned us away comes before one that is merely there; then the one with more markers."""
        return marker.kind is None, not (marker.kind and marker.header), -counts[marker.product]

    ranked = sorted(found, key=rank)
    products = tuple(dict.fromkeys(marker.product for marker in ranked))
    product = next(iter(products), None)
    evidence = tuple(_describe(marker) for marker in found if marker.product == product)
    if ranked and ranked[0].kind is not None:
        return Verdict(ranked[0].kind, evidence, product, products)
    if status in _BY_STATUS:
        return Verdict(_BY_STATUS[status], (f"status {status}", *evidence[:1]), product, products)
    return None


def _of_content(seen: Seen) -> Verdict:
    if seen.selector_found:
        return Verdict()
    if len(seen.content) < NEXT_TO_NONE:
        why = _waits_for_script(seen)
        if why is not None:
            return Verdict(VerdictKind.NEEDS_JAVASCRIPT, (why,))
    if seen.only_links and (not seen.content or (len(seen.content) < LITTLE_TEXT and _has_menu_and_script(seen))):
        return Verdict(VerdictKind.NEEDS_JAVASCRIPT, ("nothing but navigation",))
    if seen.selector_found is False:
        return Verdict(VerdictKind.EMPTY, ("none of success_selectors matches",))
    if not seen.content.strip():
        return Verdict(VerdictKind.EMPTY, ("no text",))
    return Verdict()


def _shows(marker: Marker, status: int, headers: Mapping[str, str], page: _Searched) -> bool:
    if marker.header:
        name, start = marker.header
        if name not in headers or not headers[name].lower().startswith(start):
            return False
    return (
        marker.status in (None, status)
        and page.title.startswith(marker.title or "")
        # Markup that a person can read is being quoted, and not used.
        and all(markup in page.source and markup not in page.text for markup in marker.markup)
        and all(text in page.text for text in marker.text)
        and (not marker.blank or len(page.text) < NEXT_TO_NONE)
    )


def _describe(marker: Marker) -> str:
    parts = []
    if marker.header:
        parts.append(f"header {': '.join(filter(None, marker.header))}")
    if marker.title:
        parts.append(f"title '{marker.title}'")
    parts += [f"'{text}' in the page" for text in (*marker.markup, *marker.text)]
    return ", ".join(parts)


def _has_menu_and_script(seen: Seen) -> bool:
    source = seen.source.lower()
    return "<script" in source and not re.search(r"<h[1-3]\b", source)


def _waits_for_script(seen: Seen) -> str | None:
    source, content = seen.source.lower(), seen.content.lower()
    if "<script" not in source:
        return None
    if not content.strip() or re.fullmatch(r"\W*(loading|please wait)\b.{0,30}", content):
        return "scripts, and no content"
    if _ASKS_FOR_JAVASCRIPT.search(f"{content} {seen.noscript.lower()[:2000]}"):
        return "little content, and a notice that asks for JavaScript"
    if _EMPTY_MOUNT.search(source.replace("'", '"')):
        return "little content, and an empty element for a script to fill"
    return None
