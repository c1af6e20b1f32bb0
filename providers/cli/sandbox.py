"""sandbox."""

import os
import shlex
import sys
from dataclasses import fields
from typing import Unpack

import click

from pinned_http import ConfigError

from . import options
from .output import say
from .servers import ProxyingFlags, proxy_flags, proxying, require_extra


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("program", nargs=-1, type=click.UNPROCESSED, metavar="-- COMMAND...")
@click.option("--writable", multiple=True, metavar="PATH", help="Let it write here too.")
@click.option("--hide", multiple=True, metavar="PATH", help="Keep this file or folder from it.")
@click.option("--env", multiple=True, metavar="NAME", help="Keep this variable, although it looks like a secret.")
@click.option("--allow-tcp", multiple=True, metavar="HOST:PORT", help="Open this destination for any protocol.")
@click.option("--forward", multiple=True, metavar="PORT|SOCKET", help="Bring in this service of this machine.")
@click.option("--publish", multiple=True, metavar="PORT", help="Show this server of the command's on 127.0.0.1.")
@click.option("--skills", multiple=True, metavar="FOLDER", help="Give placeholders for what these skills need.")
@proxying
def sandbox(
    program: tuple[str, ...], writable: tuple[str, ...], hide: tuple[str, ...], env: tuple[str, ...],
    allow_tcp: tuple[str, ...], forward: tuple[str, ...], publish: tuple[str, ...], skills: tuple[str, ...],
    **flags: Unpack[ProxyingFlags],
) -> None:  # fmt: skip
    """Run a command that can write only to the working folder, and reach only what the guard allows.

    Your credentials are hidden from it, and what would run later outside, such as git's hooks, is read-only.
    It needs Linux and bubblewrap.
    """
    from ..sandbox.outside.launcher import cannot_contain, obstacle

    if not program:
        raise ConfigError("give a command after --, as in: pinned-http sandbox -- bash")
    if sys.platform != "linux":
        raise cannot_contain(str(obstacle()))
    from ..sandbox.outside import projects
    from ..sandbox.outside.workplace import workplace, writable_places
    from ..sandbox.policy import environment as variables
    from ..sandbox.policy.options import SandboxOptions
    from .proxy import run_proxy

    wishes = SandboxOptions(
        writable=writable, hide=hide, env=env, allow_tcp=allow_tcp, forward=forward, publish=publish, skills=skills
    )
    if (config := flags.get("config")) is not None:
        from ..fetch.config import load_sandbox

        table, listed = (
            load_sandbox(config),
            (each.name for each in fields(SandboxOptions) if each.name != "placeholders"),
        )
        both = {name: [*getattr(table, name), *getattr(wishes, name)] for name in listed}
        wishes = SandboxOptions(**both, placeholders=table.placeholders)
    for name in (each for each in wishes.env if "=" in each):
        raise ConfigError(f"--env takes a variable's name alone; set {name.partition('=')[0]} before you start")
    how = proxy_flags(flags, [f"{name}={','.join(hosts)}" for name, hosts in wishes.placeholders.items()])
    places = writable_places(wishes)
    if wishes.skills:
        require_extra("proxy", "cryptography")
        require_extra("proxy", "yaml")
        from .skills import granted

        bound = {each.partition("=")[0] for each in how.placeholders}
        more = granted(wishes.skills, bound, set(wishes.env) - bound)
        how = how._replace(placeholders=[*how.placeholders, *more.placeholders], typed=more.values)
    folders = [each for each in dict.fromkeys(map(os.path.realpath, places)) if os.path.isdir(each)]
    with options.options_from(flags) as settings, projects.gaps_filled(folders):
        described = workplace(wishes, places, program[0])
        if (git := projects.git_folder_of(os.getcwd())) and not described.may_write(os.path.realpath(git)):
            say(f"pinned-http: note: git cannot commit here unless you add --writable {shlex.quote(git)}")
        kept = [*wishes.env, *(each.partition("=")[0] for each in how.placeholders)]
        agent = os.path.realpath(os.environ.get("SSH_AUTH_SOCK") or "/")
        environment = dict(os.environ)
        if agent in (os.path.realpath(each) for each in described.forwarded if isinstance(each, str)):
            environment["SSH_AUTH_SOCK"], kept = agent, [*kept, "SSH_AUTH_SOCK"]
        if (removed := variables.secret_names(environment, kept)) and sys.stderr.isatty():
            say(f"pinned-http: note: these look like secrets, and are left out (see --env): {', '.join(removed)}")
        environment = {name: value for name, value in environment.items() if name not in removed}
        environment = variables.with_own_caches(environment, lambda path: described.may_write(os.path.realpath(path)))
        before = projects.watched(folders)
        status = run_proxy(settings, program, how, described, environment)
        if new := [os.path.relpath(each) for each in projects.watched(folders) if each not in before]:
            say(f"pinned-http: warning: new, and may be run by programs outside: {', '.join(new[:20])}")
    raise click.exceptions.Exit(status)
