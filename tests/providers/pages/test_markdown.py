import re
from pathlib import Path

import lxml.html
import numpy
import pytest

from pinned_providers import extract
from pinned_providers.pages.document.body import Body
from pinned_providers.pages.document.links import Location
from pinned_providers.pages.html import tree
from pinned_providers.pages.html.content.model import Judgement
from pinned_providers.pages.html.content.word_lists import KINDS
from pinned_providers.pages.html.reader import read_text
from pinned_providers.pages.pipeline import page_from
from tests.support.helpers import ROOT

URL = "https://a.example/dir/page"
PROSE = "".join(
    f"<p>Paragraph {n} tells, at some length, how the tide comes in over the rocks each day.</p>" for n in range(20)
)

STRUCTURES = {
    "headings": ("<h2>Two <a href='#two'>¶</a></h2><p>x</p><h3>Three</h3>", "## Two\n\nx\n\n### Three"),
    "nested lists": ("<ol start=3><li>a<ul><li>b</ul><li>c</ol>", "3. a\n   - b\n4. c"),
    "a table": ("<table><tr><th>a<th>b<tr><td>1|2<td></table>", "| a | b |\n| --- | --- |\n| 1\\|2 |  |"),
    "a list of links": (
        "<ul><li><a href=x>X</a><li><a href=../y>Y</a></ul>",
        "- [X](https://a.example/dir/x)\n- [Y](https://a.example/y)",
    ),
    "a card": ("<a href=/p><div><h2>Title</h2><p>Blurb</p></div></a>", "## [Title](https://a.example/p)\n\nBlurb"),
    "code": (
        "<pre class=language-py>\nif a &lt; b:\n\n\n\tf(x[0](1))  \n</pre>",
        "```py\nif a < b:\n\n\n\tf(x[0](1))  \n```",
    ),
    "indented code": ("<pre>    a\n    b</pre>", "```\n    a\n    b\n```"),
    "code in a list": (
        "<ul><li>Run<pre><code class=lang-sh>a\n  b</code></pre></ul>",
        "- Run\n\n  ```sh\n  a\n    b\n  ```",
    ),
    "code in a definition": (
        "<dl><dt id=filter>f<dd><div class=highlight-c><pre>a\n b</pre></div></dl>",
        "f\n\n```c\na\n b\n```",
    ),
    "code with a fence": ("<pre>```\nx</pre>", "````\n```\nx\n````"),
    "highlighted code": (
        "<pre><div><span class=lineno>1</span>a</div><div>b<br></div><button>Copy</button></pre>",
        "```\na\nb\n```",
    ),
    "code beside numbers": (
        "<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a\nb</pre></table>",
        "```\na\nb\n```",
    ),
    "text that looks live": (
        "<p>&lt;img src=x&gt; [a](b) <code>&lt;b&gt;</code> a &lt; b</p>",
        "\\<img src=x> [a]\\(b) `<b>` a < b",
    ),
    "powers": ("<p>10<sup>2</sup></p>", "10^2"),
    "a section about cookies": ("<div id=cookies><h2>Cookies</h2><p>Kept.</p></div>", "## Cookies\n\nKept."),
    "a footnote": ("<aside class=footnote><p>Kept.</p></aside>", "Kept."),
}


@pytest.mark.parametrize(
    "setting",
    ["{}", f"<article>{PROSE}{{}}{PROSE}</article>", f"<article>{PROSE}{{}}</article>"],
    ids=["alone", "amid", "last"],
)
@pytest.mark.parametrize("name", [name for name in STRUCTURES if name != "a footnote"])
def test_structure_survives(name, setting):
    html, markdown = STRUCTURES[name]
    assert markdown in extract(setting.format(html), URL).markdown


