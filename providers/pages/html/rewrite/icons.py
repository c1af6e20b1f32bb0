"""What a page shows without text, such as a tick in a table, is put into words."""

import re

from ..annotations import Folds
from ..tree import BLOCKS, Element, become, elements_at, select, strings_at, words

MAX_NAME = 60  # nobody sees a picture's name, so it is given no room to say more than what the picture is

TICK, CROSS = "✓", "✗"
_SIGNS = {
    **dict.fromkeys("check checkmark tick ok done yes".split(), TICK),
    **dict.fromkeys("times xmark x cross close remove cancel clear ban no".split(), CROSS),
    **dict.fromkeys(("minus", "dash"), "–"),
}
_ICON = re.compile(r"(?i)icon|symbols|(?:^|\s)(?:fa[srlb]?|bi|mdi|ri|ti|ph|pi|la|bx|lucide|feather)(?:$|[\s-])")
_LIGATURES = re.compile(r"material-(?:icons|symbols)")  # these fonts draw a word as its picture
_PICTURES = ("svg", "img", "i", "span", "em", "abbr", "div")
_SEEN_TEXT = "descendant::text()[position() < 30][not(ancestor::svg)]"
_SHORT_CELL = 80
# The second part of a pair, such as a row of specifications, with one picture in it
_LONE_ICON = ":is(dd, :is(div, li) > :is(div, span):nth-child(2):last-child) > :is(i, svg, img):only-child"
_YES_OR_NO = re.compile(r"(?i)yes|no|(?:not )?(?:included|available|supported)|ja|nein|oui|non|s[ií]|да|нет")


def rewrite(body: Element, folds: Folds) -> None:
    """Elsewhere a picture only adorns its text. In a cell, a list or a sentence it may be all that is said."""
    for cell in select(body, "td, th, [role=cell], [role=gridcell]"):
        if len(cell):
            _name_in_cell(cell)
    for picture in select(body, _LONE_ICON):
        _name_as_a_value(picture)
    for items in body.iter("ul", "ol"):
        _tick_items(items)
    for svg in elements_at(body, "descendant::svg[@aria-label or title][parent::p or parent::span/parent::p]"):
        name = _name_of(svg)
        if name and not folds.is_folded(svg.node):
            become(svg, "span", name)
    for element in list(body.iter("input", "textarea", "img", "progress", "meter", "time")):
        if element.tag == "img":
            _spell_emoji(element)
        elif element.tag in ("input", "textarea"):
            _spell_field(element)
        elif not len(element) and not (element.text or "").strip():
            _spell_value(element)


def _spell_value(element: Element) -> None:
    """A bar is drawn from its attributes, and so is a time that a script will fill in."""
    value = element.get("value", "")
    if element.tag == "time":
        value = element.get("datetime", "")
    element.text = value[:MAX_NAME]
    if value and element.get("max"):
        element.text += f"/{element.get('max', '')[:MAX_NAME]}"


def _name_in_cell(cell: Element) -> None:
    text = "".join(strings_at(cell, _SEEN_TEXT)).strip()
    if len(text) > _SHORT_CELL or cell.find(".//td") is not None:
        return
    for picture in list(filter(_shows_no_text, cell.iterdescendants(*_PICTURES))):
        # Beside text, a picture inside a link or a button only adorns it.
        if text and (_is_photo(picture) or next(picture.iterancestors("a", "button"), None) is not None):
            continue
        name = _name_of(picture) or _sign_of(picture)
        # A font of icons draws its text as the picture, so there the name takes that text's place.
        if name and (name.lower() not in text.lower() or picture.text):
            named = picture.makeelement("span")
            named.text = f" {name} "
            picture.addprevious(named)
            if picture.tag != "img":  # the caller may want images too
                become(picture, "span", None)
            text += name
    if not text:
        cell.text = next(filter(None, map(_name_of, cell.iterdescendants())), None)


def _name_as_a_value(picture: Element) -> None:
    """In a row of pairs that is no table, it is all that says whether a product has the feature before it."""
    value = picture.getparent()
    row = None if value is None else value.getparent()
    if value is None or row is None or not _shows_no_text(picture) or (value.text or picture.tail or "").strip():
        return
    name = _name_of(picture)
    if not (name and _YES_OR_NO.fullmatch(name)):
        name = _sign_of(picture)
        # A cross may be there to close a box, and a dash to fold it.
        is_one_of_many = any(_is_like(row, other) for other in (row.getprevious(), row.getnext()))
        is_a_control = _name_of(picture) or next(picture.iterancestors("a", "button", "summary"), None) is not None
        if name not in (TICK, CROSS) or is_a_control or not (is_one_of_many or value.tag == "dd"):
            return
    become(picture, "span", f" {name}")


