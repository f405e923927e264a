"""Labels that a word processor counts by itself: "Art. 1º", "IV -", "c)"."""

from ingestion.reading.roman import roman

BULLET = "•"


def spell(number: int, style: str) -> str:
    """Write a counter in one of OpenDocument's styles (1, a, A, i, I, or empty), or as "01" or "1º"."""
    if not style:
        return ""
    if style in ("a", "A", "i", "I") and 0 < number < 4000:
        text = roman(number) if style in "iI" else chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
        return text.upper() if style.isupper() else text.lower()
    return f"{number:02}" if style == "01" else f"{number}{'º' if style == '1º' else ''}"
