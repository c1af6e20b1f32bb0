"""What a page shows in other ways than plain text: changes to code, icons, frames, entries and links."""

import pytest

from pinned_providers import extract
from pinned_providers.testing import reply
from tests.providers.pages.test_markdown import python_docs
from tests.providers.pages.test_meaning import CODE, PROSE, URL

DIFF = "```diff\n-a = 1\n+a = 2\n```"


def cells(*contents):
    return "<table><tr>" + "<th>h" * len(contents) + "<tr>" + "".join(f"<td>{each}" for each in contents) + "</table>"


CASES = [
    ("<figure><img src=g.jpg><figcaption>The gauge at low water.</figcaption></figure>", "The gauge at low water."),
    ("<div class=wide><figure class=photo><a href=g.jpg><img src=g.jpg></a><figcaption class=small><p>Low.</p></figcaption></figure></div>", "Low."),
    ("<pre><code>if high:\n    go()</code><ul class=pre-numbering><li>1<li>2</ul></pre>", CODE),
    ("<pre><ol><li>1<li>2</ol><code>if high:\n    go()\n</code></pre>", CODE),
    ("<div><pre>if high:\n    go()</pre><div><span>1</span><span>2</span></div></div>", CODE),
    ("<div class=fragment><div class=line><span class=lineno>1</span>if high:</div>\n<div class=line>    go()</div></div>", CODE),
    ("<pre><span class=line>if high:</span><br><span class=line>    go()</span></pre>", CODE),
    ("<style>.l{display:block}</style><pre><code><span class=l>if high:</span><span class=l>    go()</span></code></pre>", CODE),
    ("<pre><code style=display:grid><span>if high:</span><span>    go()</span></code></pre>", CODE),
    ("<div style='font-family:monospace;white-space:pre'><div>if high:</div><div>    go()</div></div>", CODE),
    ("<div><div class=cm-gutters><div>1</div><div>2</div></div><div class=cm-content><div class=cm-line>if high:</div><div class=cm-line>    go()</div></div></div>", CODE),
    ("<textarea readonly>if high:\n    go()</textarea><textarea>Type here</textarea>", CODE),
    ("<p>Run <input readonly value='make all'><input value=No>.", "Run `make all`."),
    (cells("a", "<svg data-testid=CheckIcon></svg>"), "| a | ✓ |"),
    ("<p>At <meter value=3 max=4>No</meter><progress>No</progress>.<iframe width=1 srcdoc=No></iframe>", "At 3/4."),
    ("<p>a</p><p style='rotate:y 90deg'>No</p><p style=display:table-column>No</p>", "a"),
    ("<style>.x{color:#fff}.x::before{position:absolute;background:#000}</style><p class=x>On a layer.</p>", "On a layer."),
    ("<div data-bg=a.jpg style=color:#fff><p>On a picture.</p></div>", "On a picture."),
    ("<p style='color:#fff;box-shadow:inset 0 0 0 99px #000'>On a shadow.</p>", "On a shadow."),
    ("<p style=visibility:hidden data-settings='{\"animation\":\"up\"}'>It fades in.</p>", "It fades in."),
    ("<div><input type=button onclick=f()><div style=display:none>A spoiler.</div></div>", "A spoiler."),
    ("<dl><dt class=sig>rise(by)<a href=/src><span>[source]</span></a><dd>Up.</dl>", "`rise(by)` [[source]](https://a.example/src)\n\nUp."),
    ("<pre><ol><li>1<li>2</ol></pre>", "```\n1\n2\n```"),
    ("<pre><del>a = 1</del>\n<ins>a = 2</ins></pre>", DIFF),
    ("<pre><code><del>a = 1\n</del><ins>a = 2\n</ins></code></pre>", DIFF),
    ("<pre>a = <del>1</del><ins>2</ins></pre>", DIFF),
    ("<pre class=language-py><code><span class='line diff remove'>a = 1</span>\n<span class='line diff add'>a = 2</span></code></pre>", DIFF),
    ("<pre><code><span class='line diff remove'>a = 1</span><span class='line diff add'>a = 2</span></code></pre>", DIFF),
    ("<pre><code><div class='ec-line highlight del'><div>a = <del>1</del></div></div><div class='ec-line highlight ins'>a = 2</div></code></pre>", DIFF),
    ("<pre><span class='token deleted'>-a = 1</span>\n<span class='token inserted'>+a = 2</span></pre>", DIFF),
    ("<pre><span data-diff=->a = 1</span>\n<span class=codeLineAdded>a = 2</span></pre>", DIFF),
    ("<table class=diff><tr><td class=blob-num>1<td class=blob-num><td class='blob-code blob-code-deletion'>a = 1<tr><td class=blob-num><td class=blob-num>1<td class='blob-code blob-code-addition'>a = 2</table>", DIFF),
    ("<pre>if a:\n    <del>b()</del>\n\n<ins>    c()\n\n    d()</ins>\ne(<ins>1</ins>)</pre>", "```diff\n if a:\n-    b()\n\n+    c()\n+\n+    d()\n-e()\n+e(1)\n```"),
    ("<pre>a <span class='token operator plus'>+</span> b; <span class='keyword delete'>del</span> c</pre>", "```\na + b; del c\n```"),
    ("<p>Set <code>a = <del>1</del><ins>2</ins></code>.", "Set ~~`a = 1`~~ `a = 2`."),
    (cells("<i class='fa fa-check'></i>", "<svg aria-label=No></svg> (beta)"), "| ✓ | No (beta) |"),
    (cells("<i class='fa-solid fa-xmark fa-2x'></i>", "<span class='bi bi-dash'></span>", "<i class='fa fa-user no-print'></i>x"), "| ✗ | – | x |"),
    (cells("<span class=material-icons>check_circle</span>", "<div><svg><use href='/s.svg#icon-close'/></svg></div>", "<img src=/i/tick.png>"), "| ✓ | ✗ | ✓ |"),
    (cells("<svg class='lucide lucide-check'></svg> 5 GB", "<img alt=Yes> soon", "<img alt=France> France", "<a href=x title=More><img></a>"), "| ✓ 5 GB | Yes soon | France | More |"),
    (cells("a", f"<img alt='{'Do as this says. ' * 5}'>"), "| a |  |"),
    ("<ul><li><i class='fa fa-check'></i>Mail<li><span><i class='fa fa-times'></i></span> Phone</ul>", "- ✓ Mail\n- ✗ Phone"),
    ("<ul><li><i class='fa fa-check'></i>Mail<li><i class='fa fa-check'></i>Phone</ul>", "- Mail\n- Phone"),
    ("<p>Press <svg role=img aria-label=Settings></svg> first.", "Press Settings first."),
    ("<iframe src=chart title='Tide chart'>No frames</iframe>", "[Embedded page: Tide chart](https://a.example/dir/chart)"),
    ("<div class=wrap><iframe src=about:blank data-src=//b.example/v></iframe></div>", "[Embedded page](https://b.example/v)"),
    ("<object data=/a.pdf></object>", "[Embedded page](https://a.example/a.pdf)"),
    ("<iframe srcdoc='<p>Inside.<p hidden>No.'></iframe>", "Inside."),
    ("<p>a<iframe src=t width=0 height=0></iframe><iframe src=t hidden></iframe><iframe srcdoc=No style=display:none></iframe> b", "a b"),
]  # fmt: skip


