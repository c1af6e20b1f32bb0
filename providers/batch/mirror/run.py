"""What the parts of a mirror share, during one crawl of the site."""

from dataclasses import dataclass

from pinned_http import URL

from ...rules.bounds import Bounds
from ..crawl.traversal import Traversal
from ..item import key_for
from .file_names import file_name, short_file_name
from .folder import Folder
from .index_entry import IndexEntry
from .report import Listener


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Run:
    folder: Folder
    traversal: Traversal
    listener: Listener
    given_bounds: Bounds  # as they were before the start URL's redirects moved them
    start_key: str  # of the URL that the crawl was given
    options_digest: str
    is_catching_up: bool  # it fetches only what a killed run did not come to, and another run follows

    def saved_at(self, url: URL) -> IndexEntry | None:
        return self.folder.saved(key_for(str(url)))

    def last_page_of(self, url: URL) -> tuple[IndexEntry | None, URL | None]:
        """Return the saved page that this URL gave last time, and that page's own URL."""
        key = key_for(str(url))
        saved = self.folder.saved(key)
        if saved is not None:
            return saved, url
        saved = self.folder.saved_by_alias(key)
        if saved is None:
            return None, None
        return saved, saved.real_url(url)

    def url_of(self, saved: IndexEntry) -> URL | None:
        return saved.real_url(self.traversal.bounds.start) or saved.real_url(self.given_bounds.start)

    def file_for(self, url: URL) -> str:
        name = file_name(url, self.traversal.secrets.concealed_in(url))
        return name if self.folder.has_room_for(name) else short_file_name(name)
