"""The chunks of a batch's or a crawl's pages, as JSON lines."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing

import msgspec

from pinned_http import ConfigError

from ..files import replacing
from ..pages.document.reading import Method
from ..pages.markdown.chunk import Chunk
from ..pages.page import Page, chunks_of_page
from .line import Line
from .temporary_database import TemporaryDatabase

_LINE_START = b'{"format": 1, "id": '
FOR_CHUNKS = "url markdown method engine title metadata outline page_starts structured content_type".split()


def chunk_lines(items: Iterable[Line], max_length: int) -> Iterator[bytes]:
    """`items` are lines in the batch format. A page that several of them led to is given once."""
    with closing(TemporaryDatabase("CREATE TABLE ids (id TEXT PRIMARY KEY)")) as given:
        for item in items:
            for chunk in chunks_of_item(item, max_length):
                is_new = given.run("INSERT OR IGNORE INTO ids VALUES (?)", [chunk.id])
                if is_new:
                    line = {"format": 1, **msgspec.to_builtins(chunk), "truncated": item["page"]["truncated"]}
                    yield json.dumps(line).encode() + b"\n"


def chunks_of_item(item: Line, max_length: int) -> list[Chunk]:
    stored = item["page"]
    if not stored or stored["method"] == Method.DESCRIPTION:
        return []
    page = msgspec.convert({name: stored[name] for name in FOR_CHUNKS if name in stored}, Page)
    # Two URLs may look the same once they are scrubbed, and their chunks must not share an id.
    return chunks_of_page(page, max_length, salt=item.get("url_sha256", ""))


def require_replaceable(path: str, *others: str) -> None:
    """`others` are the files and folders that the same run writes."""
    if os.path.realpath(path) in map(os.path.realpath, others):
        raise ConfigError(f"{path} is where the pages go; name another file for the chunks")
    if os.path.isdir(path):
        raise ConfigError(f"{path} is a folder; name a file for the chunks")
    parent = os.path.dirname(os.path.abspath(path))
    if not os.path.isdir(parent) and parent not in map(os.path.abspath, others):
        raise ConfigError(f"cannot write {path}: its folder does not exist")
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(len(_LINE_START)) not in (b"", _LINE_START):
                raise ConfigError(f"{path} does not hold chunks, so it was left alone; name another")


def write_chunks(path: str, lines: Iterable[bytes]) -> None:
    # The unfinished file always has the same name, so the next run removes what a kill has left.
    with replacing(path, f".{os.path.basename(path)[:200]}.tmp") as file:
        file.writelines(lines)
