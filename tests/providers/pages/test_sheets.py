"""A workbook's values, and the tables that they stand in."""

import io

import pytest

from pinned_providers.pages.office.number_formats import shown

openpyxl = pytest.importorskip("openpyxl")
from openpyxl.styles import Font  # noqa: E402


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        (1200, '#,##0.00" Dr";#,##0.00" Cr"', "1200 Dr"),
        (-450, '#,##0.00" Dr";#,##0.00" Cr"', "450 Cr"),
        (-3.1, '[Green]"▲"0.0;[Red]"▼"0.0', "▼3.1"),
        (-3, "0;[Red]0", "-3"),
        (-3, "$0;$0", "-$3"),
        (-3, "0;(0)", "(3)"),
        (0, '0;-0;"nil"', "nil"),
        (5, ";;;", ""),
        (0, '_("$"* #,##0.00_);_("$"* (#,##0.00);_("$"* "-"??_);_(@_)', "$-"),
        (2500, '[>=1000]0.0,"k";0', "2.5k"),
        (-5, '[>=1000]0.0,"k";0', "-5"),
        (5551234, "000-0000", "555-1234"),
        (12345, '0\\.0,"万"', "1.2345万"),
        (123456789, '0"."00,,"亿"', "1.23456789亿"),
        (-0.25, "[h]:mm", "-06:00:00"),
    ],
)
def test_a_number_has_the_section_that_applies(number, code, text):
    assert shown(float(number), code) == text


def workbook(*rows, merged=(), **fonts):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for cell, font in fonts.items():
        book.active[cell].font = font
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "blocks"),
    [
        (
            workbook(("Item", "Units"), ("Kettle", 12), (), ("Depot", "Staff"), ("Quay", 41)),
            ["| Item | Units |\n| --- | --- |\n| Kettle | 12 |", "| Depot | Staff |\n| --- | --- |\n| Quay | 41 |"],
        ),
        (
            workbook(("Sales", None, "2026-03-01"), ("Item", "Units", "Price"), ("Kettle", 12, 24)),
            ["Sales · 2026-03-01", "| Item | Units | Price |\n| --- | --- | --- |\n| Kettle | 12 | 24 |"],
        ),
        (
            workbook(("Region", "Depot"), ("North", "Quay"), (None, "Quarry"), merged=["A2:A3"]),
            ["| Region | Depot |\n| --- | --- |\n| North | Quay |\n| North | Quarry |"],
        ),
        (
            workbook(("Check", "Passed"), ("Old", "ü"), A2=Font(strike=True), B2=Font(name="Wingdings")),
            ["| Check | Passed |\n| --- | --- |\n| ~~Old~~ | ✓ |"],
        ),
    ],
    ids=["two tables", "a title with a date", "a merged cell", "a stroke and a symbol"],
)
def test_the_tables_of_a_sheet(extracted, content, blocks):
    assert extracted(content).markdown.split("\n\n")[1:] == blocks


def test_a_sparse_sheet_keeps_each_value_with_its_column(extracted):
    jobs = ({1: f"V{at}", 2 + at * 7 % 365: f"job-{at}"} for at in range(400))
    page = extracted(workbook(("Van", *(f"day-{at}" for at in range(365))), *jobs))
    assert "Van: V150; day-320: job-150" in page.markdown


def test_a_merged_label_is_seen_although_its_first_row_is_hidden(extracted):
    book = openpyxl.load_workbook(
        io.BytesIO(workbook(("Region", "Q"), ("North", 1), (None, 2), (None, 3), merged=["A2:A4"]))
    )
    book.active.row_dimensions[2].hidden = True
    book.save(file := io.BytesIO())
    assert extracted(file.getvalue()).markdown.endswith("| --- | --- |\n| North | 2 |\n| North | 3 |")
