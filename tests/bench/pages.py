"""How extraction time grows with size, for pages of several shapes. A usual page is about 200 kB."""

import time

from pinned_providers import extract

_WORDS = "The tide leaves pools among the rocks, and each one holds a small world of its own. "
# What opens the body, what repeats, and what closes it.
SHAPES = {
    "paragraphs": ("<article>", f"<h2>Part {{}}</h2><p>{_WORDS * 4}</p>", "</article>"),
    "one paragraph": ("<p>", _WORDS + "{} ", "</p>"),
    "table": ("<table>", "<tr>" + "<td>{0}</td>" * 10 + "</tr>", "</table>"),
    "links": ("<ul>", '<li><a href="/item/{0}">Item number {0}</a></li>', "</ul>"),
    "code": ("<main>", "<dl><dt>f{0}()</dt><dd><pre>def f{0}():\n    return {0}</pre></dd></dl>", "</main>"),
    "inline": ("<p>", "<b>a</b> <i>{}</i> ", "</p>"),
    "nested": ("", "<div>" * 300 + _WORDS + "{}" + "</div>" * 300, ""),
}


def page_of(shape, size):
    opening, unit, closing = SHAPES[shape]
    middle = "".join(map(unit.format, range(size // len(unit.format(1000)))))
    return f"<html><title>Tides</title><body>{opening}{middle}<p>The last words.</p>{closing}"


def main():
    extract(page_of("paragraphs", 5000), "https://example.com/")  # pays for the imports
    for shape in SHAPES:
        cells = []
        for size in (200_000, 2_000_000):
            html, began = page_of(shape, size), time.process_time()
            page = extract(html, "https://example.com/")
            cells.append(f"{size // 1000} kB {time.process_time() - began:5.2f} s ({page.method})")
            assert "The last words." in page.markdown, shape
        print(f"{shape:14}", "   ".join(cells))


if __name__ == "__main__":
    main()
