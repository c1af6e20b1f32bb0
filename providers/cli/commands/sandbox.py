"""`pinned-http sandbox`."""

import os
from typing import Unpack

import click

from pinned_http import ConfigError

from .. import options
from ..output import say
from ..proxy_options import ProxyingFlags, proxy_flags, proxying
from ..requirements import require_extra, require_linux


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("program", nargs=-1, type=click.UNPROCESSED, metavar="-- COMMAND...")
@click.option("--readable", multiple=True, metavar="PATH", help="Let it read this too.")
@click.option("--read-only", is_flag=True, help="Do not let it write to the project.")
@click.option("--writable", multiple=True, metavar="PATH", help="Let it write here too.")
@click.option("--hide", multiple=True, metavar="PATH", help="Keep this file or folder from it.")
@click.option("--env", multiple=True, metavar="NAME", help="Pass this variable on.")
@click.option("--allow-tcp", multiple=True, metavar="HOST:PORT", help="Open this destination for any protocol.")
@click.option("--forward", multiple=True, metavar="PORT|SOCKET", help="Bring in this service of this machine.")
@click.option("--publish", multiple=True, metavar="PORT", help="Show this server of the command's on 127.0.0.1.")
@click.option("--skills", multiple=True, metavar="FOLDER", help="Give placeholders for what these skills need.")
@proxying
def sandbox(
    program: tuple[str, ...], readable: tuple[str, ...], read_only: bool, writable: tuple[str, ...],
    hide: tuple[str, ...], env: tuple[str, ...], allow_tcp: tuple[str, ...], forward: tuple[str, ...],
    publish: tuple[str, ...], skills: tuple[str, ...], **flags: Unpack[ProxyingFlags],
) -> None:  # fmt: skip
    """Run a command that has the working folder, your tools and a home of its own, and nothing else of yours.

    It reaches no host until you name one, by --allow-host or by pinned-http allow. It needs Linux and bubblewrap.
    """
    if not program:
        raise ConfigError("give a command after --, as in: pinned-http sandbox -- bash")
    require_linux()
    from ...sandbox.outside.child import signals_held
    from ...sandbox.outside.layers import counted_from, layers_of
    from ...sandbox.outside.proxy_setup import as_flags
    from ...sandbox.outside.sandboxed import Job, sandboxed
    from ...sandbox.outside.state import Project
    from ...sandbox.policy.options import SandboxOptions, checked

    project = Project(os.getcwd())
    layers = layers_of(project, flags.get("config"))
    of_flags = SandboxOptions(
        readable=readable, read_only=read_only, writable=writable, hide=hide, env=env, allow_tcp=allow_tcp,
        forward=forward, publish=publish, skills=skills,
    )  # fmt: skip
    chosen = layers.sandbox.with_layer(counted_from(project.folder, checked(of_flags)))
    how = proxy_flags(flags, as_flags(chosen.placeholders))
    withheld: list[str] = []
    if chosen.skills:
        require_extra("proxy", "cryptography")
        require_extra("proxy", "yaml")
        from ..proxy.skill_prompts import granted

        bound = {each.partition("=")[0] for each in how.placeholders}
        placeholders, typed, withheld = granted(chosen.skills, bound, set(chosen.env) - bound)
        how = how._replace(placeholders=[*how.placeholders, *placeholders], typed=typed)
    with options.options_from(flags, layers.proxy) as settings, signals_held():
        job = Job(
            program=program, project=project, options=chosen, proxy=settings, flags=how, config_files=layers.files,
            say=say, is_the_operators=True, withheld=withheld,
        )  # fmt: skip
        with sandboxed(job) as (command, _):
            from ..proxy.serving import serve_contained  # Speed: it is imported while the sandbox is being set up

            status = serve_contained(command)
    raise click.exceptions.Exit(status)
