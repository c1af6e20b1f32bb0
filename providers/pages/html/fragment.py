"""HTML that is a part of another document, such as a mail or a feed's entry. All that a person sees of it is kept."""

from typing import NamedTuple

from ..document.body import ReadingOptions
from ..document.links import Resolver
from ..document.model import Block
from ..document.styles import LinkedSheets
from . import tree
from .annotations import Annotations
from .as_seen import as_seen
from .to_document import document_of


class Fragment(NamedTuple):
    blocks: list[Block]
    hidden: int
    truncated: bool


def fragment_of(html: str, resolver: Resolver, options: ReadingOptions, sheets: LinkedSheets | None = None) -> Fragment:
    root, is_cut = tree.parse(html)
    annotations = Annotations()
    unseen = as_seen(root, annotations, sheets or LinkedSheets())
    document = document_of(tree.body_of(root), annotations, resolver, links=options.links, images=options.images)
    return Fragment(document.blocks, unseen.hidden, is_cut or unseen.unsure)
