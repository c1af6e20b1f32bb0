"""A file is replaced whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from pinned_http import Failed


@contextmanager
def replacing(path: str | os.PathLike[str], own_name: str | None = None) -> Iterator[BinaryIO]:
    """Write beside `path`, and rename once the block ends well. A link is followed, and a file's mode is kept.

    `own_name` is for the unfinished file, if the caller has the folder to itself. What a kill left there is removed.
    """
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a device or pipe must not be renamed over
            with open(path, "wb") as file:
                yield file
            return
        target = os.path.realpath(path)
        temporary = os.path.join(os.path.dirname(target), own_name or f".{os.urandom(8).hex()}.part")
        try:
            with suppress(FileNotFoundError):
                os.unlink(temporary)
            with open(temporary, "xb") as file:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, temporary)
                yield file
            os.replace(temporary, target)
        finally:
            with suppress(OSError):
                os.unlink(temporary)
    except OSError as error:
        raise Failed(f"cannot write {os.fspath(path)}: {error.strerror or error}", reason="write_failed") from None
