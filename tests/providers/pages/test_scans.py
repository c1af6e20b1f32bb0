import io
import os
import time
from importlib.util import find_spec
from pathlib import Path

import pytest

from pinned_providers import Session
from pinned_providers.pages import formats
from pinned_providers.pages.pdf import reader
from tests.support.helpers import children, raises, typed
from tests.support.pdfs import lines, pdf_of, pictures_of, scan_of, showing

if not find_spec("rapidocr"):
    pytest.skip("needs the ocr extra", allow_module_level=True)

A = "https://a.example/"
PROSE = ["The society is formed to keep the harbour and its slipway in good", "repair. The fee is 55 pounds a year."]
TEXT = pdf_of(lines(PROSE))
STAMP = showing("Received by the records office on 14 March 2026 at 09:41", y=770, size=8)


def saved(picture, kind="PNG", **options):
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("degrees", [0, 2, 90, 180])
def test_a_scan_is_recognised_however_it_lies(extracted, degrees):
    page = extracted(scan_of(TEXT, change=lambda picture: picture.rotate(degrees, 3, expand=True, fillcolor=255)))
    assert (page.markdown, page.ocr_pages, page.unread_pages) == (" ".join(PROSE), (1,), ())
    assert page.verdict.ok and "rapidocr" in page.engine


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF"])
def test_a_picture_is_a_document(session, net, kind):
    [picture] = pictures_of(TEXT)
    web = session(
        network=net.serve(A, typed("application/octet-stream", saved(picture.crop((0, 150, 1400, 400)), kind)))
    )
    assert web.read(A).markdown == " ".join(PROSE)
    assert web.run("read_page", {"url": A}).output["ocr_pages"] == [1]


def test_a_damaged_or_huge_picture_says_so(extracted):
    [picture] = pictures_of(TEXT)
    with raises("unreadable_document"):
        extracted(saved(picture)[:2000])
    with raises("picture_too_large"):
        extracted(saved(picture.convert("1").resize((8000, 8000))))


def test_pages_that_do_not_fit_the_deadline_are_named(extracted):
    extracted(scan_of(TEXT))  # so that the worker has started
    one = scan_of(TEXT)
    started = time.monotonic()
    extracted(one)
    page = extracted(scan_of(TEXT, [0] * 40), timeout=3 + 4 * (time.monotonic() - started))
    assert page.ocr_pages and page.unread_pages and [*page.ocr_pages, *page.unread_pages] == [*range(1, 41)]
    assert PROSE[0] in page.markdown and "timeout" in page.verdict.evidence[0]


def test_without_the_extra_a_stamped_scan_names_it(monkeypatch):
    for module in (formats, reader):
        monkeypatch.setattr(module, "find_spec", lambda name: name != "rapidocr")
    with Session(isolate=False) as web:
        page, picture = web.extract(scan_of(TEXT, stamp=STAMP)), web.extract(saved(*pictures_of(TEXT)))
        on_paper = web.extract(scan_of(pdf_of(b""), stamp=lines(PROSE)))
    assert page.unread_pages == (1,) and on_paper.verdict.ok and not on_paper.unread_pages
    assert all(
        each.verdict.kind == "empty" and "pinned-http[ocr]" in each.verdict.explain() for each in (page, picture)
    )


@pytest.mark.skipif(not os.path.exists("/proc/self/task"), reason="needs Linux")
def test_the_engine_starts_no_thread_that_could_report_to_its_maker():
    others = set(children())
    with Session() as web:
        assert web.extract(saved(*pictures_of(TEXT))).ocr_pages
        [worker] = set(children()) - others
        assert len(list(Path(f"/proc/{worker}/task").iterdir())) == 1


@pytest.mark.parametrize("degrees", [1, -2.5])
def test_a_tilted_table_keeps_its_rows(extracted, degrees):
    rows = [("Item", "2024", "2023"), *((f"Line {name}", f"{at}10", f"{at}20") for at, name in enumerate("ABCDEF", 1))]
    drawn = b"".join(
        showing(text, 72 + 220 * x, 700 - 16 * y) for y, row in enumerate(rows) for x, text in enumerate(row)
    )
    page = extracted(scan_of(pdf_of(drawn), change=lambda picture: picture.rotate(degrees, 3, fillcolor=255)))
    assert all(f"| {' | '.join(row)} |" in page.markdown for row in rows)
