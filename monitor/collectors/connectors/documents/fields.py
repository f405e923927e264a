"""Options that hold several values."""

import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

MOST_VALUES = 100
LONGEST_VALUE = 200


class ValuesField(forms.Field):
    """A JSON list, or text with one value a line. Sorted, so that the same selection is the same source."""

    widget = forms.Textarea({"rows": 2})

    def __init__(self, *, separators: str = "\n", pattern: str = ".+", **options: Any) -> None:
        super().__init__(**options)
        self.separators, self.pattern = separators, re.compile(pattern)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> list[str]:
        parts = value if isinstance(value, list) else [] if value is None else [value]
        if any(isinstance(part, bool) or not isinstance(part, str | int) for part in parts):
            raise ValidationError(_("Use um texto ou uma lista de textos."))
        pieces = re.split(f"[{self.separators}]", "\n".join(map(str, parts)))
        values = sorted({" ".join(piece.split()) for piece in pieces} - {""})
        if len(values) > MOST_VALUES:
            raise ValidationError(_("Use no máximo %(most)d valores.") % {"most": MOST_VALUES})
        for text in values:
            if len(text) > LONGEST_VALUE or not text.isprintable() or not self.pattern.fullmatch(text):
                raise ValidationError(_("“%(value)s” não é um valor válido.") % {"value": text[:40]})
        return values
