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

TRUE, FALSE = ("1", "true"), ("0", "false")  # as XML spells them

Element = etree._Element


class Relation(NamedTuple):
    kind: str  # the last word of its type
    target: str  # a part's name, or a URL
    is_external: bool


# Where a disk or a transfer has lost a part of a file, it leaves zeros. No text has so many in a row.
HOLE = "\0" * 32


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
        # They are counted first, since zipfile would make an object of each.
        if content.count(b"PK\x01\x02") > MAX_ENTRIES:
            raise _too_large(f"has over {MAX_ENTRIES:,} entries")
        self._zip = zipfile.ZipFile(BytesIO(content))
        # Programs differ in the case and the slashes of names, and Office takes them all.
        self._entries = {each.filename.replace("\\", "/").lstrip("/").lower(): each for each in self._zip.infolist()}
        self._room = MAX_BYTES
        size = sum(entry.file_size for entry in self._zip.infolist())
        if size > MAX_BYTES:
            raise _too_large(f"unpacks to over {MAX_BYTES >> 20} MiB")
        if size > max(_SMALL, MAX_RATIO * len(content)):
            raise _too_large(f"unpacks to over {MAX_RATIO} times its size")

    def inner(self, content: bytes) -> "Archive":
        """For an archive that is one of the parts. What it unpacks to counts against this one."""
        inner = Archive(content)
        self._room -= sum(entry.file_size for entry in inner._entries.values())
        if self._room < -MAX_BYTES:
            raise _too_large("uses its parts too many times over")
        return inner

    def names(self) -> list[str]:
        return [entry.filename for entry in self._entries.values()]

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._entries

    def read(self, name: str) -> bytes:
        size = self._entries[name.lower()].file_size
        if size > MAX_TREE_BYTES:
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
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        if listing not in self:
            return {}
        relations = {}
        for element in self.tree(listing):
            target, is_external = element.get("Target", ""), element.get("TargetMode") == "External"
            if not is_external:
                target = self.beside(name, target)
            kind = element.get("Type", "").rpartition("/")[2]
            relations[element.get("Id", "")] = Relation(kind, target, is_external)
        return relations

    def related(self, name: str, kind: str) -> str | None:
        """Return the name of the first part of this kind that belongs to another."""
        for relation in self.relations(name).values():
            if relation.kind == kind and not relation.is_external and relation.target in self:
                return relation.target
        return None

    def related_tree(self, name: str, kind: str) -> Element | None:
        part = self.related(name, kind)
        if part is None:
            return None
        return self.tree(part)

    def beside(self, name: str, reference: str) -> str:
        path = posixpath.normpath(posixpath.join("/", posixpath.dirname(name), reference)).lstrip("/")
        if path in self:
            return path
        return unquote(path)  # a reference is a URL, although many programs write the name as it is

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
    if not isinstance(element.tag, str):  # it is an entity
        return ""
    return element.tag.rpartition("}")[2]


def holds_properties(element: Element) -> bool:
    return name_of(element).endswith("Pr")


def children_of(parent: Element) -> Iterator[Element]:
    """Of two versions of the same thing, for newer and older programs, only the first."""
    for child in parent:
        if name_of(child) != "AlternateContent":
            yield child
        elif len(child):
            yield from children_of(child[0])


def all_text_in(element: Element) -> str:
    return "".join(piece.text or "" for piece in element.iter("{*}t"))


def value_of(element: Element | None, name: str = "val", default: str = "") -> str:
    """Return an attribute, in whatever namespace."""
    if element is not None:
        for key, value in element.items():
            if key == name or key.endswith(f"}}{name}"):
                return value
    return default


def relation_id(element: Element | None, name: str = "id") -> str:
    """An element may have an `id` of its own beside this one."""
    if element is not None:
        for key, value in element.items():
            if key.endswith(f"relationships}}{name}"):
                return value
    return ""


def number_in(text: str, default: int = 0) -> int:
    if len(text) < 12 and text.removeprefix("-").isdecimal():
        return int(text)
    return default


def _too_large(what: str) -> Refused:
    return Refused(f"the archive {what}", reason="archive_too_large")
