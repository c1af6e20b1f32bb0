"""The values that a request carries in its URL and its body, and what a recording may keep of each. No I/O.

Nobody can list the names that keys go by. So a value is stored in clear only under a name that is known to be harmless.
Any other is stored as a digest, which matches that same value on replay.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote_plus

from ..rules.edits import Edit, edited

DIGEST = r"__value_[0-9a-f]{16}__"

_HARMLESS_NAMES = frozenset(
    "q query search page pageno per_page page_size offset limit count start max_results sort order format fields "
    "lang language locale search_lang country since until time_range freshness safesearch categories version "
    "grant_type response_type scope model role type".split()
)
_SECRET_NAME = re.compile(
    r"pass(word|wd|phrase|code)|secret|credential|(api|access|private|auth|subscription)key"
    r"|(access|refresh|auth|api|bearer|security|session)token|^(pass|pwd?|pin|otp|cvv|cvc)$"
)
# These also name harmless things, such as a row's key or a country's code.
_OFTEN_SECRET_NAME = re.compile(r"(token|key|sig|signature|auth|code|jwt)$")
_NO_SECRET_NAME = re.compile(r"page|next|continuation|cursor|idempotency|(name|type|policy|ur[il]|endpoint)$")
# What a login may call the thing that it grants, besides those
_GRANT_NAME = re.compile(r"access|refresh|session(id)?|sid|ticket|bearer")
# A search's words, and not a document in a language of its own, as a GraphQL query is
_PLAIN_TEXT = re.compile(r"[^\"=:;{}]*")
_RANDOM = re.compile(r"(?i)(?<![a-z0-9])(?=[a-z]*+[0-9])(?=[0-9]*+[a-z])[a-z0-9]{12}|(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# A digest would hide nothing of these.
_TRIVIAL = re.compile(r"(?is).{0,3}|true|false|null")

_FORM = re.compile(r"[\w.%\[\]-]++=[^&\s]*+(?:&[\w.%\[\]-]++=[^&\s]*+)*+")
_JSON_TOKEN = re.compile(r'(?s)"((?:[^"\\]++|\\.)*+)"(\s*+:)?|([^\s"\[\]{},:]++)|(\})')
_BOUNDARY = re.compile(r'(?i)multipart/[^\r\n]{1,200}?;\s*boundary=("?)([^";\s]+)\1')
_PART_NAME = re.compile(r'(?i)content-disposition: form-data; name="([^"]*)"')


class Field(NamedTuple):
    """`value` is as it was spelled in the request, where it stands at `start`. Some values have no name."""

    name: str
    value: str
    start: int
    is_bare_json: bool = False  # a number, which has no quotes

    @property
    def is_harmless(self) -> bool:
        if self.name.lower() in _HARMLESS_NAMES and _PLAIN_TEXT.fullmatch(unquote_plus(self.value)):
            return True
        return bool(_TRIVIAL.fullmatch(self.value))

    @property
    def is_secret(self) -> bool:
        """Whether its name says so. A replay may then send any value in its place."""
        name = self._bare_name
        if _NO_SECRET_NAME.search(name) or self.value in ("", "true", "false", "null"):
            return False
        return bool(_SECRET_NAME.search(name) or (_OFTEN_SECRET_NAME.search(name) and len(self.value) >= 16))

    def is_granted(self, *, by_a_login: bool) -> bool:
        """Whether a value in a reply is a credential. A login's reply is searched under more names than any other."""
        name = self._bare_name
        if self.is_bare_json or len(self.value) < 8 or " " in self.value:
            return False
        if by_a_login and _GRANT_NAME.fullmatch(name):
            return len(self.value) >= 16
        return self.is_secret and (
            by_a_login or (self.is_random and not name.endswith(("key", "code"))) or "apikey" in name
        )

    @property
    def _bare_name(self) -> str:
        return re.sub(r"[\W_]", "", self.name.lower())

    @property
    def is_random(self) -> bool:
        """Whether it has the look of a key or an id."""
        return len(self.value) < 4096 and " " not in self.value and bool(_RANDOM.search(self.value))

    @property
    def spellings(self) -> list[str]:
        """As it was sent, and as a server that has parsed it may give it back."""
        parsed = self.value.replace("\\/", "/") if "%" not in self.value else unquote_plus(self.value, "latin-1")
        return list(dict.fromkeys([self.value, parsed, parsed.replace("/", "\\/")]))

    def digest(self, spelling: str | None = None) -> str:
        data = f"{self.name}{':' if self.is_bare_json else '='}{spelling or self.value}".encode(errors="replace")
        return f"__value_{hashlib.sha256(data).hexdigest()[:16]}__"

    def as_digest(self) -> str:
        return f'"{self.digest()}"' if self.is_bare_json else self.digest()


