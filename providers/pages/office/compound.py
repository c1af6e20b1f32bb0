"""Compound files, in which Office kept a document's streams before 2007 ([MS-CFB])."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import olefile

from ..document.containers import COMPOUND
from ..document.model import without_controls
from ..document.reading import Metadata
from .archive import damage_named, unreadable

_SECTOR = 4096  # bytes. A stream of this size or more is not kept among the small ones, so none is written smaller.
_TABLES_IN_THE_HEAD = 109
_OF_A_TABLE, _END, _FREE = -3, -2, -1
_ROOT, _STREAM = 5, 2
_ENTRY = struct.Struct("<64sHBBiii36xiQ")


@contextmanager
def damage_to_records(name: str) -> Iterator[None]:
    with damage_named(name):
        try:
            yield
        except (OSError, struct.error, RecursionError, OverflowError):  # the first is how olefile says it
            raise unreadable(f"the {name} is damaged") from None


class Compound:
    def __init__(self, content: bytes) -> None:
        self._file = olefile.OleFileIO(BytesIO(content))
        self._size = len(content)

    def __contains__(self, name: str) -> bool:
        return bool(self._file.exists(name))

    def stream(self, name: str) -> bytes:
        size = self._file.get_size(name)
        if size > self._size:  # its sectors may form a circle
            raise ValueError
        content: bytes = self._file.openstream(name).read()
        if len(content) < size:
            raise EOFError
        return content

    def metadata(self) -> Metadata:
        summary = self._file.get_metadata()
        encoding = {65001: "utf-8", 10000: "mac_roman"}.get((summary.codepage or 0) % 0x10000, "cp1252")

        def text(value: object) -> str | None:
            if isinstance(value, bytes):
                value = value.decode(encoding, "replace")
            return " ".join(without_controls(str(value or ""))[:1000].split()) or None

        return Metadata(title=text(summary.title), author=text(summary.author))


def compound_of(streams: dict[str, bytes]) -> bytes:
    """Return a new file with these streams. olefile cannot change the length of one."""
    names = sorted(streams, key=lambda name: (len(name), name.upper()))  # the order of the directory's tree
    contents = [streams[name].ljust(_SECTOR, b"\0") for name in names]
    next_sectors = [_END]  # the directory is the first
    entries = [_entry("Root Entry", _ROOT, child=1)]
    for number, (name, content) in enumerate(zip(names, contents, strict=True), 1):
        start, count = len(next_sectors), -(-len(content) // _SECTOR)
        next_sectors += [*range(start + 1, start + count), _END]
        following = number + 1 if number < len(names) else _FREE
        entries.append(_entry(name, _STREAM, following=following, start=start, size=len(content)))

    tables = len(next_sectors) // (_SECTOR // 4 - 1) + 1
    places = [*range(len(next_sectors), len(next_sectors) + tables), *[_FREE] * (_TABLES_IN_THE_HEAD - tables)]
    next_sectors += [_OF_A_TABLE] * tables
    next_sectors += [_FREE] * (tables * _SECTOR // 4 - len(next_sectors))
    versions_and_sizes = struct.pack("<16x5H6x", 0x3E, 4, 0xFFFE, 12, 6)
    counts = struct.pack("<9i", 1, tables, 0, 0, _SECTOR, _END, 0, _END, 0)
    head = COMPOUND + versions_and_sizes + counts + struct.pack(f"<{len(places)}i", *places)
    parts = [head, b"".join(entries), *contents, struct.pack(f"<{len(next_sectors)}i", *next_sectors)]
    return b"".join(part + bytes(-len(part) % _SECTOR) for part in parts)


def _entry(
    name: str, kind: int, *, child: int = _FREE, following: int = _FREE, start: int = _END, size: int = 0
) -> bytes:
    return _ENTRY.pack(name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _FREE, following, child, start, size)


def number_at(data: bytes, at: int, size: int, *, signed: bool = False) -> int:
    if not 0 <= at <= len(data) - size:
        raise EOFError
    return int.from_bytes(data[at : at + size], "little", signed=signed)
