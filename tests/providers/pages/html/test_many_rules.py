"""Large sheets of ordinary kinds are worked out in full, within the budget."""

import pytest

from pinned_providers import extract
from pinned_providers.pages.html.visibility.css import budget

COUNT = 400
SHADOW = "<x-y><template shadowrootmode=open><style>b{display:none}</style><b>unseen</b><p>word{n}</p></template></x-y>"
TAB = "<input type=radio id=r{n} name=t><label for=r{n}></label>"
KINDS = {
    "a shared class": (
        ".card.c{n} b{display:none} .card.c{n}{opacity:1}",
        "<div class='card c{n}'><p>word{n}<b>unseen</b></div>",
    ),
    "data": ("[data-k='k{n}']{display:none}", "<p>word{n}<b data-k=k{n}>unseen</b>"),
    "variables": ("", "<p style='--v{n}:none'>word{n}<b style='--c:var(--v{n});display:var(--c)'>unseen</b>"),
    "shadow trees": ("", SHADOW),
    "repeated sheets": ("", "<style>b{display:none}p{color:#111}</style><p>word{n}<b>unseen</b>"),
}


def each_of(template):
    return "".join(template.replace("{n}", str(n)) for n in range(COUNT))


@pytest.mark.parametrize("kind", KINDS)
def test_the_work_grows_in_step_with_the_page(monkeypatch, kind):
    monkeypatch.setattr(budget, "MAX_STEPS", 0)  # so only the steps for each element are left
    monkeypatch.setattr(budget, "STEPS_PER_ELEMENT", 40)
    css, html = map(each_of, KINDS[kind])
    page = extract(f"<style>{css}</style>{html}", whole_page=True)
    assert page.markdown.split() == each_of("word{n} ").split() and not page.truncated


def test_many_tabs_made_with_css_alone_are_all_kept():
    css = "p{display:none}" + each_of("#r{n}:checked~.c{n} p{display:block}")
    page = extract(f"<style>{css}</style>{each_of(TAB)}{each_of('<div class=c{n}><p>word{n}</div>')}", whole_page=True)
    assert page.markdown.split() == each_of("word{n} ").split() and not page.truncated


def test_rules_that_were_too_costly_to_match_leave_the_other_elements_alone(monkeypatch):
    monkeypatch.setattr(budget, "MAX_STEPS", 0)
    css = each_of(".c{n}:nth-child(2n) b, .c{n}:nth-child(odd) b, :has(.c{n}) b, .c{n} ~ * b{display:none}") * 3
    html = each_of("<div class=c{n}><p style='opacity:1;visibility:visible;height:0'>word{n}<b>unseen</b></div>")
    page = extract(f"<style>{css}</style>{html}", whole_page=True)
    assert page.markdown.split() == each_of("word{n} ").split() and page.truncated


@pytest.mark.parametrize(
    "selector", [".x:not(.q/**/.r)", ":is(.x/**/.y)", ".x,a:has(b/**/.c)", ".x.active:host{opacity:1}.x"]
)
def test_odd_but_valid_selectors(selector):
    html = f"<style>{selector}{{display:none}}</style><p>ok<span class='x y'> unseen</span>"
    assert extract(html, whole_page=True).markdown == "ok"
