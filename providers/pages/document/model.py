"""The one model of a document. Every reader builds it, and `markdown/writer.py` writes it.

A document is a list of blocks, and the text of a block is a list of runs. Plain text is a `str`. It is the document's
own words, with no markup and no escapes, and any stretch of white space in it counts as one space.

No text may hold a control character other than tab and the line ends, because the writer spells its own markup with
them. A reader whose format can hold one passes its text through `without_controls`.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from msgspec import Struct

CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ZERO_WIDTH = "\xad\u200b\ufeff"  # these draw nothing, so a line that has only them is empty
MAX_LABEL = 500  # characters of a link's or a heading's plain text
LONG_CELL = 600  # characters. A table with paragraphs of this length in its cells is there to lay a page out.


class Mark(Enum):
    EMPHASIS = auto()
    STRONG = auto()
    STRUCK = auto()


# Runs. Speed: a page has thousands, and a Struct is made several times as fast as a frozen dataclass.


class Marked(Struct, frozen=True):
    mark: Mark
    runs: "list[Run]"


class Script(Struct, frozen=True):
    """A superscript or a subscript. How it is written depends on the runs directly before and after it."""

    runs: "list[Run]"
    is_raised: bool


class Link(Struct, frozen=True):
    """`url` is absolute. `label` is what the page's list of links calls it, and with none it is not in that list."""

    url: str
    runs: "list[Run]"
    label: str


class Image(Struct, frozen=True):
    url: str
    description: str


class Code(Struct, frozen=True):
    text: str


class Formula(Struct, frozen=True):
    tex: str
    is_displayed: bool = False  # it stands on a line of its own


class LineBreak(Struct, frozen=True):
    """Two in a row end the paragraph."""


Run = str | Marked | Script | Link | Image | Code | Formula | LineBreak


# Blocks


class Paragraph(Struct, frozen=True):
    runs: list[Run]
    is_struck: bool = False


class Heading(Struct, frozen=True):
    """`title` and `anchor` are what the outline shows of it."""

    level: int
    runs: list[Run]
    title: str
    anchor: str | None = None


class Anchor(Struct, frozen=True):
    """A fragment of the URL that leads to the next text."""

    name: str


class OutlineEntry(Struct, frozen=True):
    """It puts the next text into the outline, although that is no heading. A function in a manual is such a text."""

    level: int
    title: str
    anchor: str


class CodeBlock(Struct, frozen=True):
    text: str
    language: str = ""


class Quote(Struct, frozen=True):
    blocks: "list[Block]"


class Rule(Struct, frozen=True):
    """A line across the page."""


class LinkedBlocks(Struct, frozen=True):
    """A link around whole blocks, as a card on a shop's page is."""

    url: str
    blocks: "list[Block]"
    label: str
    has_heading: bool = False


class Item(Struct, frozen=True):
    """`label` is its number or letter with the stop, such as "3." or "b.". A bullet has none."""

    blocks: "list[Block]"
    label: str = ""


class List(Struct, frozen=True):
    """A list among the entries belongs to the item before it. A paragraph among them is text that is in no item."""

    entries: "list[Item | List | Paragraph]"


class Cell(Struct, frozen=True):
    blocks: "list[Block]"
    column_span: int = 1
    row_span: int = 1


class Table(Struct, frozen=True):
    """Each row has only the cells that start in it. The first `header_rows` of them name the columns."""

    rows: list[list[Cell]]
    header_rows: int = 0


Block = Paragraph | Heading | Anchor | OutlineEntry | CodeBlock | Quote | Rule | LinkedBlocks | List | Table


class Document(Struct, frozen=True):
    blocks: list[Block]


def without_controls(text: str) -> str:
    if not text.isascii():
        text = text.encode(errors="replace").decode()  # half of a surrogate pair cannot be sent or stored
    return CONTROL.sub(" ", text)


def without_zero_width(text: str) -> str:
    for character in _ZERO_WIDTH:  # Speed: `str.translate` would look up each character of the text
        text = text.replace(character, "")
    return text


def has_text(runs: Sequence[Run]) -> bool:
    """Whether anything of these runs would be seen."""
    for run in runs:
        if isinstance(run, str):
            if not run.isascii():
                run = without_zero_width(run)
            if run and not run.isspace():
                return True
        elif isinstance(run, Marked | Script):
            if has_text(run.runs):
                return True
        elif not isinstance(run, LineBreak):
            return True
    return False


def plain_text(runs: Sequence[Run], line_break: str = "") -> str:
    """Return their characters alone, with no sign of a mark or a script."""
    pieces = []
    for run in runs:
        if isinstance(run, str):
            pieces.append(run)
        elif isinstance(run, Marked | Script | Link):
            pieces.append(plain_text(run.runs, line_break))
        elif isinstance(run, LineBreak):
            pieces.append(line_break)
        elif isinstance(run, Code):
            pieces.append(run.text)
        elif isinstance(run, Formula):
            pieces.append(run.tex)
    return "".join(pieces)


def label_of(text: str) -> str:
    return " ".join(text.split())[:MAX_LABEL]


def title_of(text: str) -> str:
    """Return a heading's text for the outline. A sign at its edge is only there to be linked to."""
    line = without_zero_width(" ".join(text.split()))
    return label_of(line.strip("¶⚓\uf0c1"))


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    """Yield each block, and then all that are inside it."""
    for block in blocks:
        yield block
        if isinstance(block, Quote | LinkedBlocks):
            yield from walk(block.blocks)
        elif isinstance(block, Table):
            for row in block.rows:
                for cell in row:
                    yield from walk(cell.blocks)
        elif isinstance(block, List):
            for entry in block.entries:
                if isinstance(entry, Item):
                    yield from walk(entry.blocks)
                else:
                    yield from walk([entry])
