"""A style sheet sets `<span>4</span><span>12 reviews</span>` apart. It leaves one word in two colours together.

So where two inline elements touch, their texts have to tell whether a space belongs between them.
"""

import re

from ..tree import Element

_SIDE_BY_SIDE = ("span", "a", "b", "strong", "i", "em", "small", "label", "time", "button", "s", "del", "ins", "data")
_THINGS_OF_THEIR_OWN = frozenset({"a", "label", "time", "button", "del", "s", "ins"})
_STARTS_A_WORD = "$€£¥(#@"
_LAST_WITH_SPACES = "\u2e7f"  # the scripts after it are written with no spaces


def part_neighbours(body: Element) -> None:
    for left in body.iter(*_SIDE_BY_SIDE):
        if left.tail:
            continue
        right = left.getnext()
        if right is None or right.tag not in _SIDE_BY_SIDE:
            continue
        before, after = left.text_content(), right.text_content()
        are_touching = before[-1:].strip() and after[:1].strip()
        if are_touching and _are_apart(left, right, before, after) and not _is_in_code(left):
            left.tail = " "


def _is_in_code(element: Element) -> bool:
    """There each token is an element. A term of a manual is often a signature."""
    return next(element.iterancestors("code", "dt"), None) is not None


def _are_apart(left: Element, right: Element, before: str, after: str) -> bool:
    end, start = before[-1], after[0]
    if not (start.isalnum() or start in _STARTS_A_WORD) or max(end, start) > _LAST_WITH_SPACES:
        return False
    if not end.isalnum():
        return _ends_a_phrase(before, after)
    if not start.isalnum() or _are_two_things(left, right):
        # "Reviews(12)" is a label and its count. "f(x)" is one thing.
        return start != "(" or after[1:2].isdigit()
    if start.islower():
        # A number before a word, and not before a unit or an ordinal's ending
        return end.isdigit() and re.match(r"[^\W\d]{3}", after) is not None
    if end.isupper() and start.isupper():
        return len(before) > 1 and after[1:2].islower()
    if " " in before.strip() or " " in after.strip():
        return True
    return not _may_be_one_styled_word(left, right, before, after)


def _ends_a_phrase(before: str, after: str) -> bool:
    end = before[-1]
    if end == ":":
        return not before[-2:-1].isdigit()  # or it is a time
    if end in ".!?":
        return after[0].isupper() and " " in before
    return end in "%)"


def _are_two_things(left: Element, right: Element) -> bool:
    if left.tag not in _THINGS_OF_THEIR_OWN or right.tag not in _THINGS_OF_THEIR_OWN:
        return False
    # Editors often split one link in two.
    return left.get("href") is None or left.get("href") != right.get("href")


def _may_be_one_styled_word(left: Element, right: Element, before: str, after: str) -> bool:
    if left.get("style") or right.get("style") or len(before) == len(after) == 1:
        return True
    earlier, parent = left.getprevious(), left.getparent()
    around = [right.tail]
    if earlier is not None:
        around.append(earlier.tail)
    elif parent is not None:
        around.append(parent.text)
    is_in_a_sentence = any(text and not text.isspace() for text in around)
    return is_in_a_sentence
