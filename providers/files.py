"""A file is replaced whole or not at all."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, BinaryIO

from pinned_http import Failed

_IN_MEMORY = 1024 * 1024


@contextmanager
def replacing(path: str | os.PathLike[str], own_name: str | None = None) -> Iterator[BinaryIO]:
    """Write beside `path`, and rename once the block ends well. A link is followed, and a file's mode is kept.

    `own_name` is for the unfinished file, if the caller has the folder to itself. What a kill left there is removed.
    """
    with _writing_to(os.fspath(path)):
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


@contextmanager
def saving(target: str | os.PathLike[str] | IO[bytes]) -> Iterator[IO[bytes]]:
    """For a path or an open file that a caller gave. It gets the bytes only once the block ends well."""
    if not isinstance(target, str | os.PathLike):
        with _writing_to("to the file"), _then_copied_into(target) as file:
            yield file
    elif _may_be_held_open(target):
        # After a rename, whoever holds it would be left with the old file, which then has no name.
        with _writing_to(os.fspath(target)), open(target, "r+b") as held:
            with _then_copied_into(held) as file:
                yield file
            held.truncate()
    else:
        with replacing(target) as file:
            yield file


@contextmanager
def _then_copied_into(target: IO[bytes]) -> Iterator[IO[bytes]]:
    from tempfile import SpooledTemporaryFile

    with SpooledTemporaryFile(_IN_MEMORY) as staged:
        yield staged
        staged.seek(0)
        while piece := staged.read(_IN_MEMORY):
            # An unbuffered file may take only a part. Some file-like objects take all, and return nothing.
            while (written := target.write(piece)) is not None and written < len(piece):
                piece = piece[written:]
    if hasattr(target, "flush"):
        target.flush()


def _may_be_held_open(path: str | os.PathLike[str]) -> bool:
    """Whether it is a temporary file that waits for its content: it is empty, or this process has it open to write."""
    try:
        found = os.stat(path)
        if not (stat.S_ISREG(found.st_mode) and os.access(path, os.W_OK)):
            return False
        return found.st_size == 0 or any(_writes_to(int(name), found) for name in os.listdir("/dev/fd"))
    except OSError:
        return False


def _writes_to(descriptor: int, found: os.stat_result) -> bool:
    import fcntl

    with suppress(OSError):  # it has been closed since it was listed
        is_writable = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY
        return is_writable and os.path.samestat(os.fstat(descriptor), found)
    return False


@contextmanager
def _writing_to(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Failed(f"cannot write {name}: {error.strerror or error}", reason="write_failed") from None
