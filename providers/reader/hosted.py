"""The page backend that has Tavily fetch and extract the page."""

from pinned_http import URL, Error, Failed

from ..fetch.calls import Call
from ..fetch.settings import Settings
from ..pages.document.body import ReadingOptions
from ..pages.document.reading import Method, Seen
from ..pages.invisibles import without_invisibles
from ..pages.page import Extracted, Page
from ..pages.verdicts.judge import judge
from ..rules.redirects import Step
from ..search.exchange import ask
from ..search.replies import excerpt
from ..search.tavily import Tavily, parsed, post
from .reader import Reader
from .received import Fetched
from .retrieval import finished


def missing(settings: Settings) -> str | None:
    return None if settings.backend_secret(Tavily.secret) else f"set the environment variable {Tavily.secret}"


async def read(reader: Reader, call: Call, step: Step, reading: ReadingOptions) -> Fetched:
    url, base = step.url.origin + step.url.target, URL.parse(Tavily.base_url)
    request = post("extract", {"urls": [url], "format": "markdown"}, call.settings.backend_secret(Tavily.secret))
    answer = await ask(call, base, request, bound=False, keyed=True)
    try:
        found = answer.parsed(parsed)
    except Error as error:
        raise error.at(base.origin) from None
    if found.failed_results or not found.results:
        why = excerpt(found.failed_results[0].error) if found.failed_results else "it gave no result"
        raise Failed(f"Tavily could not extract the page: {why}", reason="extraction_failed").at(step.url.origin)
    text = (found.results[0].raw_content or "").encode(errors="replace").decode()
    page = Page(
        url=url, markdown=text, method=Method.HOSTED, engine="tavily",
        verdict=judge(200, {}, Seen(text)), source=answer.source,
    )  # fmt: skip
    return await finished(call, URL.parse(url), {}, without_invisibles(Extracted(page)))
