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
    glyphs = _FONTS.get(font.lower())
    if glyphs is None:
        return text
    drawn = []
    for character in text:
        if "\uf000" <= character <= "\uf0ff":
            character = chr(ord(character) & 0xFF)
        if character <= "\xff":  # a wrong letter would be worse than a sign that something is missing
            character = glyphs.get(character, "\ufffd")
        drawn.append(character)
    return "".join(drawn)
