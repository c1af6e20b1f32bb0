"""How often the right section of a manual is found for a question, and what the chunks cost.

python -m tests.bench.answers FOLDER [MANUAL...]

The manuals are those of Debian's python3.11-doc, postgresql-doc-15, mkdocs-doc and python-django-doc, and are mirrored
into FOLDER. The questions in questions.tsv are model-labelled. Each has the sections that answer it, or a whole page.
Those on Django had no part in tuning.
"""

import mimetypes
import sys
import time
from pathlib import Path
from statistics import median
from urllib.parse import unquote

from pinned_providers import Mirror, Session
from pinned_providers.batch.mirror.search_index import items_in
from pinned_providers.testing import FakeNetwork, reply

MANUALS = {"python": "python3.11", "postgresql": "postgresql-doc-15", "mkdocs": "mkdocs", "django": "python-django-doc"}


def served(sent):
    _, _, host, path = sent.url.partition("?")[0].split("/", 3)
    file = Path("/usr/share/doc", MANUALS[host.partition(".")[0]], "html", unquote(path) or "index.html")
    if not file.is_file() or "_sources" in path or "_modules" in path:
        return reply(status=404)
    return reply(file.read_bytes(), headers={"Content-Type": mimetypes.guess_type(file)[0] or "text/plain"})


def questions_on(manual):
    for line in Path(__file__).with_name("questions.tsv").read_text().splitlines():
        name, question, answers = line.split("\t")
        if name == manual:
            yield question, [f"https://{manual}.example/{answer}".split("#") for answer in answers.split()]


def is_in(chunk, page, anchor, outlines):
    """A subsection is a part of its section."""
    headings = [each["text"] for each in outlines.get(page, ()) if each["anchor"] == anchor]
    own_page, _, own_anchor = chunk.url.partition("#")
    return own_page == page and (anchor in ("", own_anchor) or any(each in chunk.headings for each in headings))


def measure(web, folder, manual):
    start = f"https://{manual}.example/"
    if not (folder / "index.jsonl").exists():
        web.mirror(start, folder, pace=0, max_pages=5000)
    mirror, questions = Mirror(folder), list(questions_on(manual))
    outlines = {item["url"]: item["page"]["outline"] for item in items_in(str(folder))}
    mirror.find("")
    in_five, seconds, first = 0, [], {"find_pages": 0, "with the mirror": 0}
    for question, answers in questions:
        started = time.perf_counter()
        chunks = Mirror(folder).find(question)
        seconds.append(time.perf_counter() - started)
        in_five += any(is_in(chunk, *answer, outlines) for chunk in chunks for answer in answers)
        for name, given in zip(first, (None, mirror), strict=True):
            pages = web.run("find_pages", {"url": start, "words": question}, mirror=given).output["pages"]
            first[name] += any(page["url"].partition("#")[0] == answer[0] for page in pages[:1] for answer in answers)
    whole = sum(len(item["page"]["markdown"]) for item in items_in(str(folder)))
    lean = sum(len(chunk.text) for chunk in mirror.chunks())
    print(f"{manual}, of {len(questions)}: find has it among five for {in_five}; right page first: {first}")
    print(f"  a search takes {1000 * median(seconds):.0f} ms, and at most {1000 * max(seconds):.0f}", end="; ")
    print(f"the chunks are {1 - lean / whole:.1%} smaller than the Markdown")


def main(folder, *manuals):
    network = FakeNetwork()
    for manual in MANUALS:
        network.serve(f"https://{manual}.example/*", served)
    with Session(network=network) as web:
        for manual in manuals or MANUALS:
            measure(web, Path(folder, manual), manual)


if __name__ == "__main__":
    main(*sys.argv[1:])
