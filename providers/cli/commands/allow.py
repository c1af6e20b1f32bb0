"""`pinned-http allow`."""

import os

import click

from pinned_http import ConfigError

from ..output import emit, say
from ..requirements import require_linux


@click.command()
@click.argument("hosts", nargs=-1, metavar="HOST[:PORT]...")
@click.option("--list", "listing", is_flag=True, help="Print the hosts that have been allowed.")
@click.option("--remove", is_flag=True, help="Take these hosts off the list.")
def allow(hosts: tuple[str, ...], listing: bool, remove: bool) -> None:
    """Let the sandbox of the project in the working folder reach these hosts, from now on and in later runs.

    A host is allowed on ports 80 and 443. With another port, that one is opened for any protocol.
    """
    if listing == bool(hosts) or (listing and remove):
        raise click.UsageError("give hosts to allow, hosts and --remove, or --list alone")
    require_linux()
    from ...sandbox.outside.layers import require_allowable
    from ...sandbox.outside.state import project_around
    from ...sandbox.policy.environment import MARK
    from ...sandbox.policy.ports import checked_host

    if MARK in os.environ:
        raise ConfigError("a sandbox cannot allow itself anything; ask your user to run this outside it")
    project = project_around(os.getcwd())
    if listing:
        emit("".join(f"{host}\n" for host in project.allowed()), end="")
        return
    entries = [checked_host(host) for host in hosts]
    if remove:
        project.remove_allowed(entries)
    else:
        for note in require_allowable(project, entries):
            say(f"pinned-http: note: {note}")
        project.add_allowed(entries)
    say(f"pinned-http: {'no longer allowed' if remove else 'allowed'} for {project.folder}: {', '.join(entries)}")
