"""Meaning that stands in markup. Each case is read alone, and in an article that the model has to choose from."""

import pytest

from pinned_http import ConfigError
from pinned_providers import extract
from pinned_providers.testing import reply
from tests.support.helpers import raises

URL = "https://a.example/dir/page"
PROSE = "".join(
    f"<p>Paragraph {n} tells, at some length, how the tide comes in over the rocks each day.</p>" for n in range(9)
)
HALF = "<math><semantics><mfrac><mn>1</mn><mn>2</mn></mfrac>{}</semantics></math>"
SOURCE = r'<annotation encoding="application/x-tex">\frac{1}{2}</annotation>'
CODE = "```\nif high:\n    go()\n```"

CASES = [
    ("<aside class=warning><p>Mind the tide.</p></aside>", "Mind the tide."),
    ("<div class='admonition note'><p class=admonition-title>Note</p><p>Wet.</p></div>", "Note\n\nWet."),
    ("<aside class=footnote-list><aside class=footnote role=note><p>A source.</p></aside></aside>", "A source."),
    ("<p>10<sup>-3</sup>, 2<sup>0.5</sup>, e<sup><i>x</i></sup>, 2<sup>n+1</sup>, x<sup>2</sup>y", "10^-3, 2^0.5, e^*x*, 2^(n+1), x^(2)y"),
    ("<p>H<sub>2</sub>O on the 1<sup>st</sup>, Acme<sup>®</sup>, <code>2<sup>8</sup></code>", "H_2O on the 1st, Acme®, `2^8`"),
    (f"<p>a {HALF.format('')} b", r"a $\frac{1}{2}$ b"),
    (f"<p>a <span class=katex><span class=katex-mathml>{HALF.format(SOURCE)}</span><span class=katex-html aria-hidden=true>21</span></span> b", r"a $\frac{1}{2}$ b"),
    (r'<p>a <span class=MathJax_Preview>1/2</span><span class=MathJax>12</span><script type="math/tex">\frac{1}{2}</script> b', r"a $\frac{1}{2}$ b"),
    (f"<p>a <mjx-container><svg></svg><mjx-assistive-mml>{HALF.format('')}</mjx-assistive-mml></mjx-container> b", r"a $\frac{1}{2}$ b"),
    (f"<p>a <span class=mwe-math-element><span style='display:none'>{HALF.format('')}</span><img alt=x></span> b", r"a $\frac{1}{2}$ b"),
    (r"<div class='math notranslate'>\[a_1 * b_1 * c\]</div>", "$$a_1 * b_1 * c$$"),
    ("<p><math><msqrt><msup><mi>x</mi><mn>2</mn></msup></msqrt></math>", r"$\sqrt{x^{2}}$"),
    ("<p>f(<em>*</em>, <em>**kw</em>)", "f(*, **kw)"),
    ("<p>2*3*4, __init__, snake_case, <b>bold </b>x, <b>a</b><b>b</b>, <b>Note:</b>this", r"2\*3\*4, \_\_init\_\_, snake_case, **bold** x, **ab**, Note:this"),
    ("<p># not a heading<br>&gt; nor a quote, `nor code`, &amp;copy;", "\\# not a heading  \n\\> nor a quote, \\`nor code\\`, \\&copy;"),
    ("<p>Look!<a href=/a(b>[x</a>", r"Look\![\[x](https://a.example/a%28b)"),
    ("<table><tr><th>Plan<th>SSO<tr><td>Pro<td><img alt=Yes><tr><td>Free<td><svg><title>No</title></svg></table>", "| Pro | Yes |\n| Free | No |"),
    ("<p><span>4</span><span>12 reviews</span>", "4 12 reviews"),
    ("<p><span class=cap>T</span><span>ide</span> and <b>un</b><span>known</span>, <span>Git</span><span>Hub</span>", "Tide and **un**known, GitHub"),
    ("<p><del>$20</del><ins>$15</ins> <q>cheap</q> <ruby>潮<rp>(</rp><rt>しお</rt><rp>)</rp></ruby> co\xadop", "~~$20~~ $15 “cheap” 潮(しお) coop"),
    ("<p>Press <kbd><kbd>Ctrl</kbd>+<kbd>C</kbd></kbd> at <progress value=3 max=4></progress> <img class=emoji alt=🌊>", "Press `Ctrl`+`C` at 3/4 🌊"),
    ("<pre><span class=linenos>1</span>if high:\n<span class=linenos>2</span>    go()</pre>", CODE),
    ("<pre><code><span class=line><span class=ln>1</span>if high:\n</span><span style='user-select:none'>2</span>    go()</code></pre>", CODE),
    ("<table><tr><td><pre>1\n2</pre><td><pre>if high:\n    go()</pre></table>", CODE),
    ("<table><tr><td class=blob-num>1<td class=blob-code>if high:<tr><td class=blob-num>2<td class=blob-code>    go()</table>", CODE),
    ("<table><tr><td class=gutter><div>1</div><div>2</div><td class=code><div class=line>if high:</div><div class=line>&nbsp;&nbsp;&nbsp;&nbsp;go()</div></table>", CODE),
    ("<div><div class=line-numbers>1 2</div><pre><span class=line>if high:</span><span class=line>    go()</span></pre></div>", CODE),
    ("<pre><span class=mi>1</span> <span class='token number'>2</span></pre>", "```\n1 2\n```"),
    ("<ul><li><input type=checkbox checked disabled> Done<li><input type=checkbox>Open</ul>", "- [x] Done\n- [ ] Open"),
    ("<ol reversed><li>b<li>a</ol><ol type=a start=2><li>c</ol><ol><li value=7>d</ol>", "2. b\n1. a\n\n- b. c\n\n7. d"),
    ("<div><div role=tablist><button role=tab aria-controls=a>pip</button><button role=tab aria-controls=b>conda</button></div><div role=tabpanel id=a><pre>pip x</pre></div><div role=tabpanel id=b hidden><pre>conda x</pre></div></div>", "**pip**\n\n```\npip x\n```\n\n**conda**\n\n```\nconda x\n```"),
    ("<div class=tabbed-set><div class=tabbed-labels><label>C</label><label>Go</label></div><div class=tabbed-content><div><pre>c</pre></div><div><pre>go</pre></div></div></div>", "**C**\n\n```\nc\n```\n\n**Go**\n\n```\ngo\n```"),
    ("<table><tr><th>Call<th>Gives<tr><td><pre>a | b</pre><td><pre>1\n  2</pre></table>", "| Call | Gives |\n| --- | --- |\n| `a \\| b` | `1`<br>`  2` |"),
    ("<table><tfoot><tr><td>sum<td>1</tfoot><tbody><tr><td colspan=2>x</tbody><thead><tr><th>a<th>b</table>", "| a | b |\n| --- | --- |\n| x |  |\n| sum | 1 |"),
    ("<p>Live.</p><div class='alert hidden'>This topic has been deleted.</div><p hidden>No.</p><p style='display: none'>No.</p><p class='hidden md:block'>Wide.</p>", "Live.\n\nWide."),
    ("<details><summary>Why?</summary><p>Because.</p></details>", "Why?\n\nBecause."),
]  # fmt: skip


