"""The panels of a row of tabs come one after another, so each needs its label at its top."""

from turbohtml import etree

from ..annotations import Folds
from ..tree import become, words
from ..visibility.tabs import Tab


def rewrite(tabs: list[Tab], folds: Folds) -> None:
    for label, panel in tabs:
        is_there = (len(panel) or panel.text) and panel.getparent() is not None
        text = is_there and words(label)
        if not text:
            continue
        heading = panel.makeelement("p", {"class": "tab-label"})
        etree.SubElement(heading, "strong").text = text
        if panel.tag == "pre":  # inside, it would become a line of the code
            panel.addprevious(heading)
        else:
            heading.tail, panel.text = panel.text, None
            panel.insert(0, heading)
        become(label, "span", None)
        folds.unfold(panel)
