"""The files in a writable folder that a program outside the sandbox runs later, without being asked to."""

import fcntl
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..policy.plan import is_within

RUN_LATER = """
    .envrc .mise.toml mise.toml .vscode .idea .zed .devcontainer .cursor .dir-locals.el .exrc .nvim.lua .mcp.json
    .claude/settings.json .claude/settings.local.json .claude/hooks .codex/config.toml .gemini/settings.json
    .husky .githooks .pre-commit-config.yaml lefthook.yml .lefthook.yml .hg/hgrc
    .bashrc .bash_profile .bash_login .bash_logout .profile .zshrc .zshenv .zprofile .zlogin .gitconfig
    .config/git .config/fish .config/autostart .config/systemd
""".split()
_OF_A_REPOSITORY = ("config", "config.worktree", "hooks", "commondir", "gitdir")
_NAMED_IN_CONFIG = re.compile(r'(?im)^\s*(hookspath|path|fsmonitor)\s*=\s*"?([^"#;\n]*[^"#;\s])')
_NOT_SEARCHED = frozenset({"node_modules", "target", "__pycache__", "site-packages"})
_MAX_DEPTH, _MAX_FOLDERS = 3, 2000
_ITSELF = b".\n"


def run_later(folder: str) -> list[str]:
    """Return those that exist, with those of the repositories below it."""
    paths = [os.path.join(folder, name) for name in RUN_LATER]
    for git in repositories(folder):
        if not os.path.isdir(git):  # it names the repository
            paths.append(git)
        for each in _git_folders(git):
            paths += [os.path.join(each, name) for name in _OF_A_REPOSITORY]
            paths += _named_in(each, os.path.dirname(git))
            with suppress(OSError):  # a hook is often a link to a script in the project
                paths += [hook.path for hook in os.scandir(os.path.join(each, "hooks")) if hook.is_symlink()]
    return [path for path in paths if os.path.exists(path) and not os.path.samefile(path, folder)]


def watched(folders: Iterable[str]) -> list[str]:
    """Return those whose coming is worth a warning. With `HEAD`, git may take a folder for a repository."""
    paths = []
    for folder in folders:
        gits = repositories(folder)
        paths += [*gits, *(os.path.join(folder, name) for name in (*RUN_LATER, "HEAD"))]
        paths += [f"{each}/commondir" for git in gits for each in _git_folders(git) if each != git]
    return list(filter(os.path.lexists, paths))


def repositories(folder: str) -> list[str]:
    """Return each `.git` and each bare repository, as far as a quick search goes."""
    found, waiting = [], deque([(folder, 0)])
    for _ in range(_MAX_FOLDERS):
        if not waiting:
            break
        here, depth = waiting.popleft()
        found += [git] if os.path.lexists(git := os.path.join(here, ".git")) else []
        if os.path.isfile(f"{here}/HEAD") and os.path.isdir(f"{here}/objects") and os.path.isdir(f"{here}/refs"):
            found.append(here)
        with suppress(OSError):
            entries = (
                it for it in (os.scandir(here) if depth < _MAX_DEPTH else ()) if it.is_dir(follow_symlinks=False)
            )
            waiting += [(it.path, depth + 1) for it in entries if it.name[0] != "." and it.name not in _NOT_SEARCHED]
    return found


def is_run_later(relative: str) -> bool:
    """By its name alone, whatever is there now."""
    in_git = re.search(r"(^|/)\.git/(.*/)?(config|config\.worktree|hooks(/.*)?)$", relative)
    return bool(in_git) or any(is_within(relative, name) for name in RUN_LATER)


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


@contextmanager
def gaps_filled(folders: Iterable[str]) -> Iterator[None]:
    """Only what exists can be made read-only. git would heed these if they appeared, so harmless ones stand in."""
    with ExitStack() as stack:
        for git in {Path(each) for folder in folders for top in repositories(folder) for each in _git_folders(top)}:
            with suppress(OSError):
                if (git / "config").is_file():
                    stack.callback(_leave, git, held := os.open(git, os.O_RDONLY))
                    fcntl.flock(held, fcntl.LOCK_SH)
                    _fill(git)
        yield


def _fill(git: Path) -> None:
    config = (git / "config").read_text(errors="replace").lower()
    stand_ins = {"config.worktree": b""} if "worktreeconfig" in config else {}
    # With this file, git would pass over those two settings.
    stand_ins |= {} if re.search(r"\bworktree\s*=|\bbare\s*=\s*true", config) else {"commondir": _ITSELF}
    with suppress(FileExistsError):
        (git / "hooks").mkdir()
    for name, content in stand_ins.items():
        with suppress(FileExistsError), open(git / name, "xb") as file:
            file.write(content)


def _leave(git: Path, held: int) -> None:
    """The last sandbox to leave a repository takes `commondir` away. The empty stand-ins may stay."""
    with suppress(OSError):
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if (git / "commondir").is_file() and (git / "commondir").read_bytes() == _ITSELF:
            (git / "commondir").unlink()
    os.close(held)


def _git_folders(git: str, depth: int = 6) -> Iterator[str]:
    """A repository's own, and those of its submodules and worktrees."""
    if os.path.isfile(os.path.join(git, "HEAD")):
        yield git
        below = [os.path.join(git, name) for name in ("modules", "worktrees")]
    else:
        below = [git]  # a submodule's name may have folders in it
    for folder in below if depth else ():
        with suppress(OSError):
            for each in [it.path for it in os.scandir(folder) if it.is_dir(follow_symlinks=False)][:200]:
                yield from _git_folders(each, depth - 1)


def _named_in(git: str, top: str) -> list[str]:
    """A configuration can include other files, and keep its hooks elsewhere."""
    try:
        config = Path(git, "config").read_text(errors="replace") if os.path.isfile(f"{git}/config") else ""
    except OSError:
        return []
    named = _NAMED_IN_CONFIG.findall(config)
    return [os.path.join(git if key.lower() == "path" else top, os.path.expanduser(value)) for key, value in named]
