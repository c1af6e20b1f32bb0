"""The memory of `pinned-http crawl` as it goes, without its workers, on a site of small pages."""

import argparse
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.bench.nginx import HOST, nginx
from tests.support.helpers import COMMAND, resident_mib

SITE = f"https://{HOST}/manual"


def main(total):
    with TemporaryDirectory() as site, TemporaryDirectory() as saved, nginx([], site) as ca:
        for first in range(0, total, 100):
            numbers = range(first, min(first + 100, total))
            Path(site, f"{first}.html").write_text("".join(f'<a href="{n}.txt">Page {n}</a> ' for n in numbers))
            for number in numbers:
                Path(site, f"{number}.txt").write_text(f"The text of page {number}.")
        Path(site, "index.html").write_text("".join(f'<a href="{n}.html">From {n}</a> ' for n in range(0, total, 100)))
        command = [COMMAND, "crawl", f"{SITE}/index.html", "-o", saved, "--ca-file", ca, "--pace", "0"]
        command += ["--per-host", "16", "--max-pages", str(2 * total)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as crawl:
            for number, _ in enumerate(crawl.stdout, 1):
                if number % (total // 5) == total // 5 - total // 100:
                    print(f"{number} URLs: {resident_mib(crawl.pid):.1f} MiB", flush=True)
    assert number >= total, number


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=100_000)
    main(parser.parse_args().urls)