def test_chrome_goes_and_the_method_is_named():
    chrome = (
        "<nav><a href=/>Home</a></nav><div class=cookieBanner>Accept</div><script>x()</script><footer>Legal</footer>"
    )
    page = extract(
        f"{chrome}<article><h1>Title</h1>{PROSE}{STRUCTURES['a footnote'][0]}{PROSE}</article><div>Elsewhere</div>", URL
    )
    assert (
        page.method == "main_content"
        and page.markdown.startswith("# Title\n\nParagraph 0")
        and "Kept." in page.markdown
    )
    assert not re.search(r"Home|Accept|Legal|x\(\)|Elsewhere", page.markdown)
    short = extract(f"{chrome}<h1>Title</h1><p>Short.</p>", URL)
    assert (short.method, short.markdown) == ("whole_page", "# Title\n\nShort.")


@pytest.mark.parametrize("item", ["<article class='post tag-social'>{}</article>", "<div class=card>{}</div>"])
def test_a_listing_keeps_every_title(item):
    posts = (
        f"<h2><a href=/{n}>Post {n}</a></h2><p>An excerpt of post number {n}, which goes on a while.</p>"
        for n in range(20)
    )
    assert extract(f"<main>{''.join(map(item.format, posts))}</main>", URL).markdown.count("## [Post") == 20


@pytest.mark.parametrize(
    ("href", "url"),
    [
        ("x y", "https://b.example/base/x%20y"),
        ("\\\\c.example\\z", "https://c.example/z"),
        ("https://me:pw@c.example", "https://c.example/"),
        ("mailto:a@b.example", "mailto:a@b.example"),
        ("java\nscript:alert(1)", None),
        ("data:text/html,x", None),
    ],
)
def test_links_resolve_as_in_a_browser(href, url):
    page = extract(f'<base href="//b.example/base/"><p><a href="{href}">text</a>', URL)
    assert (page.markdown, [link.url for link in page.links]) == ((f"[text]({url})", [url]) if url else ("text", []))


@pytest.mark.parametrize(
    "html",
    [
        "<div>" * 5000 + "<h2>one</h2>" + "</div>" * 5000 + "<p>two",
        "<ul><li>" * 400 + "one" + "</li></ul>" * 400 + "two",
        "<table><tr><td>" * 300 + "one<p>two",
        "<html><body>one</body></html><p>two",
        "<?xml version='1.0' encoding='utf-16'?><html><p>one\0&#1; <o:p a:b=c>two</o:p>\ud800",
        "<head><title>t</title><custom-tag>one</custom-tag></head>two",
        "<form><video><source></video><embed>one <input>two</form>",
        "<noscript><p>one " + "filler " * 60 + "two</p></noscript><div id=app></div>",
    ],
    ids=range(8),
)
def test_no_text_is_lost_to_odd_markup(html):
    page = extract(html, URL)
    assert re.search("one.*two", page.markdown, re.DOTALL) and not page.truncated


@pytest.mark.parametrize(("limit", "value"), [("MAX_ELEMENTS", 50), ("MAX_CHARACTERS", 500)])
def test_past_a_limit_the_page_says_that_it_is_part(monkeypatch, limit, value):
    monkeypatch.setattr(tree, limit, value)
    page = extract("<p>first</p>" + "<div>text" * 300 + "last", URL, whole_page=True)
    assert page.truncated and page.markdown.startswith("first") and "last" not in page.markdown


@pytest.mark.parametrize(
    "middle", ["".join(f"<div class=c{n}>" for n in range(200)), "<p " + " ".join(f"a{n}='>'" for n in range(50_000)) + ">"],
    ids=["unlike levels", "attributes"],
)  # fmt: skip
def test_depth_and_attributes_cut_nothing(middle):
    page = extract(f"<p>first</p>{middle}last", URL)
    assert (page.truncated, page.markdown) == (False, "first\n\nlast")


@pytest.mark.parametrize("hiding", ["hidden", "style='display:none'", "class=hidden"])
def test_depth_does_not_bring_hidden_text_to_light(hiding):
    html = f"<script>a<b</script>{'<div>' * 400}<p>one &lt;b&gt; &amp;amp;<div {hiding}><div>secret</div></div><xmp>a<b</xmp>"
    assert extract(html, URL).markdown == "one \\<b> \\&amp;\n\n```\na<b\n```"


