"""What git has to do with a project's folder."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Repository(NamedTuple):
    git: str  # where a commit would be kept
    working_tree: str


def repository_around(folder: str) -> Repository | None:
    top = next((each for each in (Path(folder), *Path(folder).parents) if os.path.exists(each / ".git")), None)
    if top is None:
        return None
    git = top / ".git"
    with suppress(OSError, ValueError):
        if git.is_file():
            git = (top / git.read_text().removeprefix("gitdir:").strip()).resolve()
            if git.parent.name == "worktrees":
                git = git.parents[1]
    return Repository(str(git), str(top)) if os.path.isfile(git / "HEAD") else None


def is_tracked(file: str) -> bool:
    """An index of version 4 shortens its names, so there any file may be."""
    top = next((each for each in Path(file).parents if (each / ".git").exists()), None)
    with suppress(OSError, ValueError):
        if top and os.path.isfile(file):
            git = top / ".git"
            git = top / git.read_text().removeprefix("gitdir:").strip() if git.is_file() else git
            index = (git / "index").read_bytes() if (git / "index").is_file() else b""
            return index[4:8] == b"\0\0\0\4" or os.fsencode(Path(file).relative_to(top)) + b"\0" in index
    return False
