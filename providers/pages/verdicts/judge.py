"""Whether a reply is the page, or something put in its place. This reports; it solves and disguises nothing."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from .markers import SIGNS, Sign
from .verdict import Verdict, VerdictKind

# In characters of visible text. A marker in the body counts only on a page with little else.
LITTLE_TEXT, NEXT_TO_NONE = 2000, 200

_BY_STATUS = {403: VerdictKind.BLOCKED, 451: VerdictKind.BLOCKED, 429: VerdictKind.RATE_LIMITED}
_ASKS_FOR_JAVASCRIPT = re.compile(
    r"(enable|require|need|turn on|without)\b.{0,40}javascript|javascript\b.{0,40}(abled|required)"
)
_EMPTY_MOUNT = re.compile(
    r'<(div|main)\b[^<>]{0,200}\bid="?(root|app|__\w+|svelte|main-app)\b[^<>]{0,200}>\s*</\1>|<app-root'
)


@dataclass(frozen=True, slots=True)
class Seen:
    """What a body shows. `text` is all that is visible, and `content` what is left of it without the chrome."""

    content: str
    text: str = ""
    title: str = ""
    source: str = ""
    noscript: str = ""
    selector_found: bool | None = None  # None if the caller gave no selectors
    only_links: bool = False  # all that it shows is chrome, or links as short as a menu's


def judge(status: int, headers: Mapping[str, str], seen: Seen) -> Verdict:
    small = len(seen.text) < LITTLE_TEXT and not seen.selector_found
    text, title = (seen.text.lower(), seen.title.lower()) if small else ("", "")
    source = seen.source.lower().replace("'", '"') if small else ""
    found = [sign for sign in SIGNS if _shows(sign, status, headers, title, text, source)]
    # A product that turned us away comes before one that is merely there; then the one with more signs.
    deciding, signs = [sign for sign in found if sign.kind is not None], Counter(sign.product for sign in found)
    ranked = sorted(found, key=lambda sign: (sign.kind is None, not (sign.kind and sign.header), -signs[sign.product]))
    products = tuple(dict.fromkeys(sign.product for sign in ranked))
    evidence = tuple(_describe(sign) for sign in found if sign.product == products[0])
    if deciding and (kind := ranked[0].kind):
        return Verdict(kind, evidence, products[0], products)
    if status in _BY_STATUS:
        return Verdict(
            _BY_STATUS[status], (f"status {status}", *evidence[:1]), products[0] if found else None, products
        )
    if status >= 400:
        return Verdict(VerdictKind.HTTP_ERROR, (f"status {status}",))
    if seen.selector_found:
        return Verdict()
    if len(seen.content) < NEXT_TO_NONE and (why := _waits_for_script(seen)):
        return Verdict(VerdictKind.NEEDS_JAVASCRIPT, (why,))
    if seen.only_links and (not seen.content or (len(seen.content) < LITTLE_TEXT and _has_menu_and_script(seen))):
        return Verdict(VerdictKind.NEEDS_JAVASCRIPT, ("nothing but navigation",))
    if seen.selector_found is False:
        return Verdict(VerdictKind.EMPTY, ("none of success_selectors matches",))
    return Verdict() if seen.content.strip() else Verdict(VerdictKind.EMPTY, ("no text",))


def _shows(sign: Sign, status: int, headers: Mapping[str, str], title: str, text: str, source: str) -> bool:
    if sign.header and not (sign.header[0] in headers and headers[sign.header[0]].lower().startswith(sign.header[1])):
        return False
    return (
        sign.status in (None, status)
        and title.startswith(sign.title or "")
        and all(marker in source and marker not in text for marker in sign.markup)
        and all(marker in text for marker in sign.text)
        and (not sign.blank or len(text) < NEXT_TO_NONE)
    )


def _describe(sign: Sign) -> str:
    parts = [f"header {': '.join(filter(None, sign.header))}"] if sign.header else []
    parts += [f"title '{sign.title}'"] if sign.title else []
    return ", ".join([*parts, *(f"'{marker}' in the page" for marker in (*sign.markup, *sign.text))])


def _has_menu_and_script(seen: Seen) -> bool:
    source = seen.source.lower()
    return "<script" in source and not re.search(r"<h[1-3]\b", source)


def _waits_for_script(seen: Seen) -> str | None:
    source, content = seen.source.lower(), seen.content.lower()
    if "<script" not in source:
        return None
    if not content.strip() or re.fullmatch(r"\W*(loading|please wait)\b.{0,30}", content):
        return "scripts, and no content"
    if _ASKS_FOR_JAVASCRIPT.search(f"{content} {seen.noscript.lower()[:2000]}"):
        return "little content, and a notice that asks for JavaScript"
    return (
        "little content, and an empty element for a script to fill"
        if _EMPTY_MOUNT.search(source.replace("'", '"'))
        else None
    )
