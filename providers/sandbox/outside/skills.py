"""The variables that an agent's skills ask for. The agent can write these files, so nothing in them is trusted."""

import os
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from pinned_http import ConfigError

from .auditor import Say

MAX_FRONT_MATTER, MAX_FOLDERS, MAX_VARIABLES = 64 * 1024, 20_000, 100
_FRONT_MATTER = re.compile(rb"(?s)\s*---[ \t]*\r?\n(.*?)(?m:^(?:---|\.\.\.)[ \t]*\r?$)")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,127}")
_PASSED_OVER = (".git", "node_modules", "__pycache__")


@dataclass(slots=True)
class Needs:
    """All of its text is fit to be shown."""

    wanted_by: dict[str, list[str]] = field(default_factory=dict)  # for each variable, the skills
    faults: list[str] = field(default_factory=list)  # of files whose needs cannot be known
    notes: list[str] = field(default_factory=list)


def needs_in(folders: Iterable[str]) -> Needs:
    needs = Needs()
    found = {folder: list(_skill_files(os.path.expanduser(folder))) for folder in folders}
    needs.notes += [f"there is no SKILL.md below {_quoted(folder)}" for folder, paths in found.items() if not paths]
    for path in (path for paths in found.values() for path in paths):
        text = None
        try:
            name, variables = _declared(text := _front_matter(path), os.path.basename(os.path.dirname(path)))
        except ValueError as fault:
            is_harmless = text is not None and "requires" not in text  # much front matter is only nearly YAML
            (needs.notes if is_harmless else needs.faults).append(f"{_quoted(path)} cannot be read as a skill: {fault}")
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


def _declared(text: str, folder: str) -> tuple[str, list[str]]:
    if not isinstance(front := _parsed(text) or {}, dict):
        raise ValueError("its front matter is not a table of keys")
    extra = _unpacked(front.get("metadata"))  # some agents keep it there, under their own name
    tables = [front, extra, *map(_unpacked, extra.values())] if isinstance(extra, dict) else [front]
    asked = [table["requires"] for table in tables if isinstance(table, dict) and table.get("requires")]
    lists = [each["env"] for each in asked if isinstance(each, dict) and each.get("env")]
    entries = [entry for each in lists for entry in (each if isinstance(each, list) else [each])]
    names: list[Any] = [entry.get("name") if isinstance(entry, dict) else entry for entry in entries]
    if not all(isinstance(name, str) and _NAME.fullmatch(name) for name in names):
        raise ValueError("requires.env must be a list of variables' names, such as [LINEAR_API_KEY]")
    return name if isinstance(name := front.get("name"), str) else folder, list(dict.fromkeys(names))


def _unpacked(value: Any) -> Any:
    """Where metadata may hold only text, a table is written as JSON."""
    return _parsed(value) if isinstance(value, str) and value.startswith("{") and "requires" in value else value


def _parsed(text: str) -> Any:
    """A fault quotes nothing of the file, which may be a link to a secret."""
    try:
        return yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 2 if error.problem_mark else 2
        raise ValueError(f"line {line} is not valid YAML; its value may need quotes") from None
    except Exception:  # PyYAML lets through whatever a date, a tag or deep nesting raises
        raise ValueError("its front matter is not valid YAML") from None


def _front_matter(path: str) -> str:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb") as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise ValueError("it is not a plain file")
            start = file.read(MAX_FRONT_MATTER).removeprefix(b"\xef\xbb\xbf")
    except OSError as error:
        raise ValueError(error.strerror) from None
    if b"\0" in start[:8]:
        raise ValueError("it is not UTF-8; save it as UTF-8")
    if found := _FRONT_MATTER.match(start):
        return found[1].decode(errors="replace")  # the names that matter are ASCII
    if start.lstrip().startswith(b"---"):
        raise ValueError(f"its front matter does not end with --- within {MAX_FRONT_MATTER // 1024} KiB")
    return ""


class Lack(NamedTuple):
    host: bool
    value: bool
    in_words: str


def unmet_needs(
    folders: Iterable[str], bound: Collection[str], kept: Collection[str], say: Say, *, can_ask: bool
) -> dict[str, Lack]:
    """Return what the operator must be asked for, or refuse. `bound` have a host, and `kept` go in as they are."""
    needs = needs_in(folders)
    for note in needs.notes:
        say(f"pinned-http: warning: {note}")
    lacks = {}
    for name, skills in needs.wanted_by.items():
        lacks_a_host, lacks_a_value = name not in bound and name not in kept, not os.environ.get(name, "").strip()
        wanted = ["a host"] if lacks_a_host else []
        if lacks_a_value:
            wanted.append("to be set, since --env passes it on as it is" if name in kept else "a value")
        if wanted:
            lacks[name] = Lack(lacks_a_host, lacks_a_value, f"{name} needs {' and '.join(wanted)}; {_who(skills)}")
    if needs.faults or (lacks and not can_ask) or any(name in kept for name in lacks):
        listed = "".join(f"\n  {line}" for line in (*needs.faults, *(lack.in_words for lack in lacks.values())))
        remedy = "\nSet each variable, and bind it with --placeholder NAME=HOST. If it is no secret, use --env NAME."
        message = f"the command was not run, because of its skills:{listed}{remedy if lacks else ''}"
        raise ConfigError(message, reason="missing_secret" if lacks else "invalid_configuration")
    return lacks


def _who(skills: list[str]) -> str:
    more = f", and {len(skills) - 5} more" if len(skills) > 5 else ""
    return f"it is wanted by the skill {', and '.join(skills[:5])}{more}"
