"""Getting from the operator what the skills need: a host for each variable, and a value."""

import getpass
import sys
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import click

from pinned_http import ConfigError

from ...proxy.placeholders import Binding
from ...rules.credentials import bound_origin
from ...sandbox.outside.skills import unmet_needs
from ..output import say


class Granted(NamedTuple):
    placeholders: list[str]  # as --placeholder takes them
    values: dict[str, str]  # those that were typed
    withheld: list[str]


def granted(folders: Sequence[str], bound: Collection[str], kept: Collection[str]) -> Granted:
    """`bound` have a host already, and `kept` go in as they are. No other variable is given without asking."""
    found = Granted([], {}, [])
    can_ask = sys.stdin.isatty() and sys.stderr.isatty()
    for name, lack in unmet_needs(folders, bound, kept, say, can_ask=can_ask).items():
        say(f"pinned-http: {lack.in_words}")
        if lack.host:
            host = _ask_for_a_host(name)
            if not host:
                found.withheld.append(name)
                continue
            found.placeholders.append(f"{name}={host}")
        if lack.value:
            found.values[name] = _ask_for_a_value(name)
    return found


def _ask_for_a_host(name: str) -> str:
    def read() -> str:
        click.echo(f"The one host that may be sent your {name}, or Enter to withhold it: ", err=True, nl=False)
        return input()

    def check(text: str) -> None:
        try:
            if text:
                bound_origin(text)
        except ConfigError:  # that would quote it, and it may be the secret
            example = "such as api.example.com or api.example.com:8443"
            raise ConfigError(f"name one host, {example}, with no scheme or *") from None

    return _until_fit(read, check)


def _ask_for_a_value(name: str) -> str:
    prompt = f"The value of {name} (it is not shown, or saved): "
    return _until_fit(lambda: getpass.getpass(prompt), lambda text: Binding.of(name, text, ()))


def _until_fit(read: Callable[[], str], check: Callable[[str], object]) -> str:
    while True:
        try:
            check(text := read().strip())
        except (EOFError, UnicodeError):
            raise ConfigError("the command was not run, because no answer was given", reason="missing_secret") from None
        except ConfigError as error:
            say(error.message)
        else:
            return text
