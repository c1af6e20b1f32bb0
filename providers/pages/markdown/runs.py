"""How the runs of a line are written: marks, links, code, formulas and scripts."""

import re
from collections.abc import Sequence

from ..document.invisible_characters import Cleaner
from ..document.model import (
    Code,
    Formula,
    Image,
    LineBreak,
    Link,
    Mark,
    Marked,
    Run,
    Script,
    plain_text,
    without_zero_width,
)
from .escaping import BREAK, code_span, is_blank, link, marked, may_need_escapes, raw
from .marks import ANY_MARK

# Raised, these are an ordinal's ending, a sign such as ®, or a note's number.
_NOT_A_POWER = re.compile(r"st|nd|rd|th|er|ère|ème|e|[ºª®™©℠*†‡°]+|TM|SM|\[.*\]")
_ONE_TERM = re.compile(r"[-+−±]?\w+(?:[.,]\d+)?[-+−]?|\(.*\)|\S")


class RunWriter:
    """`links` gets each link's URL and label, even if the links themselves are not to be written."""

    def __init__(self, *, writes_links: bool) -> None:
        self.writes_links = writes_links
        self.links: dict[str, str] = {}
        self.cleaner = Cleaner()

    def visible(self, text: str) -> str:
        if text.isascii():
            return text
        return self.cleaner.text(without_zero_width(text))

    def write(self, runs: Sequence[Run], open_marks: tuple[Mark, ...] = (), in_link: bool = False) -> str:
        pieces = []
        for index, run in enumerate(runs):
            if isinstance(run, str):
                pieces.append(run)
            elif isinstance(run, Link):
                pieces.append(self._link(run, open_marks, in_link))
            elif isinstance(run, Marked):
                pieces.append(self._marked(run, open_marks, in_link))
            elif isinstance(run, Code):
                pieces.append(code_span(self.visible(run.text)))
            elif isinstance(run, LineBreak):
                pieces.append(BREAK)
            elif isinstance(run, Image):
                pieces.append(raw("!") + link(run.description.strip(), run.url))
            elif isinstance(run, Formula):
                pieces.append(_formula(self.visible(run.tex), run))
            else:
                text = self.write_inner(run.runs, open_marks, in_link)
                if not in_link:  # there it is a note's number
                    text = _script(text, run, before=runs[max(index - 1, 0) : index], after=runs[index + 1 : index + 2])
                pieces.append(text)
        return "".join(pieces)

    def write_inner(self, runs: Sequence[Run], open_marks: tuple[Mark, ...], in_link: bool) -> str:
        """For what is inside markup. The spaces at its edges are moved outside, so all must be plain ones."""
        return self.visible(self.write(runs, open_marks, in_link)).replace("\n", " ").replace("\t", " ")

    def note_link(self, url: str, label: str) -> None:
        if label:
            self.links.setdefault(url, label)

    def _link(self, run: Link, open_marks: tuple[Mark, ...], in_link: bool) -> str:
        text = self.write_inner(run.runs, open_marks, in_link=True)
        if in_link:  # Markdown has no link inside a link
            return text
        self.note_link(run.url, run.label)
        if self.writes_links and not is_blank(text):
            return link(text, run.url)
        return text

    def _marked(self, run: Marked, open_marks: tuple[Mark, ...], in_link: bool) -> str:
        if run.mark in open_marks:
            return self.write_inner(run.runs, open_marks, in_link)
        text = self.write_inner(run.runs, (*open_marks, run.mark), in_link)
        if BREAK not in text:
            return marked(text, run.mark)
        # Two breaks end the paragraph, so each line is marked by itself.
        return BREAK.join(marked(line, run.mark) for line in text.split(BREAK))


def _formula(tex: str, formula: Formula) -> str:
    """To CommonMark, TeX is only text. An escape would spoil it, so what needs one is put in a code span."""
    fence = "$"
    if formula.is_displayed:
        fence = "$$"
    tex = " ".join(tex.split())
    if may_need_escapes(fence + tex + fence):
        tex = code_span(tex)
    return fence + tex + fence


def _script(text: str, script: Script, before: Sequence[Run], after: Sequence[Run]) -> str:
    """10<sup>2</sup> must not read as 102, nor x<sup>n+1</sup> as one more than a power."""
    inner = text.strip()
    if is_blank(inner) or inner in "$€£":
        return text
    if script.is_raised and _NOT_A_POWER.fullmatch(inner):
        # In "1st" the letters end an ordinal. After a letter they are a power, and "e" always is.
        ends_an_ordinal = plain_text(before)[-1:].isdigit() and inner != "e"
        if ends_an_ordinal or inner.isupper() or not inner.isalpha():
            return text

    following = ""
    if after and isinstance(after[0], str):
        following = after[0][:1]
    # In H<sub>2</sub>O, the change from a digit to a letter shows where the subscript ends.
    runs_on = following.isalnum() and (script.is_raised or following.isdigit() == inner[-1].isdigit())
    if runs_on or not _ONE_TERM.fullmatch(ANY_MARK.sub("", inner)):
        inner = f"({inner})"
    if text[-1].isspace():
        inner += " "
    if script.is_raised:
        return f"^{inner}"
    return f"_{inner}"
