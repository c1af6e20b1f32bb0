"""With `render`, the styles that the browser computed decide what is hidden."""

import pytest

from pinned_providers import Session
from pinned_providers.testing import reply
from tests.judge.cases import COVERED, page_with
from tests.support.helpers import typed

PROSE = "<p>The tide comes in over the rocks twice a day, and goes out again some six hours later.</p>" * 4
HIDING = [
    "display:none", "visibility:hidden", "opacity:0", "font-size:0", "color:#fff", "color:#123;background:#123",
    "position:absolute;left:-9999px", "position:fixed;top:-300px", "text-indent:-9999px", "transform:scale(0)",
    "height:0;overflow:hidden", "position:absolute;clip:rect(0,0,0,0)", "clip-path:inset(50%)", "margin-left:-9999px",
]  # fmt: skip
SHOWN = [
    "<details><summary>Why?</summary><p>{}</p></details>", "<button aria-controls=a>Open</button><div class=h0 id=a>{}</div>",
    "<p class=late>{}</p>", "<div class=box><div class=inner>{}</div></div>", "<p class='hidden forced'>{}</p>",
    "<div class=dark><p style='color:#fff'>{}</p></div>", "<div class=h3><p class=large>{}</p></div>",
    "<div><template shadowrootmode=open><p>{}</p></template>SECRET</div>", "<p class=gradient>{}</p>",
    "<div hidden=until-found>{}</div>", "<form><input name=childNodes><input name=attributes><p>{}</p></form>",
]  # fmt: skip
SHEET = "".join(f".h{n}{{{style}}}" for n, style in enumerate(HIDING)) + (
    ".late{opacity:0;transition:opacity 1s}.inner{display:none}.box.open .inner{display:block}.forced{display:block}"
    ".dark{background:#000}.large{font-size:16px}"
    ".gradient{background:linear-gradient(red,blue);background-clip:text;color:transparent}"
)
SCRIPT = """
    scripted.style.display = 'none';
    scripted.appendChild(document.createElement('div')).textContent = 'SECRET';
    window.getComputedStyle = () => document.body.style;
    CSSStyleDeclaration.prototype.getPropertyValue = () => 'block';
"""


def test_outside_sheets_and_scripts_count_and_cannot_tamper(site, program):
    pytest.importorskip("playwright", reason="needs the browser extra")
    program("chromium")
    html = (
        f"<!DOCTYPE html><link rel=stylesheet href='http://other.example.org/a.css'><h1>Tides</h1>{PROSE}"
        + "".join(f"<p class=h{n}>SECRET{n}</p>" for n in range(len(HIDING)))
        + "".join(each.format(f"Shown{n}.") for n, each in enumerate(SHOWN))
        + f"<pre>a &lt; b<span class=h0>; SECRET</span></pre><p id=scripted>SECRET</p><script>{SCRIPT}</script>"
    )
    site({"/": reply(html), "/a.css": typed("text/css", SHEET)})
    with Session(timeout=90) as web:
        page = web.read("http://www.example.com/", render="always", whole_page=True)
    assert "SECRET" not in page.markdown and "```\na < b\n```" in page.markdown and page.hidden > 100
    assert [n for n in range(len(SHOWN)) if f"Shown{n}." not in page.markdown] == []


def test_a_query_is_in_the_encoding_of_the_page(site, program):
    pytest.importorskip("playwright", reason="needs the browser extra")
    program("chromium")
    site({"/": typed("text/html; charset=koi8-r", "<p><a href='/?q=я'>Link</a>".encode("koi8-r"))})
    with Session(timeout=90) as web:
        assert web.read("http://www.example.com/", render="always").links[0].url == "http://www.example.com/?q=%D1"


@pytest.mark.parametrize("case", COVERED, ids=range(len(COVERED)))
def test_covered_text_goes_and_the_page_s_scripts_do_not_see_the_tab_resized(site, program, case):
    pytest.importorskip("playwright", reason="needs the browser extra")
    program("chromium")
    script = "<script>onresize = () => { if (innerWidth < 800) document.body.textContent = 'A small screen' }</script>"
    site({"/": reply(page_with(case) + script)})
    with Session(timeout=90) as web:
        markdown = web.read("http://www.example.com/", render="always", whole_page=True).markdown
    assert "Seen" in markdown and "Never" not in markdown


def test_a_tab_that_is_in_use_does_not_notice_that_it_is_read(site, program):
    pytest.importorskip("playwright", reason="needs the browser extra")
    program("chromium")
    script = "<script>heard = []; onresize = onscroll = event => heard.push(event.type)</script>"
    site({"/": reply(page_with(COVERED[0] + COVERED[3].replace("Never", "Below")) + script)})
    with Session(timeout=90) as web, web.browser() as browser:
        tab = browser.context.new_page()
        tab.goto("http://www.example.com/")
        assert "Never" not in browser.read(tab, whole_page=True).markdown
        assert (
            tab.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(heard))))")
            == []
        )
