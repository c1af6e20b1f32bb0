"""Taking credentials, cookies and the values of requests out of what was captured, before any of it is written."""

import re
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from pinned_http import Client, DecodingError, Error

from ..rules.credentials import is_credential
from ..rules.echoes import WHOLE_WORD
from ..rules.secrets import Secrets
from .fields import DIGEST, Field, fields_of_body, fields_of_head, fields_of_url, with_values
from .player import Player
from .recording import FORMAT, PLACEHOLDER, Exchange, Recording, Request, blob_of, text_of

MAX_CHECKED = 64 * 1024 * 1024

_SET_COOKIE = re.compile(r"(?im)^([ \t]*set-cookie2?[ \t]*:(?:[^=;\r\n]*=)?[ \t]*)((?:[^;\r\n]|\r?\n[ \t])*)")
_FRAMING = re.compile(r"(?im)^(content-length|content-encoding|transfer-encoding)[ \t]*:.*\n")
# A line that holds only the protocol's own words gives nothing away, and without it the reply could not be read.
_PROTOCOL_WORDS = re.compile(
    r"(?im)(^HTTP/1\.[01] [0-9]{3}|^(?:content-length: *[0-9]{1,10}"
    r"|(?:content|transfer)-encoding: *(?:gzip|deflate|br|zstd|chunked)"
    r"|content-type: *(?:text|application)/(?:html|plain|csv|markdown|json|xml|pdf)(?:; *charset=utf-8)?)\r?$)"
)
# These say which operation is meant, so two requests that differ in one must not get each other's answers.
_SELECTS = re.compile(r"prefer|x-amz-target|soapaction|x-http-method-override|(?!x-stainless-).*-version")
_A_MERE_WORD = re.compile(r"[a-z]{0,10}")  # as "admin" is, wherever else it stands
_STAND_INS = re.compile(f"({PLACEHOLDER}|{DIGEST})")


class Concealer:
    """It takes the exchanges in the order in which they happened, and the names of the fields to keep in clear.

    Placeholders are numbered in order of first use, so the same run gives the same file.
    """

    def __init__(
        self, exchanges: list[Exchange], told: Iterable[str], harmless_headers: Collection[str], kept: Collection[str]
    ) -> None:
        self._harmless, self._kept = harmless_headers, kept
        self._numbers: dict[str, int] = {}
        sent = [(name, value) for each in exchanges for name, value in map(_header, each.request.headers)]
        found = [secret for each in exchanges for secret in self._secrets_in(each)]
        self._secrets = Secrets(told, found).plus_relayed(sent, harmless_headers)
        self._echoes = self._keys_of_the_caller(exchanges)

    def host(self, text: str) -> str:
        return self._secrets.origin(text, self._placeholder)

    def exchange(self, exchange: Exchange) -> Exchange:
        request = self._request(exchange.request)
        head = _SET_COOKIE.sub(lambda found: found[1] + self._placeholder(found[2]), text_of(exchange.head))
        parts = _PROTOCOL_WORDS.split(head)
        head = "".join(part if at % 2 else self._of_a_reply(part) for at, part in enumerate(parts))
        concealed = replace(exchange, request=request, head=blob_of(head))
        if not (self._secrets or self._echoes):
            return concealed
        decoded, whole, unchecked = _decoded(exchange)
        body = self._of_a_reply(decoded)
        if body == decoded and not (self._secrets and unchecked) and not self._secrets.finds(text_of(exchange.body)):
            return concealed
        length = f"Content-Length: {len(body) + (not whole)}\r\n"  # a reply that was cut stays cut
        head = f"{_FRAMING.sub('', head).rstrip(chr(13) + chr(10))}\r\n{length}\r\n"
        return replace(concealed, head=blob_of(head), body=blob_of(body), scrubbed=True)

    def _fields(self, request: Request) -> list[Field]:
        fields = fields_of_url(request.url) + fields_of_body(text_of(request.body), request.content_type)
        return [field for field in fields if field.name not in self._kept]

    def _secrets_in(self, exchange: Exchange) -> list[str]:
        head = text_of(exchange.head)
        cookies = (value.strip('" \t') for _, value in _SET_COOKIE.findall(head))
        # A short cookie value is hidden where it is set and sent. In a page it is just a word.
        secrets = [value for value in cookies if len(value) >= WHOLE_WORD]
        fields = [field for field in self._fields(exchange.request) if field.is_secret]
        given = fields_of_head(head)
        if found := re.search(r"(?im)^content-type:.*(json|x-www-form-urlencoded)", head):
            given += fields_of_body(_decoded(exchange)[0], found[0])
        # It is a credential although no request may ever carry it.
        fields += [field for field in given if field.is_granted(by_a_login=exchange.request.method == "POST")]
        spellings = (each for field in fields if field.name not in self._kept for each in field.spellings)
        return secrets + [each for each in spellings if not _A_MERE_WORD.fullmatch(each)]

    def _keys_of_the_caller(self, exchanges: list[Exchange]) -> dict[str, str]:
        """Return the digests of the random values that no server had given before they were sent."""
        unsent: dict[str, tuple[int, str]] = {}
        for place, exchange in enumerate(exchanges):
            for field in self._fields(exchange.request):
                if field.is_random and not field.is_harmless:
                    for spelling in field.spellings:
                        unsent.setdefault(spelling, (place, field.digest(spelling)))
        keys = {}
        for place, exchange in enumerate(exchanges):
            keys.update({value: digest for value, (first, digest) in unsent.items() if first == place})
            unsent = {value: use for value, use in unsent.items() if value not in keys}
            if unsent:
                reply = text_of(exchange.head) + _decoded(exchange)[0]
                unsent = {value: use for value, use in unsent.items() if value not in reply}
        return keys

    def _request(self, request: Request) -> Request:
        headers = [f"{name}: {self._stored_header(name, value)}" for name, value in map(_header, request.headers)]
        url, body = self._secrets.url(request.url, self._placeholder), self._scrubbed(text_of(request.body))
        url = with_values(url, fields_of_url(url), self._stored_form)
        body = with_values(body, fields_of_body(body, request.content_type), self._stored_form)
        return replace(request, url=url, headers=headers, body=blob_of(body))

    def _stored_header(self, name: str, value: str) -> str:
        if is_credential(name, self._harmless) and not _SELECTS.fullmatch(name):
            return self._placeholder(value)
        return self._scrubbed(value)

    def _stored_form(self, field: Field) -> str:
        if field.name in self._kept or re.fullmatch(PLACEHOLDER, field.value):
            return field.value
        if field.is_secret:
            return self._placeholder(field.value)
        if field.is_harmless:
            return field.value
        # What holds a secret differs whenever the secret does, so its digest would never match.
        if re.search(PLACEHOLDER, f"{field.name} {field.value}"):
            return self._placeholder(field.value)
        return field.as_digest()

    def _of_a_reply(self, text: str) -> str:
        text = self._scrubbed(text)
        for value, digest in self._echoes.items():
            text = text.replace(value, digest)
        return text

    def _scrubbed(self, text: str) -> str:
        """A stand-in is passed over, since a password may be the word "secret"."""
        parts = _STAND_INS.split(text)
        return "".join(part if at % 2 else self._secrets.text(part, self._placeholder) for at, part in enumerate(parts))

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


def _header(line: str) -> tuple[str, str]:
    name, _, value = line.partition(": ")
    return name, value