def fields_of_url(url: str) -> list[Field]:
    """Those of the query, and each segment of the path that looks like a key, as a webhook's does."""
    place, _, query = url.partition("?")
    segments = re.compile("[^/]+").finditer(place, len("/".join(place.split("/")[:3])))
    in_path = [Field("", found[0], found.start()) for found in segments]
    return [field for field in in_path if field.is_random] + list(_of_form(query, len(place) + 1))


def fields_of_body(body: str, content_type: str) -> list[Field]:
    """A body that is no form and no JSON is one value."""
    if boundary := boundary_of(content_type):
        return list(_of_multipart(body, boundary))
    if body.lstrip().startswith(("{", "[")):  # whatever its type: `curl -d` calls JSON a form
        return list(_of_json(body))
    if "x-www-form-urlencoded" in content_type or _FORM.fullmatch(body):
        return list(_of_form(body, 0))
    return [Field("", body, 0)]


def fields_of_head(head: str) -> list[Field]:
    """A reply's headers, and what the URL that it redirects to has in its query or its fragment."""
    headers = re.findall(r"(?m)^([\w-]+):[ \t]*(?:Bearer )?(.*?)\r?$", head)
    fields = [Field("auth" if name.lower() == "authorization" else name, value, 0) for name, value in headers]
    for name, value in headers:
        if name.lower() == "location":
            fields += _of_form("&".join(re.split("[?#]", value)[1:]), 0)
    return fields


def with_values(text: str, fields: list[Field], value_for: Callable[[Field], str]) -> str:
    return edited(text, [Edit(field.start, field.start + len(field.value), value_for(field)) for field in fields])


def boundary_of(content_type: str) -> str | None:
    found = _BOUNDARY.match(content_type)
    return found[2] if found else None


def boundaries_in(text: str) -> list[str]:
    return [boundary for _, boundary in _BOUNDARY.findall(text)]


def name_of_part(part: str) -> str | None:
    found = _PART_NAME.search(part.partition("\r\n\r\n")[0])
    return found[1] if found else None


def _of_form(form: str, start: int) -> Iterator[Field]:
    for pair in re.finditer("[^&]+", form):
        name, equals, value = pair[0].partition("=")
        if not equals:  # a key may be given all by itself
            name, value = "", pair[0]
        yield Field(unquote_plus(name), value, start + pair.end() - len(value))


def _of_json(text: str) -> Iterator[Field]:
    name = ""
    for token in _JSON_TOKEN.finditer(text):
        string, colon, bare, closing = token.groups()
        if colon:
            name = string
            if (key := Field("", string, token.start(1))).is_random:  # a key may be a table's key too
                yield key
        elif closing:
            name = ""
        elif bare:
            yield Field(name, bare, token.start(), is_bare_json=True)
        else:
            yield Field(name, string, token.start(1))


def _of_multipart(body: str, boundary: str) -> Iterator[Field]:
    """Parts within parts are split too, because their boundaries differ from run to run."""
    dividers = "|".join(re.escape(f"--{each}") for each in {boundary, *boundaries_in(body)[:20]})
    start = 0
    for part in re.split(f"({dividers})", body):
        head, gap, content = part.partition("\r\n\r\n")
        yield Field(name_of_part(part) or "", content.removesuffix("\r\n"), start + len(head) + len(gap))
        start += len(part)
