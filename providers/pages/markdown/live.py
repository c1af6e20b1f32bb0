"""What is live in a text when it is rendered as Markdown. What a limit leaves unknown counts as live."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ...rules.edits import Edit, edited, mover
from .elements import Budget, BudgetSpent, Leaf, LeafKind
from .scanner import FEW_STEPS, MAX_STEPS
from .signs import SIGN, defusing_edits


class LiveKind(Enum):
    IMAGE = auto()
    LINK = auto()
    DEFINITION = auto()
    HTML = auto()
    LINE_BREAK = auto()  # `<br>`, which is the only HTML that we write
    AUTOLINK = auto()
    UNKNOWN = auto()


class Live(NamedTuple):
    kind: LiveKind
    target: str = ""  # a URL, or a definition's label


UNKNOWN = Live(LiveKind.UNKNOWN)


def is_live(text: str) -> bool:
    """Whether it has an image, a worded link, a definition or raw HTML. An autolink only shows its URL."""
    return any(each.kind is not LiveKind.AUTOLINK for each in live_in(text, Budget(MAX_STEPS)))


def gains_markup(before: str, after: str) -> bool:
    """Whether a change has left a text with more of some kind than it had. Their targets may have changed."""
    kinds = Counter(each.kind for each in live_in(after, Budget(FEW_STEPS)))
    if not kinds:
        return False
    if LiveKind.UNKNOWN in kinds:
        return True
    return bool(kinds - Counter(each.kind for each in live_in(before, Budget(FEW_STEPS))))


def repairs_after(edits: Sequence[Edit], before: str, after: str) -> list[Edit]:
    """Return the edits to `after` that leave it with no more markup than `before` had."""
    if not gains_markup(before, after):
        return []
    everywhere = defusing_edits(after)
    moved = mover(edits)
    ends = {moved(edit.end) for edit in edits}
    beside_the_edits = [repair for repair in everywhere if repair.start in ends]
    if beside_the_edits and not gains_markup(before, edited(after, beside_the_edits)):
        return beside_the_edits
    return everywhere


def live_in(text: str, budget: Budget) -> Iterator[Live]:
    if not SIGN.search(text):
        return
    from .commonmark import leaves_of

    leaves = leaves_of(text, budget)
    for leaf in leaves.found:
        yield from live_in_leaf(leaf, budget)
    # The last leaf may have been cut short.
    unsure_from = leaves.found[-1].start if leaves.found else 0
    if leaves.read_to < len(text) and SIGN.search(text, unsure_from):
        yield UNKNOWN


def live_in_leaf(leaf: Leaf, budget: Budget) -> Iterator[Live]:
    """A link by reference is not among them, but its definition is."""
    from .commonmark import tokens_of

    if leaf.kind is LeafKind.DEFINITION:
        yield Live(LiveKind.DEFINITION, leaf.content)
    elif leaf.kind is LeafKind.HTML:
        yield _html(leaf.content)
    if leaf.kind is not LeafKind.TEXT or not SIGN.search(leaf.content):
        return
    try:
        tokens = tokens_of(leaf.content, budget)
    except BudgetSpent:
        yield UNKNOWN
        return
    for token in tokens:
        if token.type == "image":
            yield Live(LiveKind.IMAGE, str(token.attrs["src"]))
        elif token.type == "html_inline":
            yield _html(token.content)
        elif token.type == "link_open" and token.markup == "autolink":
            yield Live(LiveKind.AUTOLINK, str(token.attrs["href"]))
        elif token.type == "link_open":
            yield Live(LiveKind.LINK, str(token.attrs["href"]))


def _html(html: str) -> Live:
    if html.strip() == "<br>":
        return Live(LiveKind.LINE_BREAK)
    return Live(LiveKind.HTML)
