"""`pinned-http proxy`."""

import sys
from typing import Unpack

import click

from pinned_http import ConfigError

from .. import options
from ..output import say
from ..proxy_options import ProxyingFlags, proxy_flags, proxying


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("program", nargs=-1, type=click.UNPROCESSED, metavar="[-- COMMAND...]")
@click.option(
    "--contain", is_flag=True, help="Let the command reach the proxy and nothing else. Linux, with bubblewrap."
)
@click.option("--listen", metavar="HOST:PORT", help="By default, a free port on 127.0.0.1.")
@proxying
def proxy(program: tuple[str, ...], contain: bool, listen: str | None, **flags: Unpack[ProxyingFlags]) -> None:
    """Run an egress proxy under the guard, alone or around a command.

    Alone, it prints the variables that a client needs. Its token is random, or PINNED_HTTP_PROXY_TOKEN.
    A program can ignore proxy variables, unless --contain leaves it no other way out. To confine its files too, use
    sandbox.
    """
    if sys.platform == "win32":
        raise ConfigError("the proxy does not run on Windows; run it under WSL or in a Linux container")
    from ..proxy.process import run_proxy

    if contain and (listen or not program):
        raise ConfigError("--contain takes a command after --, and no --listen: it listens only inside the sandbox")
    config = flags.get("config")
    if config is not None:
        from ...fetch.config import load_sandbox

        table = load_sandbox(config)
        is_empty = table == type(table)()
        if not is_empty:
            say("pinned-http: warning: the [sandbox] table applies only to pinned-http sandbox, and is ignored here")
    with options.options_from(flags) as settings:
        status = run_proxy(
            settings, program, proxy_flags(flags)._replace(listen=listen), contain=contain, config=config
        )
    raise click.exceptions.Exit(status)
