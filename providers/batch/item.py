"""What a batch gives for one URL, and how that URL is shown and recognised again."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pinned_http import URL, Error, Refused

from ..pages.page import Page
from ..rules.as_json import AsJson
from ..rules.digests import digest
from ..rules.secrets import Secrets


@dataclass(frozen=True, slots=True)
class BatchItem:
    """`index` is the URL's place in the input. One of `page` and `error` is set.

    A challenge, a cut reply and a page with no content are errors.
    """

    index: int
    url: str
    page: Page | None = None
    error: Annotated[Error | None, AsJson()] = None
    url_sha256: str | None = field(default=None, kw_only=True, repr=False)  # of the real URL, if `url` is scrubbed
    status: Literal["ok", "refused", "error"] = field(default="ok", kw_only=True, repr=False)  # set from `error`

    def __post_init__(self) -> None:
        if self.error is None:
            status = "ok"
        elif isinstance(self.error, Refused):
            status = "refused"
        else:
            status = "error"
        object.__setattr__(self, "status", status)

    def to_dict(self) -> dict[str, Any]:
        """Return it as JSON data, as a line of a batch file has it."""
        line: dict[str, Any] = {
            "format": 1,
            "url": self.url,
            "status": self.status,
            "page": self.page and self.page.to_dict(),
            "refusal": None,
            "error": None,
        }
        if isinstance(self.error, Refused):
            line["refusal"] = self.error.to_dict()
        elif self.error is not None:
            line["error"] = self.error.to_dict()
        if self.url_sha256:
            line["url_sha256"] = self.url_sha256
        return line


def item_for(index: int, given: str, secrets: Secrets, page: Page | None, error: Error | None) -> BatchItem:
    url = shown(secrets, given)
    if url == _without_userinfo(given):
        return BatchItem(index, url, page, error)
    return BatchItem(index, url, page, error, url_sha256=key_for(given))


def shown(secrets: Secrets, given: str) -> str:
    """Return the URL as it was given, less any credential."""
    with suppress(Refused):
        secrets = secrets.plus_userinfo(URL.parse(given))
    return secrets.url(_without_userinfo(given))


def key_for(given: str) -> str:
    """Return what a URL's line is known by, however it was spelled. Scrubbing can make two URLs look the same."""
    try:
        return digest(str(URL.parse(given)).encode())
    except Refused:
        return digest(_without_userinfo(given).encode())


def _without_userinfo(given: str) -> str:
    """Where it is no URL, whatever stands before an @ may be a credential."""
    try:
        url = URL.parse(given)
        text = str(url) if "@" in given else given
    except Refused:
        text = re.sub(r"(?s)^(\w+://)?.*@", r"\1", given)
    return text.encode(errors="replace").decode()
