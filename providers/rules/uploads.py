"""Files as a request's body: alone, or as the parts of a form. Both are streamed, and can be sent again."""

import io
import os
from collections.abc import Iterable, Mapping
from typing import IO, Any

from pinned_http import Headers, Refused
from pinned_http.client.surface import bytes_left

Content = bytes | str | IO[bytes] | IO[str]
File = Content | tuple[str | None, Content] | tuple[str | None, Content, str]  # with its name, and its media type
Files = Mapping[str, File] | Iterable[tuple[str, File]]

BOUNDARY_START = b"pinned-http-"
_IN_QUOTES = {ord('"'): "%22", ord("\r"): "%0D", ord("\n"): "%0A"}  # as browsers write them


class Upload:
    """Files that can seek, one after another, each from where it stood."""

    def __init__(self, files: Iterable[Any]) -> None:
        self._files = [(file, file.tell(), bytes_left(file) or 0) for file in files]
        self.size = sum(size for _, _, size in self._files)
        self.rewind()

    def rewind(self) -> None:
        self._index, self._done = 0, 0

    def read(self, size: int) -> bytes:
        while self._index < len(self._files):
            file, start, _ = self._files[self._index]
            file.seek(start + self._done)  # one file may be two parts
            if data := file.read(size):
                self._done += len(data)
                return bytes(data)
            self._index, self._done = self._index + 1, 0
        return b""


def multipart(fields: Iterable[tuple[str, str | bytes]], files: Files) -> tuple[Upload, str]:
    """RFC 7578. Gives the body and its media type."""
    boundary, pieces = BOUNDARY_START.decode() + os.urandom(16).hex(), []
    try:
        parts: list[tuple[str, str | None, str | None, object]] = [(name, None, None, value) for name, value in fields]
        parts += [
            (name, *_described(name, file)) for name, file in (files.items() if isinstance(files, Mapping) else files)
        ]
    except (TypeError, ValueError):
        raise _invalid() from None
    for name, filename, media_type, content in parts:
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{str(name).translate(_IN_QUOTES)}"'
        head += "" if filename is None else f'; filename="{str(filename).translate(_IN_QUOTES)}"'
        head += (
            f"\r\nContent-Type: {Headers.checked({'Content-Type': media_type})['content-type']}" if media_type else ""
        )
        pieces += [_seekable(f"{head}\r\n\r\n"), _seekable(content), _seekable("\r\n")]
    return Upload([*pieces, _seekable(f"--{boundary}--\r\n")]), f"multipart/form-data; boundary={boundary}"


def _described(field: str, file: Any) -> tuple[str | None, str | None, Any]:
    from mimetypes import guess_type

    if not isinstance(file, tuple | list):
        path = file.name if hasattr(file, "name") else None
        file = os.path.basename(path) if isinstance(path, str) and not path.startswith("<") else field, file
    filename, content, media_type = file if len(file) == 3 else (*file, None)
    if filename is not None:
        guessed, coding = guess_type(filename)
        media_type = media_type or (coding is None and guessed) or "application/octet-stream"
    return filename, media_type, content


def _seekable(content: Any) -> Any:
    """A pipe or a text file is read whole, since the form has to know its length."""
    if hasattr(content, "read"):
        if bytes_left(content) is not None:
            return content
        try:
            content = content.read()
        except OSError as error:
            raise Refused(f"a file could not be read ({error.strerror or error})", reason="invalid_body") from None
    if not isinstance(content, str | bytes | bytearray | memoryview):
        raise _invalid()
    return io.BytesIO(content.encode(errors="replace") if isinstance(content, str) else content)


def _invalid() -> Refused:
    shapes = "an open file, bytes, (filename, content) or (filename, content, media type)"
    return Refused(f"files= maps each field's name to {shapes}", reason="invalid_body")
