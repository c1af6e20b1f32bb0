"""The facts of a product: its price, its old price, whether it can be had, and its specifications.

They are a few words in a thousand, and the texts that the model learns from mostly lack them.
"""

import re

import numpy as np

from ..prices import amounts_in, prices_in
from ..tree import HEADINGS
from .measures import Mask, Measures
from .names import Within

_MARGINS = Within.NAV | Within.FOOTER | Within.DIALOG
_LIKELY = 0.4  # a chance that the page is a product's
_LONGEST_PRICE, _LONGEST_NOTICE = 150, 80  # characters
# These count blocks.
_NEAR = 40
_PRICE_BOX = 6
_MAX_PRICES = 300
_MAX_SPECIFICATIONS = 300

_OTHER_SUM = re.compile(
    r"(?i)shipping|delivery|orders? (?:over|above)|\bspend|interest|payments|instal+ments|gift card|subtotal|versand"
    r"|livraison|env[ií]o|spedizione"
)
_OUT_OF_STOCK = re.compile(
    r"(?i)out.of.stock|sold.out|(?:currently un|no longer |not )available|discontinued|ausverkauft|vergriffen|épuisé"
    r"|nicht (?:mehr )?(?:auf lager|verfügbar|lieferbar)|rupture de stock|indisponible|agotado|sin stock|esaurito"
    r"|non disponibile|esgotado|uitverkocht|niedostępny|нет в наличии|在庫切れ|在庫なし|売り切れ|缺货|售罄|품절"
)
_IN_STOCK = re.compile(
    r"(?i)in.stock|only \d+ left|\d+ available|low stock|pre-?order|back-?order|auf lager|lieferbar|vorrätig"
    r"|sofort verfügbar|en stock|^disponible|^disponibile|em estoque|op voorraad"
    r"|^dostępny|в наличии|在庫あり|有货|재고 있음"
)
_NO_STATE = re.compile(r"(?i)notif|e-?mail|when|\bif\b|alert|only show|^sale |benachricht|\?")
_SPECIFICATIONS = re.compile(
    r"(?i)(?:\w+ ){0,2}(?:specs|specifications?|specifics|technical (?:details|data)|additional information"
    r"|daten|spezifikationen|caractéristiques|especificaciones|características|specifiche|specificaties|specyfikacja"
    r"|характеристики)(?: \w+)?:?|fiche technique|(?:主な|製品)?仕様|规格参数"
)
_NAMES_OF_SPECIFICATIONS = frozenset("spec specs specification specifications techspecs attributes".split())


def facts_of_a_product(page: Measures, chance_of_a_product: float) -> Mask:
    facts = np.zeros(len(page.size), bool)
    is_a_product = chance_of_a_product > _LIKELY or _has_a_price_by_its_name(page)
    if not (is_a_product or page.about.prices):
        return facts
    price = _price_in(page, is_a_product)
    if price is not None:
        facts[_around_the_price(page, price)] = True
    elif not is_a_product:
        return facts
    facts[_availability_in(page, price or page.headline or 0)] = True
    return facts | _specifications_in(page)


def _has_a_price_by_its_name(page: Measures) -> bool:
    """A page with a long description may look like an article to the model."""
    if page.headline is None:
        return False
    after = range(page.headline + 1, min(page.headline + 2 * _PRICE_BOX, len(page.size)))
    own = [block for block in after if page.own["price"][block] and page.own["linked"][block] < 0.5]
    return any(page.size[block] < _LONGEST_NOTICE and "price" in page.names_near(block, 2) for block in own)


