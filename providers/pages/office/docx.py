"""A Word document, as it reads with every tracked change accepted."""

import re
from collections.abc import Iterator
from html import escape

from ..document.body import Body
from ..page import Extracted
from .archive import Archive, Element, damage_named, name_of, number_in, relation_id, value_of
from .draft import Draft, linked, office_metadata
from .graphics import formula, text_of_graphic
from .lists import Paragraph, nested
from .symbols import drawn_in
from .word_styles import Numbering, Properties, Styles, is_on, properties_in

_MARKS = {"b": "b", "i": "i", "strike": "s", "dstrike": "s"}
_RAISED = {"superscript": "sup", "subscript": "sub"}
_CHARACTERS = {"tab": " ", "ptab": " ", "cr": "<br>", "br": "<br>", "noBreakHyphen": "-"}
_NOTES = {"footnote": "Footnotes", "endnote": "Endnotes", "comment": "Comments"}
_MONO = re.compile(r"(?i)courier|consolas|\bmono\b|menlo|monaco")
_CODE_STYLE = re.compile(r"(source )?code( block)?|html preformatted|preformatted text|listing")
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s*(?:"([^"]*)"|([^\s\\]\S*))?(?:.{0,200}?\\l\s*"([^"]*)")?')


def read(body: Body) -> Extracted:
    with damage_named("Word document"):
        archive, draft = Archive(body.content), Draft()
        _Document(archive, draft).write(whole_page=body.reading.whole_page)
        return draft.finished(body, office_metadata(archive))


class _Document:
    def __init__(self, archive: Archive, draft: Draft) -> None:
        self._archive, self._draft = archive, draft
        self._name = archive.related("", "officeDocument") or "word/document.xml"
        self._relations = archive.relations(self._name)
        self._styles, self._numbering = Styles(self._part("styles")), Numbering(self._part("numbering"))
        self._cited: dict[str, dict[str, str]] = {kind: {} for kind in _NOTES}  # each note's label, by its id
        self._fields: list[list[str]] = []  # those that are open: the instruction so far, and the link once it is known
        self._after: list[str] = []  # the boxes and charts that the paragraph in hand holds
        self._on_white = True

    def write(self, *, whole_page: bool) -> None:
        root, relations = self._archive.tree(self._name), self._relations
        self._on_white = root.find("{*}background") is None
        self._draft.add(self._blocks(root))
        for kind, title in _NOTES.items():
            if self._cited[kind] and (name := self._archive.related(self._name, f"{kind}s")):
                self._relations = self._archive.relations(name)
                notes = {value_of(each, "id"): each for each in self._archive.tree(name)}
                self._draft.add(f"<h1>{title}</h1>")
                for number, label in list(self._cited[kind].items()):
                    author = f"{escape(name)}: " if (name := value_of(notes.get(number), "author")) else ""
                    html = self._blocks(notes[number]) if number in notes else ""
                    self._draft.add(re.sub("^(<p>)?", lambda _: f"<p>{label} {author}", html))  # noqa: B023
        margins = {
            it.target for it in relations.values() if it.kind in ("header", "footer") and it.target in self._archive
        }
        for name in sorted(margins):
            self._relations, root = self._archive.relations(name), self._archive.tree(name)
            if whole_page:
                self._draft.add(self._blocks(root))
            else:
                self._draft.omitted += sum(len(each.text or "") for each in root.iter("{*}t"))

    def _part(self, kind: str) -> Element | None:
        return self._archive.tree(name) if (name := self._archive.related(self._name, kind)) else None

    def _blocks(self, parent: Element) -> str:
        return nested(self._paragraphs(parent)).replace("</pre><pre>", "\n")

    def _paragraphs(self, parent: Element) -> Iterator[Paragraph]:
        for each in _children(parent):
            if (name := name_of(each)) == "p":
                yield from self._paragraph(each)
            elif name == "tbl":
                yield Paragraph(self._table(each))
            elif not name.endswith("Pr"):
                yield from self._paragraphs(each)

    def _paragraph(self, element: Element) -> Iterator[Paragraph]:
        own = properties_in(element.find("{*}pPr"))
        look = self._styles.of(own.get("pStyle", ""), "pPr") | own
        inherited = self._styles.of(own.get("pStyle", ""), "rPr") | ({"shd": look["shd"]} if "shd" in look else {})
        outer, self._after = self._after, []
        runs = list(self._runs(element, inherited))
        after, self._after = self._after, outer
        html, style = "".join(text for text, _ in runs), look.get("name", own.get("pStyle", "").lower())
        level = (
            0
            if style == "title"
            else number_in(look.get("outlineLvl", ""), int(style[-1]) - 1 if re.fullmatch(r"heading\d", style) else 9)
        )
        depth = min(max(number_in(look.get("ilvl", "0")), 0), 8)
        has_text = bool(re.sub("<[^>]*>", "", html).strip())
        label = self._numbering.next(look.get("numId", ""), depth) if has_text else None
        if has_text and 0 <= level < 9:
            yield Paragraph(f"<h{min(level + 1, 6)}>{escape(label or '')} {html}</h{min(level + 1, 6)}>")
        elif label is not None:
            number = int(label[:-1]) if re.fullmatch(r"[0-9]{1,8}[.)]", label) else None
            depth += number_in(style[-1:], 1) - 1 if style.startswith("list ") and not depth else 0
            yield Paragraph(f"{escape(label)} {html}" if number is None else html, depth, number)
        elif _CODE_STYLE.fullmatch(style) or (has_text and "<a href" not in html and all(mono for _, mono in runs)):
            yield Paragraph(f"<pre>{re.sub('<[^>]*>', '', html.replace('<br>', chr(10)))}</pre>")
        else:
            yield Paragraph(
                html and (f"<blockquote>{html}</blockquote>" if style.endswith("quote") else f"<p>{html}</p>")
            )
        yield from map(Paragraph, after)

    def _runs(self, parent: Element, inherited: Properties) -> Iterator[tuple[str, bool]]:
        """Give each one's HTML, and whether it could be a part of some code."""
        linking, held = "", list[str]()  # a field that is a link has runs beside it, and not inside it
        for each in _children(parent):
            if (name := name_of(each)) == "r":
                html, mono = self._run(each, inherited)
                target = next((field[1] for field in reversed(self._fields[-9:]) if field[1:] and field[1]), "")
                if held and target != linking:
                    yield linked("".join(held), linking), False
                    held.clear()
                if linking := target:
                    held.append(html)
                elif html:
                    yield html, mono or html.isspace()
            elif name in ("hyperlink", "fldSimple"):
                relation, anchor = self._relations.get(relation_id(each)), value_of(each, "anchor")
                target = (relation.target if relation else "") + f"#{anchor}" * bool(anchor)
                html = "".join(text for text, _ in self._runs(each, inherited))
                yield self._draft.spend(linked(html, target or _target_in(value_of(each, "instr")))), False
            elif name in ("del", "moveFrom"):
                self._draft.hide("".join(it.text or "" for it in each.iter("{*}delText")))
            elif name == "oMath":
                yield formula(each), False
            elif name == "bookmarkStart":
                yield f'<a id="{escape(value_of(each, "name"))}"></a>', True
            elif not name.endswith("Pr"):
                yield from self._runs(each, inherited)
        if held:
            yield self._draft.spend(linked("".join(held), linking)), False

    def _run(self, run: Element, inherited: Properties) -> tuple[str, bool]:
        own = properties_in(run[0]) if len(run) and name_of(run[0]) == "rPr" else {}
        direct = self._styles.of(own["rStyle"], "rPr") | own if "rStyle" in own else own
        look = inherited | direct
        on_white = (
            self._on_white
            and look.get("shd", "auto").upper() in ("AUTO", "FFFFFF", "1")
            and not is_on(look, "highlight")
        )
        if (
            is_on(look, "vanish")
            or number_in(look.get("sz", ""), 9) < 4
            or (on_white and re.fullmatch("(?i)(F[A-F]){3}", look.get("color", "")))
        ):
            return self._draft.hide("".join(each.text or "" for each in run.iter("{*}t"))), False
        font = look.get("rFonts", "")
        html = "".join(
            escape(drawn_in(font, it.text or "")) if name_of(it) == "t" else self._content(it) for it in _children(run)
        )
        tags = [tag for name, tag in _MARKS.items() if is_on(look if tag == "s" else direct, name)]
        for tag in filter(None, [*tags, _RAISED.get(look.get("vertAlign", ""))] if html else ()):
            html = f"<{tag}>{html}</{tag}>"
        return html, bool(_MONO.search(font))

    def _content(self, element: Element) -> str:
        name = name_of(element)
        if name == "sym" and re.fullmatch("[0-9A-Fa-f]{4}", code := value_of(element, "char")):
            return escape(drawn_in(value_of(element, "font"), chr(int(code, 16))))
        if name == "fldChar":
            if (kind := value_of(element, "fldCharType")) == "begin":
                self._fields.append([""])
                return escape(_chosen_in(element))
            if self._fields:
                self._fields[-1:] = (
                    [[self._fields[-1][0], _target_in(self._fields[-1][0])]] if kind == "separate" else []
                )
        elif name == "instrText" and self._fields:
            self._fields[-1][0] = (self._fields[-1][0] + (element.text or ""))[:8000]
        elif (kind := name.removesuffix("Reference")) in _NOTES:
            cited = self._cited[kind]
            return cited.setdefault(
                value_of(element, "id"), f"[{'' if kind == 'footnote' else kind + ' '}{len(cited) + 1}]"
            )
        elif name == "ruby":
            return escape("".join(each.text or "" for each in element.iterfind("{*}rubyBase//{*}t")))
        elif name in ("drawing", "pict", "object"):
            self._graphic(element)
        return _CHARACTERS.get(name, "")

    def _graphic(self, element: Element) -> None:
        if any(value_of(each, "hidden") in ("1", "true") for each in element.iterchildren("{*}docPr", "{*}cNvPr")):
            self._draft.hide("".join(each.text or "" for each in element.iter("{*}t")))
            return
        for each in _children(element):
            if (name := name_of(each)) == "txbxContent":
                self._after.append(self._painted(each))
            elif name in ("chart", "relIds"):
                self._after.append(self._draft.spend(text_of_graphic(each, self._archive, self._relations)))
            else:
                self._graphic(each)

    def _table(self, table: Element) -> str:
        rows = []
        for number, row in enumerate(_within(table, "tr")):
            look, tag = properties_in(row.find("{*}trPr")), "td" if number else "th"
            if "del" in look or is_on(look, "hidden"):
                self._draft.hide("".join(each.text or "" for each in row.iter("{*}t", "{*}delText")))
                continue
            cells = [f"<td colspan={before}></td>"] if (before := number_in(look.get("gridBefore", ""))) > 0 else []
            for cell in _within(row, "tc"):
                span = number_in(value_of(cell.find("{*}tcPr/{*}gridSpan")), 1)
                cells.append(f"<{tag} colspan={span}>{self._painted(cell)}</{tag}>")
            rows.append(f"<tr>{''.join(cells)}</tr>")
        return f"<table>{''.join(rows)}</table>"

    def _painted(self, parent: Element) -> str:
        """A cell or a box may have a colour of its own, so white text in it counts as seen."""
        outer, self._on_white = self._on_white, False
        html, self._on_white = self._blocks(parent), outer
        return html


def _children(parent: Element) -> Iterator[Element]:
    """Of two versions of the same thing, only the first."""
    for each in parent:
        if name_of(each) == "AlternateContent":
            yield from _children(each[0]) if len(each) else ()
        else:
            yield each


def _within(parent: Element, name: str) -> Iterator[Element]:
    for each in parent:
        yield from [each] if name_of(each) == name else _within(each, name)


def _chosen_in(field: Element) -> str:
    """Return the state of a box to tick, or of a list to choose from."""
    for control in field.iter("{*}checkBox", "{*}ddList"):
        state = properties_in(control)
        if name_of(control) == "checkBox":
            return "☒" if is_on(state, "checked" if "checked" in state else "default") else "☐"
        at = number_in(state.get("result", state.get("default", "0")))
        return "".join(map(value_of, control.findall("{*}listEntry")[at : at + 1]))
    return ""


def _target_in(instruction: str) -> str:
    match = _LINK_FIELD.match(instruction)
    return (match[1] or match[2] or "") + (f"#{match[3]}" if match[3] else "") if match else ""
