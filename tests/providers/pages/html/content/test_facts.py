"""The few words that a person came for: a headline, a price, a post's author and votes, an operation's method."""

import json

import pytest

from pinned_providers import extract

URL = "https://harbour.example/notes/gauge"
SENTENCE = "The tide comes in over the rocks twice a day, and leaves pools in which small animals wait for it. "
PROSE = "".join(f"<p>{n}. {SENTENCE * 2}</p>" for n in range(6))
MENU = "<nav>" + "".join(f"<a href=/{n}/>Section {n}</a> " for n in range(8)) + "</nav>"
HEADLINE = "Keeping the gauge"


@pytest.mark.parametrize("text", [PROSE, SENTENCE], ids=["long", "short"])
@pytest.mark.parametrize(("title", "top", "own"), [
    (HEADLINE, "<header><h1><a href=/>Harbour Notes</a></h1></header>", f"<h1>{HEADLINE}</h1>"),
    (f"{HEADLINE} | Harbour Notes", "<div><h1>Harbour Notes</h1></div>", f"<h2>{HEADLINE}</h2>"),
    (f"Harbour Notes - {HEADLINE}", "<h1 class=site-title>Harbour Notes</h1>", f"<h1>{HEADLINE}</h1>"),
    ("Harbour Notes", "<h1 class=logo>Harbour Notes</h1>", f"<h2>{HEADLINE}</h2>"),
    (HEADLINE, f"<div class=hero><a href=/tag/tides>Tides</a><h1>{HEADLINE}</h1></div>{MENU}", ""),
    (HEADLINE, "", f"<p>Filed on Monday.</p><h1><a href=/notes/gauge>{HEADLINE}</a></h1><h1>{HEADLINE}</h1>"),
    (f"{HEADLINE} · Notes", "", f"<ul><li><div class=title><b>{HEADLINE}</b></div></ul>"),
    ("Harbour Notes", "<header><h1>Harbour Notes</h1></header>", f"<h2 class=entry-title>{HEADLINE}</h2>"),
    ("Gauges | Harbour Notes", f"<div role=heading aria-level=1>{HEADLINE}</div>", ""),
], ids=range(9))  # fmt: skip
def test_the_markdown_opens_with_the_pages_own_headline_once(title, top, own, text):
    page = extract(f"<title>{title}</title>{top}{MENU}<main><article>{own}{text}</article></main>", URL)
    assert page.markdown.startswith(f"# {HEADLINE}\n\n") and page.markdown.count(HEADLINE) == 1
    assert page.title == page.outline[0].text == HEADLINE and "Harbour Notes" not in page.markdown


def test_a_headline_that_is_not_shown_stays_out():
    page = extract(f"<title>{HEADLINE}</title><h1 hidden>{HEADLINE}</h1>{PROSE}", URL)
    assert HEADLINE not in page.markdown and page.title == HEADLINE


def test_a_headline_keeps_its_anchor():
    page = extract(f"<title>{HEADLINE}</title><main><p>{SENTENCE}</p><h1 id=top>{HEADLINE}</h1>{PROSE}</main>", URL)
    assert (page.outline[0].anchor, page.outline[0].offset) == ("top", 0)


def product(offer, price="55.00", availability="InStock"):
    declared = {"@type": "Product", "name": "Brass float", "offers": {"price": price, "availability": availability}}
    others = "".join(f"<li><a href=/p/{n}>Other float {n}</a><span class=price>${n}9.00</span>" for n in range(1, 5))
    html = (
        f"<title>Brass float</title><script type=application/ld+json>{json.dumps(declared)}</script>"
        f"<style>.was{{text-decoration:line-through}}</style><header>Free shipping over $100 {MENU}</header><main>"
        f"<form><h1>Brass float</h1>{offer}<button>Add to cart</button></form><div class=description>{PROSE}</div>"
        "<div><h2>Specifications</h2><table><tr><td>Weight<td>340 g<tr><td>Width<td>9 cm</table></div>"
        f"<div class=related><ul>{others}</ul></div></main>"
    )
    return extract(html, "https://shop.example/products/float").markdown


@pytest.mark.parametrize(("offer", "declared", "expected"), [
    ("<div class=price><span class=was>$80.00</span> <span>$55.00</span></div>", "55.00", ["~~$80.00~~ $55.00"]),
    ("<div><div class=was>1.480,00 €</div><div>1.255,00 €</div></div>", 1255, ["~~1.480,00 €~~", "\n1.255,00 €"]),
    ("<p>1 255 kr</p><p>Auf Lager</p>", "1255", ["1 255 kr", "Auf Lager"]),
    ("<p>¥5,500</p><p>在庫あり</p>", 5500, ["¥5,500", "在庫あり"]),
])  # fmt: skip
def test_a_product_keeps_its_facts(offer, declared, expected):
    markdown = product(offer, declared)
    assert markdown.startswith("# Brass float\n")
    assert [each for each in (*expected, "| Weight | 340 g |") if each not in markdown] == []


def test_what_is_only_declared_stays_out():
    assert "55" not in product("<p hidden>$55.00</p>")


def answer(name, votes, marks=""):
    return (
        f"<div class='answer {marks}'><div class=post-layout><div class=votecell><button>Up</button>"
        f"<div class=vote-count>{votes}</div></div><div class=prose><p>{name} says: {SENTENCE * 3}</p></div>"
        "<div class=signatures><div class=signature><div>edited <span class=date>3 May 2021</span></div>"
        "<div><a href=/users/9/limpet>limpet</a></div></div>"
        "<div class=signature><div>answered <span class=date>2 May 2020</span></div>"
        f"<div><a href=/users/1/{name}>{name}</a><span class=reputation-score>4,021</span></div></div></div></div></div>"
    )


