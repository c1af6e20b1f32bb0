"""The libraries that extraction stands on, and their versions, which a receipt names."""

import warnings
from copy import deepcopy
from functools import cache
from types import ModuleType
from typing import Any

from turbohtml import etree

from ..document.engines import engine_of
from .tree import Element

_MAX_ATTRIBUTES = 100


@cache
def trafilatura() -> ModuleType:
    """Speed: it takes as long to import as the rest of the reader, and a page's text alone seldom needs it."""
    with warnings.catch_warnings():
        # Its downloader, which is never used here, warns at import that it cannot speak SOCKS.
        warnings.filterwarnings("ignore", "SOCKS support in urllib3")
        import trafilatura
    return trafilatura


def for_trafilatura(head: Element, body: Element) -> Any:
    """Return a copy of these as a page in lxml's tree, which is what trafilatura reads."""
    page = etree.Element("html")
    page.extend([deepcopy(head), deepcopy(body)])
    for element in page.iter():
        # lxml takes time with the square of their number.
        for name in element.keys()[_MAX_ATTRIBUTES:]:
            del element.attrib[name]
    return etree.to_lxml_html(page)


def engine() -> str:
    return engine_of("trafilatura", "turbohtml", "tinycss2")
