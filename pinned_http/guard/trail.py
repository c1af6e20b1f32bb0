"""The promise that a call which has been at a public origin never goes inside.

A public server that has answered has a say in all that follows: by a redirect, a link, or merely by failing and so
causing another try. A call therefore has one `Trail`, and the engine consults and updates it for every attempt of every
request. No layer above has to remember to.
"""

from collections.abc import Collection

from .addresses import classify, parse_address, spell
from .url import URL
from .vetting import refusal


class Trail:
    def __init__(self, *, been_public: bool = False) -> None:
        self.been_public = been_public

    def note(self, *, public: bool) -> None:
        self.been_public |= public

    def admit(self, url: URL, inside: Collection[str]) -> None:
        """`inside` holds those of the URL's addresses that are not public."""
        if inside and self.been_public:
            why, ip = "is internal, and it was a public server that led there", parse_address(min(inside))
            facts = {"address": spell(ip), "address_class": str(classify(ip))}
            raise refusal(url, "redirect_to_internal", why, "if it should be reached, request it directly", **facts)
