"""What no person can see is left out and counted. What a click or a scroll shows stays."""

import json

import pytest

from pinned_providers import extract
from pinned_providers.pages.html.visibility.css import budget

URL = "https://a.example/page"
PROSE = "".join(
    f"<p>Paragraph {n} tells, at some length, how the tide comes in over the rocks each day.</p>" for n in range(9)
)
OUTSIDE = "<link rel=stylesheet href=a.css>"

HIDING = [
    "position:absolute;left:-100px;top:-100px", "position:fixed;bottom:-200px", "position:absolute;left:100vw", "opacity:0;transition:all 0s",
    "display:none", "DISPLAY : NONE !important;display:block", "display:/**/none", r"d\69splay:n\6f ne", "display:none;display:bogus",
    "display:none;x:(;display:block;)", "visibility:hidden", "visibility:collapse",
    "font-size:0", "font-size:1px", "font-size:.05em", "font-size:5%", "font-size:0.1rem", "font:0/0 a", "font:bold 1px serif",
    "font-size:calc(16px - 1em)", "zoom:.01",

    "position:absolute;left:-9999px", "position:absolute;top:-999em", "position:fixed;right:-200vw",
    "position:absolute;left:-100%", "position:fixed;top:100vh", "position:relative;inset:0 auto auto -300cm", "display:block;margin-left:-9999px",
    "float:left;margin:0 0 0 -9999px",
    "position:absolute;clip:rect(0,0,0,0)", "position:absolute;clip:rect(1px 1px 1px 1px)", "clip-path:inset(50%)", "clip-path:inset(0 0 100% 0)",
    "clip-path:circle(0 at 50% 50%)", "clip-path:polygon(0 0,0 0,0 0)", "opacity:0", "opacity:2%", "filter:opacity(0)", "opacity:0;transition:color 1s",
    "color:transparent", "color:rgba(0,0,0,.02)", "color:#0000", "-webkit-text-fill-color:transparent", "color:#fff", "color:#fefefe",
    "color:hsl(0 0% 100%)", "color:oklch(1 0 0)", "color:lab(100 0 0)", "color:color-mix(in srgb,white 99%,black)", "color:Canvas",
    "background:#000", "color:red;background:#f00", "color:teal;background-color:currentColor", "color:#777;background:#787878",
    "color:blue;background:linear-gradient(blue,blue)", "color:#fff;text-shadow:0 0 1px #fff",
    "--a:none;display:var(--a)", "opacity:var(--missing,0)", "--a:0px;--b:var(--a);font-size:calc(var(--b) * 2)",
]  # fmt: skip
# These do nothing to an element that flows within a line.
HIDING_A_BOX = [
    "content-visibility:hidden", "transform:scale(0)", "transform:scaleY(0)", "scale:0", "transform:matrix(0,0,0,0,0,0)",
    "transform:rotateX(90deg)", "height:0;overflow:hidden", "max-height:0;overflow:hidden", "width:1px;height:1px;overflow:hidden", "line-height:0;overflow:hidden",
    "text-indent:-9999px", "text-indent:100%;overflow:hidden", "transform:translateX(-9999px)", "translate:-200vw",
]  # fmt: skip
HARMLESS = [
    "display:none;display:inline", "display:nonesuch", "x:'display:none'", "opacity:.6", "font-size:9px", "font-size:-1px", "height:0",
    "line-height:0", "line-height:1;overflow:hidden", "left:-9999px", "position:relative;left:-20px", "margin:0 -9999px;padding:0 9999px",
    "position:absolute;left:50%;transform:translate(-50%,-50%)", "text-indent:-2em", "clip-path:inset(10%)", "clip-path:polygon(0 0,100% 0,0 100%)",
    "color:#fff;background:#000", "color:#999", "color:#fff;background:url(a.png)", "color:#fff;text-shadow:0 0 2px #000", "zoom:0",
    "color:transparent;background:linear-gradient(red,blue);-webkit-background-clip:text", "color:transparent;-webkit-text-stroke:1px red",
    "height:0;min-height:2em;overflow:hidden", "height:0;padding-bottom:56%;overflow:hidden", "--a:var(--a);display:var(--a)", "color:color()",
]  # fmt: skip
HIDING_SHEETS = [
    "span:where(:not(.y)):is(.x){display:none}", ".x:is(body span){display:none}", "[class=x]{display:none}", ":root .x{display:none}",
    "#i{display:none}.x{display:inline}", ".x{display:none!important}#i{display:inline}", ".x{display:inline}.x{display:none}",
    "body .x{opacity:0}", "*>.x:not(.y,.z){display:none}", ":is(.y,.x){display:none}", ":where(.x){display:none}", "[data-k='A b' i]{display:none}",
    "[data-k^=a]{display:none}", ":has(>.x) .x{display:none}", ".x:nth-last-of-type(1){display:none}", r".\78{display:none}", ".y,.x{display:none}",
    "@media screen and (min-width:800px){.x{display:none}}", "@media not print{.x{display:none}}", "@media (600px<=width<=2000px){.x{display:none}}",
    ".x{display:none}@media print{.x{display:inline}}", "@supports (display:grid){.x{display:none}}", "@layer a{.x{display:none}}",
    ".x{display:none}@layer a{#i{display:inline}}", "@layer b,a;@layer a{.x{display:none}}@layer b{#i{display:inline}}",
    "@layer a{.x{display:none!important}}.x{display:inline!important}", "body{color:#111;.x{display:none}}", ".x{@media screen{display:none}}",
    ".x{&#i{display:none}}", ":root{--c:#fff}.x{color:var(--c)}", ".y{content:'}'}/* { */.x{display:none}", ".y{background:url(a{b)}.x{display:none}",
    "@import 'font.css';<!-- .x{display:none} -->", ".x{display:none", ".x{display:none}.x,:bogus{display:inline}", ".x{display:none};.x{display:inline}",
    ".x{display:none}.x:hover{display:inline}", ".x{display:none}.active{display:block}", ".x{color:#fff}.x::after{color:#000}",
    "html{font-size:1px}body,pre{font-size:16px}.x{font-size:1rem}",
]  # fmt: skip
HARMLESS_SHEETS = [
    ".x{display:none}#i{display:inline}", "#i{display:inline}.x{display:none}", ".x::before{display:none}", ".x:after{opacity:0}", ".x:hover{opacity:0}",
    "@media print{.x{display:none}}", "@media (max-width:600px){.x{display:none}}", "@media (prefers-color-scheme:dark){.x{color:#fff}}",
    ".x{display:none}@media (min-width:48em){.x{display:inline}}", "@supports not (display:grid){.x{display:none}}", "/* .x{display:none} */",
    "@keyframes k{.x{opacity:0}}", ".y .x{display:none}", ".x:not(#i){display:none}", ".X{display:none}", ".y{content:'} .x{display:none}'}",
    ":where(#i){display:none}span{display:inline}", "}}{{ ((( [[[ @ \\", ".x:nth-child(){display:none}",
]  # fmt: skip
SPANS = [f'<span style="{style}">@</span>' for style in HIDING] + [
    *(f'<span style="display:inline-block;{style}">@</span>' for style in HIDING_A_BOX),
    *(f"<style>{css}</style><span class=x id=i data-k='a b'>@</span>" for css in HIDING_SHEETS if not css.startswith("html")),
    "<span hidden>@</span>", "<span class=hidden>@</span>", "<span class=sr-only>@</span>", "<span class='d-none d-print-block'>@</span>",
    "<font color=white>@</font>", "<font color=FFFFFF>@</font>", "<noembed>@</noembed>", "<span style='visibility:hidden'><b>@</b></span>",
    "<span style='opacity:.2'><span style='opacity:.2'>@</span></span>", "<span style='font-size:30%'><span style='font-size:.3em'>@</span></span>",
    "<span style='font-size:.7em'>" * 7 + "@" + "</span>" * 7, "<span style='background:#123'><span style='color:#123'>@</span></span>",
    "<span style='color:#ddd'><span style='background:#ddd'>@</span></span>",
]  # fmt: skip
VISIBLE_SPANS = [f'<span style="{style}">@</span>' for style in HARMLESS + HIDING_A_BOX] + [
    *(f"<style>{css}</style><span class=x id=i>@</span>" for css in HARMLESS_SHEETS),
    "<span style='visibility:hidden'><span style='visibility:visible'>@</span></span>", "<span class='hidden md:inline'>@</span>",
    "<span style='font-size:0'><span style='font-size:1rem'>@</span></span>", "<span class=hidden style='display:inline'>@</span>",
    "<style media=print>.x{display:none}</style><span class=x>@</span>", "<noscript><style>.x{display:none}</style></noscript><span class=x>@</span>",
    "<template><style>.x{display:none}</style></template><span class=x>@</span>", f"{OUTSIDE}<span style='font-size:0'><span class=y>@</span></span>",
]  # fmt: skip
BLOCKS = [
    f"{OUTSIDE}<pre class=a>ls<span style='color:#fff'>@</span></pre>", "<iframe src=/SECRET hidden></iframe><iframe src=/SECRET width=0></iframe><p hidden>@</p>",
    "<dialog>@</dialog>", "<div hidden><pre>@</pre></div>", "<div class='content table' hidden>@</div>", "<table bgcolor=black><tr><td>@</table>",
    "<div hidden id=a><a href=#a>@</a></div>", "<a href=#a hidden></a><div hidden id=a>@</div>", "<button>Copy</button><div hidden>@</div>",
    "<div role=tabpanel hidden><p>Open.</p><p hidden>@</p></div>", "<details><summary>Why?</summary><p style='opacity:0'>@</p></details>",
    "<pre>ls<span class=tab role=tabpanel hidden>@</span></pre>", "<h2>Low<span hidden>@</span></h2>", "<p><a href=/a>Low<i hidden>@</i></a>",
    "<table><tr><th>A<th>B<tr><td>a<td><span class=sr-only>@</span></table>", "<p>Low <span hidden><math><mi>@</mi></math></span>",
    "<div><template shadowrootmode=open><p>Low.</p></template><p>@</p></div>", f"{OUTSIDE}<p style='color:#fff;background:#fff'>@</p>",
    "<div class=tabs><div role=tablist><a role=tab href=#a>A<i hidden>@</i></a></div><div id=a>Low.</div></div>",
    f"<style>{HIDING_SHEETS[-1]}</style><p class=x>@</p>",
]  # fmt: skip
VISIBLE_BLOCKS = [
    f"{OUTSIDE}<p style='color:#fff;background:var(--brand)'>@</p>", "<div style='position:relative'><p style='position:absolute;top:-60px'>@</p></div>",
    "<style>.a::before{content:'';position:absolute;inset:0;background:#000}</style><div class=a><h2 style='color:#fff'>@</h2></div>",
    "<p style='all:unset;line-height:0'>@</p>",
    "<style>tide-card{visibility:hidden}</style><tide-card>@</tide-card>", f"{OUTSIDE}<div class=a style='opacity:0'><h2>@</h2></div>",
    "<div style='display:flex'><p style='flex:1;width:1px;overflow:hidden'>@</p></div>",
    "<div style='max-height:0;overflow:hidden;transition:max-height .2s'>@</div>",
    "<details><summary>Why?</summary><p>@</p></details>", "<div hidden=until-found>@</div>", "<dialog open>@</dialog>", "<div hidden id=S:1>@</div>",
    "<button aria-controls=a>A</button><hr><div hidden id=a>@</div>", "<p><a href=#a>A</a></p><div hidden id=a>@</div>",
    "<p data-target='#a'>A</p><div hidden id=a>@</div>", "<p onclick=\"open('a')\">A</p><hr><div hidden id=a>@</div>", "<div role=tabpanel hidden>@</div>",
    "<div class=tab-pane style='display:none'>@</div>", "<h3><button aria-expanded=false>Q</button></h3><div style='max-height:0;overflow:hidden'>@</div>",
    "<div class=faq><h3>Q</h3><div hidden>@</div></div>", "<p>A <span hidden>@</span></p><button>Read more</button>",
    "<ul class=carousel><li>A<li style='display:none'>@</ul>", "<div class=slick-track style='transform:translateX(-2400px)'>@</div>",
    "<style>.b{display:none}.a.open .b{display:block}</style><div class=a><p class=b>@</p></div>",
    "<style>.b{display:none}input:checked~.b{display:block}</style><div><input type=checkbox><p class=b>@</p></div>",
    "<style>.b{opacity:0}.b.is-visible{opacity:1}</style><p class=b>@</p>", f"{OUTSIDE}<p style='opacity:0;animation:in 1s forwards'>@</p>",
    "<p style='opacity:0;transition:opacity .3s'>@</p>", "<p style='opacity:0;transform:translateY(20px)'>@</p>", "<p style='opacity:0' data-aos=up>@</p>",
    "<div><template shadowrootmode=open><style>b{display:none}</style><slot></slot></template><b>@</b></div>",
    "<style>html{visibility:hidden}body{opacity:0}</style><p>@</p>", "<div><img src=a.jpg><h2 style='color:#fff;position:absolute'>@</h2></div>",
    f"{OUTSIDE}<div class=hero><h2 style='color:#fff'>@</h2></div>", f"{OUTSIDE}<p class=night style='background:#000'>@</p>",
    "<table><tr><th>A<th>B<tr><td>a<td><svg></svg><span class=sr-only>@</span></table>",
]  # fmt: skip


