"""What was retrieved, exactly, apart from what was derived from it."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Literal

import msgspec

from pinned_http import Refused

from ..pages.document.media import text_of
from ..rules.digests import digest
from ..rules.secrets import Secrets

_KEPT_HEADERS = ("content-type", "content-length", "content-encoding", "last-modified", "etag")


class Retrieved(msgspec.Struct, frozen=True):
    url: str
    final_url: str
    status_code: int
    headers: dict[str, str]
    byte_count: int
    body_sha256: str
    body_base64: str
    source: str
    renderer: str | None = None

    @classmethod
    def of(cls, url: str, final: str, status: int, headers: Mapping[str, str], body: bytes, source: str) -> "Retrieved":
        kept = {name: headers[name] for name in _KEPT_HEADERS if name in headers}
        return cls(url, final, status, kept, len(body), digest(body), b64encode(body).decode(), source)

    @property
    def body(self) -> bytes:
        return b64decode(self.body_base64, validate=True)


class FixedMetadata(msgspec.Struct, frozen=True):
    """The five keys that web.fetch always has. Its contract allows further keys here, and nowhere else."""

    title: str | None = None
    author: str | None = None
    published: str | None = None
    sitename: str | None = None
    language: str | None = None
    unread_styles: tuple[str, ...] | msgspec.UnsetType = msgspec.UNSET  # only if there are any


class Derived(msgspec.Struct, frozen=True):
    kind: Literal["markdown", "verbatim", "none"]
    engine: str | None = None
    text: str | None = None
    metadata: FixedMetadata = FixedMetadata()


def refuse_echo(secrets: Secrets, origin: str, content_type: str, *bodies: bytes, derived: str = "") -> None:
    """A receipt cannot alter a body, so one that holds a credential is not given at all."""
    if not secrets:
        return
    texts = [derived, text_of(content_type, bodies[-1]), *(body.decode("latin-1") for body in set(bodies))]
    if any(map(secrets.finds, texts)):
        remedy = "use read, which scrubs the text; or, if the header is no secret, name it in forward_headers"
        raise Refused("the reply repeats a credential", reason="credential_echoed").advise(remedy).at(origin)
