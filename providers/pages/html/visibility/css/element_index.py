"""The elements of an untouched tree, by attribute, class and id.

Speed: the parser finds them when they are asked for, since an object for every element would be costly to make.
"""

from collections import defaultdict
from functools import cached_property
from typing import cast

from turbohtml import Document
from turbohtml.query import escape_identifier

from ...tree import Element, strings_at


class ElementIndex:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.document = cast(Document, root.node.parent)
        self.size = int(cast(float, root.xpath("count(//*)")))
        self._having: dict[str, list[Element]] = {}
        self._attributes: dict[str, bool] = {}

    def select(self, selector: str) -> list[Element]:
        return [Element(node) for node in self.document.select(selector)]

    def having(self, attribute: str) -> list[Element]:
        if attribute not in self._having:
            self._having[attribute] = self.select(f"[{escape_identifier(attribute)}]")
        return self._having[attribute]

    def has(self, key: str) -> bool:
        """Whether any element has this `.class`, `#id` or `[attribute`."""
        if key[0] != "[":
            return key in self.names
        if key not in self._attributes:
            self._attributes[key] = self.document.select_one(f"[{escape_identifier(key[1:])}]") is not None
        return self._attributes[key]

    def by_value(self, attribute: str) -> dict[str, list[Element]]:
        found = defaultdict(list)
        for element in self.having(attribute):
            found[element.get(attribute, "")].append(element)
        return found

    @cached_property
    def by_id(self) -> dict[str, list[Element]]:
        return dict(self.by_value("id"))

    @cached_property
    def names(self) -> set[str]:
        """Each `.class` and `#id` of the page, in lower case."""
        classes = " ".join(set(strings_at(self.root, "//@class")))
        names = {f".{name}" for name in set(classes.lower().split())}
        names.update(f"#{name.lower()}" for name in strings_at(self.root, "//@id"))
        return names

    @cached_property
    def by_key(self) -> dict[str, list[Element]]:
        found = defaultdict(list)
        for element in self.root.iter():
            for key in keys_of(element):
                found[key].append(element)
        return found


def keys_of(element: Element) -> list[str]:
    """They are in lower case, since a page in quirks mode matches classes and ids in any."""
    keys = ["*", element.tag.lower()]
    for name, value in element.items():
        keys.append(f"[{name.lower()}")
        if name == "class":
            keys += [f".{each}" for each in dict.fromkeys(value.lower().split())]
        elif name == "id":
            keys.append(f"#{value.lower()}")
    return keys