def settings(html, inline):
    html = html.replace(">@<", ">SECRET<")
    text = f"<p>High {html} water.</p>" if inline else f"<p>High water.</p>{html}"
    pages = [
        extract(f"<!doctype html>{text}", URL, whole_page=True),
        extract(f"<!doctype html><article><h1>Tides</h1>{PROSE}{text}{PROSE}</article>", URL, whole_page=not inline),
    ]
    return pages + [extract(f"<!doctype html><pre>ls {html} -l</pre>", URL)] * inline


@pytest.mark.parametrize("html", SPANS + BLOCKS)
def test_hidden_text_is_left_out_and_counted(html):
    for page in settings(html, html in SPANS):
        assert "SECRET" not in json.dumps(page.to_dict()) and page.hidden == 6 and page.markdown


@pytest.mark.parametrize("html", VISIBLE_SPANS + VISIBLE_BLOCKS)
def test_what_can_be_seen_stays(html):
    for page in settings(html, html in VISIBLE_SPANS):
        assert "SECRET" in page.markdown and page.hidden == 0


def test_with_an_outside_sheet_a_colour_hides_only_a_minority():
    assert extract(f"{OUTSIDE}<div class=a>{PROSE}<p style='color:#fff'>SECRET</p></div>").hidden == 6
    assert extract(f"{OUTSIDE}<div style='color:#fff'>{PROSE}</div><p>Low.</p>").hidden == 0


