"""All the steps from a parsed page to what a person sees of it."""

from lxml.html import HtmlElement

from . import tree
from .content.layout import lay_out
from .rewrite import frames, permalinks
from .visibility import hidden as visible

MAX_INLINE_FRAMES = 100


def as_seen(root: HtmlElement) -> visible.Unseen:
    """Make the tree say what a person sees."""
    hidden, inline = 0, [each for each in root.iter("iframe") if each.get("srcdoc") and frames.has_size(each)]
    for frame in inline[:MAX_INLINE_FRAMES]:
        inner = tree.parse(frame.get("srcdoc", "")).root
        hidden += visible.reveal(inner).hidden
        frames.fill(frame, lay_out(inner[1])[0].texts)
    unseen = visible.reveal(root)
    permalinks.remove(root[1])
    return unseen._replace(hidden=unseen.hidden + hidden)
