"""The recording file, format 1. Every later release must go on reading it."""

import json
import os
from base64 import b64decode, b64encode
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec

import pinned_http
from pinned_http import ConfigError, Error, Failed
from pinned_http.client.surface import Cut

from ..files import saving

FORMAT = 1
PLACEHOLDER = r"__secret_[0-9]+__"
# Earlier releases stored no `cut`, and one of these two fixed messages in its place.
_CUTS_BEFORE_0_3 = {
    "the connection was reset": Cut.RESET,
    "the connection closed with no TLS close_notify": Cut.NO_CLOSE_NOTIFY,
}


class _Part(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    pass


class Base64(_Part):
    base64: str

    def __post_init__(self) -> None:
        b64decode(self.base64, validate=True)


Blob = list[str] | Base64  # lines, with their ends, where the bytes are UTF-8


class Fault(_Part):
    kind: str
    reason: str
    message: str
    retryable: bool = False
    cut: Cut | None = None

    @classmethod
    def of(cls, error: Error) -> "Fault":
        return cls(
            kind=type(error).__name__,
            reason=error.reason,
            message=error.message,
            retryable=error.retryable,
            cut=error.cut,
        )

    def error(self) -> Error:
        known = getattr(pinned_http, self.kind) if self.kind in pinned_http.__all__ else None
        kind = known if isinstance(known, type) and issubclass(known, Error) else Failed
        error = kind(self.message, reason=self.reason, retryable=self.retryable)
        error.cut = self.cut or _CUTS_BEFORE_0_3.get(self.message)
        return error


class Request(_Part):
    method: str
    url: str
    headers: list[str] = []
    body: Blob = []
    cut_short: bool = False  # the server answered before it had the whole body

    @property
    def content_type(self) -> str:
        return next((line.partition(": ")[2] for line in self.headers if line.startswith("content-type: ")), "")


class Exchange(_Part):
    request: Request
    address: str
    tls_version: str | None = None
    certificate_sha256: str | None = None
    head: Blob = []
    body: Blob = []
    end: Literal["open", "closed"] | Fault = "open"
    scrubbed: bool = False


class Recording(_Part):
    """Each list holds successive outcomes, and its last one repeats."""

    format: int
    resolver: dict[str, Annotated[list[list[str] | Fault], msgspec.Meta(min_length=1)]] = {}
    connections: dict[str, Annotated[list[Fault | None], msgspec.Meta(min_length=1)]] = {}
    clock: list[datetime] = []
    exchanges: list[Exchange] = []


def to_blob(data: bytes) -> Blob:
    try:
        return [line.decode() for line in data.splitlines(keepends=True)]
    except UnicodeDecodeError:
        return Base64(base64=b64encode(data).decode())


def from_blob(blob: Blob) -> bytes:
    return b64decode(blob.base64) if isinstance(blob, Base64) else "".join(blob).encode(errors="replace")


def text_of(blob: Blob) -> str:
    """Return one character for each byte."""
    return from_blob(blob).decode("latin-1")


def blob_of(text: str) -> Blob:
    return to_blob(text.encode("latin-1"))


def load(path: str | os.PathLike[str]) -> Recording:
    try:
        return parse(Path(path).read_bytes(), os.fspath(path))
    except OSError as error:
        raise ConfigError(
            f"cannot read the recording {path}: {error.strerror}", reason="unreadable_recording"
        ) from None


def parse(data: bytes, name: str) -> Recording:
    try:
        fields = json.loads(data)
        number = fields.get("format") if isinstance(fields, dict) else None
        if not (isinstance(number, int) and number > FORMAT):
            if number != FORMAT:
                raise ValueError("it has no format number that was ever used")
            # Going through UTF-8 refuses half of a surrogate pair, which no result could carry.
            return msgspec.json.decode(msgspec.json.encode(fields), type=Recording)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise ConfigError(f"{name} is damaged, or is not a recording: {error}", reason="damaged_recording") from None
    message = f"{name} is a recording of format {number}, and this release reads up to {FORMAT}; upgrade pinned-http"
    raise ConfigError(message, reason="newer_recording")


def save(recording: Recording, path: str | os.PathLike[str]) -> None:
    with saving(path) as file:
        file.write(msgspec.json.format(msgspec.json.encode(recording), indent=1) + b"\n")
