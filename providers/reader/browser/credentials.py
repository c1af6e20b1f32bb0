"""Where the credentials that a caller gives to a browser may go. No I/O.

Playwright would send them to any server that a page or a redirect names. So each is noted as it is given, and `screen`
takes it off a request to any other origin. The proxy has to tell them from a page's own headers, which it leaves alone:

- A header that stands for every request is known by its value. For a secret, the browser gets a placeholder, since
  any site's service worker can read the headers of that site's requests.
- The headers and the body of one request are known by a label, which is one more header and follows its redirects.
- A login is known by the `Authorization` that is made from it.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import msgspec

from pinned_http import URL, ConfigError, Headers, Refused

from ...fetch.calls import Call
from ...rules import redirects
from ...rules.credentials import Pairs, basic_of, is_credential, is_secret, secrets_in

_LABEL = "x-pinned-http-label"
_ORIGIN = re.compile(r"(?i)https?://[^/\\?#@*{}\s]+(?=/|$)")
_ANSWER_TO_A_CHALLENGE = re.compile(r"(?i)(digest|ntlm|negotiate) ")


@dataclass(slots=True)
class Audience:
    """The origins that a credential was given for. While there are none, it goes nowhere."""

    origins: Sequence[URL] = ()

    def admits(self, url: URL) -> bool:
        return any(redirects.keeps_credentials(origin, url) for origin in self.origins)


class _Label(msgspec.Struct):
    headers: dict[str, list[str]] = {}  # the origins of each, by its name
    body: str | None = None  # its origin


def origin_in(text: object) -> URL | None:
    """Return the origin that a URL or a route's pattern starts with, if it spells one out."""
    found = _ORIGIN.match(text) if isinstance(text, str) else None
    try:
        return URL.parse(found[0]) if found else None
    except Refused:
        return None


def listed_origins(given: object) -> list[URL]:
    """Check the option `credential_origins`."""
    origins = []
    for text in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        origin = origin_in(text)
        if origin is None or not _ORIGIN.fullmatch(str(text).removesuffix("/")):
            raise ConfigError("credential_origins takes origins such as https://api.example.com, with no path or *")
        origins.append(origin)
    return origins


@dataclass(slots=True)
class Audiences:
    """Chooses them for one context. With no `fixed` origins, each waits for the next origin that the caller names.

    If it was given between two different origins, nobody can say which it is for, and it goes to neither.
    """

    fixed: Sequence[URL]
    _waiting: dict[object, Audience] = field(default_factory=dict)
    _last_named: dict[object, URL] = field(default_factory=dict)

    def of(self, tab: object = None) -> Audience:
        """For a credential that is given now, to one tab or else to the whole context."""
        if self.fixed:
            return Audience(self.fixed)
        return self._waiting.setdefault(tab, Audience())

    def name(self, url: URL, tab: object = None) -> None:
        """Call this only for a URL that the caller's own code gave."""
        for owner in {tab, None}:
            waiting, before = self._waiting.pop(owner, None), self._last_named.get(owner, url)
            if waiting and redirects.keeps_credentials(before, url):
                waiting.origins = [url]
            self._last_named[owner] = url


