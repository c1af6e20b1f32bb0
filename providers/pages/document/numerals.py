"""The ways in which a list counts (CSS Counter Styles, level 3)."""

from enum import StrEnum
from string import ascii_lowercase


class Numbering(StrEnum):
    """The values are those of CSS. One that only has other signs for the same digits is `DECIMAL` here."""

    DECIMAL = "decimal"
    LOWER_ALPHA = "lower-alpha"
    UPPER_ALPHA = "upper-alpha"
    LOWER_ROMAN = "lower-roman"
    UPPER_ROMAN = "upper-roman"
    LOWER_GREEK = "lower-greek"
    HIRAGANA = "hiragana"
    HIRAGANA_IROHA = "hiragana-iroha"
    KATAKANA = "katakana"
    KATAKANA_IROHA = "katakana-iroha"
    HEAVENLY_STEM = "cjk-heavenly-stem"
    EARTHLY_BRANCH = "cjk-earthly-branch"
    HANGUL = "hangul"
    HANGUL_CONSONANT = "hangul-consonant"
    HEBREW = "hebrew"
    ARMENIAN = "armenian"
    LOWER_ARMENIAN = "lower-armenian"
    GEORGIAN = "georgian"


# These count as a, b, c do: after the last letter come aa and ab.
ALPHABETS = {
    Numbering.LOWER_ALPHA: ascii_lowercase,
    Numbering.UPPER_ALPHA: ascii_lowercase.upper(),
    Numbering.LOWER_GREEK: "αβγδεζηθικλμνξοπρστυφχψω",
    Numbering.HIRAGANA: (
        "あいうえおかきくけこさしすせそたちつてとなにぬねのはひふへほまみむめもやゆよらりるれろわゐゑをん"
    ),
    Numbering.HIRAGANA_IROHA: (
        "いろはにほへとちりぬるをわかよたれそつねならむうゐのおくやまけふこえてあさきゆめみしゑひもせす"
    ),
    Numbering.KATAKANA: (
        "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヰヱヲン"
    ),
    Numbering.KATAKANA_IROHA: (
        "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセス"
    ),
    Numbering.HANGUL: "가나다라마바사아자차카타파하",
    Numbering.HANGUL_CONSONANT: "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
}
# These end with their last sign.
SERIES = {Numbering.HEAVENLY_STEM: "甲乙丙丁戊己庚辛壬癸", Numbering.EARTHLY_BRANCH: "子丑寅卯辰巳午未申酉戌亥"}


def _by_place(letters: str) -> dict[int, str]:
    """The first nine letters are the ones, the next nine the tens, and the rest the hundreds."""
    return {(at % 9 + 1) * 10 ** (at // 9): letter for at, letter in enumerate(letters)}


_ROMAN = {
    1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x", 9: "ix", 5: "v", 4: "iv",
    1: "i",
}  # fmt: skip
_ARMENIAN = "աբգդեզէըթժիլխծկհձղճմյնշոչպջ"
# These add up signs, the largest first. Each has the largest number that we spell in it.
_SUMS = {
    Numbering.LOWER_ROMAN: (_ROMAN, 3999),
    Numbering.UPPER_ROMAN: ({value: signs.upper() for value, signs in _ROMAN.items()}, 3999),
    # 15 and 16 are written as 9 + 6 and 9 + 7, so 17 to 19 need to be named too.
    Numbering.HEBREW: (_by_place("אבגדהוזחטיכלמנסעפצקרשת") | {15: "טו", 16: "טז", 17: "יז", 18: "יח", 19: "יט"}, 999),
    Numbering.ARMENIAN: (_by_place(_ARMENIAN.upper()), 999),
    Numbering.LOWER_ARMENIAN: (_by_place(_ARMENIAN), 999),
    Numbering.GEORGIAN: (_by_place("აბგდევზჱთიკლმნჲოპჟრსტჳფქღყშ"), 999),
}


def numeral(number: int, numbering: Numbering) -> str:
    """A number that the numbering cannot spell is given in digits, as browsers give it."""
    if number < 1:
        return str(number)
    if numbering in ALPHABETS:
        return _in_letters(number, ALPHABETS[numbering])
    if number <= len(SERIES.get(numbering, "")):
        return SERIES[numbering][number - 1]
    signs, largest = _SUMS.get(numbering, ({}, 0))
    if number <= largest:
        return _as_a_sum(number, signs)
    return str(number)


def _in_letters(number: int, alphabet: str) -> str:
    letters = ""
    while number:
        number, place = divmod(number - 1, len(alphabet))
        letters = alphabet[place] + letters
    return letters


def _as_a_sum(number: int, signs: dict[int, str]) -> str:
    letters = ""
    for value in sorted(signs, reverse=True):
        count, number = divmod(number, value)
        letters += signs[value] * count
    return letters
