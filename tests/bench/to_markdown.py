"""From a URL to Markdown, in fresh processes: one page, and a whole manual. Above 1, we are faster."""

import argparse
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.bench.clients import compile_ours
from tests.bench.nginx import HOST, nginx
from tests.bench.speed import compare
from tests.support.helpers import COMMAND, children

MANUAL, START = "/usr/share/doc/python3.11/html", f"https://{HOST}/manual/"
ONE_PAGE = """
import sys, trafilatura, urllib3
html = urllib3.PoolManager(ca_certs=sys.argv[2]).request("GET", sys.argv[1]).data
print(trafilatura.extract(html, url=sys.argv[1], output_format="markdown"))
"""
SPIDER = r"""
import pathlib, sys, scrapy, trafilatura
from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor

start, folder = sys.argv[1], pathlib.Path(sys.argv[2])
links = LinkExtractor(allow=[start + r".*\.html$"])

class Manual(scrapy.Spider):
    name, start_urls = "manual", [start]

    def parse(self, response):
        (path := folder / f"{response.url.removeprefix(start)}.md").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(trafilatura.extract(response.text, url=response.url, output_format="markdown") or "")
        yield from response.follow_all(links.extract_links(response))

process = CrawlerProcess({"LOG_ENABLED": False, "TELNETCONSOLE_ENABLED": False, "ROBOTSTXT_OBEY": True})
process.crawl(Manual)
process.start()
"""


def memory_of(pid):
    """In MiB, with its children. A page that several share is counted once."""
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
        return own + sum(map(memory_of, children(pid)))
    return 0


def crawled(command):
    """Seconds, peak MiB and files. The folder is the command's last argument."""
    with TemporaryDirectory() as folder:
        began, peak = time.perf_counter(), 0
        with subprocess.Popen([*command, folder], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
            while child.poll() is None:
                peak = max(peak, memory_of(child.pid))
                time.sleep(0.2)
        return time.perf_counter() - began, peak, len(list(Path(folder).rglob("*.md")))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21, help="for the one page")
    parser.add_argument("--crawls", type=int, default=3)
    given = parser.parse_args()
    compile_ours()
    with nginx([], manual=MANUAL) as ca:
        run = partial(subprocess.run, check=True, capture_output=True)
        pages = {"no linked sheet": f"https://{HOST}/no-sheets.html", "its sheets": f"{START}library/json.html"}
        for name, url in pages.items() if given.rounds else ():
            works = {
                "ours": partial(run, [COMMAND, "read", url, "--trust", ca]),
                "urllib3 and trafilatura": partial(run, [sys.executable, "-c", ONE_PAGE, url, ca]),
            }
            compare(f"One page with {name}, from a cold start", works, given.rounds)
        commands = {
            "ours": [COMMAND, "crawl", START, "--trust", ca, "--pace", "0", "-o"],
            "Scrapy and trafilatura": [sys.executable, "-c", SPIDER, START],
        }
        runs = [[crawled(command) for command in commands.values()] for _ in range(given.crawls)]
        for name, results in zip(commands, zip(*runs, strict=True), strict=False):
            print("  {:24}{:6.1f} s{:6.0f} MiB{:5.0f} files".format(name, *map(median, zip(*results, strict=True))))
        if runs:
            print(f"The manual: {median(theirs[0] / ours[0] for ours, theirs in runs):.2f}x")


if __name__ == "__main__":
    main()
