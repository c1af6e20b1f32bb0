"""trafilatura reads lxml's tree, so it is given a copy of a part of ours."""

from typing import Any

from turbohtml import etree

from .tree import Element

_MAX_ATTRIBUTES = 100  # of one element. lxml takes time with the square of their number.


def lxml_page(head: Element, body: Element) -> Any:
    """It takes these two for its own."""
    page = etree.Element("html")
    page.extend([head, body])
    for element in page.iter():
        for name in element.keys()[_MAX_ATTRIBUTES:]:
            del element.attrib[name]
    return etree.to_lxml_html(page)
