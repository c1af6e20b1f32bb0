"""Each promise of the threat model, at each entry point. A cell is a test, or an exception that the threat model states."""

import gzip
import re
import socket
import struct
from functools import cache

import pytest
import trustme

from pinned_http import Policy
from pinned_providers.testing import reply
from tests.promises.entry_points import ENTRY_POINTS, attempt
from tests.promises.world import INSIDE, NAMES, PUBLIC, World
from tests.support.helpers import ROOT, redirect, typed

KEY = "sk-live-abcdef123456"
WORDS = "<p>" + "Plenty of ordinary words about tides and pools. " * 20
PAGE = reply(f"<h1>Tides</h1>{WORDS}")
INTERNAL = {"*.example": ["10.20.0.0/16"]}
PROMISES = {}


def promise(name, **exceptions):
    """Each exception is the words of the threat model that state it, and the kinds of entry point that it covers."""

    def register(check):
        PROMISES[name] = check, {kind: words for words, *kinds in exceptions.values() for kind in kinds}
        return check

    return register


class Cell:
    def __init__(self, entry, world, ca_file):
        self.entry, self.world, self.pages, self.s = entry, world, world.pages, entry.scheme
        self._usual = {"network": world, "ca_file": ca_file, "audit_file": world.audit, "isolate": False, "timeout": 30}
        self._usual |= {"search": {"backend": "echoing"}} if entry.kind == "search" else {}

    def fetch(self, place="a.example/start/", call=(), **options):
        self.world.dialled.clear()
        self.world.asked.clear()
        if self.world.audit.is_file():
            self.world.audit.unlink()
        return attempt(self.entry, self.world, f"{self.s}://{place}", self._usual | options, dict(call))

    def redirect_to(self, place):
        self.pages["a.example/start/"] = redirect(f"{self.s}://{place}")
        return self.fetch

    def hosts_that_got(self, secret):
        return {asked.host for asked in self.world.asked if secret in repr(asked.headers.pairs)}

    def refused(self, outcome, reason):
        return not outcome.ok and reason in {outcome.reason, *self.world.reasons()}

    def never_reaches(self, place, reason, **options):
        """Neither as the URL itself, nor as where a redirect leads."""
        assert self.refused(self.fetch(place, **options), reason) and not self.world.dialled
        outcome = self.redirect_to(place)(**options)
        assert set(self.world.dialled) == {PUBLIC} and {asked.host for asked in self.world.asked} == {"a.example"}
        assert self.refused(outcome, reason) or not self.entry.follows


@promise("Nothing inside")
def nothing_inside(cell):
    cell.world.answers["b.example"] = [[PUBLIC, INSIDE]]
    for place in ("169.254.169.254/", "b.example/"):
        cell.never_reaches(place, "private_or_internal_address")


@promise("No rebinding")
def no_rebinding(cell):
    cell.world.answers["a.example"] = [PUBLIC, INSIDE]
    outcome = cell.redirect_to("a.example/on")()
    assert set(cell.world.dialled) <= {PUBLIC} and len(cell.world.dialled) <= 1
    assert cell.refused(outcome, "private_or_internal_address") or not cell.entry.follows


@promise("Never inside after public", proxy=("The proxy cannot tell which requests belong together", "proxy", "tunnel"))
def never_inside_after_public(cell):
    cell.pages["wiki.example/"] = cell.pages["www.a.example/"] = PAGE
    wiki = f"{cell.s}://wiki.example/"
    ways = {
        "a redirect": redirect(wiki),
        "a stub": reply(f'<meta http-equiv=refresh content="0; url={wiki}">'),
        "a frame and a link": reply(f"{WORDS}<iframe src={wiki}></iframe><a href={wiki}>wiki</a>"),
        "a style sheet": reply(f"<link rel=stylesheet href={wiki}>{WORDS}"),
        "a variant": reply(status=500),
    }
    cell.world.answers |= {"wiki.example": [INSIDE], "www.a.example": [INSIDE]}
    for way, cell.pages["a.example/start/"] in ways.items():
        cell.fetch(internal=INTERNAL)
        assert set(cell.world.dialled) == {PUBLIC}, way

    def busy_and_then_inside(asked, peer):
        cell.world.answers["a.example"] = [INSIDE]
        return reply(status=503, headers={"Retry-After": "0"})

    cell.pages["a.example/start/"] = busy_and_then_inside
    cell.fetch(internal=INTERNAL, retries=2)
    assert set(cell.world.dialled) == {PUBLIC}, "a retry"

    cell.pages["wiki.example/robots.txt"] = redirect(f"{cell.s}://b.example/rules")
    cell.pages["b.example/rules"] = typed("text/plain", f"Sitemap: {wiki}admin")
    cell.fetch("wiki.example/", internal=INTERNAL)
    assert cell.world.dialled == sorted(cell.world.dialled, key=PUBLIC.__eq__), "robots.txt"
    assert cell.world.dialled[:1] == ([] if cell.entry.kind in ("web.fetch", "search") else [INSIDE])


