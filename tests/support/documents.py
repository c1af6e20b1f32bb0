"""Office documents and books, written out part by part."""

import io
import lzma
import struct
import zipfile
from pathlib import Path

OFFICE = "http://schemas.openxmlformats.org"
NAMES = (
    f'xmlns:r="{OFFICE}/officeDocument/2006/relationships" xmlns:w="{OFFICE}/wordprocessingml/2006/main" '
    f'xmlns:a="{OFFICE}/drawingml/2006/main" xmlns:p="{OFFICE}/presentationml/2006/main" '
    f'xmlns:m="{OFFICE}/officeDocument/2006/math" xmlns:mc="{OFFICE}/markup-compatibility/2006" '
    f'xmlns="{OFFICE}/spreadsheetml/2006/main"'
)


def archive(parts, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as opened:
        for name, content in parts.items():
            opened.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else method)
    return file.getvalue()


def converted(suffix, name="[nt]*"):
    """LibreOffice made these of the notice, the talk and `form.docx`, which are beside them: `soffice --convert-to SUFFIX`."""
    [path] = (Path(__file__).parents[1] / "judge" / "office").glob(f"{name}.{suffix}.xz")
    return lzma.decompress(path.read_bytes())


def part(tag, inner, attributes=""):
    return f"<{tag} {NAMES} {attributes}>{inner}</{tag}>"


def relations(**targets):
    """Each keyword is an id, which is its kind and perhaps a number."""
    listed = (
        f'<Relationship Id="{name}" Type="x/{name.rstrip("0123456789")}" Target="{target}" '
        + ('TargetMode="External"/>' if ":" in target else "/>")
        for name, target in targets.items()
    )
    return f"<Relationships>{''.join(listed)}</Relationships>"


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(inner, look=""):
    return f"<w:p><w:pPr>{look}</w:pPr>{inner if inner.startswith('<') else run(inner)}</w:p>"


def docx(body, prolog="", **more):
    """`more` are other parts, by their kind."""
    return archive({
        "word/document.xml": prolog + part("w:document", f"<w:body>{body}</w:body>"),
        "word/_rels/document.xml.rels": relations(hyperlink="https://b.example/", **{it: f"{it}.xml" for it in more}),
        **{f"word/{kind}.xml": part(f"w:{kind}", inner) for kind, inner in more.items()},
    })  # fmt: skip


def xlsx(sheets, codes=(), book="", **more):
    """`sheets` has each one's XML by its attributes. Style n + 1 has the nth of the `codes`."""
    formats = "".join(f'<numFmt numFmtId="{200 + at}" formatCode="{code}"/>' for at, code in enumerate(codes))
    styles = "<xf/>" + "".join(f'<xf numFmtId="{200 + at}"/>' for at in range(len(codes)))
    listed = "".join(f'<sheet {about} r:id="worksheet{at}"/>' for at, about in enumerate(sheets))
    names = {f"worksheet{at}": f"worksheets/{at}.xml" for at in range(len(sheets))}
    return archive({
        "xl/workbook.xml": part("workbook", f"{book}<sheets>{listed}</sheets>"),
        "xl/_rels/workbook.xml.rels": relations(styles="/xl/styles.xml", sharedStrings="sharedStrings.xml", **names),
        "xl/styles.xml": part("styleSheet", f"<numFmts>{formats}</numFmts><cellXfs>{styles}</cellXfs>"),
        "xl/worksheets/_rels/0.xml.rels": relations(hyperlink="https://b.example/", comments="../comments.xml"),
        **{f"xl/worksheets/{at}.xml": part("worksheet", inner) for at, inner in enumerate(sheets.values())},
        **{f"xl/{kind}.xml": part(kind, inner) for kind, inner in more.items()},
    })  # fmt: skip


def row(number, attributes="", **cells):
    inner = (f'<c r="{column}{number}" t="inlineStr"><is><t>{text}</t></is></c>' for column, text in cells.items())
    return f'<row r="{number}" {attributes}>{"".join(inner)}</row>'


def ods(tables, styles=""):
    names = " ".join(
        f'xmlns:{it}="urn:oasis:names:tc:opendocument:xmlns:{it}:1.0"' for it in ("office", "table", "text", "style")
    )
    content = f'<office:document-content {names} xmlns:xlink="x">{styles}<office:body><office:spreadsheet>{tables}'
    return archive({
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "content.xml": f"{content}</office:spreadsheet></office:body></office:document-content>",
    })  # fmt: skip


