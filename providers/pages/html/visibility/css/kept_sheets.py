"""Compiled sheets that outlive their page, since a site's other pages are likely to have them too."""

from .stylesheet import Stylesheet, compiled

_MAX_KEPT = 8 * 1024 * 1024  # characters
_MAX_SHEETS = 256

_kept: dict[str, Stylesheet] = {}
_seen: set[int] = set()  # the hashes of sheets that one page has had in it


def linked_sheet(css: str) -> Stylesheet:
    sheet = _kept.get(css)
    if sheet is None:
        sheet = compiled(css)
        if len(_kept) >= _MAX_SHEETS or sum(map(len, list(_kept))) + len(css) > _MAX_KEPT:
            _kept.clear()
        _kept[css] = sheet
    return sheet


def inline_sheet(css: str) -> Stylesheet:
    """Many are written for one page, so one is kept only once it comes again."""
    if hash(css) in _seen:
        return linked_sheet(css)
    if len(_seen) >= _MAX_SHEETS:
        _seen.clear()
    _seen.add(hash(css))
    return compiled(css)
