"""The options that subcommands share. A flag wins over the configuration file."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import reduce
from typing import Any, TypeVar

import click

from pinned_http import ConfigError, Policy

from ..fetch.config import credentials_from_environment, from_environment, load_config
from ..fetch.settings import SessionOptions
from ..session.blocking import Session

F = TypeVar("F", bound=Callable[..., Any])

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, also for a refusal or a failure.")
max_bytes = click.option("--max-bytes", type=click.IntRange(0), metavar="N", help="The most bytes of body to take.")
ignore_robots = click.option("--ignore-robots", "--ignore-robots-txt", is_flag=True, help="Do not honour robots.txt.")

_GUARD = (
    click.option("--config", metavar="FILE", help="A TOML configuration."),
    click.option(
        "--allow-host", multiple=True, metavar="PATTERN", help="Reach only these hosts, such as *.example.com."
    ),
    click.option("--ca-file", metavar="FILE", help="Trust these roots in place of certifi's."),
    click.option("--audit", metavar="FILE", help="Append a JSON line for each hop and each refusal."),
)
_SESSION = (
    click.option("--timeout", type=float, metavar="SECONDS", help="One deadline for the whole call."),
    click.option("--secret", multiple=True, metavar="REF=ENV_NAME", help="Name a secret that is in the environment."),
    click.option("--record", metavar="FILE", help="Save the run, less its credentials."),
    click.option("--replay", metavar="FILE", help="Answer from a recording, with no network."),
)


def guard_options(function: F) -> F:
    return reduce(lambda wrapped, option: option(wrapped), reversed(_GUARD), function)


def session_options(function: F) -> F:
    return guard_options(reduce(lambda wrapped, option: option(wrapped), reversed(_SESSION), function))


@contextmanager
def settings_from(
    *,
    config: str | None,
    allow_host: tuple[str, ...],
    ca_file: str | None,
    audit: str | None,
    timeout: float | None = None,
    secret: tuple[str, ...] = (),
    record: str | None = None,
    replay: str | None = None,
    ignore_robots: bool = False,
) -> Iterator[SessionOptions]:
    """A recording is saved when the block ends, however it does."""
    options = load_config(config) if config is not None else SessionOptions()
    if allow_host:
        policy = options.get("policy") or Policy()
        options["policy"] = Policy([*(policy.allow_hosts or ()), *allow_host], policy.deny_hosts, policy.deny_networks)
    if any("=" not in pair for pair in secret):
        raise ConfigError("--secret takes REF=ENV_NAME: a name for the secret, and the variable that holds it")
    named = {ref: from_environment(name) for ref, _, name in (pair.partition("=") for pair in secret)}
    options["secrets"] = {**(options.get("secrets") or {}), **named}
    options["credentials"] = {**(options.get("credentials") or {}), **credentials_from_environment()}
    flags = {"ca_file": ca_file, "audit_file": audit, "timeout": timeout, "ignore_robots": ignore_robots or None}
    options.update({name: value for name, value in flags.items() if value is not None})  # type: ignore[typeddict-item]
    with ExitStack() as stack:
        if record is not None and replay is not None:
            raise ConfigError("give --record or --replay, not both")
        if record is not None or replay is not None:
            from ..replay import RecordingNetwork, ReplayNetwork

            network = ReplayNetwork(str(replay)) if record is None else stack.enter_context(RecordingNetwork(record))
            options["network"] = network
        yield options


@contextmanager
def session_from(more: SessionOptions | None = None, /, **flags: Any) -> Iterator[Session]:
    with settings_from(**flags) as options, Session(**options | (more or {})) as session:
        yield session
