"""The audit file: one JSON line for each event. Each is a single append, so threads and processes can share a file."""

import json
import os
from collections.abc import Callable

from pinned_http import ConfigError

from .events import Event, spelled

Fields = dict[str, object]


def fields_of(event: Event) -> Fields:
    told = event.hop.to_dict() if event.hop else event.error.to_dict() if event.error else {}
    return {"event": event.kind.value, "origin": event.origin, "reason": event.reason, **told}


def line_of(event: Event, fields: Callable[[Event], Fields]) -> str:
    line = {"time": spelled(event.time), **fields(event), "call_id": event.call_id, "tags": event.tags}
    return json.dumps(line, default=str)


class AuditFile:
    def __init__(self, path: str | os.PathLike[str], fields: Callable[[Event], Fields] = fields_of) -> None:
        self._path, self._fields = os.path.abspath(path), fields
        self._append(b"")

    def __call__(self, event: Event) -> None:
        self._append(line_of(event, self._fields).encode() + b"\n")

    def _append(self, line: bytes) -> None:
        try:
            descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            try:
                os.write(descriptor, line)
            finally:
                os.close(descriptor)
        except OSError as error:
            raise ConfigError(f"cannot write the audit file {self._path}: {error.strerror}") from None