@pytest.mark.parametrize(("html", "markdown"), CASES, ids=range(len(CASES)))
def test_alone(html, markdown):
    found = extract(html, URL).markdown
    assert found == markdown or (found.endswith(markdown) and markdown.startswith("| Pro"))


@pytest.mark.parametrize(("html", "markdown"), CASES, ids=range(len(CASES)))
def test_in_an_article(html, markdown):
    page = extract(
        f"<nav><a href=/>Home</a></nav><article><h1>Tides</h1>{PROSE}{html}{PROSE.replace('tide', 'sea')}</article>",
        URL,
    )
    assert markdown in page.markdown and page.method == "main_content" and "Home" not in page.markdown


@pytest.mark.parametrize("wrapper", ["<div hidden id=S:0>", "<div style='display:none'>"])
def test_a_page_that_is_streamed_in_hidden_still_reads(wrapper):
    assert extract(f"<div>Loading</div>{wrapper}<h1>Tides</h1>{PROSE}</div>", URL).markdown.count("Paragraph") == 9


@pytest.mark.parametrize("span", [23, 500, 0])
def test_a_long_span_keeps_each_cell_under_its_heading(span):
    rows = "".join(f"<tr>{f'<td rowspan={span}>North' * (n == 0)}<td>Town {n}<td>{n}" for n in range(23))
    assert extract(f"<table><tr><th>Region<th>Town<th>People{rows}</table>").markdown.endswith(
        "| North | Town 22 | 22 |"
    )
    wide = "<tr>" + "".join(f"<th>h{n}" for n in range(30)) + "<tr><td colspan=29>a<td>last"
    assert extract(f"<table>{wide}</table>").markdown.splitlines()[2].split("|")[30].strip() == "last"


@pytest.mark.parametrize("first", ["<td>x", "<td rowspan=0>x"])
def test_one_wide_row_does_not_pad_the_others(first):
    html = "<table><tr>" + first * 1000 + "<tr><td>y" * 2000
    markdown = extract(html).markdown
    assert len(markdown) < 2 * len(html) and markdown.count("y") == 2000