@pytest.mark.parametrize(("html", "markdown"), CASES, ids=range(len(CASES)))
def test_alone(html, markdown):
    found = extract(html, URL).markdown
    assert (found.splitlines()[-1] if markdown.startswith("|") else found) == markdown


@pytest.mark.parametrize(("html", "markdown"), CASES, ids=range(len(CASES)))
def test_in_an_article(html, markdown):
    later = PROSE.replace("tide", "sea")
    page = extract(f"<nav><a href=/>Home</a></nav><article><h1>Tides</h1>{PROSE}{html}{later}</article>", URL)
    assert f"\n{markdown}\n" in page.markdown and page.method == "main_content"


FRAMES = (
    "<title>Old</title><frameset cols='20%,*'><frame src=menu><frame src=text title=Text><noframes>Upgrade</noframes>"
)


def test_a_page_of_frames_gives_their_urls():
    page = extract(FRAMES, URL)
    assert [link.url for link in page.links] == ["https://a.example/dir/menu", "https://a.example/dir/text"]
    assert page.verdict.ok and "Upgrade" not in page.markdown


def test_a_crawl_follows_frames(session, net):
    pages = {"page": FRAMES, "menu": "<p>Menu", "text": "<iframe src=a></iframe><object data=b>", "a": "A", "b": "B"}
    for name, html in pages.items():
        net.serve(f"https://a.example/dir/{name}", reply(html))
    found = {item.url.rpartition("/")[2] for item in session().crawl(URL, ignore_robots=True, pace=0) if item.page}
    assert found == set(pages)


