"""The shipped recordings, replayed through the real client and compared with what each must give."""

from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import msgspec

from pinned_http import Policy

from ...operations.verification import verify
from ...replay.packaged import PACKAGE
from ...session.blocking import Session


class _Case(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    operation: str
    input: dict[str, Any]
    equal: dict[str, Any]  # by dotted path into the Result
    text_has: list[str] = []
    search: dict[str, str] | None = None
    allow_hosts: tuple[str, ...] | None = ("fixture.invalid",)  # run input may name a secret only under an allowlist


def run_cases() -> Iterator[tuple[str, str | None]]:
    """Each case's name, and what is wrong with it if anything is."""
    try:
        listed = files(PACKAGE).joinpath("selftest.json").read_bytes()
    except (ImportError, OSError):
        yield "the shipped recordings", "they are missing; install pinned-http again"
        return
    for case in msgspec.json.decode(listed, type=list[_Case]):
        secrets = dict.fromkeys(("fixture", "BRAVE_API_KEY", "TAVILY_API_KEY"), "selftest-stand-in")
        with Session(secrets=secrets, search=case.search, policy=Policy(allow_hosts=case.allow_hosts)) as session:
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


def _at(data: Any, path: str) -> Any:
    try:
        for key in path.split("."):
            data = data[int(key) if key.isdigit() else key]
    except (LookupError, TypeError):
        return None
    return data
