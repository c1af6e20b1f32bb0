"""What is kept of whole pages: manuals, long lists, articles with their trimmings, and discussions."""

import random

import pytest

from pinned_providers import extract
from pinned_providers.pages.html.visibility.css import budget
from pinned_providers.testing import reply
from tests.support.helpers import CROWDED_PAGE

URL = "https://a.example/dir/page"
MENU = "<nav>" + "".join(f"<a href=/{n}>Section {n}</a> " for n in range(8)) + "</nav>"
FOOT = "<footer>Copyright 2026</footer>"
SENTENCES = {
    "en": "The tide comes in over the rocks twice a day, and leaves pools in which small animals wait for it.",
    "de": "Die Flut steigt zweimal am Tag über die Felsen, und sie lässt Tümpel zurück, in denen kleine Tiere warten.",
    "ja": "潮は一日に二度、岩の上に満ちてきて、小さな生き物が待つ潮だまりを残して、また沖へと引いていく。",
}


def prose(count, language="en", start=0):
    return "".join(f"<p>{n}. {SENTENCES[language] * 2}</p>" for n in range(start, start + count))


@pytest.mark.parametrize("count", [20, 400, 2000])
@pytest.mark.parametrize(
    "entry",
    [
        "<h2>1.{n}.0 (2020-01-02)</h2><ul><li>{text} (<a href=/pr/{n}>#{n}</a>) e{n}e</ul>",
        "<section class=item><h3><code>set_{n}(x)</code></h3><div class=about>{text} e{n}e</div></section>",
        "<dl><dt>Option {n}<dd>{text} e{n}e</dl>",
        "<div class=entry><span class=date>2 May</span> <span>{text} e{n}e</span></div>",
    ],
    ids=["changes", "functions", "options", "log"],
)
def test_like_siblings_share_one_fate(entry, count):
    things = ["the cookie jar", "share buttons", "the login form", "comments", "related posts", "a crash on start"]
    draw = random.Random(count).choice
    entries = "".join(entry.format(n=n, text=f"{draw(['Fix', 'Add', 'Remove'])} {draw(things)}") for n in range(count))
    page = extract(f"<title>Changes</title>{MENU}<main><article><h1>Changes</h1>{entries}</article></main>{FOOT}", URL)
    assert [n for n in range(count) if f"e{n}e" not in page.markdown] == [] and "Section 1" not in page.markdown


@pytest.mark.parametrize(
    "code", ["<pre>make</pre>", "<div class='widget share-code'><div class=toolbar></div><pre class=x>make</pre></div>"]
)
def test_code_between_kept_paragraphs_is_kept(code):
    parts = f"<div class=text>{prose(4)}</div>{code}<div class=text>{prose(4, start=4)}</div>"
    assert "```\nmake\n```" in extract(f"{MENU}<div><h1>Tides</h1>{parts}</div>{FOOT}", URL).markdown


@pytest.mark.parametrize("name", ["sidebar", "layout-sidebar-right", "page with-menu nav-open", "social-wrap"])
@pytest.mark.parametrize("tag", ["div", "article"])
def test_a_wrapper_named_like_a_margin_does_not_cost_the_page(name, tag):
    beside = f"<div class=about>{'We are a small club of people who like the shore. ' * 9}</div>"
    html = f"{MENU}<div class='{name}'><{tag}><h1>Tides</h1>{prose(7)}</{tag}></div>{beside}{FOOT}"
    assert extract(html, URL).markdown.count("The tide") == 14


TRIMMINGS = {
    "en": ("Read also:", "Share this", "We use cookies. By going on you consent to our privacy policy.", "About the author"),
    "de": ("Lesen Sie auch:", "Artikel teilen", "Wir nutzen Cookies. Mehr dazu in der Datenschutzerklärung.", "Über den Autor"),
    "ja": ("関連：", "シェア", "当サイトはクッキーを使用します。プライバシーポリシーをご覧ください。", "著者について"),
}  # fmt: skip


@pytest.mark.parametrize("language", TRIMMINGS)
def test_an_article_loses_its_trimmings(language):
    also, share, consent, about = TRIMMINGS[language]
    sentence = SENTENCES[language]
    teasers = "".join(
        f"<div class=teaser><h3><a href=/{n}>X{n} {sentence[:25]}</a></h3><p>X {sentence}</div>" for n in range(3)
    )
    html = (
        f"<meta property=og:type content=article>{MENU}<article><h1>{sentence[:20]}</h1><div class=entry-content>"
        f"{prose(5, language)}<p><b>{also}</b> <a href=/x>X {sentence[:40]}</a></p>{prose(5, language, 5)}"
        f"<div class=share-bar><h4>{share}</h4><a href=//s.example/share>X</a></div>"
        f"<div class=author-bio><h4>{about}</h4><p>X {sentence * 2}</div></div></article>"
        f"<div class=more>{teasers}</div><div><p>{consent}</p></div>{FOOT}"
    )  # fmt: skip
    markdown = extract(html, URL).markdown
    assert markdown.count(sentence) == 20 and not any(text in markdown for text in ("X", *TRIMMINGS[language]))


@pytest.mark.parametrize("language", SENTENCES)
@pytest.mark.parametrize(
    "remarks",
    ["<div id=comments><ol>{}</ol></div>", "<section class=css-1><h2>Comments</h2><ol>{}</ol></section>"],
    ids=["named", "headed"],
)
def test_comments_go_however_many_they_are(language, remarks):
    comments = "".join(f"<li><div><p>X{n} {SENTENCES[language] * 2}</div>" for n in range(25))
    article = f"<article><h1>Tides</h1>{prose(5, language)}</article>"
    markdown = extract(f"<meta property=og:type content=article>{MENU}{article}{remarks.format(comments)}").markdown
    assert "X" not in markdown and markdown.count(SENTENCES[language]) == 10


