"""From the order in which right-to-left text stands on the page to the order in which it is read.

This undoes the Unicode bidirectional algorithm for one line with no explicit embedding.
"""

import re
import unicodedata
from itertools import groupby

from .fragments import FIRST_MARK, Fragment

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# Each character's class becomes one letter, so that runs can be found with patterns: Right, Left, Number,
# a number's Terminator or Separator, a combining Mark, and `_` for the rest.
_CLASSES = {"R": "R", "AL": "R", "L": "L", "EN": "N", "AN": "N", "ET": "T", "CS": "S", "ES": "S", "NSM": "M"}
_NUMBER = r"T*N(?:S?N)*T*"
_LEFT_RUN = re.compile(rf"L[^R]*[LN]|L|{_NUMBER}")
_RIGHT_RUN = re.compile(rf"(?:(?<![LNS])(?<![LN].){_NUMBER}_)?R(?:[^L]*R)?")
_MIRRORED = {"(": ")", "[": "]", "{": "}"}


def is_mostly_right_to_left(text: str) -> bool:
    return 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def put_in_reading_order(fragment: Fragment, *, right_to_left: bool) -> None:
    """Its words and their letters stand from left to right. `right_to_left` is the paragraph's direction."""
    letters: list[tuple[str, str]] = []  # each character, and the mark of its link
    for word in fragment.words:
        mark = word[0] if ord(word[0]) >= FIRST_MARK else ""
        letters += [*((character, mark) for character in word.removeprefix(mark)), (" ", "")]
    letters.pop()
    classes = _classes_of("".join(character for character, _ in letters))
    spans = [(0, len(letters))] if right_to_left else [run.span() for run in _RIGHT_RUN.finditer(classes)]
    for start, end in spans:
        # What runs from the left is reversed twice, and so keeps its order.
        for inner in _LEFT_RUN.finditer(classes, start, end):
            _reverse(letters, *inner.span())
        _reverse(letters, start, end)
    _mend_brackets(letters)
    runs = (list(run) for is_space, run in groupby(letters, lambda letter: letter[0] == " ") if not is_space)
    fragment.words = [run[0][1] + "".join(character for character, _ in run) for run in runs]
    fragment.mono = 0
    fragment.starts_mono = False


def _classes_of(text: str) -> str:
    classes = [_CLASSES.get(unicodedata.bidirectional(character), "_") for character in text]
    # In Arabic a percent sign is drawn to the left of its number, and is read after it.
    for at, character in enumerate(text[:-1]):
        if character in "%٪" and classes[at + 1] == "N":
            classes[at] = "_"
    return re.sub("M+(?=R)", lambda marks: "R" * len(marks[0]), "".join(classes))


def _reverse(letters: list[tuple[str, str]], start: int, end: int) -> None:
    letters[start:end] = letters[start:end][::-1]


def _mend_brackets(letters: list[tuple[str, str]]) -> None:
    """Some files name a mirrored bracket by its look and some by its meaning, so the side that it is on decides."""
    pairs = {bracket: pair for pair in _MIRRORED.items() for bracket in pair}
    for at, (character, mark) in enumerate(letters):
        if character in pairs:
            before, after = ("".join(each for each, _ in letters[near : near + 1]) for near in (at - 1, at + 1))
            if before.isalnum() != after.isalnum():
                letters[at] = pairs[character][before.isalnum()], mark
