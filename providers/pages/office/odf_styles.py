"""What the styles of an OpenDocument file make of a piece of text."""

import re
from collections.abc import Iterable
from functools import cache

from ..document.reading import Metadata
from .archive import Archive, Element, name_of, unreadable, value_of
from .looks import SMALLEST_SEEN, Look, is_white
from .metadata import metadata_in

Properties = dict[str, str]

_MAX_CHAIN = 20  # of styles that are based on one another, which may be a circle
_MANIFEST, _META, _STYLES = "META-INF/manifest.xml", "meta.xml", "styles.xml"
_COLOUR = re.compile("#" + "([0-9a-fA-F]{2})" * 3)
_POINTS = re.compile(r"(\d{1,4}(?:\.\d+)?)pt")


def require_unlocked(archive: Archive, name: str) -> None:
    if _MANIFEST in archive and b"encryption-data" in archive.read(_MANIFEST):
        raise unreadable(f"the {name} needs a password")


def odf_metadata(archive: Archive) -> Metadata:
    if _META in archive:
        return metadata_in(archive.tree(_META))
    return Metadata()


class Styles:
    """It starts with the named ones. Those of the content are added as they are met."""

    def __init__(self, archive: Archive) -> None:
        self._own: dict[str, Properties] = {}
        self._families: dict[str, str] = {}
        self.of = cache(self._of)
        if _STYLES in archive:
            self.add(archive.tree(_STYLES).iterfind("{*}styles/{*}style"))

    def add(self, elements: Iterable[Element]) -> None:
        for element in elements:
            name = value_of(element, "name")
            if name_of(element) == "font-face":
                self._families[name] = value_of(element, "font-family")
                continue
            own = {"parent": value_of(element, "parent-style-name")}
            for part in element:
                own |= properties_of(part)
            # Either of these says that it is struck, and a style's own word counts before its parent's.
            if own.get("text-line-through-type", "none") != "none":
                own.setdefault("text-line-through-style", "solid")
            self._own[name] = own

    def _of(self, name: str) -> Properties:
        """Return all of its properties, with those that it inherits."""
        found: Properties = {}
        for _ in range(_MAX_CHAIN):
            if name not in self._own:
                break
            found = self._own[name] | found
            name = self._own[name]["parent"]
        return found

    def look_of(self, properties: Properties, *, on_white: bool = False) -> Look:
        font = properties.get("font-name") or properties.get("font-family", "")
        position = properties.get("text-position", "0").partition(" ")[0]
        rise = 0
        if position.strip("0.%"):
            rise = -1 if position.startswith(("sub", "-")) else 1
        size = _POINTS.fullmatch(properties.get("font-size", ""))
        is_tiny = size is not None and float(size[1]) < SMALLEST_SEEN
        blends = on_white and _is_white(properties.get("color", "")) and not has_a_background(properties)
        return Look(
            font=self._families.get(font, font),
            is_bold=properties.get("font-weight") in ("bold", "600", "700", "800", "900"),
            is_struck=properties.get("text-line-through-style", "none") != "none",
            rise=rise,
            is_hidden=properties.get("display") == "none" or is_tiny or blends,
        )


def properties_of(element: Element) -> Properties:
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def has_a_background(properties: Properties) -> bool:
    colour = properties.get("background-color", "transparent")
    return properties.get("fill", "none") != "none" or not (colour == "transparent" or _is_white(colour))


def _is_white(colour: str) -> bool:
    parts = _COLOUR.fullmatch(colour)
    return parts is not None and is_white(*(int(part, 16) for part in parts.groups()))
