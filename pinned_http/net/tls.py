"""The TLS record layer, which both socket drivers and the upstream proxy's tunnel share.

TLS runs over memory buffers because that is how a clean end is told from a cut: asyncio's own TLS hides the difference.
"""

import hashlib
import ssl

from ..errors import Cut, Failed, TlsError, truncated_by
from .seam import Facts, Tls

_RECORD = 16 * 1024

_NEEDS_TRUST = "if it is yours, or that of a proxy which inspects TLS, add it with trust="
_UNKNOWN_ISSUER = f"the server sends an incomplete chain, or its CA is not trusted; {_NEEDS_TRUST}"
_BY_VERIFY_CODE = {
    2: _UNKNOWN_ISSUER, 20: _UNKNOWN_ISSUER, 21: _UNKNOWN_ISSUER,
    18: f"nobody vouches for it; {_NEEDS_TRUST}", 19: f"its CA is not trusted; {_NEEDS_TRUST}",
    9: "check this machine's clock",
}  # fmt: skip
_BY_REASON = {
    "HANDSHAKE_FAILURE": "the likely cause is no shared cipher, or that the server wants a client certificate",
    "INSUFFICIENT_SECURITY": "there is no shared cipher",
    "PROTOCOL_VERSION": "the server does not speak TLS 1.2 or later",
    "UNSUPPORTED_PROTOCOL": "the server does not speak TLS 1.2 or later",
    "WRONG_VERSION_NUMBER": "this port may serve plain http",
    "RECORD_LAYER_FAILURE": "this port may serve plain http",
    "CERTIFICATE_REQUIRED": "the server wants a client certificate; set client_cert= and client_cert_hosts=",
    "UNKNOWN_CA": "the server does not trust the client certificate",
    "UNRECOGNIZED_NAME": "the server has no certificate for this name",
}


class Channel:
    """A channel turns what a socket has received into plain bytes. With no `tls` it only buffers."""

    def __init__(self, tls: Tls | None) -> None:
        self._pieces: list[bytes] = []
        self._end: Failed | bool = False  # True is a clean end
        self._tls: ssl.SSLObject | None = None
        self.size = 0
        self.ready = self.plain = tls is None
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
        """Say whether `take` has something to give or to raise."""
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
            self._end = truncated_by(Cut.RESET)
        else:  # anyone on the path can close a TCP connection, so under TLS only close_notify is a clean end
            self._end = True if self._tls is None else truncated_by(Cut.NO_CLOSE_NOTIFY)

    def take(self) -> bytes:
        """Call this when `pending` is true. What arrived comes first, and then how it ended."""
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
        """Return the bytes to put on the wire for `data`, after any that TLS itself wants sent."""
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
        what = f"the certificate was not accepted: {error.verify_message}"
        return TlsError(
            "; ".join(filter(None, [what, _BY_VERIFY_CODE.get(error.verify_code)])), reason="certificate_rejected"
        )
    reason = error.reason or "unknown"
    causes = [cause for ending, cause in _BY_REASON.items() if reason.endswith(ending)]
    return TlsError("; ".join([f"TLS failed: {reason.lower().replace('_', ' ')}", *causes]))
