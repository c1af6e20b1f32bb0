"""The formulas of Word and PowerPoint, as TeX."""

from ..document.model import Formula, Run
from .archive import Element, holds_properties, name_of, value_of

# By the name of an element. Each field is the name of a child, but for `chr`, which is the operator's sign.
_FORMS = {
    "f": r"\frac{{{num}}}{{{den}}}", "sSup": "{e}^{{{sup}}}", "sSub": "{e}_{{{sub}}}", "rad": r"\sqrt[{deg}]{{{e}}}",
    "sSubSup": "{e}_{{{sub}}}^{{{sup}}}", "nary": "{chr}_{{{sub}}}^{{{sup}}} {e}", "func": "{fName} {e}",
    "limLow": "{e}_{{{lim}}}",
}  # fmt: skip
_SLOTS = ("num", "den", "e", "sup", "sub", "deg", "fName", "lim")
_BETWEEN_PARTS = {"m": r" \\ ", "eqArr": r" \\ ", "mr": " & "}  # of a matrix, a list of equations, and a row


def formula(math: Element) -> list[Run]:
    tex = _tex_of(math).strip()
    if not tex:
        return []
    return [Formula(tex)]


def _tex_of(element: Element) -> str:
    name = name_of(element)
    if name == "t":
        return element.text or ""
    if name in _FORMS:
        slots = dict.fromkeys(_SLOTS, "")
        slots |= {name_of(child): _tex_of(child) for child in element if name_of(child) in _SLOTS}
        sign = value_of(element.find("{*}naryPr/{*}chr"), default="∫")
        tex = _FORMS[name].format(chr=sign, **slots)
        return tex.replace("sqrt[]", "sqrt").replace("_{}", "").replace("^{}", "")
    parts = [_tex_of(child) for child in element if not holds_properties(child)]
    if name == "d":  # delimiters
        opening = value_of(element.find("{*}dPr/{*}begChr"), default="(")
        closing = value_of(element.find("{*}dPr/{*}endChr"), default=")")
        return f"{opening}{', '.join(parts)}{closing}"
    return _BETWEEN_PARTS.get(name, "").join(parts)
