"""Content codings. Every layer's output is counted as it is made, and none is inflated much past the limit."""

import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from io import BytesIO
from typing import Any

from ..deadline import Deadline
from ..errors import DecodingError, Refused, Truncated

MAX_CODINGS = 3  # each layer may make up to the whole limit, so their number is bounded too
_STEP = 128 * 1024
_FED = 16 * 1024  # a decompressor copies what follows a member, so tiny members in a large piece would be quadratic

_SPELLINGS = {"x-gzip": "gzip", "x-deflate": "deflate", "zlib": "deflate", "brotli": "br"}
# What servers put in Content-Encoding when there is none: mostly a charset, a mail encoding or a media type.
_NO_CODING = ("", "identity", "none", "null", "binary", "7bit", "8bit", "text", "plain", "chunked", "aws-chunked")
_NO_CODING_PREFIXES = ("utf", "iso-", "windows-", "ascii", "us-ascii", "latin", "charset=", "text/", "application/")


class _Zlib:
    """This gives zlib the interface of the standard library's newer decompressors."""

    def __init__(self, wbits: int) -> None:
        self._inner = zlib.decompressobj(wbits)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        out = self._inner.decompress(self._inner.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._inner.eof, self._inner.unused_data
        self.needs_input = len(out) < max_length
        return out


class _Brotli:
    def __init__(self) -> None:
        import brotli

        self._inner = brotli.Decompressor()
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        out: bytes = self._inner.process(data, output_buffer_limit=max_length)
        self.eof, self.needs_input = self._inner.is_finished(), not out and self._inner.can_accept_more_data()
        return out


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    # RFC 9659 caps the window at 8 MiB; without a cap, a few bytes of header could ask for 128.
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 23})


def _deflate(start: bytes) -> _Zlib:
    wrapped = start[0] & 0x8F == 8 and int.from_bytes(start[:2]) % 31 == 0  # RFC 1950, 2.2
    return _Zlib(zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS)


# For each coding: a decompressor, given the first two bytes; and the starts of a further member, if it has members.
_DECODERS: dict[str, tuple[Callable[[bytes], Any], tuple[bytes, ...]]] = {
    "gzip": (lambda _: _Zlib(zlib.MAX_WBITS | 32), (b"\x1f\x8b",)),
    "deflate": (_deflate, ()),
    "br": (lambda _: _Brotli(), ()),
    "zstd": (lambda _: _zstd(), (b"\x28\xb5", *(bytes([0x50 + n, 0x2A]) for n in range(16)))),
}


@cache
def _installed(coding: str) -> bool:
    try:
        _DECODERS[coding][0](b"\0\0").decompress(b"", 1)
    except (ImportError, TypeError):  # TypeError: a Brotli too old to bound its output
        return False
    return True


@cache
def accept_encoding() -> str:
    return ", ".join(filter(_installed, _DECODERS))


def codings_of(content_encoding: str) -> list[str]:
    """Return the header's codings by our own names, so that no text of the server's goes into an error or a record."""
    names = [name.partition(";")[0].strip(" \t\"'").lower() for name in content_encoding.split(",")]
    names = [_SPELLINGS.get(n, n) for n in names if n not in _NO_CODING and not n.startswith(_NO_CODING_PREFIXES)]
    return [name if name in _DECODERS else "unknown" for name in names[: MAX_CODINGS + 1]]


def too_large(limit: int) -> Refused:
    return Refused(f"the body is over {limit} bytes", reason="body_too_large", max_bytes=limit).advise(
        "raise max_bytes"
    )


class _Layer:
    def __init__(self, coding: str, limit: int) -> None:
        self._coding, self._limit, self._room = coding, limit, limit
        self._start, self._members = _DECODERS[coding]
        self._inner: Any = None
        self._held = b""
        self._finished = False

    def decode(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in (whole[at : at + _FED] for whole in pieces for at in range(0, len(whole) or 1, _FED)):
            yield b""  # a chance to look at the deadline, even when nothing comes out
            data, self._held = self._held + piece, b""
            while data and not self._finished:
                if self._inner is None or self._inner.eof:
                    if len(data) < 2:
                        self._held = data
                        break
                    if self._inner is not None and not data.startswith(self._members):
                        self._finished = True  # browsers ignore what trails a complete stream
                        break
                    self._inner = self._start(data)
                yield from self._inflate(data)
                data = self._inner.unused_data if self._inner.eof else b""

    def _inflate(self, data: bytes) -> Iterator[bytes]:
        while True:
            try:
                out = self._inner.decompress(data, min(_STEP, self._room + 1))
            except Exception:  # each library has an error class of its own, and not all are installed
                raise DecodingError(f"the body is not valid {self._coding}") from None
            yield out[: self._room]
            self._room -= len(out)
            if self._room < 0:
                raise too_large(self._limit)
            if self._inner.eof or self._inner.needs_input:
                return
            data = b""

    def finish(self) -> None:
        if self._inner is None and self._held:  # only Brotli has a stream of one byte
            self._inner = self._start(self._held + b"\0")
            list(self._inflate(self._held))
        if self._inner is not None and not self._inner.eof:
            raise Truncated(f"the {self._coding} stream is unfinished")


class Decoder:
    def __init__(self, content_encoding: str, limit: int) -> None:
        names = codings_of(content_encoding)
        if len(names) > MAX_CODINGS:
            raise DecodingError(f"the body has more than {MAX_CODINGS} stacked codings", reason="too_many_codings")
        for name in names:
            if name == "unknown":
                raise DecodingError("the body has an unknown Content-Encoding", reason="unsupported_coding")
            if not _installed(name):
                raise DecodingError(f"{name} needs the extra pinned-http[compression]", reason="unsupported_coding")
        self._layers = [_Layer(name, limit) for name in reversed(names)]

    def decode(self, data: bytes) -> Iterator[bytes]:
        """Yield what `data` decodes to, in bounded steps. A step may be empty."""
        pieces: Iterator[bytes] = iter((data,))
        for layer in self._layers:
            pieces = layer.decode(pieces)
        return pieces

    def finish(self) -> None:
        for layer in self._layers:
            layer.finish()


def decode_body(body: bytes, content_encoding: str, *, max_bytes: int, deadline: Deadline | None = None) -> bytes:
    """Undo the codings of a whole body that was read with `decode=False`."""
    decoder, content = Decoder(content_encoding, max_bytes), BytesIO()
    for piece in decoder.decode(body):
        content.write(piece)
        if deadline is not None:
            deadline.remaining()
    decoder.finish()
    return content.getvalue()
