"""The ways in which a list counts."""

from enum import StrEnum
from string import ascii_lowercase

_GREEK = "αβγδεζηθικλμνξοπρστυφχψω"
_ROMAN = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"),
    (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip
_LARGEST_ROMAN = 3999


class Numbering(StrEnum):
    """The values are those of CSS."""

    DECIMAL = "decimal"
    LOWER_ALPHA = "lower-alpha"
    UPPER_ALPHA = "upper-alpha"
    LOWER_ROMAN = "lower-roman"
    UPPER_ROMAN = "upper-roman"
    LOWER_GREEK = "lower-greek"


def numeral(number: int, numbering: Numbering) -> str:
    """A number that the numbering cannot spell is given in digits, as browsers give it."""
    if number < 1:
        return str(number)
    spelled = str(number)
    if numbering in (Numbering.LOWER_ALPHA, Numbering.UPPER_ALPHA):
        spelled = _in_letters(number, ascii_lowercase)
    elif numbering is Numbering.LOWER_GREEK:
        spelled = _in_letters(number, _GREEK)
    elif numbering in (Numbering.LOWER_ROMAN, Numbering.UPPER_ROMAN) and number <= _LARGEST_ROMAN:
        spelled = _in_roman(number)
    if numbering in (Numbering.UPPER_ALPHA, Numbering.UPPER_ROMAN):
        return spelled.upper()
    return spelled


def _in_letters(number: int, alphabet: str) -> str:
    """After z come aa and ab."""
    letters = ""
    while number:
        number, place = divmod(number - 1, len(alphabet))
        letters = alphabet[place] + letters
    return letters


def _in_roman(number: int) -> str:
    letters = ""
    for value, symbol in _ROMAN:
        count, number = divmod(number, value)
        letters += symbol * count
    return letters
