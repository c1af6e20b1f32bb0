"""The elements of an untouched tree, by tag, class, id and attribute. Speed: each search of the tree takes a walk."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import cast

from turbohtml import Document
from turbohtml.query import escape_identifier

from ...tree import Element, ElementNode


class ElementIndex:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.document = cast(Document, root.node.parent)
        self.nodes = self.document.select("*")
        self.size = len(self.nodes)
        self._by_value: dict[str, dict[str, list[ElementNode]]] = {}
        self._by_attribute: dict[str, list[ElementNode]] = {}

    def select(self, selector: str) -> list[Element]:
        return list(map(Element, self.document.select(selector)))

    def with_key(self, key: str) -> Sequence[ElementNode]:
        """Return the elements that have this `.class`, `#id`, `[attribute` or tag, in the order of the page."""
        if key[0] in ".#":
            return self.by_name.get(key, ())
        if key == "*":
            return self.nodes
        if key[0] != "[":
            return self._by_tag.get(key, ())
        if key not in self._by_attribute:
            self._by_attribute[key] = self.document.select(f"[{escape_identifier(key[1:])}]")
        return self._by_attribute[key]

    def by_value(self, attribute: str) -> dict[str, list[ElementNode]]:
        if attribute not in self._by_value:
            found = self._by_value[attribute] = defaultdict(list)
            for node in self.with_key(f"[{attribute}"):
                found[node.attr(attribute) or ""].append(node)
        return self._by_value[attribute]

    def with_class_like(self, *parts: str) -> list[Element]:
        """Return the elements with a class that has one of these in it, in any case. They are in no order."""
        keys = [
            key for part in parts if part in self._all_names for key in self.by_name if part in key and key[0] == "."
        ]
        return list(map(Element, dict.fromkeys(node for key in keys for node in self.by_name[key])))

    @cached_property
    def _all_names(self) -> str:
        return " ".join(self.by_name)

    def with_id(self, name: str) -> list[Element]:
        return [Element(node) for node in self.with_key(f"#{name.lower()}") if node.attr("id") == name]

    @cached_property
    def by_name(self) -> dict[str, list[ElementNode]]:
        """By each `.class` and `#id`, in lower case."""
        found: dict[str, list[ElementNode]] = defaultdict(list)
        lists_for: dict[str, list[list[ElementNode]]] = {}  # by the whole attribute, which many share
        for node in self.nodes:
            if classes := node.attr("class"):
                lists = lists_for.get(classes)
                if lists is None:
                    lists = lists_for[classes] = [found[f".{name}"] for name in dict.fromkeys(classes.lower().split())]
                for nodes in lists:
                    nodes.append(node)
        for node in self.with_key("[id"):
            found[f"#{node.attr('id')}".lower()].append(node)
        return found

    @cached_property
    def _by_tag(self) -> dict[str, list[ElementNode]]:
        found = defaultdict(list)
        for node in self.nodes:
            found[node.tag].append(node)
        for tag in [tag for tag in found if not tag.islower()]:  # as in a drawing
            found[tag.lower()] = found.get(tag.lower(), []) + found.pop(tag)
        return found


def keys_of(node: ElementNode) -> list[str]:
    """They are in lower case, since a page in quirks mode matches classes and ids in any."""
    keys = ["*", node.tag.lower(), *(f"[{name.lower()}" for name in node.attrs)]
    keys += [f".{each}" for each in dict.fromkeys((node.attr("class") or "").lower().split())]
    if "[id" in keys:
        keys.append(f"#{node.attr('id')}".lower())
    return keys
