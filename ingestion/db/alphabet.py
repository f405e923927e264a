"""Names as people compare them: "Ângela" comes before "Bruno", and "eletrico" is "Elétrico".

The database sorts by code point, and the embedded one has no collation for Portuguese.
"""

from django.db.models import F, Func, TextField
from django.db.models.expressions import Combinable
from django.db.models.functions import Upper


def folded(text: str | Combinable) -> Upper:
    """A field, given by name, or an expression, without case or accents. Sort or compare by it."""
    return Upper(Func(F(text) if isinstance(text, str) else text, function="unaccent", output_field=TextField()))
