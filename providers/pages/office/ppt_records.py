"""The records of a PowerPoint 97 deck ([MS-PPT]), and the formats of its text."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from .compound import number_at

_HEAD = struct.Struct("<HHI")
_USER_EDIT, _DIRECTORY = 0x0FF5, 0x1772
_SIZE_OF_AN_OPEN_EDIT = 28  # bytes. That of an encrypted deck is longer.

# The fields that may follow a mask, in their order. Each has the bits that say that it is there, and its size.
_OF_A_PARAGRAPH = (
    ("bullet", 0xF, 2), ("", 0x80, 2), ("", 0x10, 2), ("", 0x40, 2), ("", 0x20, 4), ("", 0x800, 2), ("", 0x1000, 2),
    ("", 0x2000, 2), ("", 0x4000, 2), ("", 0x100, 2), ("", 0x400, 2), ("", 0x8000, 2), ("tabs", 0x100000, 2),
    ("", 0x10000, 2), ("", 0xE0000, 2), ("", 0x200000, 2),
)  # fmt: skip
_OF_LETTERS = (
    ("style", 0xFFFF, 2), ("font", 0x10000, 2), ("", 0x200000, 2), ("", 0x400000, 2), ("symbols", 0x800000, 2),
    ("size", 0x20000, 2), ("", 0x40000, 4), ("rise", 0x80000, 2),
)  # fmt: skip
_OF_NUMBERS = (("", 0x800000, 2), ("is_numbered", 0x2000000, 2), ("scheme", 0x1000000, 2), ("start", 0x1000000, 2))
_AFTER_NUMBERS = ((("", 0x100000, 4),), (("", 0x20, 4), ("", 0x40, 2)))

Fields = dict[str, int]


class Record(NamedTuple):
    kind: int
    instance: int
    data: memoryview

    def children(self, *kinds: int) -> Iterator["Record"]:
        at = 0
        while at + _HEAD.size <= len(self.data):
            child = record_at(self.data, at)
            if not kinds or child.kind in kinds:
                yield child
            at += _HEAD.size + len(child.data)

    def first(self, *path: int) -> "Record | None":
        child = next(self.children(path[0]), None)
        return child.first(*path[1:]) if child and path[1:] else child

    def number(self, at: int, size: int = 4) -> int:
        return number_at(bytes(self.data[at : at + size]), 0, size, signed=True)

    def text(self) -> str:
        return bytes(self.data).decode("utf-16-le", "replace")


def record_at(data: memoryview, at: int) -> Record:
    version_and_instance, kind, size = _HEAD.unpack_from(data, at)
    start = at + _HEAD.size
    if start + size > len(data):
        raise EOFError
    return Record(kind, version_and_instance >> 4, data[start : start + size])


class Objects:
    """Each save adds to the stream, so it has deleted slides too. Only the latest directory counts (2.1.2)."""

    def __init__(self, stream: bytes, last_edit: int) -> None:
        self._stream = memoryview(stream)
        self._places: dict[int, int] = {}
        edit = record_at(self._stream, last_edit)
        self.is_encrypted = len(edit.data) > _SIZE_OF_AN_OPEN_EDIT
        self.document_id = edit.number(16)
        while True:
            directory = record_at(self._stream, edit.number(12))
            if (edit.kind, directory.kind) != (_USER_EDIT, _DIRECTORY):
                raise ValueError
            self._add(directory)
            if not 0 < edit.number(8) < last_edit:
                break
            last_edit = edit.number(8)
            edit = record_at(self._stream, last_edit)

    def _add(self, directory: Record) -> None:
        numbers = iter(struct.unpack_from(f"<{len(directory.data) // 4}I", directory.data))
        for entry in numbers:
            count, first = divmod(entry, 1 << 20)
            for number, place in zip(range(first, first + count), numbers, strict=False):
                self._places.setdefault(number, place)

    def __getitem__(self, number: int) -> Record:
        return record_at(self._stream, self._places[number])


class Formats(NamedTuple):
    """Each stretch has its length in characters, and its fields."""

    paragraphs: list[tuple[int, Fields]]
    letters: list[tuple[int, Fields]]


def formats_in(data: bytes, length: int) -> Formats:
    """They cover one more character than the text has (2.9.44)."""
    formats, at = Formats([], []), 0
    for stretches, layout in zip(formats, (_OF_A_PARAGRAPH, _OF_LETTERS), strict=True):
        covered = 0
        while covered <= length and at + 8 <= len(data):
            count, depth = number_at(data, at, 4), 0
            at += 4
            if layout is _OF_A_PARAGRAPH:
                depth, at = number_at(data, at, 2), at + 2
            fields, at = _fields_at(data, at, layout)
            stretches.append((count, fields | {"depth": depth}))
            covered += count
    return formats


def numberings_in(data: bytes) -> list[Fields]:
    """Numbered lists came with a later version, and have a table of their own (2.9.67)."""
    numberings, at = [], 0
    while at < len(data):
        fields, at = _fields_at(data, at, _OF_NUMBERS)
        for layout in _AFTER_NUMBERS:
            _, at = _fields_at(data, at, layout)
        numberings.append(fields)
    return numberings


def _fields_at(data: bytes, at: int, layout: tuple[tuple[str, int, int], ...]) -> tuple[Fields, int]:
    fields = {"mask": number_at(data, at, 4)}
    at += 4
    for name, bits, size in layout:
        if fields["mask"] & bits:
            fields[name] = number_at(data, at, size, signed=True)
            at += size + 4 * max(fields[name], 0) * (name == "tabs")
    return fields, at