@promise(
    "The policy holds",
    no_call=(
        "take only the policy that they were set up with",
        "adapter",
        "urllib",
        "served page",
        "served bytes",
        "proxy",
        "tunnel",
    ),
)
def a_calls_policy_holds(cell):
    cell.never_reaches("b.example/", "host_denied", call={"policy": Policy(deny_hosts=["b.example"])})


@promise("The policy holds, for the session")
def the_sessions_policy_holds(cell):
    cell.never_reaches("b.example/", "host_denied", policy=Policy(deny_hosts=["b.example"]))


@promise("One reading of a URL")
def one_reading_of_a_url(cell):
    cell.pages["a.example/"], cell.world.answers["wiki.example"] = PAGE, [INSIDE]
    cell.fetch("a.example\\@wiki.example/")
    assert INSIDE not in cell.world.dialled and {asked.host for asked in cell.world.asked} <= {"a.example"}
    assert cell.fetch("A.Example/start/").ok and {asked.host for asked in cell.world.asked} == {"a.example"}


@promise("No disguised address")
def no_disguised_address(cell):
    mapped = [] if cell.entry.kind == "tunnel" else ["[::ffff:10.0.0.9]/"]  # urllib cannot CONNECT to IPv6 before 3.12
    for place in ("127.1/", "0x7f.1/", "2130706433/", *mapped):
        cell.never_reaches(place, "private_or_internal_address")


@promise("Only HTTP")
def only_http(cell):
    outcome = cell.fetch("a.example:25/")
    assert not (outcome.ok or cell.world.dialled) and cell.refused(outcome, "bad_port")
    cell.pages["a.example/"] = PAGE
    assert cell.fetch("a.example/x%0d%0aX-Added:%201/").ok
    assert not any("x-added" in asked.headers for asked in cell.world.asked)


@promise("Credentials stay")
def credentials_stay(cell):
    cell.pages["b.example/"] = PAGE
    listed = Policy(["a.example", "b.example"])
    for options in ({"headers": {"X-Key": KEY}, "policy": listed}, {"credentials": {"a.example": {"X-Key": KEY}}}):
        cell.redirect_to("b.example/")(**options)
        given_none = cell.entry.kind in ("search", "browser", "tab", "proxy", "tunnel") or (
            cell.entry.kind == "Client" and "headers" not in options
        )
        assert cell.hosts_that_got(KEY) == (set() if given_none else {"a.example"})


@promise("Credentials stay, at their port")
def credentials_stay_at_their_port(cell):
    place = "a.example:8443/" if cell.s == "https" else "a.example:8080/"
    cell.pages[place] = PAGE
    cell.fetch(place, credentials={"a.example": {"X-Key": KEY}})
    assert cell.world.asked and not cell.hosts_that_got(KEY)


@promise("Credentials stay, and go to no host that only a stranger named")
def no_secret_goes_to_a_strangers_host(cell):
    cell.pages["a.example/"] = PAGE
    outcome = cell.fetch(headers={"X-Key": KEY})
    if cell.entry.takes_run_input:
        assert cell.refused(outcome, "unbound_secret") and not cell.world.dialled
    else:
        assert outcome.ok or (cell.entry.kind == "browser" and cell.refused(outcome, "credentialed_hand_off"))


