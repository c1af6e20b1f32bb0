"""The shipped recordings, replayed through the real client and compared with what each must give."""

from collections.abc import Iterator
from contextlib import closing
from importlib.resources import files
from typing import Any

import msgspec

from pinned_http import Deadline, run_inline

from ..drivers import BLOCKING
from ..operations.verification import verify
from ..pages.sitemaps import Listing
from ..reader.processes import lack_of_python
from ..reader.worker import SITEMAP
from ..reader.workers import Workers
from ..replay.packaged import PACKAGE
from ..sandbox.worker_limits import Confinement
from ..session.blocking import Session


class _Case(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    operation: str
    input: dict[str, Any]
    equal: dict[str, Any]  # by dotted path into the Result
    text_has: list[str] = []
    search: dict[str, str] | None = None


def run_cases() -> Iterator[tuple[str, str | None]]:
    """Each case's name, and what is wrong with it if anything is."""
    for case in msgspec.json.decode(files(PACKAGE).joinpath("selftest.json").read_bytes(), type=list[_Case]):
        secrets = dict.fromkeys(("fixture", "BRAVE_API_KEY", "TAVILY_API_KEY"), "selftest-stand-in")
        with Session(secrets=secrets, search=case.search) as session:
            result = session.run(case.operation, case.input)
        data = result.to_dict()
        wrong = [f"{path} is {_at(data, path)!r}" for path, value in case.equal.items() if _at(data, path) != value]
        wrong += [
            f"the text lacks {part!r}" for part in case.text_has if part not in (_at(data, "output.derived.text") or "")
        ]
        if result.status == "ok":
            wrong += [f"{part} does not verify" for part in verify(result.capture()).differences]
        elif wrong:
            wrong = [(result.refusal or result.error or {})["message"]]
        yield case.name, "; ".join(wrong) or None


def worker_confinement() -> tuple[Confinement, str]:
    """Start a worker, and return what holds it, also in words."""
    if lack := lack_of_python():
        return Confinement(), f"there can be none ({lack}), so pages are read in the caller's process"
    with closing(Workers()) as workers:
        run_inline(workers.run(SITEMAP, Listing(b""), BLOCKING, Deadline.of(None)))
        held = workers.confinement or Confinement()
    return held, held.describe()


def _at(data: Any, path: str) -> Any:
    try:
        for key in path.split("."):
            data = data[int(key) if key.isdigit() else key]
    except (LookupError, TypeError):
        return None
    return data
