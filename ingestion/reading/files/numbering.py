"""Labels that a word processor counts by itself: "Art. 1º", "IV -", "c)"."""

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
BULLET = "•"


def spell(number: int, style: str) -> str:
    """Write a counter in one of OpenDocument's styles (1, a, A, i, I, or empty), or as "01" or "1º"."""
    if not style:
        return ""
    if style in ("a", "A", "i", "I") and 0 < number < 4000:
        text = _roman(number) if style in "iI" else chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
        return text.upper() if style.isupper() else text
    return f"{number:02}" if style == "01" else f"{number}{'º' if style == '1º' else ''}"


def _roman(number: int) -> str:
    text = ""
    for value, letters in _ROMAN:
        times, number = divmod(number, value)
        text += letters * times
    return text
