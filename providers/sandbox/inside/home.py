"""Putting the private home in its place.

An earlier command may have left anything in it, links too. So this is done inside, where no link can lead out.
"""

import os
import stat
from contextlib import suppress

from .mounts import bind, move
from .orders import HomeOrders

_LAST_SEEDS = ".pinned-http-seeds"


def settle(home: HomeOrders) -> None:
    os.chmod(home.mounted_at, stat.S_IRWXU)
    for name, content in home.seeds.items():
        _seed(home.mounted_at, name, content)
    for path, target in home.links.items():
        place = _way_made(home.mounted_at, os.path.relpath(path, home.path))
        if not (os.path.islink(place) and os.readlink(place) == target):
            _clear(place)
            with suppress(FileExistsError):  # another sandbox of this project is starting too
                os.symlink(target, place)
    for path in home.mounts:
        if os.path.exists(path):
            place = _way_made(home.mounted_at, os.path.relpath(path, home.path))
            (_make_folder if os.path.isdir(path) else _make_file)(place)
            bind(path, place)
    if home.path != home.mounted_at:
        move(home.mounted_at, home.path)


def _seed(top: str, name: str, content: bytes) -> None:
    """The command may add its own login to such a file. So it is written only when the user's settings have changed."""
    last = os.path.join(_LAST_SEEDS, name)
    if _content_of(os.path.join(top, last)) == content:
        return
    place = _way_made(top, name)
    if _content_of(place) not in (content, _content_of(os.path.join(top, last))):
        _clear(place)
    for path in (place, _way_made(top, last)):
        _make_file(path)
        os.chmod(path, stat.S_IRUSR | stat.S_IWUSR)
        with open(path, "wb") as file:
            file.write(content)


def _content_of(path: str) -> bytes:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return b""
    with open(path, "rb") as file:
        return file.read()


def _way_made(top: str, name: str) -> str:
    """Make the folders that lead to a name, and return its path."""
    *folders, last = name.split("/")
    for folder in folders:
        top = os.path.join(top, folder)
        _make_folder(top)
    return os.path.join(top, last)


def _make_folder(path: str) -> None:
    if os.path.islink(path) or not os.path.isdir(path):
        _clear(path)
        os.makedirs(path, stat.S_IRWXU, exist_ok=True)
    if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(path, stat.S_IRWXU)


def _make_file(path: str) -> None:
    if os.path.islink(path) or not os.path.isfile(path):
        _clear(path)
        os.close(os.open(path, os.O_CREAT, stat.S_IRUSR | stat.S_IWUSR))


def _clear(path: str) -> None:
    with suppress(FileNotFoundError):
        os.rename(path, f"{path}.before-{os.urandom(3).hex()}")
