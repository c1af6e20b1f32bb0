"""Formulas become one `math` element that holds their TeX, however the page draws them."""

import re
from collections.abc import Mapping
from itertools import islice

from lxml.html import HtmlElement

from ..tree import become, outermost, words

# What a renderer puts around a formula, together with its drawn copies.
_FRAME = re.compile(r"(?:^|\s)(?:katex(?:-display)?|mwe-math-element|MathJax(?:_\w+)?|mjx-chtml)(?:\s|$)")
_IMAGE = re.compile(r"(?i)(?:^|[\s_-])(?:math|latex|tex|equation|formula)(?:$|[\s_-])")
_DELIMITED = re.compile(r"(?s)\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|(\\begin\{.*\})")
_FORMS = {
    "mfrac": r"\frac{{{0}}}{{{1}}}", "mroot": r"\sqrt[{1}]{{{0}}}", "msup": "{0}^{{{1}}}", "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}", "munderover": "{0}_{{{1}}}^{{{2}}}", "munder": r"\underset{{{1}}}{{{0}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
}  # fmt: skip
_SPECIAL = {ord(char): f"\\{char}" for char in "{}%#&$_"} | dict.fromkeys(range(0x2061, 0x2065), "")


def rewrite(body: HtmlElement, by_classes: Mapping[str, list[HtmlElement]]) -> None:
    for script in list(body.iter("script")):
        if (kind := script.get("type", "")).startswith("math/tex"):
            for drawn in list(islice(script.itersiblings(preceding=True), 3)):
                if not _FRAME.search(drawn.get("class", "")):
                    break
                become(drawn, "span", None)
            _put(script, script.text or "", "display" in kind)
    for math in outermost(each for each in body.iter("math") if each.get("class") != "tex"):
        frame, block = math, math.get("display") == "block"
        for outer in islice(math.iterancestors(), 4):
            if outer.tag == "mjx-container" or _FRAME.search(outer.get("class", "")):
                frame, block = outer, block or "display" in outer.get("class", "").lower()
        sources = (each.text for each in math.iter("annotation") if "tex" in each.get("encoding", "").lower())
        _put(frame, next(sources, None) or math.get("alttext") or math.get("data-latex") or _tex(math), block)
    for drawn in list(body.iter("mjx-container")):  # with no MathML, only its labels say what it shows
        said = drawn.xpath("(.//@data-latex)[1]") or drawn.xpath("@aria-label")
        if said:
            _put(drawn, str(said[0]), drawn.get("display") == "true")
    for image in list(body.iter("img")):
        if image.get("alt") and _IMAGE.search(image.get("class", "")):
            _put(image, image.get("alt", ""), False)
    for element in (each for classes, elements in by_classes.items() if "math" in classes for each in elements):
        is_source = element.tag in ("span", "div", "p") and not len(element)  # as it stands before MathJax runs
        if is_source and (source := _DELIMITED.fullmatch(words(element))):
            _put(element, source[source.lastindex or 0], source.lastindex != 1)


def is_part(element: HtmlElement) -> bool:
    """Whether `rewrite` might take TeX from it though no drawn copy shows the same."""
    if next(element.iterancestors("math"), None) is not None:
        return not str(element.tag).startswith("annotation")
    alone = element.getnext() is None and element.getprevious() is None
    return alone and next(element.iter("math"), None) is not None


def _put(element: HtmlElement, tex: str, block: bool) -> None:
    tex = re.sub(r"^\{\\(?:display|text)style (.*)\}$", r"\1", " ".join(tex.split())).strip()
    become(element, "math", tex)
    element.set("class", "tex")
    element.set("display", "block" if block else "inline")


def _tex(node: HtmlElement) -> str:
    tag = node.tag
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if not len(node):
        text = words(node).translate(_SPECIAL)
        named = tag == "mi" and len(text) > 1 and text.isalpha()
        return rf"\text{{{text}}}" if text and tag in ("mtext", "ms") else rf"\mathrm{{{text}}}" if named else text
    parts = [_tex(child) for child in node]
    if tag == "mfrac" and re.fullmatch(r"0\D*", node.get("linethickness", "")):
        return "{" + r" \atop ".join(parts) + "}"
    if tag in _FORMS:
        if tag.startswith("msu") and len(node[0]) > 1:
            parts[0] = f"{{{parts[0]}}}"
        return _FORMS[tag].format(*parts, "", "")
    if tag == "msqrt":
        return rf"\sqrt{{{''.join(parts)}}}"
    if tag == "mfenced":
        return node.get("open", "(").translate(_SPECIAL) + ", ".join(parts) + node.get("close", ")").translate(_SPECIAL)
    if tag == "mtable":
        return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
    if tag == "mmultiscripts":
        tags = [child.tag for child in node]
        split = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
        before, after = (
            "".join(f"{'_^'[at % 2]}{{{part}}}" for at, part in enumerate(scripts) if part)
            for scripts in (parts[split + 1 :], parts[1:split])
        )
        return f"{before and '{}'}{before}{parts[0]}{after}"
    return (" & " if tag in ("mtr", "mlabeledtr") else "").join(parts)
