"""`run`: an operation's name and input to a `Result`. A refusal or a failure is a result too."""

from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from pinned_http import Deadline, Error, Refused

from ..fetch.chain import Fetcher
from ..fetch.events import Call
from ..search import pagination as searching
from ..search.types import SearchResults
from . import agent_tools, web_extract, web_fetch
from .inputs import Input, closed
from .results import Result

OPERATIONS: dict[str, tuple[type[msgspec.Struct], Callable[[Fetcher, Call, Any], Awaitable[msgspec.Struct]]]] = {
    "web.fetch": (web_fetch.FetchInput, web_fetch.fetch),
    "web.extract": (web_extract.ExtractInput, web_extract.extract),
    "search.web": (searching.SearchInput, searching.search),
    "get": (agent_tools.UrlInput, agent_tools.get),
    "request": (agent_tools.RequestInput, agent_tools.request),
    "read_page": (agent_tools.UrlInput, agent_tools.read_page),
    "search": (agent_tools.QueryInput, agent_tools.search),
    "allowed_hosts": (Input, agent_tools.allowed_hosts),
    "fetch": (agent_tools.FetchInput, agent_tools.fetch),
}


async def run(fetcher: Fetcher, operation: str, fields: object, timeout: float | Deadline | None) -> Result:
    call = fetcher.call(timeout)
    try:
        with call:
            if operation not in OPERATIONS:
                raise Refused(f"no such operation; there are {', '.join(OPERATIONS)}", reason="unknown_operation")
            shape, perform = OPERATIONS[operation]
            given = closed({} if fields is None else fields, shape)
            output = _plain(await perform(fetcher, call, given))
    except Refused as error:
        return Result(operation=operation, trace=call.trace(), refusal=_plain(error.to_dict()))
    except Error as error:
        return Result(operation=operation, trace=call.trace(), error=_plain(error.to_dict()))
    identity = "search.response" if operation == "search.web" else getattr(given, "logical_source", None)
    return Result(operation=operation, trace=call.trace(), output=output, source_identity=identity)


async def search(fetcher: Fetcher, timeout: float | Deadline | None, /, **fields: object) -> SearchResults:
    with fetcher.call(timeout) as call:
        return (await searching.search(fetcher, call, closed(fields, searching.SearchInput))).derived


def _plain(value: object) -> Any:
    """As it would be after a trip through JSON: lists, dictionaries and plain strings."""
    return msgspec.json.decode(msgspec.json.encode(value))
