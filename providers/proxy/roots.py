"""Telling programs to trust the proxy's CA, besides all that each of them trusts already."""

import hashlib
import os
import re
import ssl
import struct
from base64 import b64decode
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding, pkcs12

from pinned_http.client.surface import ClientSettings

_BUNDLES = (
    "SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS PIP_CERT npm_config_cafile "
    "AWS_CA_BUNDLE CARGO_HTTP_CAINFO DENO_CERT"
).split()
_PEM = re.compile(rb"-----BEGIN CERTIFICATE-----([A-Za-z0-9+/=\s]+)-----END")
_JKS, _LARGEST = b"\xfe\xed\xfe\xed\0\0\0\2", 8 << 20


def trusting(
    certificate: bytes, settings: ClientSettings, environment: Mapping[str, str], folder: Path
) -> dict[str, str]:
    """Write the bundles into `folder`, and return the variables that name them."""
    system = ssl.get_default_verify_paths()  # which heeds SSL_CERT_FILE and SSL_CERT_DIR
    places = [
        system.cafile or "",
        *environment.get("SSL_CERT_DIR", "" if system.cafile else system.capath or "").split(os.pathsep),
    ]
    places += [os.fspath(each) for each in settings.roots if os.path.isdir(each)]
    usual = [*_in_pem(certificate), *settings.tls_context()().get_ca_certs(binary_form=True), *_roots_at(places)]
    (shared := folder / "roots.pem").write_text(_bundle(usual))
    variables = {}
    for name in _BUNDLES:
        variables[name] = str(shared)
        if own := _roots_at([environment.get(name) or environment.get(name.upper(), "")]):
            (path := folder / f"{name}.pem").write_text(_bundle([*usual, *own]))
            variables[name] = str(path)
    variables |= {"NPM_CONFIG_CAFILE": variables["npm_config_cafile"]} if "NPM_CONFIG_CAFILE" in environment else {}
    settings_of_wget = _content(environment.get("SYSTEM_WGETRC", "/etc/wgetrc"))
    named = re.findall(rb"(?im)^\s*ca[_-]?certificate\s*=\s*(.*\S)", settings_of_wget)
    (for_wget := folder / "wget.pem").write_text(_bundle([*usual, *_roots_at(map(os.fsdecode, named))]))
    (folder / "wgetrc").write_bytes(b"%b\nca_certificate = %b\n" % (settings_of_wget, os.fsencode(for_wget)))
    java = environment.get("JAVA_TOOL_OPTIONS", "")
    options = {
        name: value for name, _, value in re.findall(r"""-Djavax\.net\.ssl\.(\w+)=(["']?)(.*?)\2(?:\s|$)""", java)
    }
    password = options.get("trustStorePassword", "changeit")
    (folder / "roots.jks").write_bytes(_java_store(usual, _content(options.get("trustStore", "")), password))
    java += f' "-Djavax.net.ssl.trustStore={folder / "roots.jks"}" -Djavax.net.ssl.trustStoreType=JKS'
    return variables | {"SYSTEM_WGETRC": str(folder / "wgetrc"), "JAVA_TOOL_OPTIONS": java.strip()}


def _content(path: str) -> bytes:
    with suppress(OSError):
        return Path(path).read_bytes() if os.path.isfile(path) and os.path.getsize(path) < _LARGEST else b""
    return b""


def _roots_at(paths: Iterable[str]) -> list[bytes]:
    """Only certificates are taken, and not a key that shares their file."""
    files = [
        each
        for path in filter(None, paths)
        for each in (map(str, Path(path).glob("*")) if os.path.isdir(path) else [path])
    ]
    return [root for file in dict.fromkeys(map(os.path.realpath, files)) for root in _in_pem(_content(file))]


def _in_pem(text: bytes) -> list[bytes]:
    return [b64decode(body + b"==") for body in _PEM.findall(text) if len(b"".join(body.split())) % 4 == 0]


def _bundle(roots: list[bytes]) -> str:
    return "".join(map(ssl.DER_cert_to_PEM_cert, dict.fromkeys(roots)))


def _java_store(roots: list[bytes], own: bytes, password: str) -> bytes:
    """In the JKS format: a count, the entries, and a digest of those with the password. `own` is a store to add to."""
    count, entries = (int.from_bytes(own[8:12]), own[12:-20]) if own.startswith(_JKS) else (0, b"")
    with suppress(ValueError):
        others = pkcs12.load_pkcs12(own, password.encode()).additional_certs if own and not count else []
        roots = [*roots, *(each.certificate.public_bytes(Encoding.DER) for each in others)]
    for number, root in enumerate(unique := dict.fromkeys(roots)):
        entries += struct.pack(">IH16sQH5sI", 2, 16, b"pinned-http-%04d" % number, 0, 5, b"X.509", len(root)) + root
    store = _JKS + (count + len(unique)).to_bytes(4) + entries
    return store + hashlib.sha1(password.encode("utf-16-be") + b"Mighty Aphrodite" + store).digest()
