"""Sorts disagreements with Chromium into the rules that the threat model states. Any other is a fault."""

import re

from tests.judge.comparison import words_of

UNEXPLAINED = "no rule"
WELL_KNOWN_CLASS = "a well-known class, or an offset, with no sheet"
_PANEL = re.compile(
    r"(?i)tab|pane|accordion|collaps|expand|carousel|slide|swiper|slick|spoiler|faq|answer|more|toggle|trigger|x-show|data-state"
)
_FADE = re.compile(r"(?i)fade|reveal|anim|appear|wow|aos|scroll|inview|lazy|cloak|data-w-id|framer|data-sal")


def kind_of_loss(text):
    if text["guessed"]:
        return WELL_KNOWN_CLASS
    if "material-" in text["where"] or text["place"] == "math" or re.search("(?i)katex|mathjax|mjx", text["where"]):
        return "a formula or an icon, which is written anew"
    if text["place"] == "svg":
        return "text in a drawing"
    if text["place"] == "textarea":
        return "a form's field"
    if all(map(str.isdigit, text["words"])) and (
        text["place"] == "pre" or re.search("(?i)line|gutter|num", text["where"])
    ):
        return "the numbers of lines of code"
    return UNEXPLAINED


def kind_of_leak(run, text, seen):
    if text is None:
        fallbacks = set(words_of(" ".join(seen["fallbacks"])))
        return "an empty shell" if not fallbacks.isdisjoint(run.split()) else UNEXPLAINED
    state, signs = text["state"], f"{text['where']} {text['around']} {text['attributes']}"
    if state == "removed" and re.match(r"\w+#S:", text["where"]):
        return "a streamed part"
    if state == "covered":
        return "covered text"
    if state in ("blends", "outside", "shrunk") and seen["lacksSheets"]:
        return "a sheet that was not read"
    if "cloak" in signs or (state in ("faded", "invisible") and (text["moves"] or _FADE.search(signs))):
        return "a fade-in"
    if _PANEL.search(signs):
        return "a panel by its name"
    sizes = [(len(each["text"]), each) for each in seen["texts"] if each["state"] != "click"]
    alike = sum(size for size, each in sizes if each["where"] == text["where"])
    shown = sum(size for size, each in sizes if each["state"] == "shown")
    if alike > sum(size for size, _ in sizes) / 4 or shown < sum(size for size, _ in sizes) / 4:
        return "an empty shell"
    if state == "faded" and seen["lacksSheets"] and "style" in text["attributes"].split():
        return "a fade-in"
    return UNEXPLAINED