@pytest.mark.parametrize(
    "wrapper", ["div hidden", "div style='opacity:0'", "template", "noscript", "div style='color:#fff'"]
)
def test_selecting_shows_nothing_hidden(wrapper):
    assert extract(f"<p>Low.</p><{wrapper}><p>SECRET</p>", select="p").markdown == "Low."


@pytest.mark.parametrize("wrapper", ["div hidden", "noscript"])
def test_length_alone_shows_nothing(wrapper):
    assert extract(f"<h1>Tides</h1><p>Low.</p><{wrapper}><h1>Other</h1>{PROSE}").markdown == "# Tides\n\nLow."
    assert extract(f"<nav><a href=/>Home</a></nav><p>Loading…</p><{wrapper}>{PROSE}").markdown.count("Paragraph") == 9


@pytest.mark.parametrize("style", ["display:none", "visibility:hidden", "opacity:0"])
def test_a_hidden_picture_says_nothing(style):
    picture = f"<img style='{style}' src=a.png alt=SECRET>"
    page = extract(f"<p>Low {picture}</p><table><tr><th>A<th>B<tr><td>a<td>{picture}</table>", URL, images=True)
    assert "SECRET" not in page.markdown


def test_a_hidden_heading_or_byline_is_no_metadata():
    page = extract(f"<h1 style='font-size:0'>Secret Title</h1><p class=author style='opacity:0'>Ann Secret</p>{PROSE}")
    assert (page.title, page.metadata.author, page.outline) == (None, None, ())