def test_a_comment_form_names_no_author():
    form = (
        "<form id=commentform><p class=comment-form-author><label for=author>Name</label><input id=author></p></form>"
    )
    assert extract(f"<article><h1>Tides</h1>{PROSE}</article>{form}", URL).metadata.author is None


def test_what_a_preview_needs():
    head = (
        "<meta name=description content='All  about tides'><meta property=og:image content=../a.png>"
        "<link rel='shortcut icon' href=/i.ico><link rel=canonical href='javascript:x'><meta property=og:url content=/c>"
        '<script type=application/ld+json>{"@graph": [{"@type": "A", "n": NaN}, 3]}</script>'
        '<script type=application/ld+json>[{"@type": "B"}];</script><script type=application/ld+json>{broken</script>'
    )
    page = extract(
        f"{head}<h1 id=top>Tides</h1><p>é<section id=low><h2>Low <a href=#low>¶</a></h2><p>x</section><h3>None</h3>",
        URL,
    )
    facts = page.metadata
    assert (facts.description, facts.image) == ("All about tides", "https://a.example/a.png")
    assert (facts.icon, facts.canonical) == ("https://a.example/i.ico", "https://a.example/c")
    assert page.structured == ({"@type": "A", "n": "nan"}, {"@type": "B"})
    assert [(each.level, each.text, each.anchor) for each in page.outline] == [
        (1, "Tides", "top"),
        (2, "Low", "low"),
        (3, "None", None),
    ]
    assert [page.markdown[each.offset :].partition("\n")[0] for each in page.outline] == [
        "# Tides",
        "## Low",
        "### None",
    ]


SHAPED = "<nav><a href=/>Home</a></nav><main><p>See <a href=x>this</a> <img src=p.png alt=Pool><p class=ad>Buy</main>"


@pytest.mark.parametrize(
    ("options", "markdown"),
    [
        ({"links": False}, "See this\n\nBuy"), ({"links": False, "drop": ".ad"}, "See this"),
        ({"links": False, "whole_page": True}, "Home\n\nSee this\n\nBuy"), ({"select": ["nav", ".ad"], "links": False}, "Home\n\nBuy"),
        ({"select": "main", "drop": ["a", ".ad"], "images": True}, "See ![Pool](https://a.example/dir/p.png)"),
        ({"drop": "a, .ad", "images": True}, "See ![Pool](https://a.example/dir/p.png)"), ({"select": "table"}, ""),
    ],
)  # fmt: skip
def test_shaping(session, net, options, markdown):
    page = session(network=net.serve(URL, reply(SHAPED, headers={"ETag": '"1"', "Last-Modified": "then"}))).read(
        URL, **options
    )
    assert page.markdown == extract(SHAPED, URL, **options).markdown == markdown
    assert (page.etag, page.last_modified, page.verdict.ok) == ('"1"', "then", bool(markdown))


def test_a_bad_selector_is_named():
    with pytest.raises(ConfigError, match="drop"):
        extract(SHAPED, drop="[")


@pytest.mark.parametrize("content", ["0; url=next", "0;URL='next'", "3, next", ' 0 ; url = "/dir/next"'])
def test_a_stub_is_followed(session, net, content):
    stub = f'<meta http-equiv=Refresh content="{content.replace(chr(34), "&quot;")}"><p>Moved.'
    page = session(network=net.serve(URL, reply(stub)).serve(URL[:-4] + "next", reply("<p>Here"))).read(URL)
    assert (page.markdown, page.url, len(page.trace["hops"])) == ("Here", URL[:-4] + "next", 2)


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ("http://10.0.0.1/", "private_or_internal_address"), ("file:///etc/passwd", "unsupported_redirect_scheme"),
        ("https://b.example/", "cross_origin_credentialed_redirect"), ("page?again", "redirect_limit"),
    ],
)  # fmt: skip
def test_a_stub_is_under_the_redirect_rules(session, net, target, reason):
    stub = "<meta http-equiv=refresh content='0; url={}'>"
    net.serve(URL, reply(stub.format(target))).serve(URL + "?again", reply(stub.format("page")))
    with raises(reason):
        session().read(URL, headers={"X-Key": "k"} if "cross" in reason else None)


@pytest.mark.parametrize(
    "html",
    [f"<meta http-equiv=refresh content='0;url=x'>{PROSE}", "<meta http-equiv=refresh content='600;url=x'><p>Hi",
     "<noscript><meta http-equiv=refresh content='0;url=x'></noscript><p>Hi", "<meta http-equiv=refresh content='5;url=page'><p>Hi"],
)  # fmt: skip
def test_a_page_that_merely_refreshes_is_the_page(session, net, html):
    assert session(network=net.serve(URL, reply(html))).read(URL).url == URL and len(net.requests) == 1