class Credentials:
    """Those of one block. `screen` may be on another thread, so it goes through copies of what the others change."""

    def __init__(self, call: Call) -> None:
        self._call, self._forwarded = call, call.settings.forward_headers
        self._label_key = os.urandom(16).hex()  # so that a page cannot write a label
        self._secrets: dict[tuple[str, str], tuple[str, Audience]] = {}  # by the header's name and its placeholder
        self._plain: dict[object, tuple[set[tuple[str, str]], Audience]] = {}  # by the tab or context that has them
        self._logins: dict[object, tuple[set[str], Audience]] = {}  # by context

    def give_headers(self, owner: object, headers: Mapping[str, str], audience: Audience) -> dict[str, str]:
        """Note the headers that take the place of a tab's or a context's. Return those that the browser is to get."""
        self._keep_secret(headers)
        handed, plain = dict(headers), set()
        for name, value in headers.items():
            if not (isinstance(value, str) and is_credential(name, self._forwarded)):
                continue  # Playwright says what is wrong with a value that is no text
            # Chromium would send it in UTF-8.
            sent = Headers.checked({name: value.encode().decode("latin-1")})[name]
            if is_secret(name, self._forwarded):
                handed[name] = f"pinned_placeholder_{os.urandom(16).hex()}"
                self._secrets[name.lower(), handed[name]] = sent, audience
            else:
                plain.add((name.lower(), sent))
        self._plain[owner] = plain, audience
        return handed

    def give_logins(self, context: object, logins: Iterable[Mapping[str, str]], audience: Audience) -> None:
        """Note a context's `http_credentials`. Playwright itself keeps those that have an origin to that origin."""
        unbound = set()
        for login in logins:
            basic = basic_of((login.get("username"), login.get("password")))
            self._keep_secret({"Authorization": basic})
            if not login.get("origin"):
                unbound.add(basic)
        self._logins[context] = unbound, audience

    def give_url(self, url: URL) -> None:
        """The browser itself keeps a URL's password to that origin, so it only has to be kept secret."""
        self._call.keep_secret(self._call.secrets.plus_userinfo(url))

    def give_request(
        self, url: URL, headers: Mapping[str, str], audience: Audience, *, has_body: bool, own: Mapping[str, str]
    ) -> dict[str, str]:
        """Return the headers for one request, with its label. `own` are those that it had before the caller came."""
        headers = {name.lower(): value for name, value in headers.items()}
        label = self._read_label(own.get(_LABEL, ""))  # an earlier handler of the same request may have left one
        headers.pop(_LABEL, None)
        given = {
            name: value
            for name, value in headers.items()
            if is_credential(name, self._forwarded) and value != own.get(name)
        }
        self._keep_secret(given)
        for name in given:
            if audience.admits(url):
                label.headers[name] = [each.origin for each in audience.origins]
            elif name in own:
                headers[name] = own[name]
            else:
                del headers[name]
        # At a redirect, Playwright swaps this header for the browser's own cookies, which must go on.
        label.headers.pop("cookie", None)
        # The browser would take a page's own off at a redirect to another origin, but Playwright puts it back.
        if "authorization" in own and is_credential("authorization", self._forwarded):
            label.headers.setdefault("authorization", [url.origin])
        if has_body:
            label.body = url.origin
        if label.headers or label.body:
            headers[_LABEL] = self._label_key + msgspec.json.encode(label).decode()
        return headers

    def screen(self, url: URL, headers: Pairs, has_body: bool) -> Pairs:
        """Return the headers that a request may take to this URL. Raise `Refused` if it may not take its body there."""
        label = self._read_label(Headers(headers).get(_LABEL, ""))
        if has_body and label.body is not None:
            self._check_body(URL.parse(label.body), url)
        kept = []
        for name, value in headers:
            field_name = name.lower()
            audiences = self._audiences_of(field_name, value)
            if field_name in label.headers:
                audiences.append(Audience([URL.parse(origin) for origin in label.headers[field_name]]))
            if secret := self._secrets.get((field_name, value)):
                value, audience = secret
                audiences.append(audience)
            if field_name != _LABEL and all(audience.admits(url) for audience in audiences):
                kept.append((name, value))
        return tuple(kept)

    def _audiences_of(self, name: str, value: str) -> list[Audience]:
        """For a header that the browser holds as it is. Each of them must admit the URL."""
        givers = [audience for pairs, audience in list(self._plain.values()) if (name, value) in pairs]
        if name == "authorization" and is_credential(name, self._forwarded):
            logins = [(basics, audience) for basics, audience in list(self._logins.values()) if basics]
            if _ANSWER_TO_A_CHALLENGE.match(value):  # there is no telling which password it was made from
                return [audience for _, audience in logins]
            givers += [audience for basics, audience in logins if value in basics]
        if not givers:
            return []
        return [Audience([origin for audience in givers for origin in audience.origins])]

    def _check_body(self, given_for: URL, url: URL) -> None:
        """Only a 307 or a 308 can have brought it elsewhere, and the session's rule for those decides."""
        if redirects.keeps_credentials(given_for, url):
            return
        redirects.require_body_may_cross(given_for, url, has_allowlist=self._call.has_allowlist)

    def _read_label(self, text: str) -> _Label:
        if not text.startswith(self._label_key):
            return _Label()
        return msgspec.json.decode(text.removeprefix(self._label_key), type=_Label)

    def _keep_secret(self, headers: Mapping[str, str]) -> None:
        texts = tuple((name, value.strip()) for name, value in headers.items() if isinstance(value, str))
        if new := set(secrets_in(texts, self._forwarded)) - self._call.secrets.own:
            self._call.keep_secret(self._call.secrets.plus(new))
