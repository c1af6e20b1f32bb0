"""A PowerPoint deck. Each slide is a section, with the speaker's notes after it."""

from collections.abc import Iterator
from html import escape

from ..document.body import Body
from ..page import Extracted
from .archive import Archive, Element, damage_named, name_of, number_in, relation_id, value_of
from .draft import Draft, linked, office_metadata
from .graphics import formula, text_of_graphic
from .lists import Paragraph, nested
from .symbols import drawn_in

_TRUE, _FALSE = ("1", "true"), ("0", "false")
_TITLES, _MARGINS = ("title", "ctrTitle"), ("sldNum", "dt", "ftr", "hdr", "sldImg")


def read(body: Body) -> Extracted:
    with damage_named("PowerPoint deck"):
        archive, draft = Archive(body.content), Draft()
        name = archive.related("", "officeDocument") or "ppt/presentation.xml"
        root, relations = archive.tree(name), archive.relations(name)
        size = tuple(number_in(value_of(root.find("{*}sldSz"), side), 1 << 40) for side in ("cx", "cy"))
        for number, each in enumerate(root.iterfind("{*}sldIdLst/*"), 1):
            if not draft.is_full:
                _add_slide(archive, draft, relations[relation_id(each)].target, number, size, body.reading.whole_page)
        return draft.finished(body, office_metadata(archive))


def _add_slide(archive: Archive, draft: Draft, name: str, number: int, size: tuple[int, ...], whole_page: bool) -> None:
    slide = _Slide(archive, draft, name, size, whole_page)
    notes = _Slide(archive, draft, part, None, False) if (part := archive.related(name, "notesSlide")) else None
    if slide.root.get("show") in _FALSE:
        draft.hide("".join(_text_in(each.root) for each in (slide, notes) if each))
        return
    html = slide.html()
    draft.add(f'<h1 id="slide-{number}">{slide.title or f"Slide {number}"}</h1>{html}')
    if notes and (html := notes.html()):
        draft.add(f"<blockquote><p>Notes:</p>{html}</blockquote>")
    for each in archive.tree(part) if (part := archive.related(name, "comments")) else ():
        draft.add(f"<blockquote>Comment: {escape(each.findtext('{*}text') or _text_in(each))}</blockquote>")


