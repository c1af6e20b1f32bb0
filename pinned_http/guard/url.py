"""http and https URLs, read as a browser reads them (WHATWG). What a browser might read otherwise is refused."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import lru_cache
from urllib.parse import quote

from ..errors import Refused
from .hosts import invalid_url, parse_host

MAX_URL = 64 * 1024
_DEFAULT_PORT = {"http": 80, "https": 443}
_BLANK = "".join(map(chr, range(0x21)))
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):")
_HOST_PORT = re.compile(r"(\[[^\]]*\]|[^:]*)(?::([0-9]*))?")


# The standard's percent-encode sets.
_FRAGMENT = re.compile(r'[^!-~]+|["<>`]')
_QUERY = re.compile(r"""[^!-~]+|["<>']""")
_PATH = re.compile(r'[^!-~]+|["<>^`{}]')
_USERINFO = re.compile(r'[^!-~]+|["<>^`{}:;=@\[\]|]')


@dataclass(frozen=True, slots=True, repr=False)
class URL:
    """Make one with `URL.parse`. `str`, `repr` and `==` leave the userinfo out; `href` has it."""

    scheme: str
    host: str
    port: int
    path: str
    query: str | None = None
    fragment: str | None = None
    username: str = field(default="", compare=False)
    password: str = field(default="", compare=False)

    @staticmethod
    def parse(text: "str | URL", base: "str | URL | None" = None) -> "URL":
        """Read an http or https URL as a browser does, relative to `base` if there is one, or raise `Refused`."""
        if isinstance(text, URL):
            return text
        if not isinstance(text, str):
            raise invalid_url(f"expected a string, not {type(text).__name__}")
        if len(text) > MAX_URL:
            raise invalid_url("it is longer than 64 KiB")
        url = _parse(text, None if base is None else URL.parse(base))
        # One character is at most twelve once it is encoded.
        if (base is not None or len(text) > MAX_URL // 16) and len(url.href) > MAX_URL:
            raise invalid_url("it is longer than 64 KiB once encoded")
        return url

    @property
    def name(self) -> str:
        """Rules and certificates see the host without a trailing dot, so that adding one is no way round a rule."""
        return self.host.removesuffix(".")

    @property
    def authority(self) -> str:
        """The host, and the port unless it is the scheme's usual one."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _DEFAULT_PORT[self.scheme] else f"{host}:{self.port}"

    @property
    def origin(self) -> str:
        """The scheme and the authority, such as `https://example.com:8443`."""
        return f"{self.scheme}://{self.authority}"

    @property
    def target(self) -> str:
        """The path and the query, as a request line has them."""
        return self.path if self.query is None else f"{self.path}?{self.query}"

    @property
    def href(self) -> str:
        """The whole URL, with its userinfo."""
        userinfo = f"{self.username}:{self.password}" if self.password else self.username
        return str(self).replace("//", f"//{userinfo}@", 1) if userinfo else str(self)

    def same_origin(self, other: "URL") -> bool:
        """Say whether both have the same scheme, host and port."""
        return (self.scheme, self.name, self.port) == (other.scheme, other.name, other.port)

    def without_userinfo(self) -> "URL":
        """Return it with no user name or password."""
        return replace(self, username="", password="") if self.username or self.password else self

    def __str__(self) -> str:
        return self.origin + self.target + ("" if self.fragment is None else f"#{self.fragment}")

    def __repr__(self) -> str:
        return f"URL({str(self)!r})"


def _parse(text: str, base: URL | None) -> URL:
    text = text.strip(_BLANK)
    if not text.isprintable():
        text = re.sub(r"[\ud800-\udfff]", "\ufffd", re.sub(r"[\t\n\r]", "", text))
    text, has_fragment, after_hash = text.partition("#")
    rest, has_query, after_mark = text.partition("?")
    fragment = _encode(_FRAGMENT, after_hash) if has_fragment else None
    query = _encode(_QUERY, after_mark) if has_query else None
    rest = rest.replace("\\", "/")

    if match := _SCHEME.match(rest):
        scheme, rest = match[1].lower(), rest[match.end() :]
        if scheme not in _DEFAULT_PORT:
            # In "token:secret@host" the would-be scheme is a credential, and so may a very long one be.
            named = "this scheme" if len(scheme) > 20 or ("@" in rest and rest[0] != "/") else f"{scheme}:"
            raise Refused(f"only http and https URLs are fetched, not {named}", reason="unsupported_scheme")
    elif base is None:
        odd = next((char for char in rest.partition("/")[0][:16] if not char.isprintable()), None)
        if odd is not None:
            raise invalid_url(
                f"it starts with the invisible character U+{ord(odd):04X} {unicodedata.name(odd, '')}".strip()
            )
        raise invalid_url("it does not start with http:// or https://")
    else:
        scheme = base.scheme

    if base is not None and base.scheme == scheme and not rest.startswith("//"):
        if not rest:
            return replace(base, query=query if has_query else base.query, fragment=fragment)
        path = rest if rest.startswith("/") else f"{base.path.rpartition('/')[0]}/{rest}"
        return replace(base, path=_normalise(path), query=query, fragment=fragment)

    authority, _, path = rest.lstrip("/").partition("/")
    userinfo, _, host_port = authority.rpartition("@")
    host, port = _host_and_port(host_port)
    port = _DEFAULT_PORT[scheme] if port is None else port
    credentials = [_encode(_USERINFO, part) for part in userinfo.split(":", 1)] if userinfo else ()
    return URL(scheme, host, port, _normalise(f"/{path}"), query, fragment, *credentials)


@lru_cache(maxsize=64)  # Speed: parsing the same host again costs a small request 3%.
def _host_and_port(text: str) -> tuple[str, int | None]:
    match = _HOST_PORT.fullmatch(text)
    # Six significant digits are enough to tell, and keep `int` away from a very long number.
    port = int(match[2].lstrip("0")[:6] or "0") if match and match[2] else None
    if match is None or (port is not None and port > 65535):
        raise invalid_url("the port is not a number from 0 to 65535, or an IPv6 address lacks its brackets")
    return parse_host(match[1]), port


def _normalise(path: str) -> str:
    if "/." in path or "/%" in path:
        kept: list[str] = []
        for segment in path.split("/")[1:]:
            dots = segment.lower().replace("%2e", ".")
            if dots == "..":
                del kept[-1:]
            elif dots != ".":
                kept.append(segment)
        path = "/" + "/".join([*kept, ""] if dots in (".", "..") else kept)
    return _encode(_PATH, path)


def _encode(unsafe: re.Pattern[str], text: str) -> str:
    return unsafe.sub(lambda match: quote(match[0]), text)
