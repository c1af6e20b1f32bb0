"""LibreOffice judges office files that hypothesis makes, and `pdftotext` judges real PDFs."""

import io
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pinned_providers import Session
from tests.judge import libreoffice, poppler
from tests.support.documents import OFFICE, archive, docx, paragraph

needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
# Each example is a large file, since LibreOffice takes seconds to start. So none is shrunk either.
EXAMPLES = 3 if os.environ.get("FUZZ_PROFILE", "quick") == "quick" else 60

DIGITS = st.sampled_from(["0", "0.00", "#,##0", "#,##0.00", "0.00E+00"])
AROUND = st.sampled_from(["{}", '{}" Dr"', '{}" Cr"', '"▲"{}', '"▼"{}', "({})", "-{}", '"$"{}', '{}" €"', "{}_)"])
SECTION = st.builds(
    lambda colour, around, digits: colour + around.format(digits), st.sampled_from(["", "[Red]"]), AROUND, DIGITS
)
CODES = st.lists(SECTION, min_size=1, max_size=3).map(";".join)
# LibreOffice multiplies by a hundred only if the first section has a percent sign, where Excel goes by each.
CODES |= st.sampled_from(["0.0%", "0%;(0%)", '"▲"0.0%;"▼"0.0%'])
NUMBERS = st.integers(-99_999, 99_999).map(lambda hundreds: hundreds * 100 + 25 * (hundreds % 4) / 100)


def judged(name, content, as_well=()):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / name).write_bytes(content)
        paths = [path]
        for suffix in as_well:
            (inner := Path(folder) / suffix).mkdir()
            paths += [made for _, made in libreoffice.converted([path], suffix, inner)]
        return libreoffice.judge(paths)


@needs_libreoffice
@settings(max_examples=EXAMPLES, phases=[Phase.generate])
@given(
    st.randoms(use_true_random=False),
    st.lists(CODES, min_size=40, max_size=40),
    st.lists(NUMBERS, min_size=6, max_size=6),
)
def test_cells_agree(chance, codes, numbers):
    import openpyxl

    book = openpyxl.Workbook()
    for row, code in enumerate(codes, 1):
        for column, number in enumerate([*numbers, 0, 1250.5, -1250.5], 1):
            book.active.cell(row, column, number).number_format = code
            book.active.column_dimensions[chr(64 + column)].width = 40
        book.active.row_dimensions[row].hidden = row > 1 and chance.random() < 0.1
    book.save(file := io.BytesIO())
    counts, faults = judged("a.xlsx", file.getvalue(), ["xls", "ods"])
    assert counts["cells"] >= 27 and not faults


USUAL_FORMS = ["decimal", "lowerLetter", "upperLetter", "lowerRoman", "upperRoman"]
LABELS = st.sampled_from(["%{}.", "(%{})", "Part %{}", "%1.%{}"])
ITEMS = st.lists(st.tuples(st.integers(1, 2), st.integers(0, 2)), min_size=30, max_size=30)


def with_its_types(word):
    """Our own reader does without the parts that name the others, and LibreOffice does not."""
    with zipfile.ZipFile(io.BytesIO(word)) as opened:
        parts = {name: opened.read(name) for name in opened.namelist()}
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    types = f'<Override PartName="/word/document.xml" ContentType="{kind}.document.main+xml"/><Override PartName="/word/numbering.xml" ContentType="{kind}.numbering+xml"/>'
    related = f'<Relationships xmlns="{OFFICE}/package/2006/relationships"><Relationship Id="a" Type="{OFFICE}/officeDocument/2006/relationships/%s" Target="%s"/></Relationships>'
    return archive(parts | {
        "[Content_Types].xml": f'<Types xmlns="{OFFICE}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": related % ("officeDocument", "word/document.xml"),
        "word/_rels/document.xml.rels": related % ("numbering", "numbering.xml"),
    })  # fmt: skip


@needs_libreoffice
@settings(max_examples=EXAMPLES, phases=[Phase.generate])
@pytest.mark.parametrize(
    ("forms", "as_well"),
    # In DOC and RTF, anydoc gives "04" and "4th" as 4.
    [(USUAL_FORMS, ["odt", "doc", "rtf"]), (["decimal", "decimalZero", "ordinal"], ["odt"])],
    ids=["usual", "rare"],
)
@given(data=st.data(), items=ITEMS)
def test_clause_numbers_agree(forms, as_well, data, items):
    level = st.tuples(st.sampled_from(forms), st.integers(1, 9), LABELS)
    lists = [[data.draw(level) for _ in range(3)] for _ in range(2)]
    numbering = ""
    for number, levels in enumerate(lists, 1):
        own = (
            f'<w:lvl w:ilvl="{at}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text.format(at + 1).replace("%1.%1", "%1")}"/></w:lvl>'
            for at, (form, start, text) in enumerate(levels)
        )
        numbering += f'<w:abstractNum w:abstractNumId="{number}">{"".join(own)}</w:abstractNum>'
    if "rtf" in as_well:  # LibreOffice reads back another number than it wrote, where a label leaves a level out
        numbering = numbering.replace("%1.%3", "%1.%2.%3")
    numbering += "".join(f'<w:num w:numId="{it}"><w:abstractNumId w:val="{it}"/></w:num>' for it in (1, 2))
    body, depths = "", {1: -1, 2: -1}
    for at, (listed, depth) in enumerate(items):
        depths[listed] = min(depth, depths[listed] + 1)  # Word and LibreOffice differ over a level that is skipped
        body += paragraph(
            f"Clause x{at}x", f'<w:numPr><w:ilvl w:val="{depths[listed]}"/><w:numId w:val="{listed}"/></w:numPr>'
        )
    counts, faults = judged("a.docx", with_its_types(docx(body, numbering=numbering)), as_well)
    assert counts["clause numbers"] == len(items) * (1 + len(as_well)) and not faults


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
@pytest.mark.parametrize("name", ["R-data", "R-FAQ"])
def test_a_manual_has_the_words_that_pdftotext_finds(name):
    path = Path(f"/usr/share/R/doc/manual/{name}.pdf")
    if not path.exists():
        pytest.skip("needs Debian's r-doc-pdf")
    with Session(timeout=120) as web:
        found = poppler.compare(web, path)
    # The few that differ are words that the two programs join in other ways, at the end of a line.
    assert found.words > 10_000 and len(found.lacking) < found.words / 2000 and not found.uncounted
