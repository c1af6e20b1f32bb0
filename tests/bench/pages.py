"""How time and memory grow with size, for input of several shapes. Each figure comes from a process of its own."""

import resource
import time
from multiprocessing import get_context
from pathlib import Path

from pinned_http import URL, Deadline
from pinned_providers import extract
from pinned_providers.pages.site.robots import rules_for
from tests.support.helpers import resident_mib

_WORDS = "The tide leaves pools among the rocks, and each one holds a small world of its own. "

# What opens the body, what repeats, and what closes it.
SHAPES = {
    "paragraphs": ("<article>", f"<h2>Part {{}}</h2><p>{_WORDS * 4}</p>", "</article>"),
    "one paragraph": ("<p>", _WORDS + "{} ", "</p>"),
    "table": ("<table>", "<tr>" + "<td>{0}</td>" * 10 + "</tr>", "</table>"),
    "ragged table": ("<table><tr>" + "<td>x" * 2000, "<tr><td>{}</td></tr>", "</table>"),
    "links": ("<ul>", '<li><a href="/item/{0}">Item number {0}</a></li>', "</ul>"),
    "code": ("<main>", "<dl><dt>f{0}()</dt><dd><pre>def f{0}():\n    return {0}</pre></dd></dl>", "</main>"),
    "inline": ("<p>", "<b>a</b> <i>{}</i> ", "</p>"),
    "nested": ("", "<div>" * 300 + _WORDS + "{}" + "</div>" * 300, ""),
}


def html(shape, times):
    opening, unit, closing = SHAPES[shape]
    middle = "".join(map(unit.format, range(int(200_000 * times) // len(unit.format(1000)))))
    text = f"<html><title>Tides</title><body>{opening}{middle}{closing}"
    return lambda: extract(text, "https://example.com/").markdown


def robots(_shape, times):
    groups = (f"User-agent: bot{n}\nUser-agent: *\nDisallow: /part/{n}/*.pdf$\n" for n in range(int(850 * times)))
    file, url = "".join(groups).encode(), URL.parse("https://example.com/part/1/a.html")
    return lambda: rules_for(file, "mybot", Deadline(60)).allow(url, Deadline(60))


def measure(make, shape, times):
    resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
    make(shape, 0.02)()  # pays for the imports
    work = make(shape, times)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, began = resident_mib(), time.process_time()
    assert work(), shape
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return f"{time.process_time() - began:6.2f} s {peak - before:4.0f} MiB"


def main():
    print("CPU time and added memory: at the usual size, and at ten times that")
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for shape, make in (dict.fromkeys(SHAPES, html) | {"robots.txt": robots}).items():
            print(f"{shape:14}", *(pool.apply(measure, (make, shape, times)) for times in (1, 10)), flush=True)


if __name__ == "__main__":
    main()
