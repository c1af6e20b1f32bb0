"""Sending a backend's request. It goes to the service's own origin and no other, and no redirect is followed."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from pinned_http import URL, Headers, HttpStatus, Refused
from pinned_http.client.surface import basic_for

from ..fetch.calls import Call
from ..fetch.chain import ask_service
from ..rules.credentials import overlay, secrets_in
from ..rules.forms import body_of, with_params
from ..rules.redirects import Step
from ..rules.statuses import BODY_BYTES, add_reply
from .types import BackendReply, BackendRequest

T = TypeVar("T")


class Answer(NamedTuple):
    url: URL
    reply: BackendReply
    source: str

    def parsed(self, parse: Callable[[BackendReply], T]) -> T:
        """An error for the reply's status gets the reply's headers and body, whichever backend raised it."""
        try:
            return parse(self.reply)
        except HttpStatus as error:
            add_reply(error, self.reply.headers, self.reply.body[:BODY_BYTES].decode(errors="replace"))
            raise


async def ask(call: Call, base: URL, request: BackendRequest, *, bound: bool, keyed: bool) -> Answer:
    """`keyed` says that the backend was given its key, which it may have put anywhere in the request."""
    # The base may be given with or without a slash, or as the search address itself.
    folder = base.path.removesuffix("/").removesuffix(f"/{request.path}")
    url = with_params(URL.parse(request.path, f"{base.origin}{folder}/"), request.params).without_userinfo()
    if not url.same_origin(base):
        raise Refused(f"the backend asked for {url.origin}, not its own {base.origin}", reason="outside_endpoint")
    body, _, headers = body_of(None, request.json, None)
    if base.username or base.password:
        headers += (("Authorization", basic_for(base)),)
    headers = overlay(headers, Headers.checked(request.headers).pairs)
    call.keep_secret(call.secrets.plus(secrets_in(headers)))
    step = Step("GET" if body is None else "POST", url, headers, body, credentialed=keyed or bool(secrets_in(headers)))
    reply, content = await ask_service(call, step, bound=bound)
    return Answer(url, BackendReply(reply.status, reply.headers, content), reply.hop.source)
