"""A currency's sign that a style draws beside an amount. No other text is taken from a style."""

import re

from ..tree import Element
from ..visibility.css.cascade import Cascade
from ..visibility.css.stylesheet import unescaped

_ONLY_A_SIGN = re.compile(r"""["']\s*([$€£¥₹₽₩₺₪₱฿₴₫円元])\s*["']""")
_AMOUNT = re.compile(r"\d[\d\s.,']{0,20}")


def insert(cascade: Cascade) -> None:
    """Call it while the tree is as the page wrote it."""
    for element in cascade.with_generated_text():
        if len(element) or not _AMOUNT.fullmatch((element.text or "").strip()):
            continue
        before, after = (_sign_in(element, side, cascade) for side in ("before", "after"))
        if before or after:
            element.text = before + (element.text or "").strip() + (after and f" {after}")


def _sign_in(element: Element, side: str, cascade: Cascade) -> str:
    sign = _ONLY_A_SIGN.fullmatch(unescaped(cascade.generated_text(element, side)))
    return sign[1] if sign else ""
