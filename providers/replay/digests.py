"""Replaying a recording that holds digests in place of the values that were sent. No I/O."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from .fields import DIGEST, Field, fields_of_body, fields_of_url, with_values
from .recording import Exchange, Request, blob_of, text_of


class Digests:
    """It knows which digests a recording has, and learns their values from the requests of the replay."""

    def __init__(self, requests: Iterable[Request]) -> None:
        texts = (text for request in requests for text in (request.url, text_of(request.body)))
        self._recorded = {digest for text in texts for digest in re.findall(DIGEST, text)}
        self._values: dict[str, str] = {}

    def as_recorded(self, request: Request) -> Request:
        """Return the request with each value that the recording has as a digest turned into that."""
        body = text_of(request.body)
        url = with_values(request.url, fields_of_url(request.url), self._stored_form)
        body = with_values(body, fields_of_body(body, request.content_type), self._stored_form)
        return replace(request, url=url, body=blob_of(body))

    def restored(self, exchange: Exchange) -> Exchange:
        """Where the server echoed such a value, the reply gets it back."""
        if not self._values:
            return exchange
        head = self._with_values(text_of(exchange.head))
        if not exchange.scrubbed:
            return replace(exchange, head=blob_of(head))
        stored = text_of(exchange.body)
        body = self._with_values(stored)
        growth = len(body) - len(stored)
        head = re.sub(r"(?<=\nContent-Length: )[0-9]+", lambda length: str(int(length[0]) + growth), head)
        return replace(exchange, head=blob_of(head), body=blob_of(body))

    def _stored_form(self, field: Field) -> str:
        if field.digest() not in self._recorded:
            return field.value
        if field.is_random:
            self._values.update({field.digest(spelling): spelling for spelling in field.spellings})
        return field.as_digest()

    def _with_values(self, text: str) -> str:
        return re.sub(DIGEST, lambda digest: self._values.get(digest[0], digest[0]), text)
