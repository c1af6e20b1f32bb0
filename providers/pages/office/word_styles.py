"""What a Word document's styles make of a paragraph or a run."""

import re
from functools import cache

from .archive import TRUE, Element, name_of, value_of

Properties = dict[str, str]

_MAX_CHAIN = 20  # of styles that are based on one another, which may be a circle


def properties_in(element: Element | None) -> Properties:
    """Those that are set directly. One that is only named is on."""
    found: Properties = {}
    if element is None:
        return found
    for child in element:
        name = name_of(child)
        if name == "numPr":
            found |= properties_in(child)
        elif name == "rFonts":  # it may set only another script's font, and leave this one as it was
            font = value_of(child, "asciiTheme") or value_of(child, "ascii") or value_of(child, "hAnsi")
            if font:
                found[name] = font
        elif name == "shd":
            found[name] = value_of(child, "fill", "1")
        else:
            found[name] = value_of(child, "val", "1")
    return found


def is_on(properties: Properties, name: str) -> bool:
    return properties.get(name, "0") not in ("0", "false", "off", "none", "auto")


class Styles:
    def __init__(self, root: Element | None) -> None:
        self._styles = {value_of(style, "styleId"): style for style in children_named(root, "style")}
        self.of = cache(self._of)
        self.default = ""  # the id of the style of a paragraph that names none
        for style_id, style in self._styles.items():
            if value_of(style, "type") == "paragraph" and value_of(style, "default") in TRUE:
                self.default = style_id

    def _of(self, style: str, part: str) -> Properties:
        """Return the `pPr` or `rPr` of a style, with those that it inherits, and its name."""
        chain: list[Element] = []
        while style in self._styles and len(chain) < _MAX_CHAIN:
            chain.append(self._styles[style])
            style = value_of(chain[-1].find("{*}basedOn"))
        found: Properties = {}
        for each in reversed(chain):
            name = value_of(each.find("{*}name")).lower()
            if re.fullmatch("heading [1-9]", name):
                found["outlineLvl"] = str(int(name[-1]) - 1)
            found |= properties_in(each.find(f"{{*}}{part}")) | {"name": name}
        return found


def children_named(root: Element | None, name: str) -> list[Element]:
    if root is None:
        return []
    return root.findall(f"{{*}}{name}")
