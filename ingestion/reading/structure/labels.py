"""The labels that open a provision, as publishers really type them."""

import re

_TYPED_ARTICLE = re.compile(
    r"(?:(adct)[\s,]*)?(?:art(?:igo)?\.?\s*)?(\d[\d.]{0,8}|[úu]nico)\s*[º°ª]?(?:o\b)?\.?"
    r"(?:\s*[-–]?\s*([a-z]{1,2}(?:-[a-z])?))?\.?(?:[\s,]+(?:do\s+)?(adct))?",
    re.IGNORECASE,
)


def normalise_article(text: str) -> str | None:
    """Turn what people type ("art. 5º", "1.636", "300-a", "ADCT 76") into a provision's `article`."""
    typed = _TYPED_ARTICLE.fullmatch(" ".join(text.split()))
    if not typed:
        return None
    number = str(int(typed[2].replace(".", ""))) if typed[2][0].isdigit() else "único"
    return ("ADCT " if typed[1] or typed[4] else "") + number + (f"-{typed[3].upper()}" if typed[3] else "")
