"""Building the first request of a chain from what the caller gave. From then on, the call knows its secrets."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from pinned_http import URL, Headers
from pinned_http.client.surface import basic_for

from ..rules.credentials import Pairs, basic_of, is_credential, is_secret, overlay, secrets_in, unbound_secret
from ..rules.redirects import Step
from .calls import Call, CallOptions

if TYPE_CHECKING:
    from ..rules.forms import Data, Params
    from ..rules.uploads import Files


class GetOptions(CallOptions, total=False):
    params: "Params | None"
    headers: Mapping[str, str] | Iterable[tuple[str, str]] | None
    max_bytes: int | None
    follow_redirects: bool
    auth: tuple[str, str] | None


class RequestOptions(GetOptions, total=False):
    data: "Data | None"
    json: object
    files: "Files | None"
    body_length: int | None
    idempotent: bool


def first_step(call: Call, method: str, url: str | URL, options: RequestOptions | None = None) -> Step:
    url, pairs, forwarded = call.parse(url), call.settings.headers, call.settings.forward_headers
    body = length = None
    if not call.may_send_secrets:
        _refuse_secrets_of_the_session(call, url)
    if url.username or url.password:
        pairs = overlay(pairs, (("Authorization", basic_for(url)),))
        call.keep_secret(call.secrets.plus_userinfo(url))
        url = url.without_userinfo()
    if options:
        if (params := options.get("params")) is not None:
            from ..rules.forms import with_params

            url = with_params(url, params)
        if (auth := options.get("auth")) is not None:
            pairs = overlay(pairs, (("Authorization", value := basic_of(auth)),))
            call.keep_secret(call.secrets.plus([value]))
        data, as_json, files = options.get("data"), options.get("json"), options.get("files")
        if data is not None or as_json is not None or files:
            from ..rules.forms import body_of

            body, length, content_type = body_of(data, as_json, options.get("body_length"), files)
            pairs = overlay(content_type, pairs)
        if given := Headers.checked(options.get("headers")).pairs:
            pairs = overlay(pairs, given)
            call.keep_secret(call.secrets.plus(secrets_in(given, forwarded)))
        if options.get("files"):  # only ours names the boundary
            pairs = overlay(pairs, content_type)
    credentialed = bool(pairs) and any(is_credential(name, forwarded) for name, _ in pairs)
    method = method.upper() if isinstance(method, str) else method
    return Step(method, url, pairs, body, length, credentialed, bool(options and options.get("idempotent")))


def _refuse_secrets_of_the_session(call: Call, url: URL) -> None:
    for name, _ in call.settings.headers:
        if is_secret(name, call.settings.forward_headers):
            remedy = (
                "move it from headers to credentials, under its host, or set allow_hosts; "
                "if it is no secret, name it in forward_headers"
            )
            raise unbound_secret(url, f"the session's {name} header", remedy)


def anonymous_headers(call: Call) -> Pairs:
    """The session's headers that may go to any origin."""
    return tuple(pair for pair in call.settings.headers if not is_credential(pair[0], call.settings.forward_headers))


def anonymous_step(call: Call, url: URL) -> Step:
    """A GET that carries no request credential, for a URL that the caller did not name."""
    return Step("GET", url.without_userinfo(), anonymous_headers(call))