def shape(*lines, role=None, at=(0, 0), about=""):
    holder = f'<p:ph type="{role}"/>' if role else ""
    text = "".join(each if each.startswith("<") else f"<a:p><a:r><a:t>{each}</a:t></a:r></a:p>" for each in lines)
    return (
        f"<p:sp><p:nvSpPr><p:cNvPr {about}/><p:nvPr>{holder}</p:nvPr></p:nvSpPr>"
        f'<p:spPr><a:xfrm><a:off x="{at[0]}" y="{at[1]}"/></a:xfrm></p:spPr><p:txBody>{text}</p:txBody></p:sp>'
    )


def pptx(*slides, notes="", hidden=(), chart=""):
    """The files are numbered from the last slide to the first, and the first has the notes."""

    def sheet(shapes, about=""):
        return part("p:sld", f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>", about)

    names = {f"slide{at}": f"slides/{len(slides) - at}.xml" for at in range(len(slides))}
    listed = "".join(f'<p:sldId id="9" r:id="{name}"/>' for name in names)
    return archive({
        "ppt/presentation.xml": part("p:presentation", f'<p:sldIdLst>{listed}</p:sldIdLst><p:sldSz cx="9000000" cy="9000000"/>'),
        "ppt/_rels/presentation.xml.rels": relations(**names),
        f"ppt/slides/_rels/{len(slides)}.xml.rels": relations(notesSlide="../n.xml", hyperlink="https://b.example/", chart="../c.xml"),
        "ppt/n.xml": sheet(notes), "ppt/c.xml": part("chartSpace", chart),
        **{f"ppt/{name}": sheet(slides[at], 'show="0"' * (at in hidden)) for at, name in enumerate(names.values())},
    })  # fmt: skip


def epub(chapters, **more):
    items = "".join(f'<item id="c{at}" href="{name.replace(" ", "%20")}"/>' for at, name in enumerate(chapters))
    spine = "".join(f'<itemref idref="c{at}"/>' for at in range(len(chapters)))
    return archive({
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
        "b/book.opf": f"<package><metadata><title>Book</title></metadata><manifest>{items}</manifest><spine>{spine}</spine></package>",
        **{f"b/{name}": html for name, html in reversed(chapters.items())}, **more,
    })  # fmt: skip


def compound(name, content=b""):
    """With one stream, which is too long for the store of small ones."""
    sectors, end, free = max(-(-len(content) // 512), 8), -2, -1

    def entry(title, kind, child, start, size):
        named = f"{title}\0".encode("utf-16-le")
        return struct.pack("<64sHBBiii36xiI4x", named, len(named), kind, 1, free, free, child, start, size)

    tables = sectors // 127 + 2  # the sectors that say which follows which
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H10x2i4x5i", 62, 3, 0xFFFE, 9, 6, tables, tables, 4096, end, 0, end, 0
    )
    header += struct.pack(f"<{tables}i", *range(tables))
    table = struct.pack(f"<{tables + 1 + sectors}i", *[-3] * tables, end, *range(tables + 2, tables + 1 + sectors), end)
    folder = entry("Root Entry", 5, 1, end, 0) + entry(name, 2, free, tables + 1, sectors * 512)
    parts = header.ljust(512, b"\xff"), table.ljust(512 * tables, b"\xff"), folder.ljust(512, b"\0")
    return b"".join(parts) + content.ljust(sectors * 512, b"\0")


def xls(rows, *, locked=False):
    """One sheet, in which a number is a date and the third row is hidden."""

    def record(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    def book(offset):
        styles = b"".join(record(0xE0, struct.pack("<HH16x", 0, code)) for code in (0, 14))
        font = record(0x31, struct.pack("<14xBB", 1, 0) + b"A")
        named = record(0x85, struct.pack("<IBBBB", offset, 0, 0, 5, 0) + b"Tides")
        return (
            record(0x809, struct.pack("<HH12x", 0x600, 5))
            + record(0x2F, bytes(6)) * locked
            + font
            + styles
            + named
            + record(10)
        )

    cells = b"".join(
        record(0x204, struct.pack("<HHHHB", at, column, 0, len(it), 0) + it.encode()) if isinstance(it, str)
        else record(0x203, struct.pack("<HHHd", at, column, 1, it))
        for at, cells in enumerate(rows) for column, it in enumerate(cells) if it
    )  # fmt: skip
    sheet = (
        record(0x809, struct.pack("<HH12x", 0x600, 16))
        + record(0x208, struct.pack("<H10xI", 2, 32))
        + cells
        + record(10)
    )
    return compound("Workbook", book(len(book(0))) + sheet)
