"""Sums of money in a text."""

import re

_CODES = "USD|EUR|GBP|CHF|CAD|AUD|NZD|INR|JPY|CNY|RMB|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|RUB|UAH|AED|ZAR|SGD|HKD|KRW|TRY"
_BEFORE = rf"[$€£¥￥₹₩₺₪₱฿]|\b(?:{_CODES}|Rs\.?|Rp|RM|kr\.?|Fr\.)"
_AFTER = rf"[$€£₽₴₫円元원]|(?:{_CODES}|zł|kr|Kč|Ft|lei|руб|грн|TL|[Ee]uros?)\b|,-"
_AMOUNT = r"(?<![\d.,])\d{1,3}(?:[ \xa0\u202f']\d{3}(?!\d)){1,3}(?:[.,]\d{1,2})?|(?<![\d.,])\d(?:[\d.,]{0,14}\d)?"
_PRICE = re.compile(rf"(?:{_BEFORE})\s?({_AMOUNT})|({_AMOUNT})\s?(?:{_AFTER})(?!\d)")
# Speed: each currency has one of these, which are found much sooner than a whole price.
_CURRENCY = re.compile(r"[$€£¥￥₹₩₺₪₱฿₽₴₫円元원łčбн]|[A-Z](?:[A-Z]{2}|[sprtLM]\b)|kr\b|lei\b|[Ee]uro|,-")
_WHOLE_AND_CENTS = re.compile(r"(.*?)(?:[.,](\d{1,2}))?")
_NUMBER = re.compile(_AMOUNT)


def has_a_price(text: str) -> bool:
    return _CURRENCY.search(text) is not None and _PRICE.search(text) is not None


def prices_in(text: str) -> list[float]:
    """Return each amount that stands beside a currency."""
    return [_value_of(before or after) for before, after in _PRICE.findall(text)]


def amounts_in(text: str) -> list[float]:
    return [_value_of(amount) for amount in _NUMBER.findall(text)]


def _value_of(amount: str) -> float:
    """1,646.00 and 1.646,00 are the same."""
    parts = _WHOLE_AND_CENTS.fullmatch(amount)
    assert parts
    return float(f"{''.join(filter(str.isdecimal, parts[1]))}.{parts[2] or 0}")
