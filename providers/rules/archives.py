"""Saving a compressed file as it was published.

Object stores and some web servers label a `.tar.gz` with `Content-Encoding: gzip`, although the gzip is part of the
file. Others put that label on what they have compressed for the journey, and that may be a `.tar.gz` too.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from pinned_http import DecodingError
from pinned_http.client.surface import Decoder, codings_of


class _Packing(NamedTuple):
    suffixes: tuple[str, ...]
    media_type: str  # a pattern
    magic: bytes | None


_PACKINGS = {
    "gzip": _Packing((".gz", ".tgz", ".gzip", ".svgz", ".crate"), r"gzip|gunzip|tgz|gtar|compressed-tar", b"\x1f\x8b"),
    "zstd": _Packing((".zst", ".tzst", ".zstd"), r"zstd", b"\x28\xb5\x2f\xfd"),
    "br": _Packing((".br",), r"brotli", None),
}
_OTHER_TARS = (".tar", ".xz", ".txz", ".bz2", ".tbz2", ".lz", ".lz4", ".zst", ".gz")
_MAGIC_BYTES = 4
_MOST_HELD = 1024 * 1024  # any real compressor has given some output by then


def is_part_of_the_file(headers: Mapping[str, str], names: Iterable[str]) -> bool:
    """Whether the file is said to be packed in the reply's innermost coding. `names` are paths that it goes by."""
    codings = codings_of(headers.get("content-encoding", ""))
    if not codings or codings[0] not in _PACKINGS:
        return False
    packing, content_type = _PACKINGS[codings[0]], headers.get("content-type", "").partition(";")[0].lower()
    offered = re.findall(r"""(?i)filename\*?\s*=\s*("[^"]*|[^;\s]*)""", headers.get("content-disposition", ""))
    known_as = [unquote(name).lower() for name in (*names, *offered)]
    if any(name.endswith(packing.suffixes) for name in known_as):
        return True
    if any(name.endswith(_OTHER_TARS) for name in known_as):
        return False
    is_negotiated = "accept-encoding" in headers.get("vary", "").lower()
    return bool(re.search(packing.media_type, content_type)) or (content_type.endswith("-tar") and not is_negotiated)


class AsPublished:
    """It takes the body as it was sent, and undoes every coding but the file's own."""

    def __init__(self, content_encoding: str, limit: int) -> None:
        own, *outer = codings_of(content_encoding)
        self._outer, self._magic = Decoder(", ".join(outer), limit), _PACKINGS[own].magic
        self._inner = Decoder(own, limit) if self._magic else None  # None once we know that it is not to be undone
        self._is_decided = self._inner is None
        self._packed, self._unpacked = bytearray(), bytearray()  # what is held until then

    def feed(self, piece: bytes) -> Iterator[bytes]:
        """Yield the file's next bytes, in steps that may be empty. An empty piece is the end of the body."""
        for packed in self._outer.decode(piece):
            if not self._is_decided:
                yield from self._look_inside(packed)
            elif self._inner is not None:
                yield from self._inner.decode(packed)
            else:
                yield packed
        if not piece:
            self._outer.finish()
            if not self._is_decided:
                yield self._keep_packed()
            elif self._inner is not None:
                self._inner.finish()

    def _look_inside(self, packed: bytes) -> Iterator[bytes]:
        """If the same packing shows again once it is undone, then this layer was only for the journey."""
        assert self._inner is not None and self._magic is not None
        self._packed += packed
        steps, is_valid = self._inner.decode(packed), True
        try:
            for step in steps:
                self._unpacked += step
                if len(self._unpacked) >= _MAGIC_BYTES:
                    break
        except DecodingError:
            is_valid = False
        if self._unpacked.startswith(self._magic) and is_valid:
            self._is_decided = True
            yield bytes(self._unpacked)
            yield from steps
        elif len(self._unpacked) >= _MAGIC_BYTES or len(self._packed) > _MOST_HELD or not is_valid:
            yield self._keep_packed()

    def _keep_packed(self) -> bytes:
        self._is_decided, self._inner = True, None
        return bytes(self._packed)
