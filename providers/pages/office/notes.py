"""Footnotes, endnotes and comments. Each kind is a section at the end, with those that are cited, in that order."""

from collections.abc import Iterator
from enum import StrEnum

from ..document import model
from ..document.model import Block


class NoteKind(StrEnum):
    FOOTNOTE = "footnote"
    ENDNOTE = "endnote"
    COMMENT = "comment"


class Citations:
    def __init__(self) -> None:
        self._labels: dict[NoteKind, dict[str, str]] = {kind: {} for kind in NoteKind}  # by each note's id

    def label_of(self, kind: NoteKind, note_id: str) -> str:
        labels = self._labels[kind]
        label = f"[{kind} {len(labels) + 1}]"
        if kind is NoteKind.FOOTNOTE:
            label = f"[{len(labels) + 1}]"
        return labels.setdefault(note_id, label)

    def sections(self) -> Iterator[tuple[NoteKind, list[tuple[str, str]]]]:
        """Give each kind that is cited, with the id and the label of each note. A note may cite one of a later kind."""
        for kind, labels in self._labels.items():
            if labels:
                yield kind, list(labels.items())


def name_of_section(kind: NoteKind) -> str:
    return f"{kind.capitalize()}s"


def note_of(opening: str, blocks: list[Block]) -> list[Block]:
    first = next((block for block in blocks if not isinstance(block, model.Anchor)), None)
    if not isinstance(first, model.Paragraph):
        return [model.Paragraph([opening]), *blocks]
    first.runs.insert(0, f"{opening} ")
    return blocks
