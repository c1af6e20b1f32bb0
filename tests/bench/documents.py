"""Reading PDFs and office documents: against pypdf on one PDF, against two peers on many files, and as files grow.

python -m tests.bench.documents pypdf /usr/share/R/doc/manual/R-intro.pdf
python -m tests.bench.documents peers FOLDER...    (with markitdown[docx,pptx,xlsx,xls,pdf] installed)
python -m tests.bench.documents growth
"""

import io
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median

from pinned_providers import Session
from pinned_providers.testing import FakeNetwork, reply
from tests.judge.libreoffice import converted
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


def against_peers(*folders):
    """Ours is read in this process, as theirs are. Each side's first file of a kind is read twice, to warm it."""
    import anydoc
    from markitdown import MarkItDown

    markitdown, totals = MarkItDown(), defaultdict(Counter)
    peers = {"markitdown": lambda path: markitdown.convert_local(path).text_content, "anydoc": anydoc.to_markdown}
    suffixes = ".pdf .docx .doc .odt .rtf .xlsx .xls .ods .pptx .ppt .odp .epub".split()
    paths = {it.read_bytes(): it for folder in folders for it in Path(folder).rglob("*.*") if it.suffix in suffixes}
    with Session(isolate=False, timeout=600) as web:
        for path in sorted(paths.values()):
            total, seconds = totals[path.suffix], {}
            for name, read in {"ours": web.extract, **peers}.items():
                with suppress(Exception):
                    for _ in range(1 if total["files"] else 2):
                        seconds[name] = timed(lambda read=read, path=path: read(path))[1]
            total["files"] += 1
            for name in peers.keys() & seconds.keys() if "ours" in seconds else ():
                total.update({name: seconds[name], f"beside {name}": seconds["ours"], f"{name} read": 1})
    for suffix, it in totals.items():
        speeds = (f"{it[name] / (it[f'beside {name}'] or 1):.2f} on {it[f'{name} read']}" for name in peers)
        print(f"| {suffix} | {it['files']} | {' | '.join(speeds)} |")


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
        "RTF": (r"{\rtf1 " + "".join(rf"{{\b {it}}}\par " for it in texts) + "}").encode(),
        "EML": ("From: a@example.com\nSubject: Tides\n\n" + "\n\n".join(texts)).encode(),
        "RSS": f"<rss><channel>{''.join(f'<item><description>{it}</description></item>' for it in texts[::4])}</channel></rss>".encode(),
        "Notebook": json.dumps({"cells": [{"cell_type": "markdown", "source": it} for it in texts]}).encode(),
        **_converted("\n".join(texts)),
    }  # fmt: skip


def _converted(text):
    with tempfile.TemporaryDirectory() as name:
        (path := Path(name) / "a.txt").write_text(text)
        return {it.upper(): next(converted([path], it, Path(name)))[1].read_bytes() for it in ("doc", "odt")}


def growth():
    print("| Format | Seconds | At ten times | The worker's peak MiB | At ten times |")
    for (name, usual), large in zip(_of_size(1).items(), _of_size(10).values(), strict=True):
        seconds, peaks = [], []
        with Session() as web:
            for content in (usual, usual, large):
                page, took = timed(lambda content=content: web.extract(content, **OPTIONS))
                assert page.verdict.ok and not page.truncated
                [worker] = children()
                seconds.append(took)
                peaks.append(int(Path(f"/proc/{worker}/status").read_text().partition("VmHWM:")[2].split()[0]) >> 10)
        print(f"| {name} | {seconds[1]:.2f} | {seconds[2]:.2f} | {peaks[1]} | {peaks[2]} |")


if __name__ == "__main__":
    {"pypdf": against_pypdf, "peers": against_peers, "growth": growth}[sys.argv[1]](*sys.argv[2:])
