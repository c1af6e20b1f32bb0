"""Compares office files with what LibreOffice shows of them: each cell, each paragraph, and each clause's number.

python -m tests.judge.libreoffice FOLDER...
"""

import math
import re
import shutil
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from lxml import etree

from pinned_http import Error
from pinned_providers import Session
from pinned_providers.pages.office import sheet_blocks

WORKBOOKS, TEXTS, DECKS = (
    (".xlsx", ".xlsm", ".xls", ".ods"),
    (".docx", ".doc", ".odt", ".rtf"),
    (".pptx", ".ppt", ".odp"),
)
_OFFICE, _TABLE, _STYLE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{it}:1.0}}" for it in ("office", "table", "style"))
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d*)?(?:[eE][+-]?\d+)?(?: \d+/\d+|/\d+)?|\.\d+")
_LABEL = re.compile(r" {4,}(\S*\w\S*(?: [IVXLC\d][\w.]*)?) ")


def converted(paths, suffix, folder):
    """Yield each path with that of LibreOffice's version of it, if it made one."""
    copies = [shutil.copy(path, folder / f"{number}{path.suffix}") for number, path in enumerate(paths)]
    command = [
        "soffice",
        f"-env:UserInstallation={(folder / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        suffix,
    ]
    if copies:
        subprocess.run([*command, "--outdir", folder / "out", *copies], check=True, capture_output=True, timeout=900)
    for number, path in enumerate(paths):
        made = folder / "out" / f"{number}.{suffix.partition(':')[0]}"
        if made.exists():
            yield path, made


def shown_cells(path):
    """Return the cells that a person sees, by the sheet's name, the row and the column."""
    root = etree.parse(path, etree.XMLParser(huge_tree=True))
    unseen = {it.getparent().get(f"{_STYLE}name") for it in root.iterfind(f".//*[@{_TABLE}display='false']")}
    etree.strip_elements(root, "{*}frame", "{*}shapes", with_tail=False)  # a chart has a table of its own
    cells = {}
    for sheet in root.iterfind("{*}body/{*}spreadsheet/{*}table"):
        if sheet.get(f"{_TABLE}style-name") in unseen:
            continue
        columns = [_is_shown(it) for it in sheet.iter("{*}table-column") for _ in range(_count(it, "columns"))]
        for number, row in _numbered(sheet.iter("{*}table-row"), "rows"):
            for column, cell in _numbered(row, "columns") if _is_shown(row) else ():
                text = "\n".join(map(_text_of, cell.iterchildren("{*}p")))
                if text.strip() and cell.tag == f"{_TABLE}table-cell" and columns[column]:
                    cells[sheet.get(f"{_TABLE}name"), number, column] = text, cell
    return cells


def _count(element, what):
    return int(element.get(f"{_TABLE}number-{what}-repeated", 1))


def _numbered(elements, what):
    at = 0
    for element in elements:
        if element.find(".//{*}p") is not None:
            yield from ((number, element) for number in range(at, at + _count(element, what)))
        at += _count(element, what)


def _is_shown(element):
    return element.get(f"{_TABLE}visibility", "visible") == "visible"


def _text_of(paragraph):
    return "".join(paragraph.itertext())


def our_cells(web, path):
    """Return the same, from the sheets as they are laid out. Each has to be in the Markdown too."""
    cells, lay_out = {}, sheet_blocks.regions_of

    def noting(sheet):
        for row, values in sheet.rows.items():
            cells.update({(sheet.name, row, column): value.text for column, value in values.items()})
        return lay_out(sheet)

    with patch.object(sheet_blocks, "regions_of", noting):
        words = letters_of(web.extract(path, links=False).markdown)
    return {place: text for place, text in cells.items() if len(cells) > 20_000 or letters_of(text) in words}


def letters_of(text):
    return "".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text))).lower()