@pytest.mark.parametrize(("style", "markdown"), [("", "a $x$ b"), ("display:none", "a b")])
def test_a_formula_is_read_from_its_clipped_twin(style, markdown):
    twin = "<span style='position:absolute;clip:rect(1px,1px,1px,1px)'><math><mi>x</mi></math></span><span>x</span>"
    page = extract(f"<p>a <span class=katex style='{style}'>{twin}</span> b")
    assert (page.markdown, bool(page.hidden)) == (markdown, bool(style))


def test_scripts_and_styles_are_not_counted():
    assert (
        extract("<p>Low.</p><div hidden><script>a()</script><style>a{}</style><svg><title>a</title></svg></div>").hidden
        == 0
    )


@pytest.mark.parametrize(
    "css",
    [
        ".x{--a0:none;" + "".join(f"--a{n + 1}:var(--a{n}) var(--a{n});" for n in range(30)) + "display:var(--a30)}",
        ":is(" * 500 + ".x" + ")" * 500 + "{display:none}", ".x{opacity:" + "calc(" * 2000 + "0" + ")" * 2000 + "}",
        "@media screen{" * 5000 + ".x{display:none}", "body{" + "&,&{" * 50 + ".x{display:none}",
    ],
    ids=range(5),
)  # fmt: skip
def test_a_style_that_is_too_complex_hides(css):
    page = extract(f"<style>{css}</style><p>Low.</p><p class=x>SECRET</p>")
    assert page.markdown == "Low." or (page.markdown == "" and page.truncated)


