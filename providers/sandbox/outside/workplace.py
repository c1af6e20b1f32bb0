"""The sandbox for a day's work. It has what is named here, and nothing else."""

import os
import pwd
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

from pinned_http import ConfigError

from .. import kernel
from ..policy import system
from ..policy.environment import environment_for
from ..policy.options import SandboxOptions
from ..policy.plan import HOME_AT_FIRST, Home, Plan, is_within_any
from .auditor import Say
from .git import Git
from .paths import quoted
from .places import Places, places_of
from .projects import repository_around
from .protection import protected
from .seeds import GIT_KEYS, Seeds
from .state import Project, homes, users_home
from .survey import Survey, Watch, survey
from .tools import Tools


class Workplace(NamedTuple):
    plan: Plan
    environment: dict[str, str]


@contextmanager
def workplace(project: Project, options: SandboxOptions, say: Say, program: str | None = None) -> Iterator[Workplace]:
    """Run the command within the block. `program` is given to it wherever that is, so only the operator may name it."""
    places = places_of(project, options)
    _see_to_git(project, places, options, say)
    own_places = [project.folder, *places.writable]
    with protected(project, _watch_of(project, places), say) as protection:
        # Speed: git answers while the tools are looked for.
        with Git(own_places).asked_for_users_settings(project.folder, GIT_KEYS) as users_settings:
            tools = Tools(os.environ, homes(), own_places)
            if program is not None and (path := shutil.which(program)):
                tools.add_program(os.path.abspath(path))
            home = _home_of(project, places, users_settings(), say)
        home_path = users_home() if home is None else home.path
        surveys = [protection.found]
        if not is_within_any(project.folder, places.writable):
            surveys.append(survey(Watch([project.folder], [], [], [], []), whole=False))
        plan = Plan(
            directory=project.folder,
            writable=tuple(places.writable),
            readable=(*tools.readable, *places.readable),
            home=home,
            scratch=protection.scratch,
            read_only=tuple(protection.read_only),
            hidden=(*tools.hidden, *_own_settings(project, places), *_channels(surveys, places), *places.hidden),
            files=_accounts(home_path),
            diverted=protection.diverted,
            pinned=tuple(protection.pinned),
            forwarded=tuple(places.forwarded),
            published=tuple(places.published),
        )
        yield Workplace(plan, {**environment_for(os.environ, home_path, options.env), **_ssh_agent(places)})


def _watch_of(project: Project, places: Places) -> Watch:
    home = users_home()
    program_folders = [os.path.realpath(os.path.join(project.folder, folder)) for folder in os.get_exec_path()]
    git_settings = [
        os.environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig",
        os.environ.get("GIT_CONFIG_GLOBAL") or f"{home}/.gitconfig",
        f"{os.environ.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/config",
    ]
    unseen = [os.path.realpath(project.all_state)]
    return Watch(places.writable, places.opened, program_folders, list(map(os.path.abspath, git_settings)), unseen)


def _home_of(project: Project, places: Places, git_settings: Mapping[str, str], say: Say) -> Home | None:
    """Return None if the operator has made the user's own home writable."""
    real_home = os.path.realpath(users_home())
    if is_within_any(real_home, places.writable):
        return None
    own_places = [project.folder, *places.writable]
    hidden = list(map(os.path.realpath, places.hidden))
    seeds = Seeds(real_home, own_places, hidden, say).all(git_settings)
    # It has the user's own path, where tools look for their installations, unless something else is to be there.
    is_taken = real_home == "/" or is_within_any(
        real_home, [*map(os.path.realpath, places.readable), *system.PROGRAM_FOLDERS]
    )
    return Home(HOME_AT_FIRST if is_taken else real_home, project.made("home"), seeds)


def _own_settings(project: Project, places: Places) -> list[str]:
    """They are in sight only if the operator names a folder above them."""
    if is_within_any(os.path.realpath(project.users_settings), places.writable):
        with suppress(OSError):  # what is not there could be put there
            os.makedirs(project.users_settings)
    return [project.all_state, project.users_settings]


def _channels(surveys: list[Survey], places: Places) -> list[str]:
    """Return the pipes and sockets in the project, which lead to programs outside."""
    paths = [pipe for found in surveys for pipe in found.pipes]
    # A later Landlock bars these by itself, and so lets the command replace a stale one.
    if kernel.landlock_abi() < kernel.FIRST_ABI_WITH_UNIX:
        paths += [sock for found in surveys for sock in found.sockets]
    named = {os.path.realpath(each) for each in (*places.readable, *places.forwarded) if isinstance(each, str)}
    return [path for path in paths if path not in named]


def _accounts(home: str) -> dict[str, bytes]:
    try:
        account = pwd.getpwuid(os.getuid())
        name, shell = account.pw_name, account.pw_shell
    except KeyError:
        name, shell = "user", "/bin/sh"
    return system.accounts(name, os.getuid(), os.getgid(), home, shell)


def _ssh_agent(places: Places) -> Mapping[str, str]:
    agent = os.path.realpath(os.environ.get("SSH_AUTH_SOCK") or "/")
    is_forwarded = agent in (os.path.realpath(each) for each in places.forwarded if isinstance(each, str))
    return {"SSH_AUTH_SOCK": agent} if is_forwarded else {}


def _see_to_git(project: Project, places: Places, options: SandboxOptions, say: Say) -> None:
    found = repository_around(project.folder)
    if found is None:
        return
    given = list(map(os.path.realpath, places.readable))
    has_git, has_the_tree = (is_within_any(os.path.realpath(path), given) for path in found)
    flags = [] if has_git else [f"{'--readable' if options.read_only else '--writable'} {quoted(found.git)}"]
    if not has_the_tree:
        flags.append(f"--readable {quoted(found.working_tree)}")
    if has_git and not has_the_tree:
        why = "git would take the rest of the repository for deleted, and commit that"
        raise ConfigError(f"{why}; add {flags[0]}, or start the sandbox there")
    if flags:
        say(f"pinned-http: note: git cannot work here unless you add {' '.join(flags)}")