def _price_in(page: Measures, is_a_product: bool) -> int | None:
    """It is the nearest to the headline. One that the page declares may be far from it, and no other may."""
    own = page.own
    may_be = (own["price"] > 0) | ((own["digits"] > 0.5) & bool(page.about.prices))
    may_be &= (page.size <= _LONGEST_PRICE) & ~page.inside(_MARGINS) & (own["struck"] < 0.9)
    blocks = np.flatnonzero(may_be)
    distances = blocks - (page.headline or 0)
    distances = np.where(distances < 0, -3 * distances, distances)
    best, least_cost = None, float("inf")
    for at in np.argsort(distances, kind="stable")[:_MAX_PRICES].tolist():
        block = int(blocks[at])
        text = page.layout.texts[block]
        is_named = "price" in page.names_near(block, 2)
        amounts = prices_in(text) or (amounts_in(text) if is_named else [])
        if not any(amounts):
            continue
        is_declared = not set(amounts).isdisjoint(page.about.prices)
        if not (is_declared or is_a_product) or (distances[at] > _NEAR and not (is_declared and is_a_product)):
            continue
        if not is_declared and (_OTHER_SUM.search(text) or own["linked"][block] > 0.5):
            continue
        cost = distances[at] + len(text) / 10 + 10 * (not is_named) + 3 * _NEAR * (not is_declared)
        # A link leads to another product, and what is folded away may be another variant's.
        cost += _NEAR * (own["linked"][block] + bool(page.within[block] & Within.HIDDEN))
        if cost < least_cost:
            best, least_cost = block, cost
    return best


def _around_the_price(page: Measures, price: int) -> list[int]:
    """Return it with the old price and the labels beside it, each text once."""
    texts = page.layout.texts
    blocks = {price}
    for box in page.small_boxes_around(price, _PRICE_BOX):
        inside = page.blocks_of(box)
        if not {"price", "prices", "pricing"}.isdisjoint(page.layout.names[box]):
            if page.size[inside].sum() <= _LONGEST_PRICE:
                blocks.update(range(inside.start, inside.stop))
    for block in range(max(price - 2, 0), min(price + 3, len(texts))):
        is_next_to_it = abs(block - price) == 1 and page.size[block] < 25 and not _OTHER_SUM.search(texts[block])
        if page.own["price"][block] and (page.own["struck"][block] or is_next_to_it):
            blocks.add(block)
    once = {texts[price]: price}
    for block in sorted(blocks):
        once.setdefault(texts[block], block)
    return list(once.values())


def _availability_in(page: Measures, price: int) -> list[int]:
    """A shop's page has both notices, and a sheet that we may not have hides one. So it must fit what is declared."""
    is_short = (page.size <= _LONGEST_NOTICE) & ~page.inside(_MARGINS | Within.HIDDEN) & (page.own["linked"] < 0.5)
    near = [block for block in range(max(price - 10, 0), min(price + _NEAR, len(is_short))) if is_short[block]]
    for block in sorted(near, key=lambda block: abs(block - price)):
        text = page.layout.texts[block]
        is_out = _OUT_OF_STOCK.search(text) is not None
        if (is_out or _IN_STOCK.search(text)) and not _NO_STATE.search(text) and page.about.is_in_stock != is_out:
            return [block]
    return []


def _specifications_in(page: Measures) -> Mask:
    """They are a table or a list, which is named so or stands under such a heading."""
    layout = page.layout
    found = np.zeros(len(page.size), bool)
    is_named = page.within_any(page.named(_NAMES_OF_SPECIFICATIONS) & (page.ends - page.starts <= _MAX_SPECIFICATIONS))
    is_heading = page.tagged(*HEADINGS, "summary")
    for box, tag in enumerate(layout.tags):
        if tag not in ("table", "dl", "ul") or layout.within[box] & _MARGINS:
            continue
        blocks = page.blocks_of(box)
        if blocks.stop - blocks.start > _MAX_SPECIFICATIONS or page.own["linked"][blocks].mean() > 0.4:
            continue
        above = max(blocks.start - 1, 0)
        is_headed = _SPECIFICATIONS.fullmatch(layout.texts[above][:_LONGEST_NOTICE]) is not None
        if (is_headed or is_named[blocks.start]) and not page.own["copy"][blocks].min() > 1:
            found[blocks] = True
            found[above] |= is_headed or is_heading[above]
    return found
