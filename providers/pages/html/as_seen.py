"""All the steps from a parsed page to a tree that says what a person sees of it."""

from collections.abc import Sequence
from typing import NamedTuple

from ..document.styles import LinkedSheets
from . import tree
from .annotations import Annotations
from .content.layout import lay_out
from .rewrite import (
    code,
    counters,
    currencies,
    formulas,
    frames,
    gaps,
    icons,
    line_breaks,
    operations,
    permalinks,
    scripts,
    spacing,
    strokes,
    tabs,
    tags,
)
from .tree import Element
from .visibility import hidden, shadow_trees
from .visibility.css.cascade import Cascade
from .visibility.css.element_index import ElementIndex
from .visibility.css.page_sheets import PageSheets
from .visibility.tabs import tabs_of

MAX_INLINE_FRAMES = 100


class Unseen(NamedTuple):
    noscript: str  # the text of the `noscript` elements that went
    hidden: int  # how many characters went because no person would see them
    unsure: bool  # the styles were too costly to work out, so visible text may be among them


def as_seen(root: Element, annotations: Annotations, linked: LinkedSheets, unwanted: Sequence[Element] = ()) -> Unseen:
    """Change the tree, and fill in `annotations`. What the caller does not want goes once the styles are judged."""
    hidden_in_frames = _fill_inline_frames(root, linked)
    unseen = _rewrite(root, annotations, linked, unwanted)
    permalinks.remove(tree.body_of(root))
    return unseen._replace(hidden=unseen.hidden + hidden_in_frames)


def _rewrite(root: Element, annotations: Annotations, linked: LinkedSheets, unwanted: Sequence[Element] = ()) -> Unseen:
    body, folds = tree.body_of(root), annotations.folds

    # Styles are judged first, because selectors must meet the tree that a browser would have.
    sheets = PageSheets(root, linked)
    index = ElementIndex(root)
    cascade = Cascade(index, sheets)
    found_tabs = tabs_of(index)
    never_shown = hidden.never_shown(index, cascade, found_tabs, folds)
    is_unsure = cascade.budget.has_given_up or cascade.budget.left < 0
    struck = strokes.struck_in(index, cascade)
    raised = scripts.scripts_in(index, cascade)
    keepers = line_breaks.keepers_in(index, cascade)
    annotations.numberings.update(counters.numberings_in(body, cascade))
    currencies.insert(cascade)
    gaps.insert(index, cascade)
    code.mark_lines(body, cascade)

    for element in unwanted:
        hidden.leave_a_gap(element)
    slots = shadow_trees.slots_in(body)
    tags.rename(body)
    never_shown = hidden.fill_empty_shell(body, never_shown, folds)
    noscript = hidden.drop_fallbacks(body)

    # A formula's TeX is often in a hidden twin of the drawn one. That leaves the tree when the formula is rewritten,
    # and is not counted as hidden. Only what no drawn copy shows has to go before.
    count = sum(hidden.drop(each, body) for each in never_shown if formulas.is_part(each.element))
    formulas.rewrite(body, annotations)
    count += sum(hidden.drop(each, body) for each in never_shown)
    shadow_trees.fill(slots)

    frames.rewrite(body)
    operations.name_badges(body)
    icons.rewrite(body, folds)
    hidden.drop_all_but_text(body)
    scripts.rewrite(body, raised)
    strokes.rewrite(struck)
    tags.limit_depth(body)
    tabs.rewrite(found_tabs, folds)
    code.rewrite(body, annotations)
    line_breaks.rewrite(keepers)
    operations.rewrite(body)
    spacing.part_neighbours(body)
    return Unseen(noscript, count, unsure=is_unsure and count > 0)


def _fill_inline_frames(root: Element, linked: LinkedSheets) -> int:
    """A frame's `srcdoc` is a page of its own, with its own styles. Return how many characters those hide."""
    inline = [frame for frame in root.iter("iframe") if frame.get("srcdoc") and frames.has_size(frame)]
    count = 0
    for frame in inline[:MAX_INLINE_FRAMES]:
        inner, annotations = tree.parse(frame.get("srcdoc", "")).root, Annotations()
        count += _rewrite(inner, annotations, linked).hidden
        layout, _ = lay_out(tree.body_of(inner), annotations.folds)
        frames.fill(frame, layout.texts)
    return count
