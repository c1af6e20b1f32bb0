"""Opaque tokens that stand for secrets: exchanged on the way to a bound host, and turned back in its replies."""

import os
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pinned_http import URL, ConfigError, Headers, Refused

from ..rules.credentials import bound_origin, is_secret
from ..rules.echoes import WHOLE_WORD
from ..rules.secrets import Secrets

_CARRIES_ONE = re.compile(r"(?i)auth(?!or\b)|token|key|secret|cookie|credential|passw|session|signature|jwt|bearer")


@dataclass(frozen=True, slots=True)
class Binding:
    name: str
    origins: frozenset[tuple[str, int]]  # each a host and its https port
    secret: str = field(repr=False)
    placeholder: str = field(default_factory=lambda: f"pinned_placeholder_{os.urandom(16).hex()}")

    @classmethod
    def of(cls, name: str, secret: str, hosts: Iterable[str]) -> "Binding":
        try:
            Headers.checked({"Authorization": secret})
        except Refused:
            raise ConfigError(f"{name} holds a line break or the like, so it cannot go in a header") from None
        if len(secret) < WHOLE_WORD:
            raise ConfigError(f"{name} is under {WHOLE_WORD} characters, too short to tell from a reply's other text")
        return cls(name, frozenset(map(bound_origin, hosts)), secret)

    def is_for(self, url: URL) -> bool:
        return url.scheme == "https" and (url.name, url.port) in self.origins


class Swap:
    """For one request to a host that these secrets are bound to."""

    def __init__(self, bindings: Sequence[Binding], credential_headers: Iterable[str] = ()) -> None:
        self._bindings, self.used = bindings, set[str]()  # the names of those that have been swapped in
        self._named = {name.lower() for name in credential_headers}
        self._back = {binding.secret: binding.placeholder for binding in bindings}
        self._secrets, self._held = Secrets(self._back), ""

    def outward(self, name: str, value: str) -> str:
        """Only in a header that carries a credential: a service may show any other, in a form that is not known."""
        if not (name.lower() in self._named or (is_secret(name) and _CARRIES_ONE.search(name))):
            return value
        if basic := re.fullmatch(
            r"(?i:basic) +((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)", value
        ):
            pair = b64decode(basic[1]).decode("latin-1")
            if (real := self._with_secrets(pair)) != pair:
                encoded = b64encode(real.encode("latin-1")).decode()
                self._back[encoded] = basic[1]
                self._secrets = Secrets(self._back)
                return f"Basic {encoded}"
        return self._with_secrets(value)

    def inward(self, value: str) -> str:
        return self._secrets.text(value, self._back.__getitem__)

    def feed(self, piece: bytes) -> bytes:
        """Part of a body; empty at its end. Only what could start a secret is held back, so events still flow."""
        text = self._held + piece.decode("latin-1")
        text, self._held = self._secrets.split_settled(text) if piece else (text, "")
        return self.inward(text).encode("latin-1")

    def _with_secrets(self, text: str) -> str:
        for binding in self._bindings:
            if binding.placeholder in text:
                self.used.add(binding.name)
                text = text.replace(binding.placeholder, binding.secret)
        return text
