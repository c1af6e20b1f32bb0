"""The elements of an untouched tree, by attribute, class and id."""

from collections import defaultdict
from functools import cached_property
from typing import cast

from turbohtml import Document

from ...tree import Element


class ElementIndex:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.document = cast(Document, root.node.parent)
        self.elements = list(root.iter())
        self.by_attribute: defaultdict[str, list[Element]] = defaultdict(list)
        self.by_classes: dict[str, list[Element]] = defaultdict(list)
        for element in self.elements:
            for name in element.keys():  # noqa: SIM118
                self.by_attribute[name].append(element)
                if name == "class":  # Speed: most elements have one, so `by_value` would be a second walk of the page
                    self.by_classes[element.get(name, "")].append(element)

    def having(self, attribute: str) -> list[Element]:
        return self.by_attribute.get(attribute, [])

    def by_value(self, attribute: str) -> dict[str, list[Element]]:
        found = defaultdict(list)
        for element in self.having(attribute):
            found[element.get(attribute, "")].append(element)
        return found

    @cached_property
    def by_id(self) -> dict[str, list[Element]]:
        return dict(self.by_value("id"))

    @cached_property
    def keys(self) -> set[str]:
        """All that the page has but its tags, written as in a `Selector`."""
        keys = {f".{name}" for name in " ".join(self.by_classes).lower().split()}
        keys.update(f"#{name.lower()}" for name in self.by_id)
        keys.update(f"[{name.lower()}" for name in self.by_attribute)
        return keys

    @cached_property
    def by_key(self) -> dict[str, list[Element]]:
        found = defaultdict(list)
        for element in self.elements:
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
