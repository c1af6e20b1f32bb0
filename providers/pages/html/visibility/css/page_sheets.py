"""The sheets that apply to a page, in their order: its own, those that it links to, and all that these import."""

import binascii
import math
import re
from base64 import b64decode
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from tinycss2.bytes import decode_stylesheet_bytes

from ....document.styles import LinkedSheets, SheetReference
from ...tree import SHADOW_ROOT, Element
from .conditions import media_holds
from .kept_sheets import inline_sheet, linked_sheet
from .stylesheet import LayerName, Stylesheet, compiled

MAX_REFERENCES = 1000  # that are looked up for one page, since sheets can import one another many times over
_MAX_IMPORT_DEPTH = 20
_DATA_URL = re.compile(r"(?is)\s*data:([^,]*),([^#]*)")
_INTO_A_FOLDER = re.compile(r"(?:\./)*+(?!\.\./)[^/:?#]+/")


Layer = tuple[float, ...]  # the place of each layer among its siblings, from the outermost in


class AppliedSheet(NamedTuple):
    sheet: Stylesheet
    layers: dict[LayerName, Layer]  # the rank on this page of each layer that it names, and of the rules in none
    scope: Element | None  # the root of the shadow tree that it belongs to


class PageSheets:
    def __init__(self, root: Element, linked: LinkedSheets) -> None:
        self.applied: list[AppliedSheet] = []
        self.has_unread = False  # a sheet that we have not seen may give an element a colour, a backdrop or a size
        self.has_read = False  # whether any that it links to was at hand
        self._linked = linked
        self._places: dict[tuple[Layer, str], int] = {}
        self._room = MAX_REFERENCES

        preferred_title = None
        for element in root.iter("style", "link"):
            if not _applies(element):
                continue
            # Of the sets of sheets that have titles, a browser starts with the first.
            title = element.get("title")
            preferred_title = preferred_title or title
            if title and title != preferred_title:
                continue
            scope = next(element.iterancestors(SHADOW_ROOT), None)
            if element.tag == "style":
                self._add(inline_sheet(element.text or ""), (), (), scope)
            else:
                self._add_linked((element.get("href", ""),), (), scope)
        linked.require()

    def _add_linked(self, reference: SheetReference, outer: Layer, scope: Element | None) -> None:
        href = reference[-1]
        self._room -= 1
        if self._room < 0 or len(reference) > _MAX_IMPORT_DEPTH:
            self.has_unread = True
            self._linked.pass_over(reference)
            return
        if data := _DATA_URL.match(href):
            self._add(compiled(_text_of_data(data[1], data[2])), reference[:-1], outer, scope)
            return
        text = self._linked.text_of(reference)
        if text is None:
            self.has_unread |= not _is_for_fonts(href)
        elif not self._is_a_circle(reference, text):
            self.has_read = True
            self._add(linked_sheet(text), reference, outer, scope)

    def _is_a_circle(self, reference: SheetReference, text: str) -> bool:
        """Whether a sheet that leads to it is the same. With a folder in a relative path, each round goes further."""
        if _INTO_A_FOLDER.match(reference[-1]):
            return False
        return any(self._linked.text_of(reference[:length]) == text for length in range(1, len(reference)))

    def _add(self, sheet: Stylesheet, reference: SheetReference, outer: Layer, scope: Element | None) -> None:
        """`outer` is the layer that it is imported into. What it imports comes before its own rules."""
        number = self._room, len(self.applied)
        for name in list(sheet.layers)[: sheet.layers_before_imports]:
            self._layer(name, outer, number)
        for href, name in sheet.imports:
            self._add_linked((*reference, href), self._layer(name, outer, number), scope)
        # A layer's own rules outrank those of the layers inside it.
        layers = {name: (*self._layer(name, outer, number), math.inf) for name in [(), *sheet.layers]}
        self.applied.append(AppliedSheet(sheet, layers, scope))

    def _layer(self, name: LayerName, outer: Layer, sheet_number: object) -> Layer:
        layer = outer
        for part in name:
            if part.startswith(" "):  # it has no name, and so is not the same as another sheet's
                part = f"{part} {sheet_number}"
            layer = (*layer, self._places.setdefault((layer, part), len(self._places)))
        return layer


def _applies(element: Element) -> bool:
    if element.get("type", "").partition(";")[0].strip().lower() not in ("", "text/css"):
        return False
    on_load = element.get("onload", "")
    if element.tag == "link":
        relations = element.get("rel", "").lower().split()
        # Pages load a sheet without waiting for it by giving it a wrong `rel` or `media`, which a script puts right.
        is_sheet = "stylesheet" in relations or (element.get("as") == "style" and "stylesheet" in on_load)
        is_off = "alternate" in relations or "disabled" in element.attrib
        if not is_sheet or is_off or not element.get("href", "").strip():
            return False
    if next(element.iterancestors("noscript"), None) is not None:
        return False
    try:
        return "media" in on_load or media_holds(element.get("media", ""))
    except RecursionError:
        return True


def _is_for_fonts(href: str) -> bool:
    return "//fonts." in href or "font" in href.rpartition("/")[2]


def _text_of_data(header: str, body: str) -> str:
    """Read a `data:` URL (RFC 2397)."""
    kind, *parameters = [part.strip() for part in header.lower().split(";")]
    if kind != "text/css":
        return ""
    data = unquote_to_bytes(body)
    if parameters[-1:] == ["base64"]:
        try:
            data = b64decode(data + b"==")
        except binascii.Error:
            return ""
    return str(decode_stylesheet_bytes(data)[0])
