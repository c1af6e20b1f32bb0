"""What the proxy tells of each request."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from pinned_http import ConfigError, Error, Refused

from ...fetch.audit import AuditFile, line_of
from ...fetch.events import Event
from ...fetch.settings import Settings
from ...proxy.decisions import Action, ProxyEvent, audit_fields
from ..policy.ports import advice_for_the_program, command_to_allow, host_to_allow

Say = Callable[[str], bool]  # it tells the user one thing, and returns whether it could

_USUALLY_OURS = ("private", "loopback", "carrier_grade_nat", "local_name")
_MAX_COUNTED, _MAX_LISTED = 1000, 12


class Auditor:
    """To the audit file, or else stderr. Around a command, whose stderr that is too, it gets only plain words."""

    def __init__(
        self,
        settings: Settings,
        say: Say,
        *,
        quiet: bool,
        contained: bool,
        can_say: bool = True,
        takes_allow: bool = False,
    ) -> None:
        """`takes_allow` says that `pinned-http allow` can open a host for this command."""
        self._say, self._takes_allow = say, takes_allow
        self.refused: dict[str, None] = {}  # the destinations, in the order in which they were asked for
        self._reached: dict[str, None] = {}
        self._to_allow: dict[str, None] = {}
        self._file = AuditFile(settings.audit_file, audit_fields, held=contained) if settings.audit_file else None
        self._quiet, self._say_once = quiet, lru_cache(maxsize=1000)(say)  # a program that retries would repeat it
        self._stderr_works = can_say
        self.require_writable()

    def __call__(self, event: Event) -> None:
        if self._quiet and event.error and event.reason != "proxy_token_required":  # git always asks without it first
            self._say_once(self._in_plain_words(event.error))
        if self._quiet and event.origin and isinstance(event, ProxyEvent):
            self._count(event.action, event.origin)
        if self._file is not None:
            self._file(event)
        elif not self._quiet:
            self._stderr_works = self._say(line_of(event, audit_fields))
            self.require_writable()

    def require_writable(self) -> None:
        if self._file is not None:
            self._file.require_writable()
        elif not (self._quiet or self._stderr_works):
            raise ConfigError(
                "the record goes to stderr, which cannot be written; give --audit", reason="audit_unwritable"
            )

    def close(self) -> None:
        both = {"reached": list(self._reached), "refused": [host for host in self.refused if host not in self._reached]}
        if parts := [f"{what} {_listed(hosts)}" for what, hosts in both.items() if hosts]:
            self._say(f"pinned-http: {'; '.join(parts)}")
        # One line each, so that the user takes only those that they trust.
        for host in self._to_allow:
            if host not in self._reached:
                self._say(f"pinned-http: to allow {host}, run: {command_to_allow([host])}")
        if self._file is not None:
            self._file.close()

    def _count(self, action: Action, origin: str) -> None:
        if action in (Action.TUNNELLED, Action.FORWARDED, Action.REFUSED):
            hosts = self.refused if action is Action.REFUSED else self._reached
            if len(hosts) < _MAX_COUNTED:
                hosts[origin.partition("://")[2]] = None

    def _in_plain_words(self, error: Error) -> str:
        host = host_to_allow(error) if self._takes_allow else None
        if host is not None and len(self._to_allow) < _MAX_COUNTED:
            self._to_allow[host] = None
        message = advice_for_the_program(error) if host is not None else _with_its_flag(error)
        return f"pinned-http: {'refused' if isinstance(error, Refused) else 'failed'} ({error.reason}): {message}"


def _listed(hosts: list[str]) -> str:
    more = f"{len(hosts) - _MAX_LISTED}{' or' * (len(hosts) == _MAX_COUNTED)} more"
    return ", ".join(hosts[:_MAX_LISTED]) + f" and {more}" * (len(hosts) > _MAX_LISTED)


def _with_its_flag(error: Error) -> str:
    detail, message = error.detail, error.message
    if "add" in detail:
        message = f"{error.problem}; to allow it, add --allow-host {shlex.quote(detail['add'])}"
    elif error.reason in ("port_not_allowed", "bad_port"):
        flag = detail.get("flag") or f"--allow-tcp {shlex.quote(detail['url'].partition('://')[2])}"
        message = f"{error.problem}; to allow it, run under pinned-http sandbox with {flag}"
    elif error.reason == "private_or_internal_address" and detail["address_class"] in _USUALLY_OURS:
        host, address = detail["url"].partition("://")[2], detail["address"]
        with suppress(ConfigError):  # the flag is advised only for an address that it takes
            Settings.of({"internal": address and {"any.example:1": [address]}}, "proxy")
            message = f"{error.problem}; to allow it, add --internal {shlex.quote(host)}={address or 'NETWORK'}"
    return message
