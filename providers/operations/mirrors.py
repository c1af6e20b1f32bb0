"""`find_passages`: searching a mirror. The operator names the folder, and run input never does."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar

import msgspec

from pinned_http import ConfigError, Failed, Refused

from ..fetch.calls import Call
from ..pages.markdown.chunk import Chunk
from ..pages.site.searchable import Searchable
from ..reader.reader import Reader
from .inputs import Input

T = TypeVar("T")


class PassagesInput(Input):
    words: Annotated[str, msgspec.Meta(max_length=1000)]
    limit: Annotated[int, msgspec.Meta(ge=1, le=50)] = 5


class PassagesOutput(msgspec.Struct):
    passages: list[Chunk]


def mirror_of(call: Call) -> Searchable | None:
    return call.mirror if isinstance(call.mirror, Searchable) else None


async def searched(call: Call, search: Callable[[], T]) -> T:
    """The folder's path is for the operator, and not for a model."""
    try:
        return await call.runtime.driver.offload(search)
    except ConfigError as error:
        raise Failed("the mirror cannot be read", reason="mirror_unreadable").advise(error.message) from None


def shown(call: Call, chunks: list[Chunk]) -> list[Chunk]:
    """The folder may have been filled before one of this session's secrets was named."""
    return msgspec.convert(call.secrets.json(msgspec.to_builtins(chunks), call.deadline), list[Chunk])


async def find_passages(_reader: Reader, call: Call, given: PassagesInput) -> PassagesOutput:
    mirror = mirror_of(call)
    if mirror is None:
        raise Refused("there is no mirror to search", reason="no_mirror").advise("give run a mirror, or use --mirror")
    return PassagesOutput(shown(call, await searched(call, partial(mirror.find, given.words, given.limit))))
