"""The parts of a ZIP archive, within limits. A part is only ever looked up by name, and nothing outside is opened."""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO, NamedTuple
from urllib.parse import unquote

from lxml import etree

from pinned_http import Error, Refused, ResponseFormat

MAX_ENTRIES, MAX_BYTES, MAX_RATIO = 10_000, 256 * 1024 * 1024, 200
MAX_TREE_BYTES = 48 * 1024 * 1024  # of a part that is held as one tree, which takes ten times as much
_SMALL = 10 * 1024 * 1024  # below this, any ratio is harmless

Element = etree._Element


class Relation(NamedTuple):
    kind: str  # the last word of its type
    target: str  # a part's name, or a URL
    is_external: bool


def unreadable(what: str) -> ResponseFormat:
    return ResponseFormat(what, reason="unreadable_document")


@contextmanager
def damage_named(name: str) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        etree.XMLSyntaxError,
        EOFError,
        LookupError,
        ValueError,
        NotImplementedError,
    ):
        raise unreadable(f"the {name} is damaged") from None


class Archive:
    def __init__(self, content: bytes) -> None:
        if content.count(b"PK\x01\x02") > MAX_ENTRIES:
            raise _too_large(f"has over {MAX_ENTRIES:,} entries")
        self._zip = zipfile.ZipFile(BytesIO(content))
        self._entries = {each.filename.replace("\\", "/").lstrip("/").lower(): each for each in self._zip.infolist()}
        self._room = MAX_BYTES
        if (size := sum(each.file_size for each in self._zip.infolist())) > MAX_BYTES:
            raise _too_large(f"unpacks to over {MAX_BYTES >> 20} MiB")
        if size > max(_SMALL, MAX_RATIO * len(content)):
            raise _too_large(f"unpacks to over {MAX_RATIO} times its size")

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._entries

    def read(self, name: str) -> bytes:
        if (size := self._entries[name.lower()].file_size) > MAX_TREE_BYTES:
            raise _too_large(f"has a part of over {MAX_TREE_BYTES >> 20} MiB")
        return self._open(name).read(size + 1)

    def tree(self, name: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        return etree.fromstring(self.read(name), parser)

    def stream(self, name: str, *tags: str) -> Iterator[Element]:
        """Give the elements with these names as each ends, and then forget them."""
        wanted = [f"{{*}}{tag}" for tag in tags]
        for _, element in etree.iterparse(self._open(name), tag=wanted, resolve_entities=False, remove_comments=True):
            yield element
            element.clear(keep_tail=True)
            parent, before = element.getparent(), element.getprevious()
            if parent is not None and before is not None and before.tag == element.tag:
                parent.remove(before)

    def relations(self, name: str) -> dict[str, Relation]:
        """Of an Office part, by their ids. Those of the package have the name ""."""
        folder, file = posixpath.split(name)
        found = {}
        for each in self.tree(listed) if (listed := posixpath.join(folder, "_rels", f"{file}.rels")) in self else ():
            target, external = each.get("Target", ""), each.get("TargetMode") == "External"
            kind = each.get("Type", "").rpartition("/")[2]
            found[each.get("Id", "")] = Relation(kind, target if external else self.beside(name, target), external)
        return found

    def related(self, name: str, kind: str) -> str | None:
        relations = self.relations(name).values()
        return next(
            (it.target for it in relations if it.kind == kind and not it.is_external and it.target in self), None
        )

    def beside(self, name: str, reference: str) -> str:
        path = posixpath.normpath(posixpath.join("/", posixpath.dirname(name), reference)).lstrip("/")
        return path if path in self else unquote(path)

    def _open(self, name: str) -> IO[bytes]:
        entry = self._entries[name.lower()]
        if entry.flag_bits & 1:
            raise unreadable("the archive needs a password")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack with no bound
            raise unreadable("the archive is packed in a way that no such document is")
        self._room -= entry.file_size + 1000
        if self._room < -MAX_BYTES:
            raise _too_large("uses its parts too many times over")
        return self._zip.open(entry)


def name_of(element: Element) -> str:
    """Less its namespace, which differs between the editions of a format."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def value_of(element: Element | None, name: str = "val", default: str = "") -> str:
    """Return an attribute, in whatever namespace."""
    for key, value in () if element is None else element.items():
        if key == name or key.endswith(f"}}{name}"):
            return value
    return default


def relation_id(element: Element | None, name: str = "id") -> str:
    """An element may have an `id` of its own beside this one."""
    return next(
        (
            value
            for key, value in (() if element is None else element.items())
            if key.endswith(f"relationships}}{name}")
        ),
        "",
    )


def number_in(text: str, default: int = 0) -> int:
    return int(text) if len(text) < 12 and text.removeprefix("-").isdecimal() else default


def _too_large(what: str) -> Refused:
    return Refused(f"the archive {what}", reason="archive_too_large")
