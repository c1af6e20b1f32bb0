"""Pages a second for `extract` and for trafilatura, by turns on the same pages; and what a worker adds to `read`."""

import argparse
import time
from statistics import median

from pinned_providers import Session, extract
from pinned_providers.testing import FakeNetwork, reply
from tests.train.corpus import pages_in


def by_turns(ways, pages, rounds):
    """The seconds that each way takes over all pages, as the median of the rounds for each page."""
    taken = {name: [[] for _ in pages] for name in ways}
    for number in range(rounds):
        for index, page in enumerate(pages):
            for name in list(ways)[:: 1 if (number + index) % 2 else -1]:
                began = time.perf_counter()
                ways[name](page)
                taken[name][index].append(time.perf_counter() - began)
    return [sum(map(median, each)) for each in taken.values()]


def main():
    import trafilatura

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", help="gzipped JSON lines with url and html")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    pages = list(pages_in(given.pages))
    ways = {
        "ours": lambda page: extract(page["html"], page["url"]),
        "theirs": lambda page: trafilatura.extract(page["html"], url=page["url"], output_format="markdown"),
    }
    ours, theirs = by_turns(ways, pages, given.rounds)
    print(f"extract {len(pages) / ours:.1f} pages/s, trafilatura {len(pages) / theirs:.1f}: {theirs / ours:.2f}x")
    net, urls = FakeNetwork(), [f"https://example.com/{number}" for number in range(0, len(pages), 4)]
    for url, page in zip(urls, pages[::4], strict=True):
        net.serve(url, reply(page["html"]))
    with Session(network=net) as isolated, Session(network=net, isolate=False) as here:
        isolated.read(urls[0])
        apart, together = by_turns({"apart": isolated.read, "here": here.read}, urls, given.rounds)
    print(f"a warm read in a worker takes {apart / together:.2f}x the time of one in process")


if __name__ == "__main__":
    main()