@pytest.mark.parametrize("wrapper", ["nav", "div"])
def test_nothing_but_navigation(wrapper):
    links = "".join(f"<li><a href=/{n}>Section {n}</a>" for n in range(30))
    assert (
        extract(f"<{wrapper}><ul>{links}</ul></{wrapper}><script src=a.js></script>", URL).verdict.kind
        == "needs_javascript"
    )


def test_a_verdict_ranks_the_products(session, net):
    net.serve(URL, reply("<div id='px-captcha'></div>", headers={"Server": "cloudflare", "CF-Ray": "1"}))
    assert session().read(URL).verdict.products == ("HUMAN", "Cloudflare")


@pytest.mark.parametrize(
    "sentence",
    [
        "潮は一日に二度、岩の上に満ちてきて、また引いていく。",
        "Прилив дважды в день накрывает камни, а потом отступает. ",
    ],
)
def test_another_language_reads_as_well(sentence):
    menu = "".join(f"<div><a href=/{n}>{sentence[n : n + 5]}</a></div>" for n in range(12))
    text = "".join(f"<p>{n} {sentence * 3}</p>" for n in range(10))
    markdown = extract(f"<div>{menu}</div><div><h1>{sentence[:6]}</h1>{text}</div><div>{menu}</div>", URL).markdown
    assert markdown.count(sentence.strip()) == 30 and "](" not in markdown


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>$19<sup>99</sup>", "$19.99"),
        ("<p>1.299<span class=cents>95</span> €", "1.299,95 €"),
        ("<p>It was sold for $19<sup>12</sup> in that year, as the note says.", "It was sold for $19^12 in that year, as the note says."),
        ("<style>.u{vertical-align:super}</style><p>10<span class=u>3</span> litres", "10^3 litres"),
        ("<style>i{display:inline-block;margin-right:8px;font-style:normal}span{margin-right:8px}</style><p><span>S</span><span>M</span>", "S M"),
        ("<style>.s+.s::before{content:', '}</style><p><span class=s>cats</span><span class=s>dogs</span>", "cats dogs"),
        ("<div role=table><div role=row><span role=cell>red</span><span role=cell>a</span></div><div role=row><span role=cell>tan</span><span role=cell>b</span></div></div>", "| red | a |\n| --- | --- |\n| tan | b |"),
        ("<table><tr><th>A<th>B<th>C<tr><td>Help<td colspan=2>Yes</table>", "| A | B | C |\n| --- | --- | --- |\n| Help | Yes | Yes |"),
        ("<div><div>GET</div><div><div>/</div><div>v1</div><div>/</div><div>pets</div></div></div>", "GET /v1/pets"),
        ("<p><img src=a.svg alt=DELETE> /v1/pets/1", "DELETE /v1/pets/1"),
        ("<ol style='list-style:none'><li>(a) pays<li>(b) repairs</ol>", "- (a) pays\n- (b) repairs"),
    ],
    ids=range(11),
)  # fmt: skip
def test_what_markup_and_styles_set_apart(html, text):
    assert extract(html).markdown == text


MENU = "<nav><a href=/>Home</a> <a href=/a>News</a></nav>"
STORY = (
    "<p>The council voted on Tuesday to rebuild the harbour wall, after a winter in which storms breached it.</p>" * 8
)


@pytest.mark.parametrize(
    "html",
    [
        f"<title>Gazette :: Wall to be rebuilt</title><h1>Gazette</h1>{MENU}<h2>Wall to be rebuilt</h2>{STORY}",
        f"<title>News | Gazette</title>{MENU}<main><h1>News</h1><article><h1>Wall to be rebuilt</h1>{STORY}",
        f"<title>Sea defences agreed</title>{MENU}<main><section><h2>Wall to be rebuilt</h2></section>{STORY}",
    ],
    ids=range(3),
)
def test_a_sites_or_a_sections_name_is_no_headline(html):
    assert extract(html, "https://a.example/news/1").markdown.startswith("# Wall to be rebuilt\n")


def test_a_price_by_the_headline_needs_no_declaration():
    html = f"{MENU}<main><div><h1>Kettle</h1><div class=price>$19.99</div><p>In stock</p></div><div>{STORY}</div>"
    assert extract(html).markdown.startswith("# Kettle\n\n$19.99\n\nIn stock")


def test_each_value_of_a_very_wide_table_keeps_its_name():
    names = "".join(f"<th>Rate of the month {at}" for at in range(90))
    values = "".join(f"<td>v{at}" for at in range(90))
    chunks = extract(f"<table><tr><th>Land{names}<tr><td>Peru{values}</table>").chunks(1000)
    for at in range(90):
        [text] = [chunk.text for chunk in chunks if f" v{at} |" in chunk.text]
        assert f"month {at} |" in text and "Peru" in text and len(text) <= 1000
