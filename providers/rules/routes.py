"""Fragments that name a page. An application in the browser keeps its routes there, as in `/#/guide` or `/#!guide`."""

import re

# docsify puts an anchor within the page after the route, as `?id=`.
_ROUTE = re.compile(r"(?s)([/!].*?)(?:\?id=([^&]*)|#(.*))?")


def route_in(fragment: str | None) -> str | None:
    """Return None for an anchor, and for the route of the front page."""
    route = _ROUTE.fullmatch(fragment or "")
    if route is None or not route[1].strip("/!"):
        return None
    return route[1]


def anchor_in(fragment: str) -> str | None:
    """Return the part that names a place within the page."""
    route = _ROUTE.fullmatch(fragment)
    if route is None:
        return fragment
    return route[2] or route[3]


def without_anchor(href: str) -> str:
    page, _, fragment = href.partition("#")
    route = route_in(fragment)
    return f"{page}#{route}" if route else page
