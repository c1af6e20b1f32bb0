"""What is in a ZIP archive or a compound file, told without parsing it. This runs outside the worker."""

import re
from collections.abc import Iterable
from itertools import islice

# Of a ZIP archive (APPNOTE, 4.3): the signatures of its records, and how far into a record the entry's name starts
_LOCAL_HEADER, _NAME_IN_LOCAL_HEADER = b"PK\x03\x04", 30
_DIRECTORY_ENTRY, _NAME_IN_DIRECTORY_ENTRY = b"PK\x01\x02", 46
_END_RECORD, _END_RECORD_SIZE, _DIRECTORY_SIZE_AT = b"PK\x05\x06", 22, 12
_ZIP64_LOCATOR, _ZIP64_LOCATOR_SIZE, _ZIP64_RECORDS_SIZE = b"PK\x06\x07", 20, 76
_MAX_COMMENT = _MIMETYPE_WITHIN = 64 * 1024
_MIMETYPE_ENTRY = re.compile(rb"(?s)PK\x03\x04.{22}\x08\0(?P<extra_length>..)mimetype")
_BEFORE_A_MIMETYPE = 8  # bytes, for a byte order mark or a line end

COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_COMPOUND_ENTRY_SIZE = 128


def is_zip(content: bytes) -> bool:
    return content.startswith(_LOCAL_HEADER)


def is_compound(content: bytes) -> bool:
    return content.startswith(COMPOUND)


class ZipEntries:
    """The list of entries is at the end. If that is missing, each entry's own head has its name."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._signature, self._name_at, self._start = _LOCAL_HEADER, _NAME_IN_LOCAL_HEADER, 0
        end = content.rfind(_END_RECORD, -_MAX_COMMENT - _END_RECORD_SIZE)
        if end >= 0:
            size = int.from_bytes(content[end + _DIRECTORY_SIZE_AT : end + _DIRECTORY_SIZE_AT + 4], "little")
            if content.startswith(_ZIP64_LOCATOR, end - _ZIP64_LOCATOR_SIZE):
                size += _ZIP64_RECORDS_SIZE
            self._signature, self._name_at = _DIRECTORY_ENTRY, _NAME_IN_DIRECTORY_ENTRY
            self._start = max(end - size, 0)

    def has(self, start_of_name: bytes) -> bool:
        found_at = self._content.find(start_of_name, self._start)
        return found_at >= self._name_at and self._content.startswith(self._signature, found_at - self._name_at)

    def has_mimetype(self, mimetype: bytes) -> bool:
        """That entry comes early and is not packed, so its text can be seen. An embedded file's does not count."""
        entry = _MIMETYPE_ENTRY.search(self._content, 0, _MIMETYPE_WITHIN)
        if entry is None:
            return False
        start = entry.end() + int.from_bytes(entry["extra_length"], "little")
        return mimetype in self._content[start : start + len(mimetype) + _BEFORE_A_MIMETYPE]


def lacks_its_end(compound: bytes) -> bool:
    """It is made of whole sectors, and its head says in which of them its directory starts."""
    sector = 512 if compound[30:31] == b"\x09" else 4096
    return bool(len(compound) % sector) or (int.from_bytes(compound[48:52], "little") + 2) * sector > len(compound)


def first_stream(content: bytes, names: Iterable[str]) -> str | None:
    """Return the one of these streams that a compound file lists first. Its own come before an embedded file's."""
    places = {}
    for name in names:
        for found in islice(re.finditer(f"{name}\0".encode("utf-16-le"), content), 100):
            if found.start() % _COMPOUND_ENTRY_SIZE == 0:  # an entry starts with its name
                places[found.start()] = name
    if not places:
        return None
    return places[min(places)]
