"""The files that a private home starts with: the user's settings that work needs and that hold no secret."""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress

from ..policy import indexes
from ..policy.plan import is_within_any
from .auditor import Say
from .paths import passes_through

# Without the first of these a commit would fail, and without the others it would hold the wrong bytes.
_OF_GIT = (
    "user.name", "user.email", "init.defaultbranch", "core.autocrlf", "core.eol",
    "filter.lfs.clean", "filter.lfs.smudge", "filter.lfs.process", "filter.lfs.required",
)  # fmt: skip
# Without the list of what to ignore, `git add -A` would commit the user's `.env`.
_GIT_LISTS = {"core.excludesfile": "git/ignore", "core.attributesfile": "git/attributes"}
GIT_KEYS = (*_OF_GIT, *_GIT_LISTS)
# What was packed or pruned inside would be put back after the run, and so only take more room.
_NO_HOUSEKEEPING = "[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n"
_MAX_SIZE = 4 * 1024 * 1024


class Seeds:
    """No file is read that the user hides, or that the command could have chosen."""

    def __init__(self, home: str, own_places: Collection[str], hidden: Collection[str], say: Say) -> None:
        self._home, self._own_places, self._hidden, self._say = home, own_places, hidden, say
        self._variables: Mapping[str, str] = {
            **os.environ,
            "HOME": home,
            "config": os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config",
            "cargo": os.environ.get("CARGO_HOME") or f"{home}/.cargo",
        }

    def all(self, git_settings: Mapping[str, str]) -> dict[str, bytes]:
        texts = {file.name: self._addresses_in(file) for file in indexes.INDEX_FILES}
        texts |= self._of_git(git_settings)
        texts[".ssh/known_hosts"] = self._text_at("{HOME}/.ssh/known_hosts")[1]
        for place in indexes.UNREAD_FILES:
            path, text = self._text_at(place)
            if indexes.names_an_index(text):
                self._say(
                    f"pinned-http: note: {path} may name a private package index, and the command does not get it; "
                    "name the index in the project, or add --readable if the file holds no login"
                )
        return {name: os.fsencode(text) for name, text in texts.items()}

    def _addresses_in(self, file: indexes.IndexFile) -> str:
        found = {path: text for path, text in map(self._text_at, file.places) if text}
        if not found:
            return ""
        try:
            addresses = indexes.without_logins(file.addresses_in(list(found.values())))
        except Exception:  # each format's parser has its own errors, and they may quote a token
            self._say(
                f"pinned-http: note: the command gets no package index from {' or '.join(found)}, which does not parse"
            )
            return ""
        if f"/{indexes.WITHHELD}" in addresses:
            self._say(
                f"pinned-http: note: an index in {' or '.join(found)} seems to have a token in its path, "
                f"which is left out; write the whole address in the sandbox's own ~/{file.name}"
            )
        return f"{addresses}\n" if addresses else ""

    def _of_git(self, git_settings: Mapping[str, str]) -> dict[str, str]:
        is_hidden = is_within_any(f"{self._home}/.gitconfig", self._hidden)
        settings = {} if is_hidden else dict(git_settings)
        texts = {".gitconfig": _NO_HOUSEKEEPING}
        for key, name in _GIT_LISTS.items():
            named = os.path.expanduser(settings.pop(key, "")).replace("{", "{{").replace("}", "}}")
            texts[f".config/{name}"] = self._text_at(named or f"{{config}}/{name}")[1]
        for key, value in settings.items():
            section, _, name = key.rpartition(".")
            heading = re.sub(r"\.(.*)", r' "\1"', section)
            escaped = re.sub(r'["\\]', r"\\\g<0>", value).replace("\n", " ")
            texts[".gitconfig"] += f'[{heading}]\n\t{name} = "{escaped}"\n'
        return texts

    def _text_at(self, place: str) -> tuple[str, str]:
        with suppress(KeyError, OSError):
            path = place.format_map(self._variables)
            if os.path.isabs(path) and os.path.isfile(path) and self._may_be_read(path):
                with open(path, encoding="utf-8-sig", errors="replace") as file:
                    return path, file.read(_MAX_SIZE)
        return place, ""

    def _may_be_read(self, path: str) -> bool:
        return not (passes_through(path, self._own_places) or is_within_any(os.path.realpath(path), self._hidden))