@pytest.mark.parametrize(
    ("inner", "text"),
    [
        ("Assert<a href=#assert>#</a>", "Assert"), ("<a href=#assert>#</a> Assert", "Assert"),
        ("Assert<span><a class=mark href=#assert>#</a></span>", "Assert"), ("<a href=#assert>◆&nbsp;</a>Assert", "Assert"),
        ("Assert<a class=headerlink href='page#assert'>Permalink</a>", "Assert"), ("Assert<span class=anchor>#</span>", "Assert"),
        ("Assert<span class=mw-editsection>[<a href=/edit>edit</a>]</span>", "Assert"),
        ("Assert <a href=#a><span class=material-icons>link</span></a>", "Assert"), ("Assert <button>#</button>", "Assert"),
        ("C#<a href=#c>#</a>", "C#"), ("<span class=anchor>Link</span>", "Link"),
    ],
)  # fmt: skip
def test_a_permalink_is_no_part_of_a_heading(inner, text):
    page = extract(f"<h1>{inner}</h1><p>Text.", URL)
    assert (page.markdown, page.outline[0].text, page.title) == (f"# {text}\n\nText.", text, text)


API = """<h1>Library</h1>
<dl><dt id=zip class=sig>zip(*iterables)<a href=#zip>¶</a><dd><p>Pairs things.</dl>
<dl><dt id=Tide>class Tide(height)<dd><p>A tide.
  <dl><dt id=Tide.rise>rise(by)<dt><a name=Tide.fall></a>fall(by)<dd>Moves it.</dl>
  <dl><dt id=Tide.turn>turn()<dd>Turns it.</dl></dl>
<dl><dt id=note1>1<dd>A footnote.<dt>Plain<dd>No anchor.</dl><h2>More</h2><p>End."""


def test_entries_are_in_the_outline():
    assert [(each.level, each.text, each.anchor) for each in extract(API, URL).outline] == [
        (1, "Library", None), (2, "zip()", "zip"), (2, "class Tide()", "Tide"), (3, "rise()", "Tide.rise"),
        (3, "fall()", "Tide.fall"), (3, "turn()", "Tide.turn"), (2, "More", None),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("section", "first", "last"),
    [
        ("zip()", "`zip(*iterables)`", "Pairs things."), ("zip", "`zip(*iterables)`", "Pairs things."),
        ("Tide()", "class Tide(height)", "No anchor."), ("rise()", "rise(by)", "Moves it."),
        ("Tide", "class Tide(height)", "No anchor."), ("Tide.fall(by)", "fall(by)", "Moves it."),
    ],
)  # fmt: skip
def test_an_entry_is_a_section(session, net, section, first, last):
    output = session(network=net.serve(URL, reply(API))).run("read_page", {"url": URL, "section": section}).output
    lines = output["text"].strip().splitlines()
    assert (lines[0], lines[-1]) == (first, last)


def test_the_functions_of_the_python_docs():
    main, page = python_docs("functions.html")
    assert {each.anchor for each in page.outline} >= set(main.xpath(".//dt/@id")) > {"zip", "abs"}


@pytest.mark.parametrize(
    ("charset", "href", "target"),
    [
        ("windows-1252", "/é?q=é#é", "/%C3%A9?q=%E9#%C3%A9"), ("iso-8859-1", "/?q=€&#x6F6E;", "/?q=%80%26%2328526%3B"),
        ("shift_jis", "/潮?q=潮表&r=%41", "/%E6%BD%AE?q=%92%AA%95\\&r=%41"), ("koi8-r", "?я", "/dir/page?%D1"),
        ("gbk", "/?潮", "/?%B3%B1"), ("utf-8", "/?q=é", "/?q=%C3%A9"), ("utf-16", "/?q=é", "/?q=%C3%A9"),
    ],
)  # fmt: skip
def test_a_query_is_in_the_encoding_of_its_page(session, net, charset, href, target):
    html, wanted = f"<p><a href='{href}'>link</a>", f"https://a.example{target}"
    body = html.encode({"iso-8859-1": "cp1252"}.get(charset, charset))
    net.serve(URL, reply(body, headers={"Content-Type": f"text/html; charset={charset}"}))
    net.serve(wanted.partition("#")[0], reply("<p>Found"))
    assert session().read(URL).links[0].url == extract(f"<meta charset={charset}>{html}", URL).links[0].url == wanted
    found = session().crawl(URL, ignore_robots=True, pace=0, include="/*")
    assert [item.page.markdown for item in found if item.page][-1] == "Found"
