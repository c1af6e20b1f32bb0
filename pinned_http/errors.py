"""Every way a call can go wrong. An error names an origin at most: never a path, query or credential."""

from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import Any, Self

from .public_messages import BY_REASON, NO_PUBLIC_ADDRESS, OUR_FAULT


class Cut(StrEnum):
    """A stream can be cut in two ways. Only the second can be an honest end, from a careless server."""

    RESET = "reset"
    NO_CLOSE_NOTIFY = "no_close_notify"


class Error(Exception):
    """Any of our errors. `reason` is for programs, `message` for the operator, and `public_message` for a stranger.

    `sent` says whether the request may have reached the server. If it is false, sending it again repeats nothing.
    `problem` is the message without its remedy, and `detail` is JSON.
    """

    reason = "error"
    retryable = False
    sent = False
    cut: Cut | None = None
    _for_strangers = OUR_FAULT  # if its reason has no sentence of its own
    _FACTS: tuple[str, ...] = ("reason", "retryable", "sent", "cut", "problem", "detail")

    def __init__(
        self, message: str, facts: Any = None, *, reason: str | None = None,
        retryable: bool | None = None, **detail: Any,
    ):  # fmt: skip
        super().__init__(message)
        self.problem = message
        if reason is not None:
            self.reason = reason
        if retryable is not None:
            self.retryable = retryable
        self.detail: dict[str, Any] = {"reason": self.reason, **detail}
        if isinstance(facts, Mapping):
            vars(self).update({name: facts[name] for name in self._FACTS if name in facts})
            self.cut = self.cut and Cut(self.cut)

    @property
    def args(self) -> tuple[Any, ...]:
        """The message, and the other facts as JSON. Task queues rebuild an error as `type(error)(*error.args)`."""
        return self.message, {name: getattr(self, name) for name in self._FACTS}

    @args.setter
    def args(self, given: tuple[Any, ...]) -> None:
        BaseException.__init__(self, *given[:1])  # `str` and `repr` read what is stored there

    @property
    def message(self) -> str:
        """What went wrong, and what the operator can do. It may name an internal address."""
        return BaseException.__str__(self)

    @property
    def public_message(self) -> str:
        """A sentence that is safe to show to whoever gave the URL."""
        return BY_REASON.get(self.reason, self._for_strangers)

    def at(self, origin: str) -> Self:
        """Say where it happened, unless that is already known."""
        if "url" not in self.detail:
            self.detail["url"] = origin
            self.args, self.problem = (f"{origin}: {self.message}",), f"{origin}: {self.problem}"
        return self

    def advise(self, remedy: str) -> Self:
        """Say what the operator could do about it."""
        self.detail["remedy"] = remedy
        self.args = (f"{self.message}; {remedy}",)
        return self

    def to_dict(self) -> dict[str, Any]:
        """Return it as JSON data, for the operator."""
        return {"kind": type(self).__name__, "message": self.message, "detail": self.detail}


class ConfigError(Error, ValueError):
    """A setting, or a file that one names, cannot be used."""

    reason = "invalid_configuration"


class Refused(Error):
    """A rule said no. Trying again changes nothing."""

    reason = "refused"
    _for_strangers = "The request was refused."
    _OWN_CODE = (
        "cross_origin_credentialed_redirect",
        "unsupported_redirect_scheme",
        "redirect_limit",
        "unclaimed_bucket",
        "unresolved_secret_ref",
    )

    @property
    def code(self) -> str:
        """The reason, as one of the few codes that a stored `Result` has."""
        return self.reason if self.reason in self._OWN_CODE else "provider_declined"

    def to_dict(self) -> dict[str, Any]:
        """Return it as JSON data, for the operator."""
        return {"code": self.code, "message": self.message, "detail": self.detail}


class Failed(Error):
    """An attempt went wrong. The classes below say how."""

    reason = "failed"
    _for_strangers = "The request failed."


class ResolveError(Failed):
    """The name has no address, or could not be looked up."""

    reason = "resolve_failed"
    _for_strangers = NO_PUBLIC_ADDRESS


class ConnectError(Failed):
    """No connection could be made, or it closed before any reply."""

    reason = "connect_failed"
    retryable = True
    _for_strangers = "The server could not be reached."


class TlsError(Failed):
    """The TLS handshake failed. The message names the likely cause."""

    reason = "tls_failed"
    _for_strangers = "No secure connection could be made to the server."


class Timeout(Failed):
    """The deadline passed, or one wait was too long."""

    reason = "timeout"
    uploading = False  # whether it came while the request was being written
    retryable = True
    _for_strangers = "The server did not answer in time."
    _FACTS = (*Error._FACTS, "uploading")


class ProtocolError(Failed):
    """The reply is not readable HTTP."""

    reason = "malformed_response"
    _for_strangers = "The server's reply is not valid HTTP."


class Truncated(Failed):
    """The reply ended before all of it had come."""

    reason = "truncated"
    retryable = True
    _for_strangers = "The server's reply was cut off."


class DecodingError(Failed):
    """The body's `Content-Encoding` cannot be undone."""

    reason = "undecodable_body"
    _for_strangers = "The server's reply could not be decompressed."


class HttpStatus(Failed):
    """The status is outside 2xx. It has the reply's `headers`, and the start of its `body` as text, both scrubbed."""

    reason = "http_status"
    headers: Mapping[str, str] = MappingProxyType({})
    body = ""
    sent = True
    _FACTS = (*Error._FACTS, "body")

    @property
    def status_code(self) -> int:
        """The reply's status."""
        return int(self.detail["status_code"])

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asked us to wait, if it did."""
        return self.detail.get("retry_after")

    @property
    def public_message(self) -> str:
        """A sentence that is safe to show to whoever gave the URL."""
        if "status_code" not in self.detail:
            return self._for_strangers
        return f"The server answered with the status {self.status_code}."


class ResponseFormat(Failed):
    """The body is not of the type that was wanted, or does not parse."""

    reason = "unexpected_format"
    sent = True
    _for_strangers = "The server's reply is not in a format that can be read."


def truncated_by(cut: Cut) -> Truncated:
    error = Truncated(
        "the connection was reset" if cut is Cut.RESET else "the connection closed with no TLS close_notify"
    )
    error.cut = cut
    return error
