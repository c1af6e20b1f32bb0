"""How much of a long text a tool gives at once, and what it keeps so that reading on fetches nothing."""

from collections.abc import Awaitable, Callable, Hashable
from typing import Annotated, NamedTuple, TypeVar

import msgspec

from ..fetch.calls import Call
from ..pages.markdown.excerpts import Excerpts
from ..pages.markdown.scanner import FEW_STEPS
from ..pages.markdown.splitter import cut_between_blocks
from ..reader.reader import Reader
from ..rules.routes import without_anchor
from .inputs import Input

T = TypeVar("T")

MAX_CHARACTERS = 100_000
KEEP_SECONDS = 300
MAX_URL = 2000

Index = Annotated[int, msgspec.Meta(ge=0)]
Length = Annotated[int, msgspec.Meta(ge=1, le=999_999)]


class UrlInput(Input):
    url: str
    start_index: Index = 0
    max_length: Length | None = None
    whole_blocks: bool = False


class Part(msgspec.Struct, kw_only=True, omit_defaults=True):
    """`truncated` with no `next_start_index` means that the rest was never read."""

    url: str
    status: int
    truncated: bool
    next_start_index: int | None
    total_length: int | None = None  # if this is not all of it
    notice: str | None = None


class Slice(NamedTuple):
    text: str
    following: int | None
    total: int | None
    notice: str | None


def slice_of(
    text: str, given: UrlInput, default: int, start: int = 0, end: int | None = None, *, is_data: bool
) -> Slice:
    """Data is only cut. A part of Markdown is made to stand alone, so that the cut brings nothing to life."""
    start, end = max(start, given.start_index), len(text) if end is None else end
    limit = min(given.max_length or default, MAX_CHARACTERS)
    stop = min(start + limit, end)
    if stop < end and given.whole_blocks:
        stop = cut_between_blocks(text, start, stop)
    part, stop = Excerpts(text, FEW_STEPS, is_data=is_data).part(start, stop, limit)
    notice = f"start_index {start} is past the end, which is at {end}" if start and start >= end else None
    return Slice(part, stop if stop < end else None, len(text) if start or stop < len(text) else None, notice)


async def kept(
    reader: Reader, call: Call, url: str, how: Hashable, reading_on: bool, fetch: Callable[[], Awaitable[T]]
) -> T:
    """A call that starts at the top always fetches, so that asking again shows what has changed."""
    key = without_anchor(call.parse(url).href), how, call.max_bytes
    return await reader.kept.get(call, key, fetch, lambda _: KEEP_SECONDS, afresh=not reading_on)
