"""Checking the options of reading, as a caller gives them."""

from collections.abc import Iterable
from typing import TypedDict

from pinned_http import ConfigError

from .document.body import ReadingOptions
from .libraries import require_libraries


class ShapeOptions(TypedDict, total=False):
    select: str | Iterable[str] | None
    drop: str | Iterable[str] | None
    whole_page: bool
    images: bool
    links: bool
    styles: bool


def reading_options(shape: ShapeOptions, success_selectors: Iterable[str] = ()) -> ReadingOptions:
    require_libraries()
    return ReadingOptions(
        selectors=_selectors("success_selectors", success_selectors),
        select=_selectors("select", shape.get("select")),
        drop=_selectors("drop", shape.get("drop")),
        whole_page=bool(shape.get("whole_page")),
        images=bool(shape.get("images")),
        links=bool(shape.get("links", True)),
        styles=bool(shape.get("styles", True)),
    )


def _selectors(option: str, given: Iterable[str] | None) -> tuple[str, ...]:
    if isinstance(given, str):
        given = [given]
    selectors = tuple(given or ())
    for selector in selectors:
        from turbohtml.convert import css_specificity

        try:
            css_specificity(selector)
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{option}: {selector!r} is not a CSS selector: {error}") from None
    return selectors
