"""A page's words make no markup, and served Markdown loses what a renderer would not show."""

import json

import pytest

from pinned_providers import extract, verify
from pinned_providers.integrations.mcp import wording
from pinned_providers.pages.document.body import Body
from pinned_providers.pages.document.links import Location
from pinned_providers.pages.html import served_markdown
from pinned_providers.pages.pipeline import page_of_body
from tests.support.folders import crawl_into
from tests.support.helpers import typed
from tests.support.rendering import live

URL = "https://a.example/notes"
IMAGE = "![a](//e.example)"


def read(content_type, text, path="/notes"):
    body = Body(Location(path=path), text.encode(), headers={"content-type": f"{content_type}; charset=utf-8"})
    return page_of_body(body).page


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<p>this<b>![a]</b>(u)", "this![a]\\(u)"),
        ("<p>- [a]: u", "\\- [a]: u"),
        ("<p>1. one<br>2. two", "1\\. one  \n2\\. two"),
        ("<p>[a<br>b]: u", "\\[a  \nb]: u"),
        ("<p>[a <code>]: u</code>", "\\[a `]: u`"),
        ("<p><a href=/><code>a]: b</code></a>", "&#32;[`a]: b`](https://a.example/)"),
        ("<p><code>a</code><code>&lt;b></code>", "`a` `<b>`"),
        ("<p>&lt;1@e.example>", "\\<1@e.example>"),
        ("<p>&lt;\u2060img src=x>", "\\<img src=x>"),
        ("<pre>`\u2060`\u2060`\n&lt;b></pre>", "````\n```\n<b>\n````"),
        ("<p>a <s>\u2060</s><b>\u3164</b> b", "a b"),
        ("<p>a<i><b><s>a</s></b><s><b>(a)</b></s></i>", "a~~a~~ ~~**(a)**~~"),
        ("<h2>1. C #</h2>", "## 1. C \\#"),
        ("<ol type=a><li><pre>&lt;b></pre></ol>", "- a.\n\n  ```\n  <b>\n  ```"),
        ("<div class=math>\\(\\{x\\} ![a](u)\\)</div>", "$`\\{x\\} ![a](u)`$"),
        ("<div class=math>\\(\\sum_{i} x_i < 1\\)</div>", "$\\sum_{i} x_i < 1$"),
        (
            "<p>Costs fell 3.5% - see [1], a_b and 2 * 3 < 7 (R&D)!",
            "Costs fell 3.5% - see [1], a_b and 2 * 3 < 7 (R&D)!",
        ),
    ],
)
def test_what_the_writer_escapes(html, markdown):
    assert extract(html, URL, whole_page=True).markdown == markdown


@pytest.mark.parametrize(
    "text", [IMAGE, "[a](u)", "- [a]: u", "#include <vector>", "<?xml ?>", "|a|b|\n|-|-|\n|`|<b>`|"]
)
def test_plain_text_that_would_be_live_is_fenced(text):
    assert read("text/plain", f"{text}\n").markdown == f"```\n{text}\n```"


@pytest.mark.parametrize(
    ("content_type", "path", "text"),
    [
        ("text/plain", "/a", "# a < b, *c* [1] <https://a.example> <me@a.example> `<b>`\n[12:00]: it is up\n"),
        ("application/json", "/a", json.dumps({"a": f"`<b> {IMAGE} {'x ' * 30}`"})),
        ("text/plain", "/a", json.dumps({"a": IMAGE})),
        ("text/csv", "/a", f"a,{IMAGE}"),
        ("text/plain", "/a.csv", f"a,{IMAGE}"),
    ],
)
def test_other_text_stays_as_it_is(content_type, path, text):
    assert read(content_type, text, path).markdown == text


def test_no_text_can_close_its_fence_in_a_chunk():
    page = read("text/plain", f"{IMAGE}\n{'`' * 300}\n" + f"{IMAGE}\n" * 50)
    assert not live(page.markdown) and not any(live(chunk.text) for chunk in page.chunks(200))


@pytest.mark.parametrize("tool", ["read_page", "fetch"])
def test_each_part_of_fenced_text_is_fenced(session, net, tool):
    web = session(network=net.serve(URL, typed("text/plain", f"{IMAGE}\n" * 30)), ignore_robots=True)
    parts, start = [], 0
    while start is not None:
        output = web.run(tool, {"url": URL, "start_index": start, "max_length": 100}).output
        parts.append(output["text"])
        start = output["next_start_index"]
    assert all(part.startswith("```\n") and part.endswith("\n```") and len(part) <= 100 for part in parts)
    assert "".join(parts).replace("`", "").replace("\n", "") == IMAGE * 30


def test_parts_and_chunks_of_json_are_only_cut(session, net):
    text = json.dumps({"a": f"`{'<b> ' * 50}`"})
    web = session(network=net.serve(URL, typed("application/json", text)))
    assert web.run("read_page", {"url": URL, "start_index": 20, "max_length": 50}).output["text"] == text[20:70]
    assert not any("\\" in chunk.text for chunk in web.read(URL).chunks(50))


def test_web_fetch_derives_plain_text_with_no_fence(session, net):
    result = session(network=net.serve(URL, typed("text/plain", f"a,{IMAGE}\n"))).run("web.fetch", {"url": URL})
    assert result.output["derived"]["text"] == f"a,{IMAGE}\n" and verify(result).ok


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<p>!a-long-key(u) <a href=/>b</a>", "![redacted]\\(u) [b](https://a.example/)"),
        ("<p>a-long-key: u", "[redacted]\\: u"),
    ],
)
def test_scrubbing_makes_no_markup(session, net, html, markdown):
    web = session(network=net.serve(URL, typed("text/html", html)), secrets={"KEY": "a-long-key"})
    assert web.read(URL).markdown == markdown


