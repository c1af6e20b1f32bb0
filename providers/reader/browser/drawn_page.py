"""Asking a tab how its page is painted. The scripts run in a world of their own, which the page's cannot reach."""

from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from playwright.async_api import Error as PlaywrightError

from pinned_http import Failed

_MAX_SHEETS = 200
_SURVEY = """function () {
  globalThis.painted = %s;
  return painted.root ? painted.look(painted.wanted) : [];
}"""
_WRITE = """async function (pictures, sheets) {
  await painted.learn(pictures);
  const html = painted.root ? painted.look(found => (%s)(painted, found, sheets)) : "";
  const arrival = performance.getEntriesByType("navigation")[0];
  return [html, location.href, arrival ? arrival.name : "", document.readyState];
}"""


class DrawnPage(NamedTuple):
    html: str  # in which all that is unseen has a style that says so
    url: str
    arrival: str  # the URL that it was loaded from
    ready_state: str


@cache
def script(name: str) -> str:
    """Return it as one expression."""
    return f"(\n{files(__package__).joinpath(name).read_text('utf-8')})"


async def drawn_page(session: Any, frame: str) -> DrawnPage:
    """`session` speaks the DevTools protocol with the tab."""
    sheets = await _texts_of_sheets(session, frame)
    world = (await session.send("Page.createIsolatedWorld", {"frameId": frame}))["executionContextId"]
    pictures = []
    for band in await _call(session, world, _SURVEY % script("painted.js")):
        wanted = {"clip": {**band, "scale": 1}, "captureBeyondViewport": True, "optimizeForSpeed": True}
        pictures.append((await session.send("Page.captureScreenshot", wanted))["data"])
    return DrawnPage(*await _call(session, world, _WRITE % script("snapshot.js"), pictures, sheets))


async def _texts_of_sheets(session: Any, frame: str) -> list[str]:
    sheets, texts = list[dict[str, str]](), []
    session.on("CSS.styleSheetAdded", lambda event: sheets.append(event["header"]))
    await session.send("DOM.enable")
    await session.send("CSS.enable")
    for sheet in [each for each in sheets if each["frameId"] == frame][:_MAX_SHEETS]:
        with suppress(PlaywrightError):  # a script has removed it
            answer = await session.send("CSS.getStyleSheetText", {"styleSheetId": sheet["styleSheetId"]})
            texts.append(answer["text"])
    return texts


async def _call(session: Any, world: int, function: str, *arguments: object) -> list[Any]:
    call = {
        "functionDeclaration": function,
        "arguments": [{"value": argument} for argument in arguments],
        "executionContextId": world,
        "returnByValue": True,
        "awaitPromise": True,
    }
    found = (await session.send("Runtime.callFunctionOn", call))["result"].get("value")
    if not isinstance(found, list):
        raise Failed("the browser could not say how the page is drawn", reason="browser_failed")
    return found