def _is_like(row: Element, other: Element | None) -> bool:
    return other is not None and (other.tag, other.get("class"), len(other)) == (row.tag, row.get("class"), len(row))


def _tick_items(items: Element) -> None:
    """Ticks alone are a list's bullets. Beside a cross, they say which items hold."""
    signs = {icon: _sign_of(icon) for icon in map(_opening_icon, items) if icon is not None}
    if CROSS not in signs.values():
        return
    for icon, sign in signs.items():
        if sign:
            become(icon, "span", f"{sign} ")


def _opening_icon(item: Element) -> Element | None:
    while len(item) and not (item.text and item.text.strip()):
        item = item[0]
        if item.tag in ("a", "button"):
            return None
        if item.tag in ("svg", "img") or (not len(item) and item.tag in _PICTURES and _shows_no_text(item)):
            return item
    return None


def _shows_no_text(element: Element) -> bool:
    if element.tag in ("svg", "img"):
        return True
    return not len(element) and (not (element.text or "").strip() or bool(_LIGATURES.search(element.get("class", ""))))


def _is_photo(picture: Element) -> bool:
    return picture.tag == "img" and len(picture.get("alt", "").split()) > 2


def _name_of(picture: Element) -> str | None:
    names = picture.get("alt"), picture.get("aria-label"), picture.get("title"), _title_in(picture)
    name = " ".join(next(filter(None, names), "").split())
    if 0 < len(name) <= MAX_NAME:
        return name
    return None


def _title_in(picture: Element) -> str | None:
    title = picture.find("title")
    return None if title is None else title.text


def _sign_of(picture: Element) -> str | None:
    """Return a tick, a cross or a dash, if the icon's class, its sprite or its file is named for one."""
    names = f"{picture.get('class', '')} {picture.get('data-icon', '')}"
    names += re.sub("(?=[A-Z])", " ", picture.get("data-testid", "")[:100])
    if _LIGATURES.search(names):
        names = words(picture)
    elif picture.tag == "svg":
        sprites = (use.get("href") or use.get("xlink:href", "") for use in picture.iter("use"))
        names = " ".join([names, *(sprite.rpartition("#")[2] for sprite in sprites)])
    elif picture.tag == "img":
        names = picture.get("src", "").partition("?")[0].rpartition("/")[2].partition(".")[0]
        return _SIGNS.get(re.sub(r"icon|green|red|[\W_]", "", names[:100].lower()))
    elif not _ICON.search(names):
        return next((_SIGNS[name] for name in names.split() if name in ("check", "tick", "yes", "cross", "no")), None)
    # In a class such as `overflow-x-auto` or `no-print`, these words mean something else.
    names = re.sub(r"(?:^|\s)(?:no|overflow|translate|space|gap|inset|scale|flip)-\S*", "", names[:300].lower())
    return next((_SIGNS[word] for word in re.findall("[a-z0-9]+", names) if word in _SIGNS), None)


def _spell_emoji(image: Element) -> None:
    alt = image.get("alt", "")
    is_emoji = "emoji" in image.get("class", "") or (len(alt) < 9 and not re.search(r"[\w\x00-\x7f]", alt))
    if is_emoji and 0 < len(alt) <= MAX_NAME:
        become(image, "span", alt)


def _spell_field(field: Element) -> None:
    """A field that cannot be edited holds something to copy, such as a command."""
    kind, is_fixed = field.get("type", "text").lower(), "readonly" in field.attrib
    if field.tag == "textarea" and is_fixed:
        field.tag = "pre"
    elif kind in ("submit", "button") and "disabled" in field.attrib:  # it gives a state, such as "Sold out"
        become(field, "button", field.get("value", "")[:MAX_NAME])
    elif kind == "checkbox":
        _spell_checkbox(field)
    elif field.tag == "input" and kind in ("text", "url") and is_fixed and "style" not in field.attrib:
        become(field, "code", field.get("value"))


def _spell_checkbox(box: Element) -> None:
    """In a list or a table it says whether a thing is done. Anywhere else it is only a control."""
    holder = next(box.iterancestors(*BLOCKS), None)
    if holder is not None and holder.tag == "p":
        holder = holder.getparent()
    if holder is None or holder.tag not in ("li", "td"):
        return
    state = "[ ]"
    if "checked" in box.attrib:
        state = "[x]"
    box.tag, box.text = "span", f"{state} {box.text or ''}"
