"""The options that subcommands share. A flag wins over the configuration file."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

import click

from pinned_http import ConfigError, Policy

from ..fetch.environment import credentials_from_environment, from_environment
from ..fetch.settings import SessionOptions
from ..rules.options import texts

if TYPE_CHECKING:
    from ..session.blocking import ExposedSession

F = TypeVar("F", bound=Callable[..., Any])


class Flags(TypedDict, total=False):
    """The flags that set up a session. Each subcommand has some of them."""

    config: str | None
    allow_host: tuple[str, ...]
    https_only: bool
    internal: tuple[str, ...]
    proxy: str | None
    proxy_by_name: bool
    resolver: str | None
    trust: tuple[str, ...]
    lenient_close: bool
    ca_file: str | None
    audit: str | None
    timeout: float | None
    browser_server: str | None
    secret: tuple[str, ...]
    record: str | None
    replay: str | None
    ignore_robots: bool
    user_agent: str | None


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, also for a failure, unless it is of usage.")
max_bytes = click.option("--max-bytes", type=click.IntRange(0), metavar="N", help="The most bytes of body to take.")
ignore_robots = click.option("--ignore-robots", "--ignore-robots-txt", is_flag=True, help="Do not honour robots.txt.")


def once(*flags: str, **options: Any) -> Callable[[F], F]:
    """An option that takes one value. click would keep the last of several, and drop a restriction in silence."""

    def only(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> str | None:
        if len(set(values)) > 1:
            raise click.UsageError(
                f"{flags[-1]} is given more than once, and the last would cancel the others; give one"
            )
        return values[0] if values else None

    return click.option(*flags, multiple=True, callback=only, **options)


# The flags whose value is a session's option as it is, with the name of that option.
_AS_THEY_ARE = {"audit": "audit_file"} | {
    name: name
    for name in "proxy proxy_by_name resolver trust ca_file lenient_close timeout ignore_robots browser_server".split()
}
_GUARD = (
    once("--config", metavar="FILE", help="A TOML configuration."),
    click.option("--allow-host", multiple=True, metavar="PATTERN", help="Add to the allowlist, as in *.example.com."),
    click.option("--https-only", is_flag=True, help="Refuse http URLs, and redirects to them."),
    click.option(
        "--internal", multiple=True, metavar="PATTERN=NETWORK", help="Let these hosts be in this private network."
    ),
    once("--proxy", metavar="URL", help="Go out through this HTTP proxy."),
    click.option("--proxy-by-name", is_flag=True, help="Let the proxy look names up. Needs --allow-host."),
    once("--resolver", metavar="URL", help="Look names up at this DNS over HTTPS server."),
    click.option(
        "--trust", multiple=True, metavar="ROOTS", help="Trust only these: certifi, system, a file or a folder."
    ),
    click.option("--lenient-close", is_flag=True, help="Accept a TLS body that ends with no close_notify."),
    once("--ca-file", metavar="FILE", help="Trust these roots in place of certifi's."),
    once("--audit", metavar="FILE", help="Append a JSON line for each hop, refusal and failure."),
)
_SESSION = (
    click.option("--timeout", type=float, metavar="SECONDS", help="One deadline for each URL, from start to finish."),
    click.option("--secret", multiple=True, metavar="REF=ENV_NAME", help="Name a secret that is in the environment."),
    once("--browser-server", metavar="URL", help="Render on this Playwright server, and never here."),
    once("--record", metavar="FILE", help="Save the run, less its credentials."),
    once("--replay", metavar="FILE", help="Answer from a recording, with no network."),
)


def all_of(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Return one decorator that does what these would, written one above the other."""

    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


guard_options = all_of(*_GUARD)
session_options = all_of(*_GUARD, *_SESSION)


def load_config(path: str) -> SessionOptions:
    from ..fetch import config

    return config.load_config(path)


@contextmanager
def options_from(flags: Flags, of_files: SessionOptions | None = None) -> Iterator[SessionOptions]:
    """`of_files` stands for `--config`, if that has been read already. A recording is saved when the block ends."""
    config = flags.get("config")
    if of_files is not None:
        options = of_files.copy()
    elif config is not None:
        options = load_config(config)
    else:
        options = SessionOptions()
    _apply_guard_flags(options, flags)
    _apply_credentials(options, flags)
    _apply_plain_flags(options, flags)

    record = flags.get("record")
    replay = flags.get("replay")
    if record is not None and replay is not None:
        raise ConfigError("give --record or --replay, not both")
    with ExitStack() as stack:
        if record is not None:
            from ..replay import RecordingNetwork

            options["network"] = stack.enter_context(RecordingNetwork(record))
        elif replay is not None:
            from ..replay import ReplayNetwork

            options["network"] = ReplayNetwork(replay)
        yield options


@contextmanager
def session_from(flags: Flags) -> Iterator["ExposedSession"]:
    from ..session.blocking import ExposedSession

    with options_from(flags) as options, ExposedSession(**options) as session:
        yield session


def _apply_guard_flags(options: SessionOptions, flags: Flags) -> None:
    """Hosts and networks are added to the file's. Roots take the place of the file's."""
    policy = options.get("policy") or Policy()
    allow_hosts: Iterable[str] | None = policy.allow_hosts
    if flags.get("allow_host"):
        allow_hosts = [*(policy.allow_hosts or ()), *flags["allow_host"]]
    https_only = policy.https_only or flags.get("https_only", False)
    options["policy"] = Policy(allow_hosts, policy.deny_hosts, policy.deny_networks, https_only=https_only)

    internal = {name: texts(networks) for name, networks in (options.get("internal") or {}).items()}
    for name, networks in _pairs(flags.get("internal", ()), "--internal takes PATTERN=NETWORK, as in wiki=10.0.0.0/8"):
        internal[name] = (*internal.get(name, ()), *networks.split(","))
    options["internal"] = internal

    if flags.get("trust") or flags.get("ca_file"):
        options["trust"] = options["ca_file"] = None


def _apply_credentials(options: SessionOptions, flags: Flags) -> None:
    secrets = _pairs(flags.get("secret", ()), "--secret takes REF=ENV_NAME: a name for the secret, and its variable")
    options["secrets"] = {**(options.get("secrets") or {}), **{ref: from_environment(name) for ref, name in secrets}}
    options["credentials"] = {**(options.get("credentials") or {}), **credentials_from_environment()}


def _apply_plain_flags(options: SessionOptions, flags: Flags) -> None:
    agent = flags.get("user_agent")
    if agent:
        others = {name: value for name, value in (options.get("headers") or {}).items() if name.lower() != "user-agent"}
        options["headers"] = {**others, "User-Agent": agent}
    # For a flag that was not given, click passes None, False or ().
    given = {name: value for name, value in flags.items() if value is not None and value is not False and value != ()}
    options.update({option: given[flag] for flag, option in _AS_THEY_ARE.items() if flag in given})  # type: ignore[typeddict-item]


def _pairs(texts: tuple[str, ...], usage: str) -> list[tuple[str, str]]:
    if any("=" not in text for text in texts):
        raise ConfigError(usage)
    return [(left, right) for left, _, right in (text.partition("=") for text in texts)]