class _Slide:
    """One with no `size` is a page of notes."""

    def __init__(
        self, archive: Archive, draft: Draft, name: str, size: tuple[int, ...] | None, whole_page: bool
    ) -> None:
        self._archive, self._draft, self._size, self._whole_page = archive, draft, size, whole_page
        self.root, self._relations, self.title = archive.tree(name), archive.relations(name), ""

    def html(self) -> str:
        return "".join(
            html for tree in self.root.iterfind("{*}cSld/{*}spTree") for html in self._shapes(tree, top=True)
        )

    def _shapes(self, group: Element, *, top: bool = False) -> Iterator[str]:
        """Placeholders come in their own order, and then the other shapes from the top down."""
        shapes = [
            it for each in group for it in (each[0] if name_of(each) == "AlternateContent" and len(each) else [each])
        ]
        for shape in sorted(shapes, key=_rank):
            (x, y, width, height), kind = _frame(shape), name_of(shape)
            is_off = (
                top and self._size and (x >= self._size[0] or y >= self._size[1] or x + width < 0 or y + height < 0)
            )
            if is_off or value_of(shape.find("*/{*}cNvPr"), "hidden") in _TRUE:
                self._draft.hide(_text_in(shape))
            elif kind == "grpSp":
                yield from self._shapes(shape)
            elif kind == "graphicFrame":
                yield from map(self._table, shape.iter("{*}tbl"))
                for each in shape.iter("{*}chart", "{*}relIds"):
                    yield self._draft.spend(text_of_graphic(each, self._archive, self._relations))
            elif (text := shape.find("{*}txBody")) is not None:
                yield self._text_box(shape, text)

    def _text_box(self, shape: Element, text: Element) -> str:
        holder = shape.find("*/{*}nvPr/{*}ph")
        role = "" if holder is None else holder.get("type", "body")
        if role in _MARGINS and not self._whole_page:
            self._draft.omitted += len(_text_in(text)) if self._size else 0
        elif role in _TITLES and not self.title and _text_in(text).strip():
            self.title = " ".join(map(self._line, text.iterchildren("{*}p")))
        else:
            html = nested(self._paragraphs(text, bulleted=role in ("body", "obj") and self._size is not None))
            link = self._link(shape.find("*/{*}cNvPr/{*}hlinkClick"))
            return linked(html, link) if "<a " not in html else html
        return ""

    def _paragraphs(self, text: Element, *, bulleted: bool) -> Iterator[Paragraph]:
        counts: dict[int, int] = {}
        for each in text.iterchildren("{*}p"):
            if not (html := self._line(each)).strip():
                continue
            look = each.find("{*}pPr")
            marks = {name_of(it): it for it in (() if look is None else look)}
            depth = min(max(number_in(value_of(look, "lvl")), 0), 8)
            counts = {at: count for at, count in counts.items() if at < depth or (at == depth and "buAutoNum" in marks)}
            if "buAutoNum" in marks:
                counts[depth] = counts.get(depth, number_in(value_of(marks["buAutoNum"], "startAt"), 1) - 1) + 1
            is_item = "buNone" not in marks and (
                bulleted or not marks.keys().isdisjoint(("buChar", "buAutoNum", "buBlip"))
            )
            yield Paragraph(html, depth, counts.get(depth)) if is_item else Paragraph(f"<p>{html}</p>")

    def _line(self, paragraph: Element) -> str:
        parts = []
        for each in paragraph:
            if (name := name_of(each)) in ("r", "fld"):
                look, html = each.find("{*}rPr"), each.findtext("{*}t") or ""
                html = escape(text := drawn_in(value_of(each.find("{*}rPr/{*}latin"), "typeface"), html))
                is_inkless = look is not None and look.find("{*}noFill") is not None and look.find("{*}ln") is None
                if is_inkless or number_in(value_of(look, "sz"), 1000) < 200:
                    html = self._draft.hide(text)
                for tag in ("b", "i"):
                    html = f"<{tag}>{html}</{tag}>" if html and value_of(look, tag) in _TRUE else html
                html = f"<s>{html}</s>" if html and value_of(look, "strike", "noStrike") != "noStrike" else html
                if html and (rise := number_in(value_of(look, "baseline"))):
                    html = f"<sup>{html}</sup>" if rise > 0 else f"<sub>{html}</sub>"
                parts.append(linked(html, self._link(each.find("{*}rPr/{*}hlinkClick"))))
            else:
                parts += ["<br>"] if name == "br" else map(formula, each.iter("{*}oMath"))
        return "".join(parts)

    def _link(self, click: Element | None) -> str:
        relation = self._relations.get(relation_id(click))
        return self._draft.spend(relation.target) if relation and relation.is_external else ""

    def _table(self, table: Element) -> str:
        """A merged cell's neighbours are there too, and are empty."""
        rows = []
        for at, row in enumerate(table.iterchildren("{*}tr")):
            texts = (" ".join(map(self._line, cell.iter("{*}p"))) for cell in row.iterchildren("{*}tc"))
            rows.append("".join(f"<td>{text}</td>" if at else f"<th>{text}</th>" for text in texts))
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _rank(shape: Element) -> tuple[bool, int, int]:
    x, y, _, _ = _frame(shape)
    return (False, 0, 0) if shape.find("*/{*}nvPr/{*}ph") is not None else (True, y // 100_000, x)


def _frame(shape: Element) -> tuple[int, ...]:
    frame = next((found for path in ("{*}xfrm", "*/{*}xfrm") if (found := shape.find(path)) is not None), None)
    sides = (("off", "x"), ("off", "y"), ("ext", "cx"), ("ext", "cy"))
    return tuple(0 if frame is None else number_in(value_of(frame.find(f"{{*}}{tag}"), name)) for tag, name in sides)


def _text_in(element: Element) -> str:
    return "".join(each.text or "" for each in element.iter("{*}t"))