def test_past_the_budget_candidates_count_as_hidden(monkeypatch):
    monkeypatch.setattr(budget, "MAX_STEPS", 0)
    monkeypatch.setattr(budget, "STEPS_PER_ELEMENT", 0)
    assert extract("<style>body .x{display:none}</style><p>Low.</p><p class=x>SECRET</p>").markdown == "Low."


@pytest.mark.parametrize("drop", ["style", ".ad"])
def test_dropping_a_sheet_does_not_show_what_it_hides(drop):
    html = "<p>Seen.</p><div class=ad><style>.x { display: none }</style></div><p class=x>Unseen."
    assert extract(html, drop=drop).markdown == "Seen."


@pytest.mark.parametrize(
    "css",
    [
        ",".join([".a p"] * 300) + "{display:none}",
        "@keyframes k{" + "to{color:red}" * 300 + "50%{opacity:0}}p{animation:k 1s}",
    ],
    ids=["a long list", "many frames"],
)
def test_all_work_on_styles_counts_against_the_budget(monkeypatch, css):
    monkeypatch.setattr(budget, "MAX_STEPS", 0)
    monkeypatch.setattr(budget, "STEPS_PER_ELEMENT", 20)
    assert extract(f"<style>{css}</style>" + "<div class=a><p>Low.</div>" * 100).truncated
