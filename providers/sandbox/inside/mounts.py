"""The sandbox's view of the files. This runs inside, while the first program may still mount.

A mount point cannot be renamed or removed, and that holds in every view of it in the namespace. So a folder or a link
is pinned by mounting on it in a second view of the tree, which is then covered up. The view that the command has stays
in one piece, and moving a file into a pinned folder works as before.
"""

import os
import stat
from contextlib import suppress

from ..kernel import call

_READ_ONLY, _NO_SUID, _NO_DEV, _NO_EXEC, _REMOUNT, _BIND, _MOVE, _RECURSIVE = 1, 2, 4, 8, 32, 4096, 8192, 16384


class Mounts:
    def __init__(self, folder: str) -> None:
        self._store = os.path.join(folder, "store")
        _mount("tmpfs", self._store, "tmpfs")
        self._descriptor = os.open(self._store, os.O_PATH)  # by which it is reached once it is covered
        self._read_only: list[str] = []
        self._covers: dict[str, str] = {}
        self._links: dict[str, int] = {}  # a descriptor of the link that is mounted on each path
        self._blank: list[str] = []
        self._empty, self._barred = self._stored("empty", b""), self._stored("barred", b"", 0)
        # It covers a pipe or a socket. git would take an empty file for a new one, and commit it.
        self._dead_end = self.place_for("dead-end")
        os.mknod(self._dead_end, stat.S_IFSOCK)

    def place_for(self, name: str) -> str:
        return f"/proc/self/fd/{self._descriptor}/{name}"

    def finish_own_root(self) -> None:
        """Give it terminals of its own, and freeze what bubblewrap made only to hold the mounts."""
        _mount("devpts", "/dev/pts", "devpts", _NO_SUID | _NO_EXEC, "newinstance,ptmxmode=0666,mode=620")
        self.hide("/proc/keys", barred=False)
        _freeze("/")

    def keep(self, path: str) -> None:
        if os.path.exists(path):
            bind(path, path)
            _freeze(path)
            self._read_only.append(path)

    def hide(self, path: str, barred: bool) -> None:
        if os.path.isdir(path):
            _mount("tmpfs", path, "tmpfs", _NO_SUID | _NO_DEV, "mode=700")
            self._blank.append(path)
        elif os.path.isfile(path):
            self.cover(path, self._barred if barred else self._empty)
        elif os.path.exists(path) and not stat.S_ISCHR(os.stat(path).st_mode):
            self.cover(path, self._dead_end)

    def replace(self, path: str, content: bytes) -> None:
        self.cover(path, self._stored(str(len(self._covers)), content))

    def divert(self, path: str, target: str) -> None:
        """Mount a link on a file. git follows it before it replaces a file, and so leaves the real one alone."""
        if path not in self._links:
            os.symlink(target, place := self.place_for(f"link-{len(self._links)}"))
            self._links[path] = os.open(place, os.O_PATH | os.O_NOFOLLOW)
        covered = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        try:
            _mount(f"/proc/self/fd/{self._links[path]}", f"/proc/self/fd/{covered}", flags=_BIND)
        finally:
            os.close(covered)

    def cover(self, path: str, source: str) -> None:
        if not os.path.lexists(path):  # it is not among the given files, or its folder has been hidden
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        _mount(source, path, flags=_BIND)
        _freeze(path)
        self._covers[path] = source

    def finish(self, pinned: list[str]) -> None:
        for path in self._blank:
            with suppress(FileNotFoundError):  # a folder above it has been hidden since
                _freeze(path)
        os.mkdir(view := os.path.join(self._store, "view"))
        os.mkdir(blank := self.place_for("blank"))
        if pinned:
            bind("/", view)
        for path in sorted(pinned, key=len, reverse=True):
            with suppress(FileNotFoundError, NotADirectoryError):
                target = os.open(view + path, os.O_PATH | os.O_NOFOLLOW)
                source = blank if stat.S_ISDIR(os.fstat(target).st_mode) else self._empty
                _mount(source, f"/proc/self/fd/{target}", flags=_BIND)
                os.close(target)
        _mount("tmpfs", self._store, "tmpfs", _READ_ONLY)

    def mend(self) -> None:
        """A file loses its mount when it is replaced from outside, as by an editor, `git config` or `sed -i`."""
        for path, source in list(self._covers.items()):
            with suppress(OSError):
                if not os.path.samestat(os.stat(path), os.stat(source)):
                    self.cover(path, source)
        for path, link in self._links.items():
            with suppress(OSError):
                if not os.path.samestat(os.lstat(path), os.fstat(link)):
                    self.divert(path, "")
        for path in self._read_only:
            with suppress(OSError):
                if not os.statvfs(path).f_flag & os.ST_RDONLY:
                    bind(path, path)
                    _freeze(path)

    def _stored(self, name: str, content: bytes, mode: int = 0o444) -> str:
        with open(os.open(path := self.place_for(name), os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
        return path


def bind(source: str, target: str) -> None:
    _mount(source, target, flags=_BIND | _RECURSIVE)


def move(source: str, target: str) -> None:
    _mount(source, target, flags=_MOVE)


def _mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    try:
        call("mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, options.encode())
    except OSError as error:
        raise OSError(error.errno, os.strerror(error.errno or 0), target) from None


def _freeze(path: str) -> None:
    """The flags that it came with are locked, and must be given again."""
    kept = os.statvfs(path).f_flag & (_NO_SUID | _NO_DEV | _NO_EXEC)
    _mount("", path, flags=_REMOUNT | _BIND | _READ_ONLY | kept)
