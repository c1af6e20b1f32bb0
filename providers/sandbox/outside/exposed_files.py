"""Reading and writing where a command can write too.

Every path here is a real one, and no link in it is followed. So no link that a command has left, or that another
sandbox makes just now, can lead a read or a write to some other place.
"""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from ..policy.autorun import set_aside_name

_FOLDER = os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW
_MAX_TEXT = 256 * 1024 * 1024


@contextmanager
def folder_at(path: str) -> Iterator[int]:
    descriptor = os.open("/", _FOLDER)
    try:
        for name in filter(None, path.split("/")):
            descriptor, above = os.open(name, _FOLDER, dir_fd=descriptor), descriptor
            os.close(above)
        yield descriptor
    finally:
        os.close(descriptor)


def opened(path: str, mode: str = "rb") -> BinaryIO:
    """Open a plain file that exists. A pipe would hang."""
    access = os.O_RDONLY if mode == "rb" else os.O_RDWR
    with folder_at(os.path.dirname(path)) as folder:
        descriptor = os.open(os.path.basename(path), access | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(f"{path} is not a plain file")
    return open(descriptor, "rb" if mode == "rb" else "r+b")


def text_of(path: str, limit: int = _MAX_TEXT) -> str | None:
    """Return None for anything but a plain file within the limit. `os.fsencode` gives its bytes back."""
    try:
        with opened(path) as file:
            return os.fsdecode(file.read()) if os.fstat(file.fileno()).st_size <= limit else None
    except OSError:
        return None


def create(path: str, content: str | BinaryIO) -> None:
    """Make a file, whole or not at all."""
    unfinished = f"tmp_{os.urandom(8).hex()}"  # git knows such names for leftovers
    with folder_at(os.path.dirname(path)) as folder, _writable(folder):
        with open(os.open(unfinished, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder), "wb") as file:
            if isinstance(content, str):
                file.write(os.fsencode(content))
            else:
                shutil.copyfileobj(content, file)
        os.rename(unfinished, os.path.basename(path), src_dir_fd=folder, dst_dir_fd=folder)


def make_folder(path: str) -> None:
    with folder_at(os.path.dirname(path)) as folder, _writable(folder), suppress(FileExistsError):
        os.mkdir(os.path.basename(path), dir_fd=folder)


def is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def set_mode(path: str, mode: int) -> None:
    with folder_at(os.path.dirname(path)) as folder:
        descriptor = os.open(os.path.basename(path), os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
    try:
        if not stat.S_ISLNK(os.fstat(descriptor).st_mode):
            os.chmod(f"/proc/self/fd/{descriptor}", mode)
    finally:
        os.close(descriptor)


@contextmanager
def _writable(folder: int) -> Iterator[None]:
    """A command can take the right to write from its own user."""
    found = os.fstat(folder)
    is_locked = found.st_uid == os.geteuid() and found.st_mode & stat.S_IRWXU != stat.S_IRWXU
    if is_locked:
        os.chmod(f"/proc/self/fd/{folder}", found.st_mode | stat.S_IRWXU)
    try:
        yield
    finally:
        if is_locked:
            os.chmod(f"/proc/self/fd/{folder}", found.st_mode)


class Aside:
    """What has been put aside. Nothing is deleted: it gets a name that no program looks for."""

    def __init__(self) -> None:
        self.moved: list[tuple[str, str]] = []  # each path, and where its file is now
        self._attempts: dict[str, int] = {}

    def put(self, path: str, into: str | None = None) -> str | None:
        """Return where it is now, or None if there was nothing."""
        if not os.path.lexists(path):
            return None
        place = self._free_place(into or os.path.dirname(path), os.path.basename(path))
        with (
            folder_at(os.path.dirname(path)) as source, _writable(source),
            folder_at(os.path.dirname(place)) as target, _writable(target),
        ):  # fmt: skip
            if into and is_folder(path):  # its `..` is rewritten
                set_mode(path, os.stat(path).st_mode | stat.S_IRWXU)
            os.rename(os.path.basename(path), os.path.basename(place), src_dir_fd=source, dst_dir_fd=target)
        self.moved.append((path, place))
        return place

    def put_text(self, path: str, text: str) -> None:
        """Keep what the command wanted a file to hold."""
        place = self._free_place(*os.path.split(path))
        create(place, text)
        self.moved.append((path, place))

    def _free_place(self, folder: str, name: str) -> str:
        key = os.path.join(folder, name)
        while True:
            self._attempts[key] = self._attempts.get(key, 0) + 1
            place = os.path.join(folder, set_aside_name(name, self._attempts[key]))
            if not os.path.lexists(place):
                return place
