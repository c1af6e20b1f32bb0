"""The options that `proxy` and `sandbox` share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from . import options

if TYPE_CHECKING:
    from ..sandbox.outside.proxy_setup import ProxyFlags


class ProxyingFlags(options.Flags, total=False):
    placeholder: tuple[str, ...]
    placeholder_header: tuple[str, ...]
    bypass: tuple[str, ...]
    max_connections: int
    idle: float
    audit_paths: bool


proxying = options.all_of(
    click.option(
        "--placeholder", multiple=True, metavar="ENV_NAME=HOST[:PORT][,...]",
        help="Hide this variable behind a token, which becomes the secret only on the way to these hosts.",
    ),
    click.option(
        "--placeholder-header", multiple=True, metavar="NAME",
        help="Swap placeholders in this header too, although its name does not say that it is a credential.",
    ),
    click.option("--bypass", multiple=True, metavar="PATTERN", help="Never end TLS for these hosts."),
    click.option("--max-connections", type=click.IntRange(1), default=1024, show_default=True),
    click.option(
        "--idle", type=click.FloatRange(0, 86_400, min_open=True), default=300, show_default=True, help="Seconds."
    ),
    click.option("--audit-paths", is_flag=True, help="Put each request's path on record, where the proxy can see it."),
    options.guard_options,
)  # fmt: skip


def proxy_flags(flags: ProxyingFlags, more_placeholders: Sequence[str] = ()) -> "ProxyFlags":
    from ..sandbox.outside.proxy_setup import ProxyFlags

    return ProxyFlags(
        placeholders=(*more_placeholders, *flags["placeholder"]), placeholder_headers=flags["placeholder_header"],
        bypass=flags["bypass"], max_connections=flags["max_connections"], idle=flags["idle"],
        audit_paths=flags["audit_paths"],
    )  # fmt: skip
