"""Every way a call can go wrong. An error names an origin at most: never a path, query or credential."""

from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import Any, Self


class Cut(StrEnum):
    """A stream can be cut in two ways. Only the second can be an honest end, from a careless server."""

    RESET = "reset"
    NO_CLOSE_NOTIFY = "no_close_notify"


class Error(Exception):
    """`reason` is for programs and `message` for people. `problem` is the message without its remedy. `detail` is JSON.

    `sent` says whether the request may have reached the server. If it is false, sending it again repeats nothing.
    """

    reason = "error"
    retryable = False
    sent = False
    cut: Cut | None = None

    def __init__(self, message: str, *, reason: str | None = None, retryable: bool | None = None, **detail: Any):
        super().__init__(message)
        self.problem = message
        if reason is not None:
            self.reason = reason
        if retryable is not None:
            self.retryable = retryable
        self.detail: dict[str, Any] = {"reason": self.reason, **detail}

    @property
    def message(self) -> str:
        return str(self.args[0])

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
        return {"kind": type(self).__name__, "message": self.message, "detail": self.detail}


class ConfigError(Error, ValueError):
    """A setting, or a file that one names, cannot be used."""

    reason = "invalid_configuration"


class Refused(Error):
    """A rule said no. Trying again changes nothing."""

    reason = "refused"
    _OWN_CODE = (
        "cross_origin_credentialed_redirect",
        "unsupported_redirect_scheme",
        "redirect_limit",
        "unclaimed_bucket",
        "unresolved_secret_ref",
    )

    @property
    def code(self) -> str:
        return self.reason if self.reason in self._OWN_CODE else "provider_declined"

    def to_dict(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message, "detail": self.detail}


class Failed(Error):
    """An attempt went wrong. The classes below say how."""

    reason = "failed"


class ResolveError(Failed):
    reason = "resolve_failed"


class ConnectError(Failed):
    reason = "connect_failed"
    retryable = True


class TlsError(Failed):
    reason = "tls_failed"


class Timeout(Failed):
    reason = "timeout"
    uploading = False  # whether it came while the request was being written
    retryable = True


class ProtocolError(Failed):
    reason = "malformed_response"


class Truncated(Failed):
    reason = "truncated"
    retryable = True


class DecodingError(Failed):
    reason = "undecodable_body"


class HttpStatus(Failed):
    reason = "http_status"
    headers: Mapping[str, str] = MappingProxyType({})
    sent = True

    @property
    def status_code(self) -> int:
        return int(self.detail["status_code"])

    @property
    def retry_after(self) -> float | None:
        """Return the seconds that the server asked us to wait, if it did."""
        return self.detail.get("retry_after")


class ResponseFormat(Failed):
    reason = "unexpected_format"
    sent = True


def truncated_by(cut: Cut) -> Truncated:
    error = Truncated(
        "the connection was reset" if cut is Cut.RESET else "the connection closed with no TLS close_notify"
    )
    error.cut = cut
    return error
