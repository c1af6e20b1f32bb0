"""MathML to TeX, for a formula that does not carry its own."""

import re

from ..tree import Element, words

_MAX_DEPTH = 100  # what is deeper gives only its characters
_FORMS = {
    "mfrac": r"\frac{{{0}}}{{{1}}}", "mroot": r"\sqrt[{1}]{{{0}}}", "msup": "{0}^{{{1}}}", "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}", "munderover": "{0}_{{{1}}}^{{{2}}}", "munder": r"\underset{{{1}}}{{{0}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
}  # fmt: skip
# TeX needs these escaped, and has no use for the invisible operators.
_SPECIAL = {ord(char): f"\\{char}" for char in "{}%#&$_"} | dict.fromkeys(range(0x2061, 0x2065), "")


def tex_of(node: Element, depth: int = 0) -> str:
    tag = node.tag
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if not len(node) or depth > _MAX_DEPTH:
        return _of_a_token(node)
    parts = [tex_of(child, depth + 1) for child in node]
    if tag == "mfrac" and re.fullmatch(r"0\D*", node.get("linethickness", "")):  # it has no line, as a binomial has
        return "{" + r" \atop ".join(parts) + "}"
    if tag in _FORMS:
        if tag.startswith("msu") and len(node[0]) > 1:  # or the script would belong to its base's last part alone
            parts[0] = f"{{{parts[0]}}}"
        return _FORMS[tag].format(*parts, "", "")  # a page may give too few parts
    if tag == "msqrt":
        return rf"\sqrt{{{''.join(parts)}}}"
    if tag == "mfenced":
        opening, closing = node.get("open", "("), node.get("close", ")")
        return opening.translate(_SPECIAL) + ", ".join(parts) + closing.translate(_SPECIAL)
    if tag == "mtable":
        return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
    if tag in ("mtr", "mlabeledtr"):
        return " & ".join(parts)
    if tag == "mmultiscripts":
        return _with_all_scripts(node, parts)
    return "".join(parts)


def _of_a_token(token: Element) -> str:
    text = words(token).translate(_SPECIAL)
    if text and token.tag in ("mtext", "ms"):
        return rf"\text{{{text}}}"
    if token.tag == "mi" and len(text) > 1 and text.isalpha():  # a name, and no product of its letters
        return rf"\mathrm{{{text}}}"
    return text


def _with_all_scripts(node: Element, parts: list[str]) -> str:
    """The base comes first, then the scripts after it, and past `mprescripts` those before it."""
    tags = [child.tag for child in node]
    split = len(tags)
    if "mprescripts" in tags:
        split = tags.index("mprescripts")
    before, after = _scripts(parts[split + 1 :]), _scripts(parts[1:split])
    if before:
        before = "{}" + before
    return before + parts[0] + after


def _scripts(parts: list[str]) -> str:
    """They come in pairs, the lower one first."""
    return "".join(f"{'_^'[index % 2]}{{{part}}}" for index, part in enumerate(parts) if part)
