"""What the admin's forms share."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.core.exceptions import ValidationError


def show_errors(form: forms.BaseForm, error: ValidationError) -> None:
    """Put a use case's refusal beside the fields that it names, or above the form."""
    by_field = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
    for field, messages in by_field.items():
        form.add_error(field if field in form.fields else None, ValidationError(messages))


@contextmanager
def errors_shown_in(form: forms.BaseForm) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        show_errors(form, error)
