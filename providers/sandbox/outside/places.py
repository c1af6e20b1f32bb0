"""Checking the places and ports that an operator names for a sandbox."""

import os
import stat
from typing import NamedTuple

from pinned_http import ConfigError

from ..policy import autorun
from ..policy.options import SandboxOptions, looks_like_a_pattern
from ..policy.plan import holds_any, is_within, is_within_any, outermost
from ..policy.ports import MAX_PORTS, ports
from .paths import links_on
from .state import Project, homes


class Places(NamedTuple):
    writable: list[str]  # by their real names
    readable: list[str]  # as they were named. The writable ones are here too, for the links on the way to them.
    opened: list[str]  # the writable ones that run by themselves
    hidden: list[str]
    forwarded: list[int | str]
    published: list[int]


def places_of(project: Project, options: SandboxOptions) -> Places:
    here = project.folder
    if not os.path.isdir(here):
        raise ConfigError(f"{here} is not a folder, so it cannot be the sandbox's project")
    named = {"--writable": options.writable, "--readable": options.readable, "--hide": options.hide}
    for flag, paths in named.items():
        for path in paths:
            _require_existing(flag, path)
    also_writable = list(map(os.path.realpath, options.writable))
    real = [*also_writable, *map(os.path.realpath, options.readable)]
    if "/" in real:
        raise ConfigError("naming / would confine no file; for that, use pinned-http proxy --contain")
    if here == "/":
        raise ConfigError("/ cannot be a sandbox's project; start in a project's folder")
    if options.read_only and is_within_any(here, also_writable):
        raise ConfigError(f"{here} cannot be both read-only and writable; name only the folders in it that may change")
    needed = "--readable" if options.read_only else "--writable"
    if not is_within_any(here, real if options.read_only else also_writable) and holds_any(here, homes()):
        why = f"{here} holds the whole of your home folder, so it is not given unasked"
        raise ConfigError(f"{why}; start in a project's folder, or add {needed} {here}")

    writable = also_writable if options.read_only else [here, *also_writable]
    sockets = list(dict.fromkeys(_socket(str(each)) for each in options.forward if not str(each).isdigit()))
    for path in (*options.writable, *options.readable, *sockets):
        _require_no_planted_link(path, [here, *writable])
    for path in options.hide:
        if holds_any(os.path.realpath(path), [here, *writable]):
            raise ConfigError(f"--hide {path} would hide a folder that the command is to write in")
    for path in (here, *real):
        if is_within_any(path, map(os.path.realpath, (project.all_state, project.users_settings))):
            raise ConfigError(f"{path} holds the sandbox's own settings, so no command is given it")

    forwarded: list[int | str] = [*ports("--forward", (it for it in options.forward if str(it).isdigit())), *sockets]
    published = ports("--publish", options.publish)
    for port in set(published).intersection(forwarded):
        raise ConfigError(f"port {port} cannot be both brought in by --forward and shown by --publish")
    if len(forwarded) > MAX_PORTS:
        raise ConfigError(f"--forward takes at most {MAX_PORTS} ports and sockets")
    opened = [path for path in also_writable if path != here and _runs_by_itself(path, writable)]
    readable = [here, *options.readable, *options.writable]
    return Places(outermost(writable), readable, opened, list(options.hide), forwarded, list(published))


def _runs_by_itself(path: str, writable: list[str]) -> bool:
    """Whether the path, or a folder above it in its place, is one that would be protected if it were not named."""
    top = next(place for place in outermost(writable) if is_within(path, place))
    if path == top:
        names = path.split("/")[-2:]
    else:
        names = [os.path.basename(top), *os.path.relpath(path, top).split("/")]
    is_of_git = ".git" in names[:-1] and not {"config", "config.worktree", "hooks"}.isdisjoint(
        names[names.index(".git") :]
    )
    # A file that is named in a place that is writable anyway can only have been named to open it.
    is_a_file_within = path != top and os.path.isfile(path)
    return is_of_git or is_a_file_within or any(map(autorun.runs_by_itself, names, names[1:]))


def _require_existing(flag: str, path: str) -> None:
    if not path or not os.path.exists(path):
        remedy = "patterns and variables are not expanded" if looks_like_a_pattern(path) else "make it first"
        raise ConfigError(f"{flag[2:]} names {path or 'nothing'}, which does not exist; {remedy}")


def _require_no_planted_link(path: str, own_places: list[str]) -> None:
    """An earlier command, or a cloned project, could have made the link."""
    real = os.path.realpath(path)
    for link in links_on(path):
        if any(is_within(link, place) and not is_within(real, place) for place in outermost(own_places)):
            why = f"{link} is a link in a folder that commands write to, so it is not followed"
            raise ConfigError(f"{why}; if you do mean {real}, name that")


def _socket(path: str) -> str:
    if not (os.path.exists(path) and stat.S_ISSOCK(os.stat(path).st_mode)):
        other = "; for another host, use --allow-tcp" * (":" in path)
        raise ConfigError(f"--forward takes a port of this machine or a Unix socket, and {path!r} is neither{other}")
    return path
