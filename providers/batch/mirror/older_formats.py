"""Reading the folders that release 0.2.0 wrote."""

from pinned_http import URL

from ...rules.bounds import as_listed
from ...rules.secrets import REDACTED
from ..item import key_for
from ..line import Line
from .index_entry import IndexEntry
from .stored_item import StoredItem


def entry_of(line: Line) -> IndexEntry:
    """Return a line of any release as an entry of this one."""
    entry = IndexEntry.from_line(line)
    if "depth" in line["crawl"]:  # 0.2.0 did not store it
        return entry
    return _upgraded(entry)


def is_a_second_line(entry: IndexEntry, file_of_first: str | None) -> bool:
    """0.2.0 could have two lines for one page. The one that names the file counts."""
    return entry.facts.file is None and file_of_first is not None


def has_a_depth(entry: IndexEntry) -> bool:
    """0.2.0 stored neither a depth nor a digest of the options, so its entries have only the default depth."""
    return bool(entry.facts.options_digest)


def possible_contents(entry: IndexEntry) -> list[bytes]:
    """Return all that a crawl may have written for this entry. 0.2.0 spelled a scrubbed URL another way."""
    spellings = {entry.item.url, entry.item.url.replace(REDACTED, "redacted")}
    return list({entry.content(url, inert=inert) for url in spellings for inert in (True, False)})


def former_key(entry: IndexEntry) -> str | None:
    """Return the key that 0.2.0 had for this page, if it differs. It knew a URL with a secret by its scrubbed form."""
    if REDACTED not in entry.item.url:
        return None
    return key_for(entry.item.url)


def _upgraded(entry: IndexEntry) -> IndexEntry:
    """0.2.0 had a line for each URL that it asked for, and not for the page that the URL led to."""
    asked = entry.item.url
    final = asked
    if entry.facts.file:
        final = entry.page.url

    json = dict(entry.item.json)
    if REDACTED in final:
        json["url"] = final.partition("#")[0]
        return IndexEntry(StoredItem.from_json(json), entry.facts).with_facts(links=(), partial=True)

    url = str(as_listed(URL.parse(final)))
    json["url"] = url
    json.pop("url_sha256", None)
    aliases: tuple[str, ...] = ()
    if asked != url:
        aliases = (asked,)
    return IndexEntry(StoredItem.from_json(json), entry.facts).with_facts(own_url=url, aliases=aliases)
