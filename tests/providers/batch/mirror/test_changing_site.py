"""A site changes, breaks and mends, and the crawl of it is killed. Each seed is one such history."""

import json
import os
import random
import zlib
from contextlib import ExitStack, suppress
from itertools import count
from unittest.mock import patch

import pytest

from pinned_providers.batch.journal import Journal
from pinned_providers.testing import FakeNetwork, reply
from tests.support.folders import crawl_into, pages_in
from tests.support.helpers import cut_off, redirect, typed

A = "https://a.example"
NOTICE = reply("<h1>Back soon</h1><p>We are working on the site. <a href=/docs/>Home</a>")
TROUBLES = {
    "outage": lambda good: reply(status=503),
    "forbidden": lambda good: reply(status=403),
    "cut": lambda good: cut_off(good, 25) if b"<h1>" in good else reply(status=500),
    "shell": lambda good: reply("<div id=root></div><script src=app.js></script>"),
    "blank": lambda good: reply(""),
    "challenge": lambda good: reply("<title>Just a moment...</title>"),
    "notice": lambda good: redirect("/docs/notice"),
    "notice outside": lambda good: redirect("/notice", 307),
    "stub": lambda good: reply('<meta http-equiv=refresh content="0; url=/docs/notice">'),
    "home": lambda good: redirect("/docs/"),
    "nowhere": lambda good: redirect("/docs/nowhere", 303),
}


class Killed(BaseException):
    pass


class Site:
    """Every page is in the sitemap, so a healthy crawl comes to all of them."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), count()
        self.pages, self.ended, self.troubles = {"/docs/": (0, [])}, {}, {}
        for _ in range(6):
            self.add()

    def add(self):
        path = f"/docs/{self.random.choice(['', 'deep/'])}p{next(self.numbers)}{self.random.choice(['', '/'])}"
        self.pages[path] = 0, []
        self.link(path)
        return path

    def link(self, path):
        ends = ["", "?utm_source=x", "?sid={sid}", "index.html" * path.endswith("/")]
        self.pages[self.random.choice(list(self.pages))][1].append(path + self.random.choice(ends))

    def change(self):
        path, how = self.random.choice(list(self.pages)), self.random.randrange(7)
        if how == 0:
            self.add()
        elif how == 1:
            self.link(path)
        elif how == 2 and self.ended:
            self.pages[back := self.random.choice(list(self.ended))] = next(self.numbers), []
            del self.ended[back]
        elif how == 3 and path != "/docs/":
            del self.pages[path]
            self.ended[path] = self.random.choice([reply(status=404), reply(status=410), redirect("/blog/", 301)])
        elif how == 4 and path != "/docs/":
            self.ended[path] = redirect(new := self.add(), self.random.choice([301, 308]))
            self.pages[new] = self.pages.pop(path)
        else:
            self.pages[path] = next(self.numbers), self.pages[path][1]

    def fall_ill(self):
        paths = [*self.pages, *self.ended, "/sitemap.xml"]
        if self.random.random() < 0.3:
            self.troubles = dict.fromkeys(paths, self.random.choice(list(TROUBLES)))
        else:
            self.troubles = {path: self.random.choice(list(TROUBLES)) for path in self.random.sample(paths, 3)}

    def answer(self, sent):
        path = sent.url.removeprefix(A).partition("?")[0].removesuffix("index.html")
        if path.endswith("/notice") and self.troubles:
            return NOTICE
        good = self.ended.get(path, reply(status=404))
        if path == "/sitemap.xml":
            good = typed("text/xml", f"<urlset>{''.join(f'<url><loc>{A}{p}</loc></url>' for p in self.pages)}</urlset>")
        elif path in self.pages:
            version, links = self.pages[path]
            body = f"<h1>{path}</h1><p>Version {version}, to its very end.</p>"
            # The digest of the bytes is in the file, and a link's session id would change that.
            headers = {"Link": ", ".join(f"<{link.format(sid=os.urandom(8).hex() + '0')}>; rel=next" for link in links)}
            headers["ETag"] = f'"{zlib.crc32(f"{body}{links}".encode())}"'
            unchanged = sent.headers.get("if-none-match") == headers["ETag"]
            good = reply(status=304) if unchanged else reply(body, headers=headers)
        return TROUBLES[self.troubles[path]](good) if path in self.troubles else good


def killed_at(step):
    """Before or after one of the operations that change the folder, or in the middle of a line."""
    stack, steps = ExitStack(), count()

    def mortal(real):
        def act(*args, **options):
            if next(steps) == step:
                if isinstance(args[0], Journal) and real.__name__ == "append":
                    args[0]._file.write(json.dumps(args[1]).encode()[:40])
                raise Killed
            result = real(*args, **options)
            if next(steps) == step:
                raise Killed
            return result

        return act

    for owner, name in ((Journal, "append"), (Journal, "remove"), (os, "replace"), (os, "unlink")):
        stack.enter_context(patch.object(owner, name, mortal(getattr(owner, name))))
    stack.enter_context(suppress(Killed))
    return stack


def listed(folder):
    lines = map(json.loads, (folder / "index.jsonl").read_text().splitlines())
    return sorted((line["url"], line["crawl"]["file"], line["page"]["markdown"]) for line in lines if line["page"])


@pytest.mark.parametrize("seed", range(int(os.environ.get("PINNED_HTTP_SEEDS", "12"))))
def test_a_healthy_refresh_equals_a_fresh_crawl_and_no_other_loses_a_file(seed, tmp_path):
    site, kept = Site(seed), tmp_path / "kept"

    def crawl(folder):
        return crawl_into(folder, FakeNetwork().serve(A + "/*", site.answer), A + "/docs/")

    crawl(kept)
    healthy = []  # the site as it has been since the last healthy refresh. A killed run is finished by the next.
    for turn in range(5):
        for _ in range(site.random.randrange(4)):
            site.change()
        crawl(fresh := tmp_path / str(turn))
        before, right = pages_in(kept), pages_in(fresh)
        healthy.append(right)
        assert len(right) == len(site.pages)
        for _ in range(site.random.randrange(3)):
            site.troubles = {}
            if site.random.random() < 0.7:
                site.fall_ill()
            with killed_at(site.random.choice([-1, site.random.randrange(40)])):
                crawl(kept)
            after = pages_in(kept)
            lost = [name for name in before if after.get(name) not in [each.get(name) for each in (before, *healthy)]]
            assert not lost, site.troubles
        site.troubles = {}
        if site.random.random() < 0.7:
            crawl(kept)
            healthy.clear()
            assert pages_in(kept) == right and listed(kept) == listed(fresh)
            assert {path.name for path in kept.rglob("*") if path.is_file() and path.suffix != ".md"} == {"index.jsonl"}
