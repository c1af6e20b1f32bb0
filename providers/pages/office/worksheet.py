"""A spreadsheet's cells. Each format gives its sheets in this form."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from ..document.model import Run, plain_text
from .looks import Look, run_of
from .number_formats import shown_text

MAX_CELLS = 400_000  # in a workbook
MAX_COLUMNS = 16_384  # as in Excel

Place = tuple[int, int]  # a row and a column, counted from 0
Piece = tuple[str, Look]  # of a cell's text


class Value(Struct, frozen=True):
    text: str
    is_number: bool  # or a date
    is_bold: bool
    runs: list[Run] | None  # if it is more than its text


@dataclass(slots=True)
class Worksheet:
    name: str = ""
    is_hidden: bool = False
    rows: dict[int, dict[int, Value]] = field(default_factory=dict)  # what each shows, by column
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: bytearray = field(default_factory=bytearray)  # a byte for each column, as far as any is hidden
    merges: dict[Place, Place] = field(default_factory=dict)  # the last place of each, by its first
    in_hidden_places: dict[Place, Value] = field(default_factory=dict)  # a merged cell shows its value elsewhere
    links: dict[Place, str] = field(default_factory=dict)
    notes: dict[Place, str] = field(default_factory=dict)
    boxes: list[str] = field(default_factory=list)  # the text that floats over it

    def hides(self, row: int, column: int) -> bool:
        return row in self.hidden_rows or 1 in self.hidden_columns[column : column + 1]


def number_value(text: str, look: Look) -> Value:
    """Its digits are digits in any font."""
    if look.is_struck:
        return Value(text, True, look.is_bold, [run_of(text, Look(is_struck=True))])
    return Value(text, True, look.is_bold, None)


def text_value(pieces: Sequence[Piece], code: str = "") -> Value:
    """`code` is the cell's number format, which may add to a text, or hide it."""
    text = "".join(text for text, _ in pieces)
    is_bold = all(look.is_bold for _, look in pieces)
    formatted = shown_text(text, code)
    if formatted != text:
        pieces = [(formatted, pieces[0][1])]
    if not any(look.is_struck or look.changes_text for _, look in pieces):
        return Value(formatted, False, is_bold, None)
    runs = [run_of(text, look) for text, look in pieces if not look.is_hidden]
    return Value(plain_text(runs), False, is_bold, runs)
