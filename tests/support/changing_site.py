"""A site changes, breaks and mends, and the crawl of it is killed. Each seed is one such history."""

import json
import os
import random
import zlib
from contextlib import ExitStack, suppress
from itertools import count
from unittest.mock import patch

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
    "notice in place": lambda good: NOTICE,
    "not found": lambda good: reply(status=404),
    "stub": lambda good: reply('<meta http-equiv=refresh content="0; url=/docs/notice">'),
    "home": lambda good: redirect("/docs/"),
    "nowhere": lambda good: redirect("/docs/nowhere", 303),
}
# These pass for a change of one page. They are outages only when they strike the whole site, and a 404 only once.
OF_THE_WHOLE_SITE = ("notice in place", "not found")
APP = """<nav>{links}</nav><main id=app></main><script>
const routes = {routes}, name = location.hash.slice(2);
app.innerHTML = routes[name] ? `<h1>Route ${{name}}</h1><p>${{routes[name]}}</p>` : "<h1>404 - Not found</h1>";
</script>"""


class Killed(BaseException):
    pass


class Site:
    """Every page is in the sitemap, so a healthy crawl comes to all of them."""

    def __init__(self, seed, routes=0):
        self.random, self.numbers = random.Random(seed), count()
        self.pages, self.ended, self.troubles = {"/docs/": (0, [])}, {}, {}
        self.routes = {"": 0, **{f"r{next(self.numbers)}": 0 for _ in range(routes)}} if routes else {}
        self.has_vanished = False
        for _ in range(6):
            self.add()

    def add(self):
        path = f"/docs/{self.random.choice(['', 'deep/'])}p{next(self.numbers)}{self.random.choice(['', '/'])}"
        self.pages[path] = 0, []
        self.link(path)
        return path

    def link(self, path):
        ends = ["", "?utm_source=x", "?sid={sid}", "?q=tides", "index.html" * path.endswith("/")]
        self.pages[self.random.choice(list(self.pages))][1].append(path + self.random.choice(ends))

    def change_a_route(self):
        name, how = self.random.choice(list(self.routes)), self.random.randrange(3)
        if how == 0 and name:
            del self.routes[name]
        else:
            self.routes[f"r{next(self.numbers)}" if how == 1 else name] = next(self.numbers)

    def change(self):
        if self.routes:
            self.change_a_route()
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
        paths += ["/docs/app/"] * bool(self.routes)
        if self.random.random() < 0.4:
            trouble = self.random.choice([name for name in TROUBLES if name != "not found" or not self.has_vanished])
            self.has_vanished |= trouble == "not found"
            self.troubles = dict.fromkeys(paths, trouble)
        else:
            local = [name for name in TROUBLES if name not in OF_THE_WHOLE_SITE]
            self.troubles = {path: self.random.choice(local) for path in self.random.sample(paths, 3)}

    def answer(self, sent):
        path = sent.url.removeprefix(A).partition("?")[0].removesuffix("index.html")
        if path.endswith("/notice") and self.troubles:
            return NOTICE
        good = self.ended.get(path, reply(status=404))
        if path == "/sitemap.xml":
            paths = [*self.pages, *["/docs/app/"] * bool(self.routes)]
            good = typed("text/xml", f"<urlset>{''.join(f'<url><loc>{A}{p}</loc></url>' for p in paths)}</urlset>")
        elif path == "/docs/app/" and self.routes:
            texts = {
                name: f"This is version {version} of it, to its very end. " * 5 for name, version in self.routes.items()
            }
            links = "".join(f'<a href="#/{name}"></a>' for name in self.routes)
            good = reply(APP.format(links=links, routes=json.dumps(texts)))
        elif path in self.pages:
            version, links = self.pages[path]
            body = f"<h1>{path}</h1><p>Version {version}, to its very end. <a href='#top'>Up</a></p>"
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


def live_through(site, tmp_path, turns=5, **options):
    """Check that a healthy refresh equals a fresh crawl, and that no other loses a file. Return the last pages."""
    kept = tmp_path / "kept"

    def crawl(folder):
        return crawl_into(folder, FakeNetwork().serve(A + "/*", site.answer), A + "/docs/", **options)

    crawl(kept)
    healthy = []  # the site as it has been since the last healthy refresh. A killed run is finished by the next.
    for turn in range(turns):
        for _ in range(site.random.randrange(4)):
            site.change()
        crawl(fresh := tmp_path / str(turn))
        before, right = pages_in(kept), pages_in(fresh)
        healthy.append(right)
        assert len(right) == len(site.pages) + len(site.routes)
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
        if site.random.random() < 0.7 or turn == turns - 1:
            if "gone_once" in crawl(kept).reasons:  # when most pages go at once, a later run has to agree
                crawl(kept)
            healthy.clear()
            site.has_vanished = False
            assert pages_in(kept) == right and listed(kept) == listed(fresh)
            assert {path.name for path in kept.rglob("*") if path.is_file() and path.suffix != ".md"} == {"index.jsonl"}
    return right
