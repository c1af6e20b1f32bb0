"""`extract` beside trafilatura, by turns on the same pages and by CPU time; and what a worker adds to `read`.

Each reads each page once, so that no page finds its own style sheets in a cache.
"""

import argparse
import re
import time

from pinned_providers import Session, extract
from pinned_providers.testing import FakeNetwork, reply
from tests.train.corpus import pages_in


def by_turns(ways, pages, clock):
    """The seconds that each way takes for each page."""
    taken = {name: [] for name in ways}
    for index, page in enumerate(pages):
        for name in list(ways)[:: 1 if index % 2 else -1]:
            began = clock()
            ways[name](page)
            taken[name].append(clock() - began)
    return taken.values()


def size_of_css(page):
    return sum(map(len, re.findall(r"(?is)<style\b.*?</style", page["html"])))


def main():
    import trafilatura

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", help="gzipped JSON lines with url and html")
    parser.add_argument("--most-css", action="store_true", help="take only the tenth with the most CSS in them")
    given = parser.parse_args()
    pages = list(pages_in(given.pages))
    if given.most_css:
        pages = sorted(pages, key=size_of_css)[-round(len(pages) / 10) :]
    ways = {
        "ours": lambda page: extract(page["html"], page["url"]),
        "theirs": lambda page: trafilatura.extract(page["html"], url=page["url"], output_format="markdown"),
    }
    by_turns(ways, [{"html": "<h1>Tides</h1><p>Both load what they need.", "url": "https://example.com/"}], time.time)
    ours, theirs = by_turns(ways, pages, time.process_time)
    own, peers = (1000 * sum(each) / len(pages) for each in (ours, theirs))
    print(f"extract {own:.1f} ms a page, trafilatura {peers:.1f}: {peers / own:.2f}x")
    for kind in sorted({page.get("type", "") for page in pages}):
        places = [index for index, page in enumerate(pages) if page.get("type", "") == kind]
        ratio = sum(theirs[at] for at in places) / sum(ours[at] for at in places)
        print(f"  {kind}, {len(places)} pages: {ratio:.2f}x")
    net, urls = FakeNetwork(), [f"https://example.com/{number}" for number in range(0, len(pages), 4)]
    for url, page in zip(urls, pages[::4], strict=True):
        net.serve(url, reply(page["html"]))
    with Session(network=net) as isolated, Session(network=net, isolate=False) as here:
        isolated.read(urls[0], styles=False)
        ways = {web: lambda url, web=web: web.read(url, styles=False) for web in (isolated, here)}
        apart, together = by_turns(ways, urls, time.perf_counter)
    print(f"a warm read in a worker takes {sum(apart) / sum(together):.2f}x the time of one in process")


if __name__ == "__main__":
    main()
