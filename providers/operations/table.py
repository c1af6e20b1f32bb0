"""`run`: an operation's name and input to a `Result`. A refusal or a failure is a result too."""

from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from pinned_http import Error, Refused

from ..fetch.calls import Call, CallOptions, Runtime
from ..pages.site.searchable import Searchable
from ..reader.reader import Reader
from ..search import pagination
from ..search.types import SearchResults
from . import agent_tools, find_pages, mirrors, page_tools, web_extract, web_fetch
from .inputs import Input, closed
from .parts import UrlInput
from .results import Result

OPERATIONS: dict[str, tuple[type[msgspec.Struct], Callable[[Reader, Call, Any], Awaitable[msgspec.Struct]]]] = {
    "web.fetch": (web_fetch.FetchInput, web_fetch.fetch),
    "web.extract": (web_extract.ExtractInput, web_extract.extract),
    "search.web": (pagination.SearchInput, lambda _, call, given: pagination.search(call, given)),
    "get": (UrlInput, agent_tools.get),
    "request": (agent_tools.RequestInput, agent_tools.request),
    "read_page": (page_tools.PageInput, page_tools.read_page),
    "find_pages": (find_pages.FindInput, find_pages.find_pages),
    "find_passages": (mirrors.PassagesInput, mirrors.find_passages),
    "search": (agent_tools.QueryInput, agent_tools.search),
    "allowed_hosts": (Input, agent_tools.allowed_hosts),
    "fetch": (page_tools.FetchInput, page_tools.fetch),
}


class RunOptions(CallOptions, total=False):
    max_bytes: int | None
    mirror: Searchable | None


async def run(runtime: Runtime, reader: Reader, operation: str, fields: object, options: RunOptions) -> Result:
    call = runtime.call(options)
    call.max_bytes, call.mirror = options.get("max_bytes"), options.get("mirror")
    name = operation if isinstance(operation, str) and operation in OPERATIONS else call.secrets.json(operation)
    try:
        return await result_of(call, reader, operation, fields)
    except Refused as error:
        return Result(operation=name, trace=call.trace(), refusal=_plain(error.to_dict()))
    except Error as error:
        return Result(operation=name, trace=call.trace(), error=_plain(error.to_dict()))


async def result_of(call: Call, reader: Reader, operation: str, fields: object) -> Result:
    """Return an ok result, or raise."""
    call.from_run_input = True
    async with call:
        if not isinstance(operation, str) or operation not in OPERATIONS:
            raise Refused(f"no such operation; there are {', '.join(OPERATIONS)}", reason="unknown_operation")
        shape, perform = OPERATIONS[operation]
        given = closed({} if fields is None else fields, shape)
        _require_unbound(call.runtime)
        output = _plain(await perform(reader, call, given))
    identity = "search.response" if operation == "search.web" else None
    identity = given.logical_source if isinstance(given, web_fetch.FetchInput) else identity
    return Result(operation=operation, trace=call.trace(), output=output, source_identity=identity)


async def search(
    runtime: Runtime, query: str, limit: int, max_age_hours: float | None, language: str, options: CallOptions
) -> SearchResults:
    async with runtime.call(options) as call:
        _require_unbound(runtime)
        fields = {"query": query, "limit": limit, "max_age_hours": max_age_hours, "language": language}
        given = {name: value for name, value in fields.items() if value is not None}
        if max_age_hours != max_age_hours:  # JSON would turn it into null, which is no limit
            raise Refused("invalid input: max_age_hours is not a number", reason="invalid_input")
        return (await pagination.search(call, closed(given, pagination.SearchInput))).derived


def _require_unbound(runtime: Runtime) -> None:
    if runtime.settings.endpoint is not None:
        remedy = "run operations and searches on a session with no endpoint"
        message = "a session that is bound to an endpoint takes no run input, and reaches no other origin"
        raise Refused(message, reason="endpoint_session").advise(remedy)


def _plain(value: object) -> Any:
    """As it would be after a trip through JSON: lists, dictionaries and plain strings."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=str))