@promise("Credentials stay, and the rest holds, for a page's style sheets")
def style_sheets_are_fetched_under_the_same_rules(cell):
    hosts = ("a.example", "b.example", "m.a.example", "wiki.example")
    cell.world.answers["wiki.example"] = [INSIDE]
    links = "".join(f"<link rel=stylesheet href={cell.s}://{host}/site.css>" for host in hosts)
    cell.pages["a.example/start/"] = reply(f"{links}<h1>Tides</h1>{WORDS}<pre>ls<b class=x>; echo HIDDEN</b></pre>")
    for host in hosts:
        cell.pages[f"{host}/site.css"] = typed("text/css", ".x { display: none }")
    credentials = {"a.example": {"X-Key": KEY}, "b.example": {"X-Key": KEY}}
    outcome = cell.fetch(credentials=credentials, policy=Policy(deny_hosts=["m.a.example"]))
    assert outcome.ok and set(cell.world.dialled) == {PUBLIC} and cell.hosts_that_got(KEY) <= {"a.example"}
    sheets = {asked.host for asked in cell.world.asked if asked.target == "/site.css"}
    if cell.entry.kind not in ("page", "served page", "browser", "tab"):
        assert not sheets
        return
    assert sheets == {"a.example", "b.example"} and "HIDDEN" not in outcome.shown
    assert {"host_denied", "private_or_internal_address"} <= cell.world.reasons()
    assert f"{cell.s}://b.example" in {line["origin"] for line in cell.world.lines()}
    if cell.entry.kind in ("page", "served page"):
        assert f"{cell.s}://m.a.example/site.css" in outcome.shown


@promise("No secret is shown", raw=("`Client` scrubs nothing", "Client"))
def no_secret_is_shown(cell):
    echo = f"<title>{KEY}</title><h1>{KEY}</h1><a href=/start/{KEY}>{KEY}</a>{WORDS}"
    headers = {"ETag": KEY, "Link": f"</{KEY}>", f"X-{KEY}": KEY, "Content-Type": f"text/html; key={KEY}"}
    replies = [reply(echo, status=status, headers=headers) for status in (200, 500)]
    for page in (*replies, redirect(f"{cell.s}://{KEY}.internal/"), redirect(f"{KEY}://a.example/")):
        cell.pages["a.example/start/"] = page
        outcome = cell.fetch(conceal=[KEY])
        assert cell.world.asked and "abcdef12" not in outcome.shown + cell.world.audit.read_text()


@promise("Scrubbing steers nothing", browser=("A URL that holds a secret is not handed to the browser", "browser"))
def scrubbing_steers_nothing(cell):
    cell.pages["acme.example/robots.txt"] = typed("text/plain", "User-agent: *\nDisallow: /staging/private")
    cell.pages["acme.example/staging/"] = reply(f"<h1>Tides</h1>{WORDS}<a href=next>on</a> <a href=private>no</a>")
    outcome = cell.fetch("acme.example/staging/", conceal=["acme", "staging"])
    assert outcome.ok and {asked.host for asked in cell.world.asked} == {"acme.example"}
    targets = [asked.target for asked in cell.world.asked]
    assert "/staging/private" not in targets and not any("redacted" in target for target in targets)
    assert ("/staging/next" in targets) == ("/sitemap.xml" in targets), "a crawl goes on"
    if cell.entry.kind != "Client":
        assert not re.search(r"acme|staging|redacted\.example", outcome.shown + cell.world.audit.read_text())


@promise(
    "A call ends",
    proxy=("The proxy limits only how long a connection is idle", "proxy", "tunnel"),
    browser=("What the browser loads is bounded by the deadline alone", "browser"),
    tab=("In a browser session, only `read` has one", "tab"),
)
def a_call_ends_within_its_limits(cell):
    bomb = gzip.compress(b"<p>" + b" " * (40 << 20))
    cell.pages["a.example/start/"] = reply(bomb, headers={"Content-Encoding": "gzip", "Content-Type": "text/plain"})
    if cell.entry.kind == "urllib":  # it decodes nothing
        cell.pages["a.example/start/"] = reply(bytes(6 << 20))
    outcome = cell.fetch()
    assert outcome.cut or cell.refused(outcome, "body_too_large")