def test_styles_that_cost_too_much_make_the_page_a_part(monkeypatch):
    monkeypatch.setattr(budget, "MAX_STEPS", 0)
    monkeypatch.setattr(budget, "STEPS_PER_ELEMENT", 0)
    page = extract("<style>div:has(~ div .z) { display: none }</style><i class=z></i>" + "<div><p>Seen.</div>" * 600)
    assert page.truncated and page.hidden > 0


SAID = [
    SENTENCES["en"] * 3,
    "Thanks!",
    SENTENCES["en"] * 2,
    "+1",
    "Same here.",
    SENTENCES["en"] * 4,
    "No.",
    "Fixed, ta",
]
NAMES = "anemone barnacle crab dogwhelk eel flounder goby hermit".split()


@pytest.mark.parametrize(
    "post",
    [
        "<div class=post><div class=author><a href=/u/{name}>{name}</a></div><div class=body><p>{text}</div><div class=actions><a href=/r>Reply</a></div></div>",
        "<article class=message><aside class=user-card><h4 class=username>{name}</h4><dl><dt>Joined<dd>2020</dl></aside><div class=main><time>2 May</time><div class=text>{text}</div></div></article>",
        "<div class=comment><div class=head><b>{name}</b> wrote</div><div class=text>{text}</div></div>",
        "<table class=row><tr><td class=poster><a href=/member.php?{name}>{name}</a><td class=said><div>{text}</div></table>",
        "<div class=answer><div class=prose><p>{text}</div><div class=signed><a href=/users/{name}>{name}</a></div></div>",
        "<div class=post-layout><div class=prose><p>{text}</div><div class=post-signature><div class=user-time>2 May</div><div class=user-details><a href=/users/{name}>{name}</a></div></div></div>",
        "<x-comment><div><a href=/user/{name}>{name}</a> <time>2h</time></div><div class=md><p>{text}</div></x-comment>",
    ],
    ids=range(7),
)  # fmt: skip
def test_a_discussion_is_its_posts_each_with_its_author(post):
    posts = "".join(post.format(name=name, text=text) for name, text in zip(NAMES, SAID, strict=True))
    markdown = extract(f"<title>Tides</title>{MENU}<h1>Tides</h1><div>{posts}</div>{FOOT}", URL, links=False).markdown
    assert [each for each in (*NAMES, *SAID) if each not in markdown] == [] and "Section 1" not in markdown


def test_remarks_on_a_post_stay():
    post = (
        "<div class=answer><div class=prose><p>{text}</div><div class=signed><a href=/users/{name}>{name}</a></div>"
        "<ul class=comments><li class=comment>I agree with {name}. <a href=/users/limpet>limpet</a></ul></div>"
    )
    posts = "".join(post.format(name=name, text=SENTENCES["en"] * 3) for name in NAMES)
    markdown = extract(f"{MENU}<h1>Tides</h1><div>{posts}</div>{FOOT}", URL, links=False).markdown
    posts = markdown.removeprefix("# Tides\n\n").split("\n\n---\n\n")
    assert posts == [f"**{name}**\n\n{SENTENCES['en'] * 3}\n\n- I agree with {name}. limpet" for name in NAMES]


ARTICLE = CROWDED_PAGE.partition("<aside>")[0]


def test_omitted_counts_the_visible_text_that_was_left_out():
    html = f"<nav>Home</nav>{ARTICLE}<footer>The end</footer>"
    assert (extract(html).omitted, extract(html, whole_page=True).omitted) == (len("HomeThe end"), 0)
    assert extract(html, select="article, nav").omitted == len("The end")


@pytest.mark.parametrize("tool", ["read_page", "fetch"])
def test_the_tools_report_much_omitted_text_and_count_what_is_hidden(session, net, tool):
    net.serve(URL, reply(CROWDED_PAGE)).serve(URL + "2", reply(MENU + ARTICLE))
    much, little = (session(ignore_robots=True).run(tool, {"url": url}).output for url in (URL, URL + "2"))
    assert much["omitted"] == extract(CROWDED_PAGE).omitted > 1000 and "omitted" not in little
    assert much["hidden"] == len("Unseen words") and "Unseen" not in str(much)


def test_read_page_takes_whole_page(session, net):
    net.serve(URL, reply(CROWDED_PAGE))
    output = session().run("read_page", {"url": URL, "whole_page": True}).output
    assert "number 39" in output["text"] and "omitted" not in output and "Unseen" not in output["text"]


def test_every_other_way_to_a_page_leaves_hidden_text_out(session, net):
    web = session(network=net.serve(URL, reply(CROWDED_PAGE)), ignore_robots=True)
    items = [*web.read_many([URL]), *web.crawl(URL, max_pages=1)]
    pages = [page.to_dict() for page in (web.read(URL), *(item.page for item in items if item.page))]
    pages.append(web.run("web.extract", {"url": URL}).output["derived"])
    assert [(page["hidden"], page["omitted"] > 1000) for page in pages] == [(12, True)] * 4
    assert "Unseen" not in str(pages) + web.run("web.fetch", {"url": URL}).output["derived"]["text"]


def test_a_title_that_is_mostly_links_is_no_banner():
    html = "<header><h1><a href=/>Docs</a></h1></header><header><h1><a href=/tide>Tide.Gauge</a>.read</h1></header><p>Reads."
    assert extract(html, URL, links=False).markdown == "# Tide.Gauge.read\n\nReads."
