"""Asks Chromium which words of a page a person can see. Run it only in a sealed network namespace."""

import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from playwright.sync_api import sync_playwright

from conftest import SEALED
from pinned_providers.reader.browser.drawn_page import picture_options, script
from pinned_providers.reader.browser.executable import find_chromium

ORIGIN = "http://www.example.com"
_ADDRESS = ("93.184.215.14", 80)
# No script runs. The browser still parses as one that has scripts, so a `noscript` is not shown, as for most people.
_NO_SCRIPTS = "default-src 'none'; style-src 'self' 'unsafe-inline' data:; img-src data:"
_REFRESH = re.compile(rb"(?i)http-equiv(?=\s*=\s*[\"']?refresh)")
_TEXTS = Path(__file__).with_suffix(".js").read_text()


@contextmanager
def site(file_at):
    """Serves `file_at(path)`, which gives a media type and bytes, or None."""

    class Handler(BaseHTTPRequestHandler):
        wbufsize = -1

        def do_GET(self):
            kind, content = file_at(unquote(urlsplit(self.path).path)) or (None, b"")
            if kind and "html" in kind:
                content = _REFRESH.sub(b"data-equiv", content)
            self.send_response(200 if kind else 404)
            self.send_header("Content-Type", kind or "text/plain")
            self.send_header("Content-Security-Policy", _NO_SCRIPTS)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(_ADDRESS, Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


@contextmanager
def chromium():
    """Gives a function from a URL to what is seen there. With `every_text`, pictures of the screen judge all of it."""
    assert SEALED, "the pages name hosts of all kinds, so this runs only under tests/seal"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=str(find_chromium()))
        tab = browser.new_page(viewport={"width": 1280, "height": 720})
        session = tab.context.new_cdp_session(tab)

        def seen_at(url, every_text=False):
            tab.goto(url)
            frame = session.send("Page.getFrameTree")["frameTree"]["frame"]["id"]
            world = session.send("Page.createIsolatedWorld", {"frameId": frame})["executionContextId"]

            def call(body, *arguments):
                function = f"async function (given) {{ {body} }}"
                how = {"executionContextId": world, "returnByValue": True, "awaitPromise": True}
                given = [{"value": each} for each in arguments]
                answer = session.send(
                    "Runtime.callFunctionOn", {"functionDeclaration": function, "arguments": given, **how}
                )
                assert "exceptionDetails" not in answer, answer
                return answer["result"].get("value")

            survey = f"globalThis.painted = {script('painted.js')}; return painted.look(found => painted.wanted(found), given)"
            pictures = []
            for band in call(survey, every_text):
                pictures.append(session.send("Page.captureScreenshot", picture_options(band))["data"])
            call("await painted.learn(given)", pictures)
            seen = call(f"return painted.look(found => (\n{_TEXTS})(painted, found), given)", every_text)
            if every_text:
                seen["snapshot"] = call(f"return painted.look(found => {script('snapshot.js')}(painted, found, []))")
            return seen

        yield seen_at
