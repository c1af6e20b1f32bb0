"""Reading PDFs and office documents: against pypdf on one PDF, against markitdown on many files, and as files grow.

python -m tests.bench.documents pypdf /usr/share/R/doc/manual/R-intro.pdf
python -m tests.bench.documents markitdown FOLDER     (with markitdown[docx,pptx,xlsx,xls,pdf] installed)
python -m tests.bench.documents growth
"""

import io
import re
import subprocess
import sys
import time
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

from pinned_http import Error
from pinned_providers import Session
from pinned_providers.testing import FakeNetwork, reply
from tests.support import documents as made
from tests.support.helpers import children
from tests.support.pdfs import lines, pdf_of

URL, OPTIONS = "https://a.example/", {"max_bytes": 100 << 20, "timeout": 600}
_OURS = (
    "import sys; from pinned_providers import Session; from pinned_providers.testing import *\n"
    f"Session(network=FakeNetwork().serve('{URL}', reply(open(sys.argv[1], 'rb').read()))).read('{URL}')"
)
_PYPDF = "import sys, pypdf; [page.extract_text() for page in pypdf.PdfReader(sys.argv[1]).pages]"
_LINE = "The tide comes in over the rocks twice a day, and leaves pool number"


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def words(text):
    """Less the targets of links and pictures, and what a table of numbers puts for an empty cell."""
    text = re.sub(r"!\[[^\]]*\]\(\S*\)|\]\(\S*\)|\bNaN\b|\bNaT\b|Unnamed: \d+|<!--.*?-->", " ", text)
    return Counter(re.findall(r"[^\W\d_]{2,}", unicodedata.normalize("NFKC", text).lower()))


def against_pypdf(path):
    import pypdf

    content, warm, cold = Path(path).read_bytes(), [], []
    with Session(network=FakeNetwork().serve(URL, reply(content))) as web:
        web.read(URL)
        for _ in range(5):
            texts, theirs = timed(lambda: [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(content)).pages])
            page, ours = timed(lambda: web.read(URL))
            warm.append(theirs / ours)
            theirs, ours = (
                timed(lambda it=it: subprocess.run([sys.executable, "-c", it, path], check=True))[1]
                for it in (_PYPDF, _OURS)
            )
            cold.append(theirs / ours)
    theirs, ours = (Counter(re.findall(r"\w+", text)) for text in (" ".join(texts), page.markdown))
    print(f"{len(page.outline)} headings, {(theirs & ours).total() / theirs.total():.1%} of pypdf's words")
    print(f"{median(warm):.2f} times its speed in a warm worker, and {median(cold):.2f} from a cold start")


def against_markitdown(folder):
    from markitdown import MarkItDown

    peer, net, totals = MarkItDown(), FakeNetwork(), defaultdict(Counter)
    suffixes = ".pdf .docx .xlsx .xls .ods .pptx .epub".split()
    with Session(network=net) as web:
        for path in sorted(it for it in Path(folder).rglob("*") if it.suffix in suffixes and not it.is_symlink()):
            net.serve(URL, reply(path.read_bytes()))
            total = totals[path.suffix]
            try:
                for _ in range(1 if total["files"] else 2):  # each side's first file of a kind warms it
                    page, ours = timed(lambda: web.read(URL, **OPTIONS))
            except Error as error:
                print(f"{path.name}: {error}", file=sys.stderr)
                continue
            try:
                for _ in range(1 if total["files"] else 2):
                    text, theirs = timed(lambda path=path: peer.convert_local(path).text_content)
            except Exception:
                text, theirs, ours = "", 0, 0
                total["unread"] += 1
            own, other = words(page.markdown) if text else Counter(), words(text)
            total.update(
                files=1, ours=ours, theirs=theirs, both=(own & other).total(), own=own.total(), other=other.total()
            )
            total.update(headings=len(page.outline) * bool(text), its_headings=len(re.findall("(?m)^#{1,6} ", text)))
    print(
        "| Format | Files | It could not read | Of its words, we have | Of ours, it has | Headings, ours and its | Speed |"
    )
    for suffix, it in totals.items():
        shares = " | ".join(f"{it['both'] / max(it[name], 1):.1%}" for name in ("other", "own"))
        speed = it["theirs"] / (it["ours"] or 1)
        print(
            f"| {suffix} | {it['files']} | {it['unread']} | {shares} | {it['headings']}, {it['its_headings']} | {speed:.1f} |"
        )


def _of_size(times):
    rows = [(f"{_LINE} {n}", f"Pool {n}", "Low", "High", "Deep") for n in range(2000 * times)]
    texts = [row[0] for row in rows]
    pages = [texts[at : at + 40] for at in range(0, len(texts), 40)]
    cells = ("".join(f"<table:table-cell><text:p>{it}</text:p></table:table-cell>" for it in row) for row in rows)
    return {
        "PDF": pdf_of(*map(lines, pages)),
        "DOCX": made.docx("".join(map(made.paragraph, texts))),
        "XLSX": made.xlsx({'name="S"': "".join(made.row(n, **dict(zip("ABCDE", it, strict=True))) for n, it in enumerate(rows, 1))}),
        "XLS": made.xls(rows),
        "ODS": made.ods(f"<table:table>{''.join(f'<table:table-row>{it}</table:table-row>' for it in cells)}</table:table>"),
        "PPTX": made.pptx(*(made.shape(*page, role="body") for page in pages)),
        "EPUB": made.epub({f"{n}.xhtml": "".join(f"<p>{it}</p>" for it in page) for n, page in enumerate(pages)}),
    }  # fmt: skip


def growth():
    print("| Format | Seconds | At ten times | The worker's peak MiB | At ten times |")
    for (name, usual), large in zip(_of_size(1).items(), _of_size(10).values(), strict=True):
        seconds, peaks = [], []
        with Session(network=(net := FakeNetwork())) as web:
            for content in (usual, usual, large):
                net.serve(URL, reply(content))
                page, took = timed(lambda: web.read(URL, **OPTIONS))
                assert page.verdict.ok and not page.truncated
                [worker] = children()
                seconds.append(took)
                peaks.append(int(Path(f"/proc/{worker}/status").read_text().partition("VmHWM:")[2].split()[0]) >> 10)
        print(f"| {name} | {seconds[1]:.2f} | {seconds[2]:.2f} | {peaks[1]} | {peaks[2]} |")


if __name__ == "__main__":
    {"pypdf": against_pypdf, "markitdown": against_markitdown, "growth": growth}[sys.argv[1]](*sys.argv[2:])
