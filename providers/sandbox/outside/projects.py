"""What git has to do with a project's folder."""

import os
from contextlib import suppress
from pathlib import Path


def git_folder_of(folder: str) -> str | None:
    """Return where git would keep a commit that is made here."""
    git = next(filter(Path.exists, (each / ".git" for each in (Path(folder), *Path(folder).parents))), None)
    with suppress(OSError, ValueError):
        if git and git.is_file():
            git = (git.parent / git.read_text().removeprefix("gitdir:").strip()).resolve()
            git = git.parents[1] if git.parent.name == "worktrees" else git
    return str(git) if git and os.path.isfile(git / "HEAD") else None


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
