"""Asking a tab how its page is painted. The scripts run in a world of their own, which the page's cannot reach."""

from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from playwright.async_api import Error as PlaywrightError

from pinned_http import Failed

_MAX_SHEETS = 200
_SURVEY = """function (onlyScreen) {
  globalThis.painted = %s;
  return painted.root ? painted.look(found => painted.wanted(found, onlyScreen)) : [];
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


async def drawn_page(session: Any, frame: str, *, is_in_use: bool) -> DrawnPage:
    """`session` speaks the DevTools protocol with the tab. One that is in use must not notice that it is read."""
    sheets = await _texts_of_sheets(session, frame)
    world = (await session.send("Page.createIsolatedWorld", {"frameId": frame}))["executionContextId"]
    pictures = []
    for band in await _call(session, world, _SURVEY % script("painted.js"), is_in_use):
        if band.get("isScreen"):
            pictures.append(await _picture_of(session, band))
            continue
        # The tab is resized for this, and a script that heard of it might build another page.
        await session.send("Emulation.setScriptExecutionDisabled", {"value": True})
        pictures.append(await _picture_of(session, band))
        await session.send("Emulation.setScriptExecutionDisabled", {"value": False})
    return DrawnPage(*await _call(session, world, _WRITE % script("snapshot.js"), pictures, sheets))


def picture_options(band: dict[str, float]) -> dict[str, object]:
    if band.get("isScreen"):
        return {"optimizeForSpeed": True}
    return {"optimizeForSpeed": True, "clip": {**band, "scale": 1}, "captureBeyondViewport": True}


async def _picture_of(session: Any, band: dict[str, float]) -> str:
    return str((await session.send("Page.captureScreenshot", picture_options(band)))["data"])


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