def test_each_answer_is_apart_with_its_author_date_votes_and_whether_it_was_accepted():
    answers = answer("crab", 154, "accepted-answer") + answer("eel", 1) + answer("goby", -2)
    declared = '<script type=application/ld+json>{"@type": "QAPage"}</script>'
    markdown = extract(
        f"<title>Why tides?</title>{declared}{MENU}<h1>Why tides?</h1><div>{answers}</div>", URL
    ).markdown
    posts = markdown.removeprefix("# Why tides?\n\n").split("\n\n---\n\n")
    assert [post.partition(" says")[0] for post in posts] == [
        "**crab** · 2 May 2020 · 154 votes · accepted answer\n\ncrab",
        "**eel** · 2 May 2020 · 1 vote\n\neel",
        "**goby** · 2 May 2020 · -2 votes\n\ngoby",
    ]


@pytest.mark.parametrize("text", [PROSE, ""], ids=["long", "short"])
def test_an_api_reference_keeps_each_method_beside_its_path(text):
    operations = "".join(
        f"<div class=op><button><span>{method}</span><span><a href=#{method}>/gauges</a></span></button></div>"
        for method in ("GET", "DELETE")
    )
    markdown = extract(f"{MENU}<main><h1>Gauges</h1>{text}{operations}</main>", URL, links=False).markdown
    assert markdown.endswith("GET /gauges\n\nDELETE /gauges")


def test_an_author_in_a_list_of_which_nothing_else_is_kept_still_has_a_byline():
    names = ("ann", "bob", "cyd", "dee")
    posts = "".join(f"<ul><li><a href=/users/{name}>{name}</a></ul><p>{SENTENCE * 2}{name}.</p>" for name in names)
    head = '<script type=application/ld+json>{"@type": "DiscussionForumPosting"}</script>'
    markdown = extract(f"{head}<h1>{HEADLINE}</h1>{posts}", URL).markdown
    assert all(f"**{name}**\n\n{SENTENCE}" in markdown for name in names)


def test_an_index_with_links_to_a_page_named_profile_is_no_discussion():
    names = ("profile", "pstats", "print", "profile", "pow", "profile", "pop") * 9
    items = "".join(f"<li><a href=/{name}.html#f{n}>{name}_{n}() in a module</a>" for n, name in enumerate(names))
    markdown = extract(f"<h1>Index</h1><ul>{items}</ul>", URL).markdown
    assert markdown.count("\n- [") == len(names)


def test_a_question_of_another_look_than_its_answers_has_its_byline_once():
    def byline(name, day):
        return f"<div class=meta>by <a class=author href=/u/{name}>{name}</a> <time>{day} May</time></div>"

    answers = "".join(f"<div class=answer>{byline(f'user{n}', 3)}<p>{n}. {SENTENCE}</p></div>" for n in range(4))
    question = f"<div class=question><h1>{HEADLINE}</h1>{byline('olga', 2)}<div>{PROSE}</div></div>"
    text = extract(f"<title>{HEADLINE}</title><main>{question}<div>{answers}</div></main>", URL).markdown
    assert (
        text.startswith(f"# {HEADLINE}\n\n**olga** · 2 May\n\n0")
        and text.count("**user1**") == text.count("user1") == 1
    )


def test_a_thread_that_is_laid_out_in_tables_keeps_its_title_and_its_question():
    def post(n):
        links = f"<a href='user?id=u{n}'>user{n}</a> <span class=age><a href=i{n}>{n} hours ago</a></span> | <a href=#>next</a>"
        return f"<tr class=comtr><td><div>{links}</div><div class=comment>{n}. {SENTENCE}</div>"

    top = f"<tr><td class=title><a href=i>{HEADLINE}</a><tr><td>9 points by <a class=user href=/u/op>olga</a><tr><td><div>What would you do?</div>"
    html = f"<title>{HEADLINE} | Notes</title><table>{top}</table><table>{''.join(map(post, range(2, 9)))}</table>"
    text = extract(html, URL).markdown
    assert text.startswith(f"# {HEADLINE}\n\n") and "What would you do?" in text and text.count("user3") == 1


@pytest.mark.parametrize("url", [URL, None])
def test_the_entries_of_a_live_blog_all_keep_their_times_or_none_does(url):
    entries = "".join(
        f"<article class=block><header><a href=#b{n}><time>1{n}.00 GMT</time></a><h2>Update {n}</h2></header>"
        f"<p>{n}. {SENTENCE * 2}</p></article>"
        for n in range(6)
    )
    assert extract(f"{MENU}<main><h1>{HEADLINE}</h1><div>{entries}</div></main>", url).markdown.count("GMT") in (0, 6)


@pytest.mark.parametrize(("inside", "after", "is_kept"), [
    ("<div><span>Publicidad</span></div>", "", False),
    ("<div><p>Publicidad: para ver este vídeo debes aceptar las cookies.</p><button>Aceptar</button></div>", "", False),
    ("", f"<article><h1>Publicidad</h1>{PROSE}</article>", False),
    (f"<div><h3><button>Publicidad and privacy?</button></h3><p>We set no cookies. {SENTENCE}</p></div>", "", True),
    ("<aside class=factbox><h3>Publicidad</h3><ul><li>Length: 400 m<li>Built: 1820</ul></aside>", "", True),
], ids=range(5))  # fmt: skip
def test_what_only_stands_among_an_articles_paragraphs_is_left_out(inside, after, is_kept):
    article = f"<article><h1>{HEADLINE}</h1>{PROSE}{inside}{PROSE.replace('tide', 'sea')}</article>"
    text = extract(f"<title>{HEADLINE}</title>{MENU}<main>{article}{after}</main>", URL).markdown
    assert ("Publicidad" in text) == is_kept and text.count("small animals") == 24 + inside.count(SENTENCE)
