"""A document on its way to a `Reading`: its blocks so far, and the count of what was left out."""

from ..document import model
from ..document.body import Body
from ..document.engines import engine_of
from ..document.links import Resolver
from ..document.model import Block, Run, label_of, plain_text, title_of, walk
from ..document.reading import Metadata, Method, Reading
from .notes import NoteKind, name_of_section

MAX_CHARACTERS = 16 * 1024 * 1024
_MAX_TARGET = 8000  # characters of a link's reference
_COST_OF_A_BLOCK = 10  # as so many characters, or a file of empty ones would have no limit


class Draft:
    def __init__(self, body: Body) -> None:
        self.options = body.reading
        self.blocks: list[Block] = []
        self._repeated = 0
        self.resolver = Resolver(body.location, None)
        self.hrefs: dict[str, None] = {}
        self.room = MAX_CHARACTERS
        self.hidden = self.omitted = 0
        self.truncated = False

    def is_full(self) -> bool:
        """Ask only if there is more to add, since the document then counts as cut."""
        self.truncated |= self.room <= 0
        return self.room <= 0

    def add(self, blocks: list[Block]) -> None:
        if blocks and not self.is_full():
            self.blocks += blocks
            self.room -= size_of(blocks)

    def add_margin(self, blocks: list[Block]) -> None:
        """For a header or a footer."""
        if self.options.whole_page:
            self.add(blocks)
        else:
            self.omitted += len(text_in(blocks))

    def may_repeat(self, size: int) -> bool:
        """For what a small element can stand for any number of times, such as a shared string or a chart."""
        self._repeated += size
        self.truncated |= self._repeated > MAX_CHARACTERS
        return self._repeated <= MAX_CHARACTERS

    def hide(self, text: str) -> None:
        self.hidden += len(text.strip())

    def url_of(self, target: str | None) -> str | None:
        if not target or not self.may_repeat(len(target)):
            return None
        href = model.without_controls(target[:_MAX_TARGET])
        self.hrefs[href] = None
        return self.resolver.link(href)

    def linked(self, runs: list[Run], target: str | None) -> list[Run]:
        url = runs and self.url_of(target)
        if not url:
            return runs
        return [model.Link(url, runs, label_of(plain_text(runs)))]

    def finished(self, metadata: Metadata, *libraries: str) -> Reading:
        """`libraries` are those that the text depends on, besides lxml."""
        first_heading = next((block.title for block in self.blocks if isinstance(block, model.Heading)), None)
        all_hrefs: tuple[str, ...] = ()
        if self.options.all_links:
            all_hrefs = tuple(self.hrefs)
        return Reading(
            content=model.Document(self.blocks),
            method=Method.DOCUMENT,
            engine=engine_of("lxml", *libraries),
            metadata=metadata,
            first_heading_is_title=first_heading not in [name_of_section(kind) for kind in NoteKind],
            truncated=self.truncated,
            omitted=self.omitted,
            hidden=self.hidden,
            references=tuple(self.resolver.marked),
            all_hrefs=all_hrefs,
        )


def heading(level: int, runs: list[Run], anchor: str | None = None) -> list[Block]:
    """Return a heading, with the anchor that leads to it."""
    block = model.Heading(level, runs, title_of(plain_text(runs)), anchor)
    if anchor is None:
        return [block]
    return [model.Anchor(anchor), block]


def text_in(blocks: list[Block]) -> str:
    pieces = []
    for block in walk(blocks):
        if isinstance(block, model.Paragraph | model.Heading):
            pieces.append(plain_text(block.runs))
        elif isinstance(block, model.CodeBlock):
            pieces.append(block.text)
    return "".join(pieces)


def size_of(blocks: list[Block]) -> int:
    return len(text_in(blocks)) + _COST_OF_A_BLOCK * len(blocks)
