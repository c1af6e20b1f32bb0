"""One search, page after page, for both sessions."""

from datetime import UTC, datetime
from typing import Annotated, Protocol, runtime_checkable

import msgspec
from msgspec.structs import replace

from pinned_http import URL, ConfigError, Error, Failed, Refused

from ..fetch.calls import Call
from ..fetch.receipts import Retrieved, refuse_echo
from .exchange import ask
from .ranking import SearchRetrieved, material, rank, spelled
from .registry import backend_named, configured
from .types import Query, SearchResults

MAX_PAGES, _LONGEST_PAUSE = 10, 5


class SearchInput(msgspec.Struct, forbid_unknown_fields=True):
    query: Annotated[str, msgspec.Meta(pattern=r"\S", max_length=2000)]
    limit: Annotated[int, msgspec.Meta(ge=1, le=50)] = 10
    max_age_hours: Annotated[float, msgspec.Meta(gt=0, le=1e7)] | None = None
    language: Annotated[str, msgspec.Meta(pattern=r"\A([A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,2}|auto)\Z")] = "en"


class SearchOutput(msgspec.Struct):
    retrieved: SearchRetrieved
    derived: SearchResults


@runtime_checkable
class Clock(Protocol):
    """A recording keeps the time, so that its replay ranks the same."""

    def now(self) -> datetime: ...


async def search(call: Call, given: SearchInput) -> SearchOutput:

    settings, name = call.settings.search, configured(call.settings.search)
    backend = backend_named(name)
    try:
        base = URL.parse(settings.instance_url or backend.base_url or "")
    except Refused:
        raise ConfigError(
            f"the {name} backend needs an instance_url under [search], such as http://127.0.0.1:8888"
        ) from None
    secret = call.settings.backend_secret(backend.secret) if backend.secret else ""
    call.keep_secret(call.secrets.plus([secret]))
    network = call.runtime.clients.network.serving(base.host)
    as_of = settings.as_of or (network.now() if isinstance(network, Clock) else datetime.now(UTC))
    text, language = " ".join(given.query.split()), given.language.replace("_", "-")
    hint = None if settings.as_of else given.max_age_hours
    shown = call.secrets.text(text)
    instance = call.secrets.url(base.origin + base.path.removesuffix("/"))
    hours = given.max_age_hours if (given.max_age_hours or 0) % 1 else given.max_age_hours and int(given.max_age_hours)
    retrieved = SearchRetrieved(name, shown, language, given.limit, hours, spelled(as_of), (), instance=instance)
    counted = 0
    for number in range(1, MAX_PAGES + 1):
        request = backend.request(Query(text, given.limit, language, number, hint), secret)
        try:
            url, reply, source = answer = await ask(
                call, base, request, bound=settings.instance_url is not None, keyed=bool(secret)
            )
            page = answer.parsed(backend.parse)
        except Error as error:
            if number == 1 or not isinstance(error, Failed):
                raise error.at(base.origin) from None
            retrieved = replace(retrieved, stopped_by=error.reason)
            break
        refuse_echo(call.secrets, base.origin, "application/json", reply.body)
        # The body is kept decoded, so the headers that describe its coding are left out.
        kept = {"content-type": call.secrets.text(reply.headers.get("content-type", ""))}
        shown = call.secrets.url(url)
        response = Retrieved.of(shown, shown, reply.status_code, kept, reply.body, source)
        retrieved = replace(retrieved, responses=(*retrieved.responses, response))
        so_far = rank(backend, retrieved)
        before, counted = counted, len(so_far) + so_far.dropped_by_recency
        if len(so_far) == given.limit or not page.more or counted == before:
            break
        if page.pause > _LONGEST_PAUSE or not call.deadline.allows(page.pause):
            retrieved = replace(retrieved, stopped_by="rate_limited")
            break
        await call.runtime.driver.sleep(page.pause)
    return SearchOutput(replace(retrieved, **material(backend, retrieved)), rank(backend, retrieved))
