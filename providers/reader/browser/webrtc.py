"""Keeping WebRTC, which goes round any proxy, from the pages of a browser that may not have taken our flags.

Chromium's own process gives no WebRTC socket to a document that came with `BLOCKING_HEADER`, nor to the frames and
pop-ups that it makes. So the proxy puts that header on every reply. `REMOVING_SCRIPT` is for the documents that no
server sent, such as a `data:` URL. It also spares a page that tries WebRTC in a blank frame, which Chromium would kill.
"""

from typing import Any

from .playwright_apis import result_of

# One is for Chromium, and the other for its headless shell.
FLAGS = (
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
# Every URL is allowed here, because the guard judges those.
BLOCKING_HEADER = ("Connection-Allowlist", '("*://*:*");redirects=allow;webrtc=block')
REMOVING_SCRIPT = "delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection;"

# It may use only relays, and is given none. So it sends nothing, even if the header is ignored.
_IS_BLOCKED = """() => new Promise(answer => {
  const call = new RTCPeerConnection({iceTransportPolicy: "relay"});
  const look = () => call.iceConnectionState == "failed" && answer(true);
  setInterval(look, 10);
  setTimeout(() => answer(call.iceConnectionState == "failed"), 3000);
  call.createDataChannel("");
  call.setLocalDescription().then(look);
})"""


async def can_be_stopped(browser: Any) -> bool:
    """Ask the browser itself, of either API, since a server may run any Chromium."""
    return await _obeys_the_header(browser) or await _has_the_flags(browser)


async def _obeys_the_header(browser: Any) -> bool:
    tab = await result_of(browser.new_page())
    headers = dict([BLOCKING_HEADER])
    await result_of(tab.route("**", lambda route: route.fulfill(headers=headers, content_type="text/html", body="")))
    await result_of(tab.goto("http://probe.invalid/"))
    is_blocked: bool = await result_of(tab.evaluate(_IS_BLOCKED))
    await result_of(tab.close())
    return is_blocked


async def _has_the_flags(browser: Any) -> bool:
    session = await result_of(browser.new_browser_cdp_session())
    command = (await result_of(session.send("SystemInfo.getInfo")))["commandLine"]
    await result_of(session.detach())
    return all(flag in command for flag in FLAGS)