def test_cleaning_hosted_text_makes_no_markup(session, net):
    answer = json.dumps({"results": [{"url": URL, "raw_content": "See <im\u2060g src=x>"}]})
    net.dns("a.example", "93.184.215.14").serve("https://api.tavily.com/extract", typed("application/json", answer))
    web = session(extract_backend="tavily", secrets={"TAVILY_API_KEY": "a-long-key"})
    assert web.run("web.extract", {"url": URL}).output["derived"]["text"] == "See \\<img src=x>"


def test_a_title_and_a_heading_stay_text_in_a_tools_reply(session, net):
    html = f"<title>{IMAGE}</title><h1>```</h1><h2>{IMAGE}</h2><pre>{IMAGE}</pre><p>{'More. ' * 50}"
    web = session(network=net.serve(URL, typed("text/html", html)))
    for more in ({}, {"find": "example"}):
        reply = wording.of_page(web.run("read_page", {"url": URL, "max_length": 150, **more}).output)
        assert {kind for kind, _ in live(reply)} == {"html"}  # the boundary's own tags


@pytest.mark.parametrize(
    ("served", "shown"),
    [
        ("a <!-- x --> b", "a  b"),
        ("a\r\n\r\n<!-- x\r\n\r\ny -->\r\nb", "a\r\n\r\n\r\nb"),
        ("a\n\n<!-- x\n\n# y", "a\n\n"),
        ("<div>\n    <!-- x -->\n    <p>a", "<div>\n    <p>a"),
        ("<div>a <!-- x\n\ny\n\n<p>--> b", "<div>a  b"),
        ("> - a <!-- x\n>   y --> b", "> - a  b"),
        ("| a |\n|---|\n| `b\\|` <!-- x --> | <!-- y --> |", "| a |\n|---|\n| `b\\|`  |  |"),
        ("<!\u200b-- x -->a", "a"),
        ("a <!<!-- -->-- x --> b", "a  b"),
        ("!<!-- -->[a](u)", "! [a](u)"),
        ("[//]: # (x)\n[a]: u\n[A]: x\n[b]: x\n\n[a]", "\n[a]: u\n\n\n\n[a]"),
        ("a\n\n<div hidden>\n\n- x\n\n```\nx\n```\n\n</div>\n\nb", "a\n\n\n\nb"),
        ("a <span style='color:#fff'>x</span> <b class=d-none>[x][c]</b>.\n\n[c]: x", "a  .\n\n"),
        ("a <span hidden>x\n\nb", "a \n\nb"),
        ("a <img hidden src=x alt=x> b", "a  b"),
        ("<style>\n.x, em { display: none }\n</style>\n\na *x* <i class=x>x</i> **b**", "\n\na   **b**"),
        ("a <script>x</script> <template>x</template> <?x?> b", "a    b"),
        (
            "<p style='visibility:hidden'>x <b style='visibility:visible'>a</b></p>",
            "<p style='visibility:hidden'> <b style='visibility:visible'>a</b></p>",
        ),
        ("<div hidden><h1>x</h1><p>x</p><p>x</p></div>", ""),
    ],
)
def test_served_markdown_loses_what_is_not_shown(served, shown):
    page = read("text/markdown", served)
    assert (page.markdown, page.truncated) == (shown, False) and page.hidden > 0


@pytest.mark.parametrize(
    "text",
    [
        "`<!-- a -->` \\<!-- b -->\n\n    <!-- c -->\n\n- ```\n  <div hidden>d</div>\n  ```\n",
        "a <!-- is shown, since it is no comment",
        "Set the <title> tag.\n\nAnd a <textarea> too.\n\nThe end.",
        "<details><summary>a</summary>\n\nb\n\n</details>",
        '<p align="center"><a href="/"><img src="a.png" alt="a"></a><br><kbd>b</kbd></p>\r\n',
        '<iframe src="/a" />\n\n<video controls><source src="b"></video>\n\n<Tabs>\n  <Tab title="c">d</Tab>\n</Tabs>',
        '<svg><path d="M0"/><text>a</text></svg> <math><mi>b</mi></math> <select><option>c</select> <input type=checkbox>',
        "<pre><code><b>a</b>\n</code></pre>\n\n<table><tr><td><img src=a alt=b></td><td></td></tr></table>\n\n# <a name=c></a>d",
        "![a][b] and a note[^1]\n\n[b]: u 'title'\n[^1]: note",
    ],
)
def test_the_rest_of_served_markdown_stays(text):
    page = read("text/markdown", text)
    assert (page.markdown, page.hidden, page.truncated) == (text, 0, False)


def test_past_its_budget_served_markdown_ends_before_what_might_hide(monkeypatch):
    monkeypatch.setattr(served_markdown, "STEPS", 100)
    page = read("text/markdown", "a\n\n" * 200 + "<!-- x -->\n\nb")
    assert (page.markdown, page.truncated) == ("a\n\n" * 200, True)


def test_a_title_stays_text_in_a_crawled_file(net, tmp_path):
    title = f"{IMAGE} <img src=x>"
    net.serve(URL, typed("text/html", f"<title>{title}</title><p>Some text."))
    crawl_into(tmp_path, net, URL, {"ignore_robots": True})
    [saved] = [path.read_text() for path in tmp_path.rglob("*.md")]
    assert not live(saved) and json.loads(saved.splitlines()[2].removeprefix("title: ")) == title
