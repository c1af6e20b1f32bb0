"""Recognising scans: pages of a PDF are turned into pictures, and their words are compared with `pdftotext`'s.

python -m tests.bench.scans /usr/share/R/doc/manual/R-intro.pdf 10 20     (the first page, and how many)
"""

import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from pinned_providers import Session
from tests.judge.poppler import words_of
from tests.support.helpers import children
from tests.support.pdfs import scan_of


def main(path, first, count):
    first, count = int(first), int(count)
    pages = ["-f", str(first), "-l", str(first + count - 1)]
    theirs = Counter(words_of(subprocess.check_output(["pdftotext", *pages, path, "-"], text=True)))
    scan = scan_of(Path(path).read_bytes(), range(first - 1, first - 1 + count))
    with Session() as web:
        started = time.perf_counter()
        page = web.extract(scan, whole_page=True, timeout=30 * count)
        seconds = time.perf_counter() - started
        peak = max(int(Path(f"/proc/{it}/status").read_text().partition("VmHWM:")[2].split()[0]) for it in children())
    share = (Counter(words_of(page.markdown)) & theirs).total() / theirs.total()
    print(f"{len(page.ocr_pages)} pages, {share:.1%} of their words, {seconds / count:.1f} s each, {peak >> 10} MiB")
    return page


if __name__ == "__main__":
    main(*sys.argv[1:])
