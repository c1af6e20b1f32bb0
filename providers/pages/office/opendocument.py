"""An OpenDocument text or presentation. anydoc reads it, once its XML has been made to say what a person sees."""

import re
import zipfile
from copy import deepcopy
from io import BytesIO

from lxml import etree

from ..document.body import Body
from ..document.reading import Reading
from .archive import Archive, Element, damage_named, name_of, number_in, value_of
from .converted import Builder, converted
from .draft import Draft
from .form_fields import box
from .odf_numbering import Numbering
from .odf_styles import Properties, Styles, has_a_background, odf_metadata, properties_of, require_unlocked
from .stand_ins import Opening, StandIns

_NAME = "OpenDocument file"
_SPACE = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}"
_TEXT, _DRAW, _PRESENTATION = map(_SPACE.format, ("text", "drawing", "presentation"))
_CONTENT, _STYLES = "content.xml", "styles.xml"
_MARGINS = ("header", "footer", "header-left", "footer-left", "header-first", "footer-first")
_MARGINS_OF_A_SLIDE = ("header", "footer", "date-time", "page-number")
# These describe a picture or record a change, and are never drawn.
_NEVER_SHOWN = ("desc", "title", "tracked-changes", "binary-data", "script", "forms", "ruby-text")
_TITLE_FIELD = f"{_TEXT}title"
_LENGTH = re.compile(r"(-?\d{1,6}(?:\.\d+)?)(cm|mm|in|pt)")
_POINTS = {"cm": 28.35, "mm": 2.835, "in": 72, "pt": 1}


def read(body: Body) -> Reading:
    with damage_named(_NAME):
        archive, draft, stand_ins = Archive(body.content), Draft(body), StandIns()
        require_unlocked(archive, _NAME)
        content = _Content(archive, draft, stand_ins)
        if content.is_a_deck:
            slides = content.prepare_slides()
            builder = Builder(converted(content.packed(), "odp", _NAME), draft, stand_ins, slides)
        else:
            content.prepare_text()
            builder = Builder(converted(content.packed(), "odt", _NAME), draft, stand_ins)
        draft.add(builder.body())
        draft.add(builder.notes())
        draft.add_margin(builder.margins())
        return draft.finished(odf_metadata(archive), "firecrawl-anydoc")


