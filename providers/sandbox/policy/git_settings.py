"""Which of git's settings a command may change for good, and which files the user's own settings make git run."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

Settings = Mapping[str, Sequence[str]]  # each key, as git spells it, with its values

# What `clone`, `remote add`, `push -u`, `branch -m` and `submodule add` write. None can name a program.
_HARMLESS = (
    r"(?s)core\.(filemode|logallrefupdates|ignorecase|symlinks|autocrlf|eol|precomposeunicode|quotepath|longpaths)"
    r"|core\.sparsecheckout(cone)?|index\.sparse|extensions\.worktreeconfig|user\.(name|email)|init\.defaultbranch"
    r"|pull\.(rebase|ff)|push\.(default|autosetupremote)|fetch\.prune|gc\.auto|lfs\.repositoryformatversion"
    r"|branch\..+\.(remote|pushremote|merge|rebase|description|vscode-merge-base|gh-merge-base)"
    r"|remote\..+\.(url|pushurl|fetch|tagopt|prune|gh-resolved)|submodule\.(active|.+\.(url|active|branch))"
)
# In a repository that was there before, these could make git unable to read it, or change what a push does.
_OF_A_NEW_REPOSITORY = (
    r"(?s)core\.(repositoryformatversion|bare)|extensions\.(objectformat|refstorage|partialclone|relativeworktrees)"
    r"|remote\..+\.(mirror|promisor|partialclonefilter)"
)
_ADDRESS_KEYS = (".url", ".pushurl", ".remote", ".pushremote")
_STARTS_A_HELPER = r"-|[\w+.-]*::|(?!https?:|ssh:|git:|file:)[\w+.-]+://"

_NAMES_A_PATH = re.compile(r'(?im)^(?:\s*\[[^\]\n]*\])?\s*(hookspath|path|worktree)\s*=\s*"?([^"#;\n]*[^"#;\s])')
_NAMES_A_COMMAND = re.compile(
    r"(?im)^(?:\s*\[[^\]\n]*\])?\s*(?:fsmonitor|clean|smudge|process|textconv|driver|command|external|editor|pager|"
    r"program|sshcommand|helper|askpass)\s*=(.*)"
)


class Changes(NamedTuple):
    allowed: dict[str, Sequence[str]]  # each key's new values; none if it is to go
    refused: list[str]


def changes_between(
    before: Settings, after: Settings, *, is_new: bool, is_own_folder: Callable[[str], bool]
) -> Changes:
    """`is_own_folder` says whether a submodule's `core.worktree` stays where the command may write."""
    changes = Changes({}, [])
    for key in dict.fromkeys([*before, *after]):
        values = after.get(key, ())
        if list(values) == list(before.get(key, ())):
            continue
        if key == "core.worktree":
            is_allowed = is_new and all(map(is_own_folder, values))
        elif values and key.startswith("remote.") and key.endswith("url") and f"{key.rpartition('.')[0]}.url" in before:
            is_allowed = False  # the user's next push would go to whatever the command chose
        elif key.endswith(_ADDRESS_KEYS) and any(re.match(_STARTS_A_HELPER, value) for value in values):
            is_allowed = False
        else:
            is_allowed = bool(re.fullmatch(_HARMLESS, key) or (is_new and re.fullmatch(_OF_A_NEW_REPOSITORY, key)))
        if is_allowed:
            changes.allowed[key] = values
        else:
            changes.refused.append(key)
    return changes


class Named(NamedTuple):
    included: list[str]  # these count from the file's folder,
    hook_folders: list[str]  # and these from the top of the working tree
    programs: list[str]
    working_trees: list[str]


def named_in(text: str) -> Named:
    """For a file that the user wrote. git's own parser would cost the start a process for each repository."""
    paths = _NAMES_A_PATH.findall(text)
    words = (word for line in _NAMES_A_COMMAND.findall(text) for word in re.findall(r"""[^\s"'!\\;]+""", line))
    return Named(
        [value for key, value in paths if key.lower() == "path"],
        [value for key, value in paths if key.lower() == "hookspath"],
        [word for word in words if "/" in word or word.endswith((".sh", ".py", ".js"))],
        [value for key, value in paths if key.lower() == "worktree"],
    )