def test_a_large_page_uses_the_model_too():
    page = extract("<nav><a href=/>Home</a></nav><main><h1>Tides</h1><table>" + "<tr><td>a<td>b" * 4000, URL)
    assert (page.method, page.markdown.count("| a | b |")) == ("main_content", 4000)


def test_where_the_model_keeps_next_to_nothing_trafilatura_chooses():
    html = f"<div><a href=/>Home</a></div><article>{PROSE}</article>"

    def judge(page):
        return Judgement(1.0 * (page.size < 9), dict.fromkeys(KINDS, 0))

    body = Body(Location(), b"")
    markdown = page_from(read_text(html, body, judge=judge), body).page.markdown
    assert markdown.count("Paragraph") == 20


def test_a_small_page_cannot_ask_for_a_huge_result():
    links = f"<base href='/{'x' * 60_000}'>" + "<a href=#>a</a>" * 5000
    assert len(extract(links, URL).markdown) < 20_000_000
    assert len(extract("<table>" + "<tr><td colspan=1000>a<td>b" * 1000, URL).markdown) < 200_000


def test_no_rule_names_a_site():
    # Protection products are known by hosts of their own, which are not sites that anyone reads.
    products = {"captcha-delivery.com", "captcha.px-cdn.net", "schema.org"}
    products |= {"www.w3.org", "purl.org", "search.yahoo.com"}  # namespaces of XML
    for file in (ROOT / "providers" / "pages").rglob("*.py"):
        text = file.read_text().lower()
        assert set(re.findall(r"\b[a-z0-9.-]+\.(?:com|org|net|io|gov|edu|co|dev|de|uk)\b", text)) <= products, file
        assert not re.search("wikipedia|github|reddit|amazon|stackoverflow|youtube|discourse|wordpress|shopify", text)


def python_docs(name):
    path = Path("/usr/share/doc/python3.11/html/library") / name
    if not path.exists():
        pytest.skip("needs Debian's python3.11-doc")
    html = path.read_text()
    return lxml.html.fromstring(html).xpath("//div[@role='main']")[0], extract(
        html, f"https://docs.example/library/{name}"
    )


def test_code_blocks_of_the_python_docs():
    main, page = python_docs("stdtypes.html")
    # A block inside a list item is indented as a whole, which Markdown takes off again.
    fenced = re.findall(r"^( *)```\w*\n(.*?)\n\1```$", page.markdown, re.DOTALL | re.MULTILINE)
    found = {re.sub(f"(?m)^{indent}", "", code) for indent, code in fenced}
    blocks = [pre.text_content().strip("\n") for pre in main.iter("pre")]
    print(f"{sum(block in found for block in blocks)} of {len(blocks)} code blocks are verbatim")
    assert sum(block in found for block in blocks) == len(blocks) > 100


def test_the_index_of_the_python_docs():
    main, page = python_docs("index.html")
    items = [f"(https://docs.example/library/{href})" for href in main.xpath(".//li/a/@href")]
    print(f"{sum(item in page.markdown for item in items)} of {len(items)} items are kept")
    assert sum(item in page.markdown for item in items) >= 0.95 * len(items) > 300


def test_footnotes_of_the_python_docs():
    python_docs("index.html")
    kept = []
    for path in sorted(Path("/usr/share/doc/python3.11/html").rglob("*.html")):
        if 'class="footnote ' in (html := path.read_text()):
            words = "".join(re.findall(r"[^\W_]", extract(html, URL, links=False).markdown))
            notes = lxml.html.fromstring(html).xpath("//aside[contains(@class, 'footnote ')]/p[1]")
            kept += ["".join(re.findall(r"[^\W_]", note.text_content())) in words for note in notes]
    print(f"{sum(kept)} of {len(kept)} footnotes are kept")
    assert sum(kept) >= 0.95 * len(kept) > 100


def test_the_model_is_small_plain_data():
    path = ROOT / "providers" / "pages" / "html" / "content" / "model.npz"
    with numpy.load(path, allow_pickle=False) as arrays:
        assert path.stat().st_size <= 1_000_000 and {arrays[name].dtype.kind for name in arrays} <= set("fiu")