def agrees(ours, shown, cell):
    """But for our stated forms: a date or a time in ISO 8601, and a number with all of its digits."""
    if "".join(ours.split()) == "".join(shown.split()):
        return True
    kind = cell.get(f"{_OFFICE}value-type")
    if ours in ("TRUE", "FALSE") or ours.startswith("#"):  # it has its own names for these
        return shown == str(int(ours == "TRUE")) or (shown.startswith("Err:") and ours.startswith("#"))
    if kind == "date":
        moment = cell.get(f"{_OFFICE}date-value").replace("T", " ") + " 00:00:00"
        return bool(ours) and ours[:18] in moment
    if kind == "time":
        parts = re.fullmatch(r"-?PT(\d+)H(\d+)M([\d.]+)S", cell.get(f"{_OFFICE}time-value"))
        own = re.search(r"(\d+):(\d\d):([\d.]+)", ours)
        return bool(own) and abs((_seconds(parts) - _seconds(own) + 1) % 86_400 - 1) < 0.51
    if kind not in ("float", "percentage", "currency") or not (digits := _NUMBER.search(ours)):
        return False
    value, own = float(cell.get(f"{_OFFICE}value")), float(digits[0].replace(",", "").partition("/")[0].split()[0])
    if not any(math.isclose(own, abs(value) * scale, rel_tol=1e-13) for scale in (1, 100, 1e-3, 1e-6, 1e-9)):
        return False
    around = ["".join(_NUMBER.sub("", text, count=1).split()) for text in (ours, shown)]
    # A minus is added where only a colour, or nothing, shows the sign.
    return (
        shown.startswith("##")
        or around[0] == around[1]
        or (value < 0 and around[0] == "-" + around[1].replace("-", ""))
    )


def _seconds(parts):
    return 3600 * int(parts[1]) + 60 * int(parts[2]) + float(parts[3])


def judge(paths):
    """Return the counts, and a line for each disagreement."""
    counts, faults = Counter(), []

    def count(what, is_right, *facts):
        counts.update({what: 1, f"{what} that agree": is_right})
        if not is_right:
            faults.append((what, *facts))

    def each(suffixes, target):
        with tempfile.TemporaryDirectory() as folder:
            for path, made in converted([it for it in paths if it.suffix.lower() in suffixes], target, Path(folder)):
                counts[f"files of {path.suffix.lower()}"] += 1
                try:
                    yield path, made, web.extract(path, whole_page=True, links=False)
                except Error as error:
                    faults.append(("file", path.name, error.message))

    with Session(isolate=False, timeout=300) as web:
        for path, made, _ in each(WORKBOOKS, "fods"):
            ours, theirs = our_cells(web, path), shown_cells(made)
            for place in ours.keys() | theirs.keys():
                shown, cell = theirs.get(place, ("", etree.Element("none")))
                count("cells", agrees(ours.get(place, ""), shown, cell), path.name, place, shown, ours.get(place))
        for path, made, page in each(TEXTS, "txt:Text (encoded):UTF8"):
            # Its marks of notes are bare numbers, and it counts a letter of a font of symbols as that letter.
            text = letters_of(re.sub(r"\[(?:comment \d+)\]|(?<=\[)endnote ", "", page.markdown))
            for line in filter(letters_of, made.read_text("utf-8-sig").splitlines()):
                is_there = all(letters_of(cell) in text for cell in line.split("\t"))
                count("paragraphs", is_there, path.name, line[:100])
                if label := _LABEL.match(line):
                    count("clause numbers", letters_of(line[: label.end() + 12]) in text, path.name, line[:100])
        for path, made, page in each(DECKS, "fodp"):
            text = letters_of(page.markdown)
            for line in etree.parse(made, etree.XMLParser(huge_tree=True)).iterfind("{*}body//{*}p"):
                if letters_of(_text_of(line)) and line.find(".//{*}page-number") is None:
                    count("lines of slides", letters_of(_text_of(line)) in text, path.name, _text_of(line)[:100])
    return counts, faults


def main():
    paths = sorted(path for folder in sys.argv[1:] for path in Path(folder).rglob("*") if path.is_file())
    counts, faults = judge(list({path.read_bytes(): path for path in paths}.values()))
    shown = Counter()
    for fault in faults:
        shown[fault[:2]] += 1
        if shown[fault[:2]] <= 3:
            print(*fault, sep=" | ")
    print(*(f"{count:8,} {name}" for name, count in sorted(counts.items())), sep="\n")
    print("The most:", shown.most_common(8))


if __name__ == "__main__":
    main()
