"""All the steps from a parsed page to a tree that says what a person sees of it."""

from typing import NamedTuple

from lxml.html import HtmlElement

from . import tree
from .annotations import Annotations
from .content.layout import lay_out
from .rewrite import code, formulas, frames, icons, permalinks, spacing, tabs
from .visibility import hidden
from .visibility.css.cascade import Cascade, is_shadow_root
from .visibility.css.element_index import ElementIndex
from .visibility.tabs import tabs_of

MAX_INLINE_FRAMES = 100


class Unseen(NamedTuple):
    noscript: str  # the text of the `noscript` elements that went
    hidden: int  # how many characters went because no person would see them
    unsure: bool  # the styles were too costly to work out, so visible text may be among them


def as_seen(root: HtmlElement, annotations: Annotations) -> Unseen:
    """Change the tree, and fill in `annotations`."""
    hidden_in_frames = _fill_inline_frames(root)
    unseen = _rewrite(root, annotations)
    permalinks.remove(tree.body_of(root))
    return unseen._replace(hidden=unseen.hidden + hidden_in_frames)


def _rewrite(root: HtmlElement, annotations: Annotations) -> Unseen:
    body, folds = tree.body_of(root), annotations.folds

    # Styles are judged first, because selectors must meet the tree that a browser would have.
    index = ElementIndex(root)
    cascade = Cascade(index)
    found_tabs = tabs_of(index)
    never_shown = hidden.never_shown(index, cascade, found_tabs, folds)
    code.mark_lines(body, cascade.display_of)

    for template in filter(is_shadow_root, list(body.iter("template"))):
        template.tag = "span"
    never_shown = hidden.fill_empty_shell(body, never_shown, folds)
    noscript = hidden.drop_fallbacks(body)

    # A formula's TeX is often in a hidden twin of the drawn one. That leaves the tree when the formula is rewritten,
    # and is not counted as hidden. Only what no drawn copy shows has to go before.
    count = sum(hidden.drop(each, body) for each in never_shown if formulas.is_part(each.element))
    formulas.rewrite(body, index.by_classes, annotations)
    count += sum(hidden.drop(each, body) for each in never_shown)

    frames.rewrite(body)
    icons.rewrite(body, index.by_value("role"), folds)
    hidden.drop_all_but_text(body)
    tabs.rewrite(found_tabs, folds)
    code.rewrite(body, annotations)
    spacing.part_neighbours(body)
    return Unseen(noscript, count, unsure=cascade.budget.left < 0 and count > 0)


def _fill_inline_frames(root: HtmlElement) -> int:
    """A frame's `srcdoc` is a page of its own, with its own styles. Return how many characters those hide."""
    inline = [frame for frame in root.iter("iframe") if frame.get("srcdoc") and frames.has_size(frame)]
    count = 0
    for frame in inline[:MAX_INLINE_FRAMES]:
        inner, annotations = tree.parse(frame.get("srcdoc", "")).root, Annotations()
        count += _rewrite(inner, annotations).hidden
        layout, _ = lay_out(tree.body_of(inner), annotations.folds)
        frames.fill(frame, layout.texts)
    return count
