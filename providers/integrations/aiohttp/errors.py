"""Our errors as the classes that aiohttp's own connector raises."""

import aiohttp

from pinned_http import Error

from ..bridge.failures import Classes, Failure, RaisingAs

_BEFORE_THE_BODY: dict[Failure | str, Classes] = {
    Failure.CONNECT_TIMEOUT: (aiohttp.ConnectionTimeoutError,), Failure.READ_TIMEOUT: (aiohttp.SocketTimeoutError,),
    Failure.WRITE_TIMEOUT: (aiohttp.SocketTimeoutError,), Failure.PROXY: (aiohttp.ClientProxyConnectionError,),
    Failure.TLS: (aiohttp.ClientSSLError,), Failure.MALFORMED: (aiohttp.ClientResponseError,),
    Failure.CLOSED: (aiohttp.ServerDisconnectedError,), Failure.RESET: (aiohttp.ClientOSError,),
    Failure.BAD_URL: (aiohttp.ClientConnectorError, aiohttp.InvalidURL),
    **dict.fromkeys(("resolve_failed", "resolver_failed"), (aiohttp.ClientConnectorDNSError,)),
    "certificate_rejected": (aiohttp.ClientConnectorCertificateError,),
}  # fmt: skip


def raising(request: aiohttp.ClientRequest, *, in_the_body: bool = False) -> RaisingAs:
    """With the attributes that those classes are known for."""
    cause = OSError()
    return RaisingAs(
        _in_the_body if in_the_body else _before_the_body, _conn_key=request.connection_key, _os_error=cause,
        _certificate_error=cause, _url=request.url, _description=None, request_info=request.request_info, status=400,
        headers=None, history=(),
    )  # fmt: skip


def _before_the_body(error: Error) -> Classes:
    usual = (aiohttp.ClientConnectionError if error.sent else aiohttp.ClientConnectorError,)
    return _BEFORE_THE_BODY.get(error.reason) or _BEFORE_THE_BODY.get(Failure.of(error), usual)


def _in_the_body(error: Error) -> Classes:
    return (aiohttp.SocketTimeoutError if Failure.of(error) is Failure.READ_TIMEOUT else aiohttp.ClientPayloadError,)
