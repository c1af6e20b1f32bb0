"""A list's number, in each of the forms that Word names (ECMA-376, part 1, 17.18.59). Any other is given in digits."""

from string import ascii_lowercase

from ..document.numerals import ALPHABETS, SERIES, Numbering, numeral

_LARGEST = 9999
# After the last letter, these start again with each letter twice.
_ALPHABETS = {
    "lowerLetter": ascii_lowercase, "upperLetter": ascii_lowercase.upper(), "chicago": "*†‡§",
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя", "russianUpper": "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي", "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
}  # fmt: skip
_AIUEO = "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン"
_IROHA = ALPHABETS[Numbering.KATAKANA_IROHA] + "ン"
_CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"
_SERIES = {
    "aiueo": _AIUEO, "aiueoFullWidth": _AIUEO, "iroha": _IROHA, "irohaFullWidth": _IROHA,
    "decimalEnclosedCircle": _CIRCLED, "decimalEnclosedCircleChinese": _CIRCLED,
    "decimalEnclosedParen": "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇", "ideographEnclosedCircle": "㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩",
    "ideographTraditional": SERIES[Numbering.HEAVENLY_STEM], "ideographZodiac": SERIES[Numbering.EARTHLY_BRANCH],
    "ganada": ALPHABETS[Numbering.HANGUL], "chosung": ALPHABETS[Numbering.HANGUL_CONSONANT],
}  # fmt: skip
_AS_IN_CSS = {"lowerRoman": Numbering.LOWER_ROMAN, "upperRoman": Numbering.UPPER_ROMAN, "hebrew1": Numbering.HEBREW}
_IDEOGRAPHS = "〇一二三四五六七八九"
_DIGITS = {
    "decimalFullWidth": "０１２３４５６７８９", "decimalFullWidth2": "０１２３４５６７８９",
    "thaiNumbers": "๐๑๒๓๔๕๖๗๘๙",
    "hindiNumbers": "०१२३४५६७८९", "ideographDigital": _IDEOGRAPHS, "taiwaneseDigital": _IDEOGRAPHS,
    "koreanDigital2": _IDEOGRAPHS, "koreanDigital": "영일이삼사오육칠팔구",
}  # fmt: skip
_COUNTED = (
    "chineseCounting",
    "chineseCountingThousand",
    "japaneseCounting",
    "taiwaneseCounting",
    "taiwaneseCountingThousand",
)
_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen".split()
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ORDINALS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth",
    "twelve": "twelfth",
}  # fmt: skip


def spelled(number: int, form: str) -> str:
    """A form may also be an example, such as "001, 002, 003, ..."."""
    if form == "decimalZero":
        return f"{number:02}"
    if form.startswith("0"):
        return str(number).zfill(min(len(form.partition(",")[0]), 10))
    if form in _DIGITS:
        return str(number).translate(str.maketrans("0123456789", _DIGITS[form]))
    if not 0 < number <= _LARGEST:
        return str(number)
    if form in _ALPHABETS:
        rounds, place = divmod(number - 1, len(_ALPHABETS[form]))
        return _ALPHABETS[form][place] * (rounds + 1)
    if number <= len(_SERIES.get(form, "")):
        return _SERIES[form][number - 1]
    if form in _AS_IN_CSS:
        return numeral(number, _AS_IN_CSS[form])
    if form in _COUNTED and number < 100:
        tens, ones = divmod(number, 10)
        return _IDEOGRAPHS[tens] * (tens > 1) + "十" * (tens > 0) + _IDEOGRAPHS[ones] * (ones > 0)
    if form == "ordinal":
        is_a_teen = number % 100 in (11, 12, 13)
        return f"{number}{'th' if is_a_teen else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
    if form in ("cardinalText", "ordinalText") and number < 100:
        return _in_words(number, is_ordinal=form == "ordinalText").capitalize()
    return str(number)


def _in_words(number: int, *, is_ordinal: bool) -> str:
    tens, ones = divmod(number, 10)
    if number < len(_ONES):
        words = [_ONES[number]]
    else:
        words = [_TENS[tens - 2], *[_ONES[ones]] * (ones > 0)]
    if is_ordinal:
        words[-1] = _ORDINALS.get(words[-1]) or (words[-1] + "th").replace("yth", "ieth")
    return "-".join(words)