class _Content:
    def __init__(self, archive: Archive, draft: Draft, stand_ins: StandIns) -> None:
        self._archive, self._draft, self._stand_ins = archive, draft, stand_ins
        self._root = archive.tree(_CONTENT)
        self._shared = archive.tree(_STYLES) if _STYLES in archive else etree.Element("none")
        self._styles = Styles(archive)
        self._styles.add(self._root.iterfind("{*}font-face-decls/*"))
        self._styles.add(self._root.iterfind("{*}automatic-styles/{*}style"))
        [self._body] = self._root.findall("{*}body/*")
        self.is_a_deck = name_of(self._body) == "presentation"
        self._notes = 0
        for embedded in list(self._body.iter("{*}object")):
            self._bring_in(embedded)

    def _bring_in(self, embedded: Element) -> None:
        """An embedded spreadsheet gives its table, which anydoc would leave out."""
        part = self._archive.beside("", f"{value_of(embedded, 'href')}/{_CONTENT}")
        if part not in self._archive or part == _CONTENT:
            return
        root = self._archive.tree(part)
        # Such an object shows its first sheet.
        table = root.find("{*}body/{*}spreadsheet/{*}table")
        if table is not None:
            embedded.clear(keep_tail=True)
            embedded.tag = f"{_DRAW}text-box"
            embedded.append(table)

    def packed(self) -> bytes:
        """anydoc is given no picture, since it would copy each."""
        self._spell_out_numbers()
        with zipfile.ZipFile(buffer := BytesIO(), "w") as packed:
            for name in self._archive.names():
                if name.lower() == _CONTENT:
                    packed.writestr(_CONTENT, etree.tostring(self._root))
                elif name.lower() == _STYLES:
                    packed.writestr(_STYLES, etree.tostring(self._shared))
                elif name == "mimetype" or name.endswith(".xml"):
                    packed.writestr(name, self._archive.read(name.replace("\\", "/").lstrip("/")))
        return buffer.getvalue()

    def _spell_out_numbers(self) -> None:
        """anydoc is left with no style to count by."""
        etree.strip_elements(self._body, f"{_TEXT}number", with_tail=False)
        for line, label in list(Numbering([self._shared, self._root], self._styles).labels_in(self._body)):
            if label:
                line.text = f"{label}{self._stand_ins.openings[Opening.LABEL]} {line.text or ''}"
        for root in (self._shared, self._root):
            etree.strip_elements(root, "{*}list-style", "{*}outline-style")

    def prepare_text(self) -> None:
        layouts = self._shared.iterfind("{*}automatic-styles/{*}page-layout/{*}page-layout-properties")
        is_painted = any(has_a_background(properties_of(each)) for each in layouts)
        for margin in self._shared.iterfind("{*}master-styles/*/*"):
            if name_of(margin) in _MARGINS and value_of(margin, "display") != "false":
                holder = etree.SubElement(self._body, f"{_TEXT}p")
                holder.append(deepcopy(margin))
        self._prepare(self._body, {}, on_white=not is_painted)

    def prepare_slides(self) -> list[int]:
        """Return the numbers of those that are shown."""
        shown = []
        for number, page in enumerate(self._body.findall("{*}page"), 1):
            if self._styles.of(value_of(page, "style-name")).get("visibility") == "hidden":
                self._hide(page)
                continue
            shown.append(number)
            size = self._size_of(page)
            for shape in [*page, *page.iterfind("{*}notes/*")]:
                if value_of(shape, "class") in _MARGINS_OF_A_SLIDE and not self._draft.options.whole_page:
                    self._draft.omitted += len(_text_in(shape).strip())
                    _remove(shape)
                elif shape.getparent() is page and _is_outside(shape, *size):
                    self._hide(shape)
            self._prepare(page, {}, on_white=False)
            self._open_slide(page)
        return shown

    def _size_of(self, page: Element) -> tuple[float, float]:
        for master in self._shared.iterfind("{*}master-styles/{*}master-page"):
            if value_of(master, "name") == value_of(page, "master-page-name"):
                for layout in self._shared.iterfind("{*}automatic-styles/{*}page-layout/{*}page-layout-properties"):
                    if value_of(layout.getparent(), "name") == value_of(master, "page-layout-name"):
                        return _points(layout, "page-width"), _points(layout, "page-height")
        return 0, 0

    def _open_slide(self, page: Element) -> None:
        """anydoc does not say where a slide starts. So each gets a first paragraph that does, with its title."""
        frame = etree.Element(f"{_DRAW}frame")
        opening = etree.SubElement(etree.SubElement(frame, f"{_DRAW}text-box"), f"{_TEXT}p")
        opening.text = self._stand_ins.openings[Opening.SLIDE]
        titles = [shape for shape in page if shape.get(f"{_PRESENTATION}class") == "title"]
        for title in titles:
            for line in list(title.iter("{*}p", "{*}h")):
                line.tag, line.tail = f"{_TEXT}span", " "
                line.attrib.clear()
                opening.append(line)
            page.remove(title)
        page.insert(0, frame)

    def _prepare(self, element: Element, outer: Properties, *, on_white: bool) -> None:
        name = name_of(element)
        own = self._styles.of(value_of(element, "style-name"))
        is_a_shape = str(element.tag).startswith(_DRAW)
        if is_a_shape or name in ("note-body", "annotation"):
            outer = {}  # it has paragraphs of its own
        properties = outer | own
        # A cell or a box may have a colour from elsewhere, so white text in it counts as seen.
        if name == "table-cell" or is_a_shape or has_a_background(own):
            on_white = False
        look = self._styles.look_of(properties, on_white=on_white)

        def prepared(text: str | None) -> str:
            if text and look.is_hidden:
                self._draft.hide(text)
            return self._stand_ins.prepared(text or "", look)

        if name == "fieldmark":
            _spell_form_field(element)
        element.text = prepared(element.text)
        for child in list(element):
            child.tail = prepared(child.tail)
            if name_of(child) in _NEVER_SHOWN and child.tag != _TITLE_FIELD:
                self._draft.hide("".join(map(_text_in, child.iterfind(".//{*}deletion/{*}p"))))
                _remove(child)
            elif not name_of(child) or self._is_unseen(child, is_in_hidden_text=look.is_hidden):
                self._hide(child)
            else:
                self._prepare(child, properties, on_white=on_white)
        if name == "annotation":
            self._as_a_note(element, Opening.COMMENT)
        elif name in _MARGINS:
            self._as_a_note(element, Opening.MARGIN)

    def _is_unseen(self, element: Element, *, is_in_hidden_text: bool) -> bool:
        name = name_of(element)
        if name in ("note", "annotation"):
            return is_in_hidden_text
        if name == "hidden-text":
            return value_of(element, "is-hidden") == "true"
        if name == "section":
            return value_of(element, "display") == "none" or value_of(element, "is-hidden") == "true"
        if name == "table-row":
            return value_of(element, "visibility", "visible") != "visible"
        if name in ("p", "h"):
            return self._is_hidden_line(element)
        if name == "list-item":  # a hidden item takes no number
            return len(element) > 0 and all(map(self._is_hidden_line, element))
        return str(element.tag).startswith(_DRAW) and value_of(element, "display") == "none"

    def _is_hidden_line(self, line: Element) -> bool:
        if any(value_of(field, "is-hidden") == "true" for field in line.iterchildren("{*}hidden-paragraph")):
            return True
        return self._styles.of(value_of(line, "style-name")).get("display") == "none" and not len(line)

    def _as_a_note(self, element: Element, opening: Opening) -> None:
        """anydoc would run a comment into its paragraph, and leave a header out."""
        author = (element.findtext("{*}creator") or "").strip()
        blocks = [child for child in element if name_of(child) in ("p", "h", "list", "table")]
        if not blocks or name_of(blocks[0]) != "p":
            blocks.insert(0, etree.Element(f"{_TEXT}p"))
        blocks[0].text = self._stand_ins.openings[opening] + f"{author}: " * bool(author) + (blocks[0].text or "")
        self._notes += 1
        element.clear(keep_tail=True)
        element.tag = f"{_TEXT}note"
        element.set(f"{_TEXT}id", f"added {self._notes}")
        etree.SubElement(element, f"{_TEXT}note-body").extend(blocks)
        holder = element.getparent()
        if holder is not None and name_of(holder) == "page":  # a slide's comment is in no paragraph
            frame = etree.SubElement(holder, f"{_DRAW}frame")
            etree.SubElement(etree.SubElement(frame, f"{_DRAW}text-box"), f"{_TEXT}p").append(element)

    def _hide(self, element: Element) -> None:
        self._draft.hide(_text_in(element))
        _remove(element)


