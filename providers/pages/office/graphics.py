"""What Word and PowerPoint share: formulas, charts and diagrams, as text."""

from bisect import bisect_right
from contextlib import suppress
from html import escape

from .archive import Archive, Element, Relation, name_of, number_in, relation_id, value_of
from .worksheet import shown

_FORMS = {
    "f": r"\frac{{{num}}}{{{den}}}", "sSup": "{e}^{{{sup}}}", "sSub": "{e}_{{{sub}}}", "rad": r"\sqrt[{deg}]{{{e}}}",
    "sSubSup": "{e}_{{{sub}}}^{{{sup}}}", "nary": "{chr}_{{{sub}}}^{{{sup}}} {e}", "func": "{fName} {e}",
    "limLow": "{e}_{{{lim}}}",
}  # fmt: skip
_SLOTS = ("num", "den", "e", "sup", "sub", "deg", "fName", "lim")


def formula(math: Element) -> str:
    return f"<math>{escape(tex)}</math>" if (tex := _tex(math).strip()) else ""


def text_of_graphic(graphic: Element, archive: Archive, relations: dict[str, Relation]) -> str:
    """Return a chart as a table of its numbers, or a diagram as a list of its labels."""
    is_chart = name_of(graphic) == "chart"
    relation = relations.get(relation_id(graphic, "id" if is_chart else "dm"))
    if not relation or relation.is_external or relation.target not in archive:
        return ""
    root = archive.tree(relation.target)
    labels = [escape("".join(it.text or "" for it in each.iter("{*}t"))) for each in root.iter("{*}p")]
    if not is_chart:
        return f"<ul>{''.join(f'<li>{label}</li>' for label in labels if label)}</ul>"
    rows: dict[tuple[int, str], dict[int, str]] = {}
    series = list(root.iter("{*}ser"))[:100]
    for column, each in enumerate(series):
        names = _points(each, "cat", "xVal")
        for at, value in _points(each, "val", "yVal").items():
            rows.setdefault((at, names.get(at, str(at + 1))), {})[column] = value
    titles = ("".join(it.text or "" for it in each.iterfind("{*}tx//{*}v")) or "Value" for each in series)
    head = "".join(f"<th>{escape(title)}</th>" for title in titles)
    body = "".join(
        f"<tr><td>{escape(name)}</td>" + "".join(f"<td>{escape(row.get(at, ''))}</td>" for at in range(len(series)))
        for (_, name), row in sorted(rows.items())
    )
    return "".join(f"<p>{label}</p>" for label in labels) + (
        f"<table><tr><th></th>{head}{body}</table>" if rows else ""
    )


def _points(series: Element, *names: str) -> dict[int, str]:
    """A category may be in groups, each of which is named only where it starts."""
    found: dict[int, str] = {}
    for data in series.iterchildren(*(f"{{*}}{name}" for name in names)):
        code = data.findtext(".//{*}formatCode")
        for level in data.findall(".//{*}lvl")[:5] or [data]:
            own = {number_in(it.get("idx", "")): _shown(it.findtext("{*}v") or "", code) for it in level.iter("{*}pt")}
            starts = sorted(own)
            groups = {at: own[starts[place - 1]] for at in found if (place := bisect_right(starts, at))}
            found = {at: f"{groups.get(at, '')} {text}".strip() for at, text in found.items()} if found else own
    return found


def _shown(value: str, code: str | None) -> str:
    with suppress(ValueError):
        return shown(float(value), code) if code else value
    return value


def _tex(element: Element) -> str:
    name = name_of(element)
    if name == "t":
        return element.text or ""
    if name in _FORMS:
        slots = dict.fromkeys(_SLOTS, "") | {name_of(each): _tex(each) for each in element if name_of(each) in _SLOTS}
        sign = value_of(element.find("{*}naryPr/{*}chr"), default="∫")
        return _FORMS[name].format(chr=sign, **slots).replace("sqrt[]", "sqrt").replace("_{}", "").replace("^{}", "")
    parts = [_tex(each) for each in element if not name_of(each).endswith("Pr")]
    if name == "d":
        first, last = (
            value_of(element.find(f"{{*}}dPr/{{*}}{end}Chr"), default=it) for end, it in (("beg", "("), ("end", ")"))
        )
        return f"{first}{', '.join(parts)}{last}"
    return {"m": r" \\ ", "eqArr": r" \\ ", "mr": " & "}.get(name, "").join(parts)