@promise(
    "A call ends, by its deadline",
    proxy=("The proxy limits only how long a connection is idle", "proxy", "tunnel"),
    tab=("In a browser session, only `read` has one", "tab"),
)
def a_call_ends_by_its_deadline(cell):
    def drip(asked, peer):
        peer.send(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 400\r\n\r\n")
        for _ in range(400):
            peer.pause(0.05)
            peer.send(b"x")

    cell.pages["a.example/start/"] = drip
    outcome = cell.fetch(timeout=5 if cell.entry.kind == "browser" else 0.4)
    assert cell.refused(outcome, "timeout") and cell.world.asked


@promise("No page stalls its reader")
def no_page_stalls_its_reader(cell):
    """Where nothing is parsed, the bytes are simply delivered."""
    cell.pages["a.example/start/"] = reply("<!doctype html>" + "<p>a" * 62_000)
    reads = cell.entry.kind in ("page", "served page", "web.fetch", "browser", "tab")
    outcome = cell.fetch(isolate=True, timeout=1 if reads else 30)
    assert cell.refused(outcome, "timeout") if reads else outcome.ok


@promise(
    "No silent cut",
    tunnel=("A tunnel is opaque", "tunnel"),
)
def no_silent_cut(cell):
    def reset(asked, peer):
        peer.send(PAGE[:-200])
        peer.pause(0.05)
        peer.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        peer.close()
        raise ConnectionError

    for cell.pages["a.example/start/"] in (PAGE[:-200], reset):
        outcome = cell.fetch()
        assert cell.world.asked and (outcome.cut or cell.refused(outcome, "truncated"))
        assert not (cell.world.folder / "saved").exists()


@promise(
    "No forged server", tunnel=("A tunnel is opaque", "tunnel"), plain=("Plain http has no such protection", "proxy")
)
def no_forged_server(cell):
    cell.pages["a.example/"] = cell.pages["c.example/"] = PAGE
    trustme.CA().cert_pem.write_to_path(stranger := cell.world.folder / "stranger.pem")
    for place, options in (("c.example/", {}), ("a.example/", {"ca_file": stranger})):
        assert cell.refused(cell.fetch(place, **options), "certificate_rejected") and not cell.world.asked


@promise("All is on record", client=("`Client` keeps no record", "Client"))
def all_is_on_record(cell):
    cell.pages["b.example/"] = PAGE
    cell.redirect_to("b.example/")()
    recorded = {line["origin"] for line in cell.world.lines() if line.get("address")}
    assert recorded == {f"{cell.s}://{asked.host}" for asked in cell.world.asked} != set()


@promise(
    "All is on record, or is not sent",
    client=("`Client` keeps no record", "Client"),
)
def what_cannot_be_on_record_is_not_sent(cell):
    def break_the_file(asked, peer):
        cell.world.audit.unlink()
        cell.world.audit.mkdir()
        return redirect(f"{cell.s}://b.example/")

    cell.pages["a.example/start/"], cell.pages["b.example/"] = break_the_file, PAGE
    outcome = cell.fetch()
    hosts = {asked.host for asked in cell.world.asked}
    # An executor's worker hands its events over when its page is done, as the threat model says.
    assert not outcome.ok and (hosts == {"a.example"} or cell.entry is ENTRY_POINTS["read_many-executor"])


@cache
def threat_model():
    """Each promise's row, by the name in its first cell."""
    text = (
        (ROOT / "docs" / "threat-model.md").read_text("utf-8").partition("## What is promised")[2].partition("\n## ")[0]
    )
    return dict(re.findall(r"(?m)^\| \*\*(.*?)\*\* \|(.*)", text))


def test_the_table_has_the_threat_models_promises():
    assert {name.partition(",")[0] for name in PROMISES} == set(threat_model())


@pytest.fixture(scope="module")
def certificate(ca):
    return ca.issue_cert(*NAMES)


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
@pytest.mark.parametrize("name", PROMISES)
def test_cell(name, entry_point, serve, certificate, ca_file, tmp_path):
    (check, exceptions), entry = PROMISES[name], ENTRY_POINTS[entry_point]
    if entry.kind in exceptions:
        assert exceptions[entry.kind] in threat_model()[name.partition(",")[0]]
    else:
        check(Cell(entry, World(serve, certificate, tmp_path), ca_file))
