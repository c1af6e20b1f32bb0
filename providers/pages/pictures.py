"""What a page shows without text, such as a tick in a table, is put into words."""

import re

from lxml.html import HtmlElement

from .dom import BLOCKS, become


def rewrite(body: HtmlElement) -> None:
    for cell in body.iter("td", "th"):
        if len(cell) and not any(text.strip() for text in cell.xpath(".//text()[not(ancestor::svg)][position() < 9]")):
            names = cell.xpath(".//@alt|.//*/@aria-label|.//*/@title|.//svg/title/text()")
            if name := next(filter(None, (str(name).strip() for name in names)), None):
                cell.text = name
    for element in list(body.iter("input", "img", "progress", "meter", "time")):
        tag, parent = element.tag, element.getparent()
        if tag == "img":
            alt = element.get("alt", "")
            if alt and ("emoji" in element.get("class", "") or (len(alt) < 9 and not re.search(r"[\w\x00-\x7f]", alt))):
                become(element, "span", alt)
        elif tag == "input":
            holder = (
                next(element.iterancestors(*BLOCKS), None) if element.get("type", "").lower() == "checkbox" else None
            )
            holder = holder.getparent() if holder is not None and holder.tag == "p" else holder
            if holder is not None and holder.tag in ("li", "td"):
                element.tag, element.text = (
                    "span",
                    f"[{' ' if element.get('checked') is None else 'x'}] {element.text or ''}",
                )
        elif not len(element) and not (element.text or "").strip() and parent is not None:
            value = element.get("datetime") if tag == "time" else element.get("value")
            element.text = value and "/".join(filter(None, [value, element.get("max")]))
