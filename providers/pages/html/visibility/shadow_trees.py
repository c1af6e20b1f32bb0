"""A shadow tree stands in for its host's children, and shows only those that it has a slot for."""

from collections import defaultdict

import turbohtml

from ..tree import SHADOW_ROOT, Element

Slots = dict[Element, dict[str, Element]]  # by the root of their tree, and by their name


def unslotted(shadow_root: Element) -> list[Element]:
    """Return the host's children that no slot takes. The host itself stands for its own text."""
    host = shadow_root.getparent()
    assert host is not None
    slots = _slots_of(shadow_root)
    found = [child for child in host if child is not shadow_root and child.get("slot", "") not in slots]
    if "" not in slots:  # text goes in the slot that has no name
        found.append(host)
    return found


def slots_in(body: Element) -> Slots:
    return {shadow_root: _slots_of(shadow_root) for shadow_root in body.iter(SHADOW_ROOT)}


def fill(slots_by_root: Slots) -> None:
    """Move each host's children to their slots. One that has since been taken out as hidden takes them with it."""
    for shadow_root, slots in reversed(slots_by_root.items()):
        assigned: dict[str, list[turbohtml.Node]] = defaultdict(list)
        for node in shadow_root.node.next_siblings:
            name = node.attr("slot") if isinstance(node, turbohtml.Element) else None
            assigned[name or ""].append(node)
        for name, slot in slots.items():
            if name not in assigned:
                continue
            if slot.tag != "slot":  # it is the gap that a hidden one has left
                slot.node.extract()
            slot.node.clear()  # what it holds itself is only for when nothing fills it
            slot.node.extend(assigned[name])
            slot.node.normalize()


def _slots_of(shadow_root: Element) -> dict[str, Element]:
    """Of two with one name, the first counts. Those of a shadow tree inside this one are not its own."""
    slots: dict[str, Element] = {}
    for slot in shadow_root.iter("slot"):
        if next(slot.iterancestors(SHADOW_ROOT)) is shadow_root:
            slots.setdefault(slot.get("name", ""), slot)
    return slots
