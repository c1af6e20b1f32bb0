"""The characters that a font of symbols draws in the places of letters."""

_SYMBOL = dict(zip(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-\xa3\xb3"
    "\xb1\xb0\xb4\xb8\xb9\xbb\xa5\xae\xac\xad\xaf\xde\xd6\xe5\xb6\xb7\xa2",
    "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ−≤≥±°×÷≠≈∞→←↑↓⇒√∑∂•′", strict=True,
)) | {each: each for each in " !#%&()+,./0123456789:;<=>?[]_{|}"}  # fmt: skip
_WINGDINGS = dict(zip("\xfc\xfb\xfe\xfd\xa8o\xa7ln\xe0\xe8\xdf\xd8JL ", "✓✗☑☒☐☐▪●■→→←➢☺☹ ", strict=True))
_FONTS = {"symbol": _SYMBOL, "wingdings": _WINGDINGS, "wingdings 2": {}, "wingdings 3": {}, "webdings": {}}


def drawn_in(font: str, text: str) -> str:
    """Such a font has each glyph at a byte's code, and again at that code in a private area."""
    if (glyphs := _FONTS.get(font.lower())) is None:
        return text
    codes = (chr(ord(each) & 0xFF) if "\uf000" <= each <= "\uf0ff" else each for each in text)
    return "".join(each if each > "\xff" else glyphs.get(each, "\ufffd") for each in codes)
