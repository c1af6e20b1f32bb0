"""What the stages find out about elements. It is kept beside the tree, where no page can write it for itself."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..document.numerals import Numbering
from .tree import Element, ElementNode


class Folds:
    """Which elements a page shows only after a click. They are not dropped: the model decides whether they count."""

    def __init__(self) -> None:
        self._judged: dict[ElementNode, bool] = {}

    def fold(self, element: Element) -> None:
        self._judged[element.node] = True

    def unfold(self, element: Element) -> None:
        self._judged[element.node] = False

    def is_folded(self, node: ElementNode) -> bool:
        """Where the styles have told nothing, the page's own word counts."""
        if node in self._judged:
            return self._judged[node]
        return node.attr("aria-hidden") == "true"

    def has_any_of(self, nodes: Iterable[ElementNode]) -> bool:
        """Whether the styles have told anything of one of these."""
        return not self._judged.keys().isdisjoint(nodes)

    @property
    def judged(self) -> Iterable[ElementNode]:
        return self._judged.keys()


@dataclass(frozen=True, slots=True)
class Annotations:
    folds: Folds = field(default_factory=Folds)
    languages: dict[Element, str] = field(default_factory=dict)  # for each `pre`, that of its code
    displayed_formulas: set[Element] = field(default_factory=set)  # each `math` that has a line of its own
    dividers: set[Element] = field(default_factory=set)  # each `hr` that has been put between two posts
    numberings: dict[Element, Numbering] = field(default_factory=dict)  # of the lists and items that have their own
