"""One context's proxy. Whatever the context asks for is part of one call, and goes on its record at once."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Any

from pinned_http import URL, Error, Refused
from pinned_http.client.surface import Engine

from ...fetch.calls import Call
from ...proxy.decisions import Decision
from ...proxy.options import ProxyOptions, Screen
from ...proxy.server import running
from . import webrtc
from .launchers import Launcher
from .playwright_apis import result_of

DECLINED = (403, 502, 504)  # what the proxy answers in a server's place
_MAX_PROBLEMS = 1000


@dataclass(slots=True)
class ContextProxy:
    removes_webrtc: bool
    options: dict[str, Any] = field(default_factory=dict)  # for `new_context`
    problems: dict[str, Error] = field(default_factory=dict)  # the last for each origin

    async def prepare(self, context: Any) -> None:
        """Call this for a new context of either API, before it loads anything."""
        if self.removes_webrtc:
            await result_of(context.add_init_script(webrtc.REMOVING_SCRIPT))

    def problem_at(self, url: str) -> Error | None:
        try:
            return self.problems.get(URL.parse(url).origin)
        except Refused as refusal:
            return refusal


@asynccontextmanager
async def context_proxy(launcher: Launcher, call: Call, screen: Screen | None = None) -> AsyncIterator[ContextProxy]:
    """To `screen` every request, the proxy ends TLS, and the client verifies the server."""
    proxy = ContextProxy(removes_webrtc=launcher.may_lack_flags)
    callers_context = copy_context()
    settings = call.settings

    def note(decision: Decision) -> None:
        if decision.origin is None:
            return  # it is between the browser and its proxy
        if decision.error is not None:
            proxy.problems[decision.origin] = decision.error
            if len(proxy.problems) > _MAX_PROBLEMS:
                del proxy.problems[next(iter(proxy.problems))]
        elif decision.hop is not None and decision.hop.status in DECLINED:
            proxy.problems.pop(decision.origin, None)
        call.keep_short()
        callers_context.run(decision.put_on, call)

    has_own_tls = bool(settings.roots or settings.client_cert)
    # A fake network or a recording speaks HTTP, and would never answer the browser's own TLS.
    has_own_network = settings.network is not None or Engine.stand_in is not None
    intercepts = screen is not None or has_own_tls or has_own_network or launcher.may_lack_flags
    options = ProxyOptions(
        on_decision=note, require_record=call.runtime.events.require_record, authority=launcher.authority,
        intercept_all=intercepts, max_connections=256, scope=call.scope, trail=call.trail,
        screen=screen, reply_headers=[webrtc.BLOCKING_HEADER] if launcher.may_lack_flags else [],
    )  # fmt: skip
    proxy.options = launcher.options_for(str(options.token)) | {"ignore_https_errors": intercepts}
    async with running(settings, options) as server:
        with launcher.leading_to(server, str(options.token)):
            yield proxy
