"""Opaque tokens that stand for secrets: exchanged on the way to a bound host, and turned back in its replies."""

import json
import re
import secrets
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, quote_plus

from pinned_http import ConfigError, Headers, Refused

from ..rules.credentials import bare_host, is_credential
from ..rules.secrets import WHOLE_WORD


@dataclass(frozen=True, slots=True)
class Binding:
    name: str
    hosts: frozenset[str]
    secret: str = field(repr=False)
    placeholder: str = field(default_factory=lambda: f"pinned_placeholder_{secrets.token_hex(16)}")

    @classmethod
    def of(cls, name: str, secret: str, hosts: Iterable[str]) -> "Binding":
        try:
            Headers.checked({"Authorization": secret})
        except Refused:
            raise ConfigError(f"{name} holds a line break or the like, so it cannot go in a header") from None
        if len(secret) < WHOLE_WORD:
            raise ConfigError(f"{name} is under {WHOLE_WORD} characters, too short to tell from a reply's other text")
        return cls(name, frozenset(map(bare_host, hosts)), secret)


class Swap:
    """For one request to a host that these secrets are bound to."""

    def __init__(self, bindings: Iterable[Binding]) -> None:
        self._real = {binding.placeholder: binding.secret for binding in bindings}
        self._back = {
            form.encode("latin-1"): placeholder.encode()
            for placeholder, secret in self._real.items()
            for form in _forms(secret)
        }
        self._held = b""

    def outward(self, name: str, value: str) -> str:
        """Only in headers that can be credentials: a service may store a `User-Agent`, and show it elsewhere."""
        if not is_credential(name):
            return value
        if basic := re.fullmatch(
            r"(?i:basic) +((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)", value
        ):
            pair = b64decode(basic[1]).decode("latin-1")
            if (real := _replace(pair, self._real)) != pair:
                encoded = b64encode(real.encode("latin-1"))
                self._back[encoded] = basic[1].encode()
                return f"Basic {encoded.decode()}"
        return _replace(value, self._real)

    def inward(self, value: str) -> str:
        return self._turn_back(value.encode("latin-1")).decode("latin-1")

    def feed(self, piece: bytes) -> bytes:
        """Part of a body; empty at its end. Only what could start a secret is held back, so events still flow."""
        data = self._turn_back(self._held + piece)
        starts = (size for form in self._back for size in range(1, len(form)) if data.endswith(form[:size]))
        cut = len(data) - (max(starts, default=0) if piece else 0)
        self._held = data[cut:]
        return data[:cut]

    def _turn_back(self, data: bytes) -> bytes:
        for form in sorted(self._back, key=len, reverse=True):
            data = data.replace(form, self._back[form])
        return data


def _forms(secret: str) -> set[str]:
    escaped = json.dumps(secret)[1:-1]
    encoded = b64encode(secret.encode("latin-1")).decode()
    return {
        secret,
        escaped,
        escaped.replace("/", "\\/"),
        quote(secret),
        quote(secret, safe=""),
        quote_plus(secret),
        encoded,
    }


def _replace(text: str, table: Mapping[str, str]) -> str:
    for old, new in table.items():
        text = text.replace(old, new)
    return text
