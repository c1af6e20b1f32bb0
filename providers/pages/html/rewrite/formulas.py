"""Formulas become one `math` element that holds their TeX, however the page draws them."""

import re
from itertools import islice

from ..annotations import Annotations
from ..tree import Element, become, outermost, select, strings_at, words
from .mathml import tex_of

# What a renderer puts around a formula, together with its drawn copies.
_FRAME = re.compile(r"(?:^|\s)(?:katex(?:-display)?|mwe-math-element|MathJax(?:_\w+)?|mjx-chtml)(?:\s|$)")
_IMAGE = re.compile(r"(?i)(?:^|[\s_-])(?:math|latex|tex|equation|formula)(?:$|[\s_-])")
# As a formula stands in the page before MathJax has run. Only the first of these forms is inline.
_DELIMITED = re.compile(r"(?s)\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|(\\begin\{.*\})")


def rewrite(body: Element, annotations: Annotations) -> None:
    formulas = _Formulas(annotations)
    for script in select(body, "script[type^=math]"):
        formulas.from_script(script)
    for math in outermost(element for element in body.iter("math") if element not in formulas.done):
        formulas.from_mathml(math)
    for drawn in list(body.iter("mjx-container")):
        formulas.from_labels(drawn)
    for image in select(body, "img[alt][class]"):
        if image.get("alt") and _IMAGE.search(image.get("class", "")):
            formulas.put(image, image.get("alt", ""), is_displayed=False)
    for element in select(body, "[class*=math]"):
        formulas.from_source(element)


def is_part(element: Element) -> bool:
    """Whether `rewrite` might take TeX from it though no drawn copy shows the same."""
    if next(element.iterancestors("math"), None) is not None:
        return not element.tag.startswith("annotation")
    is_alone = element.getnext() is None and element.getprevious() is None
    return is_alone and next(element.iter("math"), None) is not None


class _Formulas:
    def __init__(self, annotations: Annotations) -> None:
        self._displayed = annotations.displayed_formulas
        self.done: set[Element] = set()

    def put(self, element: Element, tex: str, *, is_displayed: bool) -> None:
        tex = re.sub(r"^\{\\(?:display|text)style (.*)\}$", r"\1", " ".join(tex.split())).strip()
        become(element, "math", tex)
        element.set("class", "tex")  # the model of main content was trained with this name
        self.done.add(element)
        if is_displayed:
            self._displayed.add(element)
        else:
            self._displayed.discard(element)

    def from_script(self, script: Element) -> None:
        """MathJax 2 keeps the TeX in a script, and puts what it draws before that."""
        kind = script.get("type", "")
        if not kind.startswith("math/tex"):
            return
        for drawn in list(islice(script.itersiblings(preceding=True), 3)):
            if not _FRAME.search(drawn.get("class", "")):
                break
            become(drawn, "span", None)
        self.put(script, script.text or "", is_displayed="display" in kind)

    def from_mathml(self, math: Element) -> None:
        """The outermost frame goes too, and the drawn copies with it."""
        frame = math
        is_displayed = math.get("display") == "block"
        for outer in islice(math.iterancestors(), 4):
            if outer.tag == "mjx-container" or _FRAME.search(outer.get("class", "")):
                frame = outer
                is_displayed = is_displayed or "display" in outer.get("class", "").lower()
        sources = (note.text for note in math.iter("annotation") if "tex" in note.get("encoding", "").lower())
        tex = next(sources, None) or math.get("alttext") or math.get("data-latex") or tex_of(math)
        self.put(frame, tex, is_displayed=is_displayed)

    def from_labels(self, drawn: Element) -> None:
        """With no MathML, only its labels say what MathJax 3 has drawn."""
        labels = strings_at(drawn, "(.//@data-latex)[1]") or strings_at(drawn, "@aria-label")
        if labels:
            self.put(drawn, labels[0], is_displayed=drawn.get("display") == "true")

    def from_source(self, element: Element) -> None:
        if element.tag not in ("span", "div", "p") or len(element):
            return
        source = _DELIMITED.fullmatch(words(element))
        if source:
            self.put(element, source[source.lastindex or 0], is_displayed=source.lastindex != 1)
