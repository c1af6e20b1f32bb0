"""Taking credentials and cookie values out of what was captured, before any of it is written."""

import re
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from pinned_http import Client, DecodingError, Error

from ..rules.credentials import is_credential
from ..rules.echoes import WHOLE_WORD
from ..rules.secrets import Secrets
from .player import Player
from .recording import FORMAT, Blob, Exchange, Recording, Request, from_blob, to_blob

MAX_CHECKED = 64 * 1024 * 1024

_SET_COOKIE = re.compile(r"(?im)^([ \t]*set-cookie2?[ \t]*:(?:[^=;\r\n]*=)?[ \t]*)((?:[^;\r\n]|\r?\n[ \t])*)")
_FRAMING = re.compile(r"(?im)^(content-length|content-encoding|transfer-encoding)[ \t]*:.*\n")
# A line that holds only the protocol's own words gives nothing away, and without it the reply could not be read.
_PROTOCOL_WORDS = re.compile(
    r"(?im)(^HTTP/1\.[01] [0-9]{3}|^(?:content-length: *[0-9]{1,10}"
    r"|(?:content|transfer)-encoding: *(?:gzip|deflate|br|zstd|chunked)"
    r"|content-type: *(?:text|application)/(?:html|plain|csv|markdown|json|xml|pdf)(?:; *charset=utf-8)?)\r?$)"
)


class Concealer:
    """Placeholders are numbered in order of first use, so the same run gives the same file."""

    def __init__(self, exchanges: list[Exchange], told: Iterable[str], harmless_headers: Collection[str]) -> None:
        self._harmless = harmless_headers
        self._numbers: dict[str, int] = {}
        sent = [(name, value) for each in exchanges for name, value in map(_field, each.request.headers)]
        # A short cookie value is hidden where it is set and sent. In a page it is just a word.
        cookies = (value.strip('" \t') for each in exchanges for _, value in _SET_COOKIE.findall(_text(each.head)))
        self._secrets = Secrets(told, (value for value in cookies if len(value) >= WHOLE_WORD)).plus_relayed(
            sent, harmless_headers
        )

    def text(self, text: str) -> str:
        return self._secrets.text(text, self._placeholder)

    def host(self, text: str) -> str:
        return self._secrets.origin(text, self._placeholder)

    def exchange(self, exchange: Exchange) -> Exchange:
        request = self._request(exchange.request)
        head = _SET_COOKIE.sub(lambda found: found[1] + self._placeholder(found[2]), _text(exchange.head))
        head = "".join(part if at % 2 else self.text(part) for at, part in enumerate(_PROTOCOL_WORDS.split(head)))
        concealed = replace(exchange, request=request, head=_blob(head))
        if not self._secrets:
            return concealed
        decoded, whole, unchecked = _decoded(exchange)
        if not (unchecked or self._secrets.finds(decoded) or self._secrets.finds(_text(exchange.body))):
            return concealed
        body = self.text(decoded)
        length = f"Content-Length: {len(body) + (not whole)}\r\n"  # a reply that was cut stays cut
        head = f"{_FRAMING.sub('', head).rstrip(chr(13) + chr(10))}\r\n{length}\r\n"
        return replace(concealed, head=_blob(head), body=_blob(body), scrubbed=True)

    def _request(self, request: Request) -> Request:
        headers = [
            f"{name}: {self._placeholder(value) if is_credential(name, self._harmless) else self.text(value)}"
            for name, value in map(_field, request.headers)
        ]
        url = self._secrets.url(request.url, self._placeholder)
        return replace(request, url=url, headers=headers, body=_blob(self.text(_text(request.body))))

    def _placeholder(self, value: str) -> str:
        return f"__secret_{self._numbers.setdefault(value, len(self._numbers) + 1)}__" if value else ""


def _decoded(exchange: Exchange) -> tuple[str, bool, bool]:
    """The body as a client gets it; whether that is all of it; and whether there is more than can be checked."""
    url, body = "http://192.0.2.1/", bytearray()
    alone = replace(exchange, request=Request(method="GET", url=url, headers=["accept: */*"]))
    network = Player(Recording(format=FORMAT, exchanges=[alone]))
    try:
        with Client(endpoint=url, network=network) as client, client.stream("GET", url, max_bytes=1 << 62) as response:
            for piece in response.iter_bytes():
                body += piece
                if len(body) > MAX_CHECKED:
                    return body.decode("latin-1"), False, True
    except Error as error:
        return body.decode("latin-1"), False, isinstance(error, DecodingError)
    return body.decode("latin-1"), True, False


def _field(line: str) -> tuple[str, str]:
    name, _, value = line.partition(": ")
    return name, value


def _text(blob: Blob) -> str:
    return from_blob(blob).decode("latin-1")


def _blob(text: str) -> Blob:
    return to_blob(text.encode("latin-1"))
