"""How a piece of text looks, as far as that changes what it says. Each office format has its own way to spell this."""

from typing import NamedTuple

from ..document import model
from ..document.model import Mark, Run, without_controls
from .symbols import drawn_in, is_of_symbols

SMALLEST_SEEN = 2  # points
_NEARLY_WHITE = 0xFA


class Look(NamedTuple):
    font: str = ""
    is_bold: bool = False
    is_struck: bool = False
    rise: int = 0  # above 0 for a superscript, and below it for a subscript
    is_hidden: bool = False

    @property
    def changes_text(self) -> bool:
        return self.is_hidden or bool(self.rise) or is_of_symbols(self.font)


def run_of(text: str, look: Look) -> Run:
    """Bold is left out, since it stresses nothing in a cell."""
    run: Run = without_controls(drawn_in(look.font, text))
    if look.is_struck:
        run = model.Marked(Mark.STRUCK, [run])
    if look.rise:
        run = model.Script([run], is_raised=look.rise > 0)
    return run


def rise_of(lift: int, size: int) -> int:
    """Text that is lifted by hand reads as a power too. A smaller lift only lines it up with its neighbours."""
    return int(0.3 * size <= lift <= size)


def is_white(red: int, green: int, blue: int) -> bool:
    return min(red, green, blue) >= _NEARLY_WHITE
