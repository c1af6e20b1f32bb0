"""TLS settings, and the record layer that both socket drivers share.

TLS runs over memory buffers because that is how a clean end is told from a cut: asyncio's own TLS hides the difference.
"""

import hashlib
import os
import ssl
from collections.abc import Callable
from functools import cache

from ..errors import ConfigError, Failed, TlsError, Truncated
from .seam import Facts, Tls

Path = str | os.PathLike[str]
ClientCert = Path | tuple[Path, Path]
_RECORD = 16 * 1024


def context_source(ca_file: Path | None, client_cert: ClientCert | None) -> Callable[[], ssl.SSLContext]:
    """Files that a caller names are read now, so that a bad one is reported now."""
    if ca_file is None and client_cert is None:
        return _default_context
    context = _context(ca_file, client_cert)
    return lambda: context


@cache
def _default_context() -> ssl.SSLContext:
    return _context(None, None)


def _context(ca_file: Path | None, client_cert: ClientCert | None) -> ssl.SSLContext:
    # Not `create_default_context`: it reads roots and a key log from the environment.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.hostname_checks_common_name = False
    context.options |= ssl.OP_NO_RENEGOTIATION
    context.set_alpn_protocols(["http/1.1"])
    if ca_file is None:
        import certifi

        ca_file = certifi.where()
    try:
        context.load_verify_locations(ca_file)
    except (OSError, ValueError) as error:
        raise _unreadable("CA file", ca_file, error) from None
    if client_cert is not None:
        cert, key = client_cert if isinstance(client_cert, tuple | list) else (client_cert, None)
        try:
            context.load_cert_chain(cert, key, password="")  # or OpenSSL would prompt on the terminal
        except (OSError, ValueError) as error:
            raise _unreadable("client certificate", cert, error) from None
    return context


def _unreadable(what: str, path: Path, error: Exception) -> ConfigError:
    cause = "it is not unencrypted PEM" if isinstance(error, ssl.SSLError) else getattr(error, "strerror", error)
    return ConfigError(f"cannot use the {what} {os.fspath(path)}: {cause}", reason="unreadable_certificate")


class Channel:
    """What a socket has received, as plain bytes. With no `tls` it only buffers."""

    def __init__(self, tls: Tls | None) -> None:
        self._pieces: list[bytes] = []
        self._end: Failed | bool = False  # True is a clean end
        self._tls: ssl.SSLObject | None = None
        self.size = 0
        self.ready = tls is None
        if tls is not None:
            self._in, self._out = ssl.MemoryBIO(), ssl.MemoryBIO()
            context = tls.context()
            try:
                self._tls = context.wrap_bio(self._in, self._out, server_hostname=tls.server_name)
            except (ValueError, ssl.SSLError):
                raise TlsError("the host cannot be a TLS server name") from None
            self._advance(self._tls)

    @property
    def pending(self) -> bool:
        """Whether `take` has something to give or to raise."""
        return bool(self._pieces or self._end)

    def facts(self, address: str) -> Facts:
        if self._tls is None:
            return Facts(address)
        digest = hashlib.sha256(self._tls.getpeercert(binary_form=True) or b"").hexdigest()
        return Facts(address, self._tls.version(), f"sha256:{digest}")

    def receive(self, data: memoryview) -> None:
        if self._end:
            return
        if self._tls is None:
            self._pieces.append(bytes(data))
            self.size += len(data)
        else:
            self._in.write(data)
            self._advance(self._tls)

    def closed(self, *, reset: bool) -> None:
        if self._end:
            return
        if not self.ready:
            self._end = TlsError("the connection closed during the TLS handshake", retryable=True)
        elif reset:
            self._end = Truncated("the connection was reset")
        else:
            self._end = True if self._tls is None else Truncated("the connection closed with no TLS close_notify")

    def take(self) -> bytes:
        """Call when `pending`. What arrived comes first, and then how it ended."""
        if not self._pieces and isinstance(self._end, Failed):
            raise self._end
        data = b"".join(self._pieces)
        self._pieces.clear()
        self.size = 0
        return data

    def check_handshake(self) -> bool:
        if not self.ready and self._end:
            raise self._end if isinstance(self._end, Failed) else TlsError("the server ended the TLS handshake")
        return self.ready

    def seal(self, data: bytes = b"") -> bytes:
        """The bytes to put on the wire for `data`, after any that TLS itself wants sent."""
        if self._tls is None:
            return data
        if data:
            try:
                self._tls.write(data)
            except ssl.SSLError as error:
                raise _tls_error(error) from None
        return self._out.read()

    def _advance(self, tls: ssl.SSLObject) -> None:
        try:
            if not self.ready:
                tls.do_handshake()
                self.ready = True
            while self._in.pending:
                piece = tls.read(_RECORD)
                if not piece:
                    self._end = True
                    return
                self._pieces.append(piece)
                self.size += len(piece)
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLZeroReturnError:
            self._end = True
        except ssl.SSLError as error:
            self._end = _tls_error(error)


def _tls_error(error: ssl.SSLError) -> TlsError:
    if isinstance(error, ssl.SSLCertVerificationError):
        return TlsError(f"the certificate was not accepted: {error.verify_message}", reason="certificate_rejected")
    return TlsError(f"TLS failed: {(error.reason or 'unknown').lower().replace('_', ' ')}")
