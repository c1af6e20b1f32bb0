"""The variables that an agent's skills ask for. The agent can write these files, so nothing in them is trusted."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import yaml

from pinned_http import ConfigError

MAX_FRONT_MATTER, MAX_FOLDERS, MAX_VARIABLES = 64 * 1024, 20_000, 100
_FRONT_MATTER = re.compile(rb"(?s)\s*---[ \t]*\r?\n(.*?)(?m:^(?:---|\.\.\.)[ \t]*\r?$)")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,127}")
_PASSED_OVER = (".git", "node_modules", "__pycache__")


@dataclass(slots=True)
class Needs:
    """All of its text is fit to be shown."""

    wanted_by: dict[str, list[str]] = field(default_factory=dict)  # for each variable, the skills
    faults: list[str] = field(default_factory=list)


def needs_in(folders: Iterable[str]) -> Needs:
    needs = Needs()
    for path in (path for folder in folders for path in _skill_files(os.path.expanduser(folder))):
        try:
            name, variables = _declared(path)
        except ValueError as fault:
            needs.faults.append(f"{_quoted(path)} cannot be read as a skill: {fault}")
            continue
        for variable in variables:
            needs.wanted_by.setdefault(variable, []).append(f"{_quoted(name, 40)} ({_quoted(path)})")
    if len(needs.wanted_by) > MAX_VARIABLES:
        raise ConfigError(f"the skills ask for more than {MAX_VARIABLES} variables; name a folder with fewer")
    return needs


def _quoted(text: str, most: int = 200) -> str:
    """On one line, and plainly not our own words."""
    return repr(text if len(text) <= most else f"...{text[-most:]}")


def _skill_files(folder: str) -> Iterator[str]:
    def unreadable(error: OSError) -> None:
        raise ConfigError(f"--skills: cannot look in {_quoted(str(error.filename))}: {error.strerror}")

    seen = set[str]()
    for here, below, names in os.walk(folder, onerror=unreadable, followlinks=True):  # skills are often linked in
        if len(seen) >= MAX_FOLDERS:
            raise ConfigError(f"--skills: {_quoted(folder)} has over {MAX_FOLDERS} folders; name the skills' own")
        if (real := os.path.realpath(here)) in seen:
            below.clear()
            continue
        seen.add(real)
        below[:] = sorted(set(below).difference(_PASSED_OVER))
        yield from (os.path.join(here, name) for name in sorted(names) if name.lower() == "skill.md")


def _declared(path: str) -> tuple[str, list[str]]:
    """A fault quotes nothing of the file, which may be a link to a secret."""
    try:
        front = yaml.safe_load(_front_matter(path)) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 2 if error.problem_mark else 2
        raise ValueError(f"line {line} is not valid YAML; a value with a colon in it needs quotes") from None
    except _Unfit:
        raise
    except Exception:  # PyYAML lets through whatever a date, a tag or deep nesting raises
        raise ValueError("its front matter is not valid YAML in UTF-8") from None
    if not isinstance(front, dict):
        raise ValueError("its front matter is not a table of keys")
    extra = front.get("metadata")  # some agents keep it there, under their own name
    tables = [front, extra, *extra.values()] if isinstance(extra, dict) else [front]
    asked = [table["requires"] for table in tables if isinstance(table, dict) and table.get("requires")]
    lists = [each["env"] for each in asked if isinstance(each, dict) and each.get("env")]
    names = [name for each in lists for name in (each if isinstance(each, list) else [each])]
    if not all(isinstance(name, str) and _NAME.fullmatch(name) for name in names):
        raise ValueError("requires.env must be a list of variables' names, such as [LINEAR_API_KEY]")
    name = front.get("name")
    return name if isinstance(name, str) else os.path.basename(os.path.dirname(path)), list(dict.fromkeys(names))


class _Unfit(ValueError):
    pass


def _front_matter(path: str) -> str:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb") as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise _Unfit("it is not a plain file")
            start = file.read(MAX_FRONT_MATTER).removeprefix(b"\xef\xbb\xbf")
    except OSError as error:
        raise _Unfit(error.strerror) from None
    if b"\0" in start[:8]:
        raise _Unfit("it is not UTF-8; save it as UTF-8")
    if found := _FRONT_MATTER.match(start):
        return found[1].decode()
    if start.lstrip().startswith(b"---"):
        raise _Unfit(f"its front matter does not end with --- within {MAX_FRONT_MATTER // 1024} KiB")
    return ""
