"""What the admin's forms and buttons share."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.functional import Promise

from monitor.common.errors import RunRefusedError


def show_errors(form: forms.BaseForm, error: ValidationError) -> None:
    """Put a use case's refusal beside the fields that it names, or above the form."""
    by_field = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
    for field, texts in by_field.items():
        form.add_error(field if field in form.fields else None, ValidationError(texts))


@contextmanager
def errors_shown_in(form: forms.BaseForm) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        show_errors(form, error)


@contextmanager
def outcome_shown(request: HttpRequest, done: str | Promise) -> Iterator[None]:
    """Say `done` on the next page, or else why the use case in the block refused."""
    try:
        yield
    except ValidationError as error:
        messages.error(request, error.messages[0])
    except RunRefusedError as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, str(done))
