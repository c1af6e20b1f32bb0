"""Our errors as the classes that requests' own adapter raises."""

from requests import exceptions as theirs

from pinned_http import Error, TlsError

from ..bridge.failures import Classes, Failure

_BEFORE_THE_BODY: dict[Failure | str, Classes] = {
    Failure.CONNECT_TIMEOUT: (theirs.ConnectTimeout,), Failure.READ_TIMEOUT: (theirs.ReadTimeout,),
    Failure.WRITE_TIMEOUT: (theirs.ConnectionError, theirs.ReadTimeout), Failure.PROXY: (theirs.ProxyError,),
    "invalid_url": (theirs.ConnectionError, theirs.InvalidURL),
    **dict.fromkeys(("invalid_header", "ambiguous_framing"), (theirs.ConnectionError, theirs.InvalidHeader)),
}  # fmt: skip
_IN_THE_BODY: dict[Failure, Classes] = {
    Failure.READ_TIMEOUT: (theirs.ConnectionError, theirs.ReadTimeout),
    Failure.UNDECODABLE: (theirs.ContentDecodingError,),
    **dict.fromkeys((Failure.MALFORMED, Failure.CLOSED, Failure.RESET), (theirs.ChunkedEncodingError,)),
}


def before_the_body(error: Error) -> Classes:
    usual = (theirs.SSLError if isinstance(error, TlsError) else theirs.ConnectionError,)
    return _BEFORE_THE_BODY.get(error.reason) or _BEFORE_THE_BODY.get(Failure.of(error), usual)


def in_the_body(error: Error) -> Classes:
    return _IN_THE_BODY.get(Failure.of(error)) or before_the_body(error)
