"""Reading what a person typed in a form or a query string."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError

ID_PATTERN = "[0-9]{1,18}"  # more digits could overflow a bigint


def is_id(text: str) -> bool:
    return re.fullmatch(ID_PATTERN, text) is not None


@contextmanager
def about(field: str) -> Iterator[None]:
    """Name the field or parameter in any ValidationError that the block raises."""
    try:
        yield
    except ValidationError as error:
        raise ValidationError({field: error.messages}) from None
