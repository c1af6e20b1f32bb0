"""The few facts that a page declares of its subject in JSON-LD, such as a price. They are its own claim.

Nobody sees them, so a page could put orders to a model there. Only these names pass, each with a short value.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

_NUMBER = re.compile(r"[-+]?[\d.,]{1,20}")
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d(?:[T ][\d:.]{5,15}(?:Z|[+-][\d:]{2,5})?)?)?")
_WORD = re.compile(r"(?:https?://schema\.org/)?([A-Za-z]{2,30})")
_CODE = re.compile(r"[\w.+/-]{1,40}")
_NAME = re.compile(r"[\w&.'’+-]{1,25}(?: [\w&.'’+-]{1,25}){0,3}")
_DURATION = re.compile(r"P[\dYMWDTHS.]{2,20}")
_FORMS = {
    **dict.fromkeys("price lowPrice highPrice ratingValue bestRating ratingCount reviewCount".split(), _NUMBER),
    **dict.fromkeys("startDate endDate priceValidUntil validThrough dateModified".split(), _DATE),
    **dict.fromkeys("priceCurrency availability itemCondition eventStatus".split(), _WORD),
    **dict.fromkeys("sku gtin gtin13 isbn mpn softwareVersion".split(), _CODE),
    **dict.fromkeys("totalTime duration".split(), _DURATION),
    "brand": _NAME,
}
# These hold more facts of the same subject. Others, such as `itemListElement` and `review`, are about something else.
_PARTS = ("mainEntity", "offers", "priceSpecification", "aggregateRating")
_NO_SUBJECT = ("WebSite", "Organization", "BreadcrumbList", "Person", "ImageObject", "VideoObject")
_MAX_OBJECTS = 200


def facts_in(objects: Iterable[dict[str, Any]]) -> dict[str, str]:
    """A fact that is declared in two ways, as the prices of several products are, is left out."""
    values: dict[str, set[str]] = {}
    subjects = [each for each in objects if each.get("@type") not in _NO_SUBJECT][:_MAX_OBJECTS]
    for name, value in _declared_by(subjects, depth=3):
        values.setdefault(name, set()).add(value)
    return {name: next(iter(own)) for name, own in values.items() if len(own) == 1}


def _declared_by(value: object, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and depth >= 0:
        for item in value[:_MAX_OBJECTS]:
            yield from _declared_by(item, depth - isinstance(item, list))
    elif isinstance(value, dict):
        for name, item in value.items():
            if name in _PARTS and depth > 0:
                yield from _declared_by(item, depth - 1)
            elif name in _FORMS:
                text = item.get("name") if isinstance(item, dict) else item
                is_a_value = isinstance(text, str | int | float) and not isinstance(text, bool)
                if is_a_value and (found := _FORMS[name].fullmatch(str(text).strip())):
                    yield name, found[found.lastindex or 0]
