"""The part of an index's line that is in the batch format."""

from dataclasses import dataclass

import msgspec

from pinned_http import Error

from ...pages.page import Page
from ...rules.aliases import without_tokens
from ...rules.secrets import Secrets
from ..item import item_for, key_for
from ..line import Line


class StoredVerdict(msgspec.Struct, frozen=True):
    evidence: tuple[str, ...] = ()


class StoredPage(msgspec.Struct, frozen=True, kw_only=True):
    """The fields of a stored `Page` that a mirror reads. They are scrubbed."""

    url: str
    markdown: str
    method: str
    engine: str
    title: str | None = None
    truncated: bool = False
    unread_styles: tuple[str, ...] | None = None  # None if its release applied no linked sheet
    verdict: StoredVerdict = StoredVerdict()
    body_sha256: str | None = None
    etag: str | None = None
    last_modified: str | None = None

    def differs_from(self, page: Page) -> bool:
        """A new session id or tracking parameter in a link is no difference."""
        if (self.title, self.truncated) != (page.title, page.truncated):
            return True
        return without_tokens(self.markdown) != without_tokens(page.markdown)


@dataclass(frozen=True, slots=True, repr=False)
class StoredItem:
    url: str  # as it is shown
    url_sha256: str | None
    status: str
    page: StoredPage | None
    json: Line  # all of it, so that it is written back as it was, whichever release wrote it

    @classmethod
    def from_json(cls, json: Line) -> "StoredItem":
        page = msgspec.convert(json.get("page"), StoredPage | None)
        return cls(json["url"], json.get("url_sha256"), json["status"], page, json)

    @classmethod
    def of_page(cls, url: str, page: Page, secrets: Secrets) -> "StoredItem":
        return cls.from_json(item_for(0, url, secrets, page, None).to_dict())

    @classmethod
    def of_error(cls, url: str, error: Error, secrets: Secrets) -> "StoredItem":
        return cls.from_json(item_for(0, url, secrets, None, error).to_dict())

    @property
    def key(self) -> str:
        return str(self.url_sha256 or key_for(self.url))

    def with_error(self, error: Error, secrets: Secrets) -> "StoredItem":
        """Return it with an error in place of its page. It keeps its key, for which the real URL is not needed."""
        return StoredItem.from_json({**self.json, **StoredItem.of_error(self.url, error, secrets).json})

    def with_file_of(self, old: "StoredItem") -> "StoredItem":
        """For a page that has not changed. Its file stays as it is, so the line must keep what is in that."""
        page = dict(self.json["page"])
        old_page = old.json["page"]
        kept = ["body_sha256", "byte_count"]
        if page["markdown"] != old_page["markdown"]:  # only in the tokens of its links
            kept += ["markdown", "outline", "links"]
        for name in kept:
            page[name] = old_page[name]
        return StoredItem.from_json({**self.json, "page": page})