def _spell_form_field(mark: Element) -> None:
    """LibreOffice keeps the state of Word's boxes to tick, and lists to choose from, in these."""
    given = [(value_of(each, "name"), value_of(each, "value")) for each in mark]
    kind, state = value_of(mark, "type").rpartition(".")[2], dict(given)
    choices = [value for name, value in given if name == "Dropdown_ListEntry"]
    mark.clear(keep_tail=True)
    mark.tag = f"{_TEXT}span"
    if kind == "FORMCHECKBOX":
        mark.text = box(is_ticked=state.get("Checkbox_Checked") == "true")
    elif kind == "FORMDROPDOWN":
        mark.text = "".join(choices[number_in(state.get("Dropdown_Selected", "0")) :][:1])


def _text_in(element: Element) -> str:
    return "".join(map(str, element.itertext())) if name_of(element) else ""


def _remove(element: Element) -> None:
    """The text after it stays."""
    parent, before = element.getparent(), element.getprevious()
    assert parent is not None
    if before is not None:
        before.tail = (before.tail or "") + (element.tail or "")
    else:
        parent.text = (parent.text or "") + (element.tail or "")
    parent.remove(element)


def _points(element: Element, name: str) -> float:
    length = _LENGTH.fullmatch(value_of(element, name))
    return float(length[1]) * _POINTS[length[2]] if length else 0


def _is_outside(shape: Element, width: float, height: float) -> bool:
    x, y = _points(shape, "x"), _points(shape, "y")
    is_before = x + _points(shape, "width") < 0 or y + _points(shape, "height") < 0
    return is_before or 0 < width <= x or 0 < height <= y
