"""Our errors as the classes that requests' own adapter raises."""

from requests import exceptions as theirs

import pinned_http as ours


def before_the_body(error: ours.Error) -> tuple[type[Exception], ...]:
    if isinstance(error, ours.Timeout):
        if error.uploading:
            return theirs.ConnectionError, theirs.ReadTimeout
        return (theirs.ReadTimeout if error.sent else theirs.ConnectTimeout,)
    if isinstance(error, ours.TlsError):
        return (theirs.SSLError,)
    if error.reason.startswith("proxy_"):
        return (theirs.ProxyError,)
    if error.reason in ("invalid_header", "ambiguous_framing"):
        return theirs.ConnectionError, theirs.InvalidHeader
    return (theirs.ConnectionError, theirs.InvalidURL) if error.reason == "invalid_url" else (theirs.ConnectionError,)


def in_the_body(error: ours.Error) -> tuple[type[Exception], ...]:
    if isinstance(error, ours.Timeout):
        return theirs.ConnectionError, theirs.ReadTimeout
    if isinstance(error, ours.DecodingError):
        return (theirs.ContentDecodingError,)
    if isinstance(error, ours.Truncated | ours.ProtocolError):
        return (theirs.ChunkedEncodingError,)
    return before_the_body(error)
