"""Getting from the operator what the skills need: a host for each variable, and a value."""

import getpass
import os
import sys
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import click

from pinned_http import ConfigError

from ..proxy.placeholders import Binding
from ..rules.credentials import bound_origin
from ..sandbox.outside.skills import needs_in
from .output import say


class Granted(NamedTuple):
    placeholders: list[str]  # as --placeholder takes them
    values: dict[str, str]  # those that were typed


def granted(folders: Sequence[str], bound: Collection[str], kept: Collection[str]) -> Granted:
    """`bound` have a host already, and `kept` go in as they are. No other variable is given without asking."""
    needs, found = needs_in(folders), Granted([], {})
    for note in needs.notes:
        say(f"pinned-http: warning: {note}")
    lacks = {name: _lacks(name, bound, kept) for name in needs.wanted_by}
    lacks = {name: what for name, what in lacks.items() if what}
    can_ask = sys.stdin.isatty() and sys.stderr.isatty() and not any(name in kept for name in lacks)
    if needs.faults or (lacks and not can_ask):
        lines = [f"{name} needs {' and '.join(it)}; {_who(needs.wanted_by[name])}" for name, it in lacks.items()]
        remedy = "\nSet each variable, and bind it with --placeholder NAME=HOST. If it is no secret, use --env NAME."
        listed = "".join(f"\n  {line}" for line in (*needs.faults, *lines))
        message = f"the command was not run, because of its skills:{listed}{remedy * bool(lacks)}"
        raise ConfigError(message, reason="missing_secret" if lacks else "invalid_configuration")
    for name, what in lacks.items():
        say(f"pinned-http: {name} needs {' and '.join(what)}; {_who(needs.wanted_by[name])}")
        host = _ask_for_a_host(name) if "a host" in what else None
        if host == "":
            continue
        if host is not None:
            found.placeholders.append(f"{name}={host}")
        if "a value" in what:
            found.values[name] = _ask_for_a_value(name)
    return found


def _lacks(name: str, bound: Collection[str], kept: Collection[str]) -> list[str]:
    has_a_way_in, has_a_value = name in bound or name in kept, bool(os.environ.get(name, "").strip())
    value = "to be set, since --env passes it on as it is" if name in kept else "a value"
    return ["a host"] * (not has_a_way_in) + [value] * (not has_a_value)


def _who(skills: Sequence[str]) -> str:
    return f"it is wanted by the skill {', and '.join(skills[:5])}" + f", and {len(skills) - 5} more" * (
        len(skills) > 5
    )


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
