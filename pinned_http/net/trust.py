"""Whom TLS trusts, and who we say that we are. Verification cannot be turned off."""

import os
import re
import ssl
from collections.abc import Callable
from functools import cache

from ..errors import ConfigError

Path = str | os.PathLike[str]
Root = Path | bytes  # bytes are certificates in DER, one after another
ClientCert = Path | tuple[Path, Path | None] | tuple[Path, Path | None, str]  # a certificate, its key, its password
ContextSource = Callable[[], ssl.SSLContext]

CERTIFI, SYSTEM = "certifi", "system"
_NEEDS_PASSWORD = "it is encrypted; give client_cert=(certificate, key, password)"
_CERTIFICATE_FILE = re.compile(r"(?i)^[^.].*\.(pem|crt|cer|der|\d+)$")


def context_source(trust: tuple[Root, ...], client_cert: ClientCert | None) -> ContextSource:
    """Files that a caller names are read now, so that a bad one is reported now."""
    if not trust and client_cert is None:
        return _default_context
    context = _context(trust, client_cert)
    return lambda: context


@cache
def _default_context() -> ssl.SSLContext:
    return _context((), None)


def _context(trust: tuple[Root, ...], client_cert: ClientCert | None) -> ssl.SSLContext:
    # Not `create_default_context`: it reads roots and a key log from the environment.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.hostname_checks_common_name = False  # a CA's name constraints may not bind that field
    context.options |= ssl.OP_NO_RENEGOTIATION
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # an intermediate CA may be named as a root
    context.set_alpn_protocols(["http/1.1"])
    for root in trust or (CERTIFI,):
        if isinstance(root, bytes):
            context.load_verify_locations(cadata=root)
        elif root == SYSTEM:
            context.load_default_certs()
        elif root == CERTIFI:
            _load_roots(context, _certifi_file())
        elif os.path.isdir(root):
            names = filter(_CERTIFICATE_FILE.search, sorted(os.listdir(root)))
            # Such a folder often holds keys and dead links too.
            if not sum(_load_roots(context, os.path.join(root, name), must=False) for name in names):
                raise _unreadable(
                    "CA folder", root, "it holds no certificate that can be read, in a .pem, .crt or .cer file"
                )
        else:
            _load_roots(context, root)
    if client_cert is not None:
        _load_identity(context, *(client_cert if isinstance(client_cert, tuple) else (client_cert,)))
    return context


def _certifi_file() -> str:
    try:
        import certifi

        return certifi.where()
    except OSError as error:  # out of descriptors, on the first https request
        raise _unreadable("CA file", CERTIFI, _cause(error, "")) from None


def _load_roots(context: ssl.SSLContext, path: Path, *, must: bool = True) -> bool:
    cause = "it holds no PEM or DER certificate"
    try:
        with open(path, "rb") as file:
            start = file.peek()  # a pipe can be read only once
            der = file.read() if start.startswith(b"\x30\x82") else None  # as Windows exports them
        if der or b"BEGIN CERTIFICATE" in start:
            cause = "a certificate in it is damaged, and so none of it can be loaded"
        context.load_verify_locations(None if der else path, cadata=der)
    except (OSError, ValueError) as error:
        if must:
            raise _unreadable("CA file", path, _cause(error, cause)) from None
        return False
    return True


def _load_identity(context: ssl.SSLContext, cert: Path, key: Path | None = None, password: str = "") -> None:
    for what, path in (("client certificate", cert), ("client key", key or cert)):
        try:
            open(path, "rb").close()
        except (OSError, ValueError) as error:
            raise _unreadable(what, path, _cause(error, "")) from None
    asked = []
    try:
        context.load_cert_chain(cert, key, lambda: asked.append(True) or password)  # type: ignore[func-returns-value]
    except (OSError, ValueError) as error:
        if isinstance(error, ssl.SSLError) and error.reason == "KEY_VALUES_MISMATCH":
            raise _unreadable("client key", key or cert, "it is not the key of that certificate") from None
        if asked:
            why = "its password is wrong" if password else _NEEDS_PASSWORD
            raise _unreadable("client key", key or cert, why) from None
        raise _unreadable("client certificate", cert, "it and its key must both be there, as PEM") from None


def _cause(error: Exception, bad_content: str) -> str:
    from_the_system = error.strerror if isinstance(error, OSError) and not isinstance(error, ssl.SSLError) else None
    return from_the_system or bad_content


def _unreadable(what: str, path: Path, cause: str) -> ConfigError:
    return ConfigError(f"cannot use the {what} {os.fspath(path)}: {cause}", reason="unreadable_certificate")
