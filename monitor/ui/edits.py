"""Saving only what a person edited, in a form that someone else may have saved since it was opened.

The page carries the values that it was opened with. A field that was left alone takes the value stored now.
"""

from collections.abc import Collection, Iterable
from typing import Any, cast

import orjson
from django import forms
from django.db import transaction
from django.http import HttpRequest, QueryDict
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from unfold.admin import ModelAdmin

OPENED = "opened_with"

Sent = list[str]  # what a browser sends under one name


class SharedForm(forms.Form):
    """Build it unbound, showing what is stored, then call `bind_edits`. Its page draws `opened_with`.

    Whoever saves it locks the stored row before building it.
    """

    by_line: Collection[str] = ()  # fields that hold a list, whose lines are merged one by one

    def bind_edits(self, posted: Any, inner_forms: Iterable[forms.BaseForm] = ()) -> None:
        """`posted` is None on a GET. `inner_forms` are unbound forms drawn inside this one."""
        self._shown = {field.html_name: field for form in (self, *inner_forms) for field in form}
        self._stored = {name: _as_sent(field) for name, field in self._shown.items()}
        self._conflicts: list[str] = []
        self.changed_by_others: set[str] = set()
        if posted is not None:
            opened = _opened_with(posted)
            self.data, self.is_bound = posted if opened is None else self._merged(posted, opened), True

    @property
    def opened_with(self) -> str:
        """The values that the page carries. After a conflict they are the stored ones, so saving again overrides."""
        return forms.HiddenInput().render(OPENED, orjson.dumps(self._stored).decode())

    def is_edited_in(self, posted: QueryDict) -> bool:
        opened = _opened_with(posted) or {}
        return any(_tidied(posted.getlist(name)) != opened[name] for name in self._shown if name in opened)

    def clean(self) -> None:
        """Refuse each field that both people changed. A subclass's own `clean` calls this first."""
        super().clean()
        text = _(
            "Enquanto você editava, outra pessoa mudou “%(label)s” para “%(value)s”. "
            "Salve de novo para ficar com o seu valor."
        )
        for name in self._conflicts:
            field = self._shown[name]
            self.add_error(None, text % {"label": capfirst(field.label), "value": _in_words(field, self._stored[name])})

    def _merged(self, posted: QueryDict, opened: dict[str, Sent]) -> QueryDict:
        data = posted.copy()
        for name, theirs in self._stored.items():
            before, ours = opened.get(name, theirs), _tidied(posted.getlist(name))
            if theirs in (before, ours):
                continue
            self.changed_by_others.add(name)
            if ours == before and theirs:
                data.setlist(name, theirs)
            elif ours == before:
                data.pop(name, None)
            elif name in self.by_line:
                data[name] = _merged_lines(before, ours, theirs)
            else:
                self._conflicts.append(name)
        return data


class SharedFormAdmin(ModelAdmin):
    """For a model form that is a `SharedForm`. It locks the object, so each save sees the one before it."""

    change_form_before_template = "datta/opened_with.html"  # type: ignore[assignment]

    @transaction.atomic
    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any) -> Any:
        if request.method == "POST" and object_id and (found := self.get_object(request, object_id)):
            self.model._default_manager.select_for_update(no_key=True).filter(pk=found.pk).first()
        return super().changeform_view(request, object_id, *args, **kwargs)


def _opened_with(posted: QueryDict) -> dict[str, Sent] | None:
    try:
        opened = orjson.loads(str(posted.get(OPENED, "")))
        return {name: _tidied(values) for name, values in opened.items()}
    except (ValueError, TypeError, AttributeError):
        return None


def _as_sent(field: forms.BoundField) -> Sent:
    if isinstance(field.field.widget, forms.CheckboxInput):
        return ["on"] if field.value() else []
    shown = field.field.widget.format_value(field.value())
    return _tidied(shown if isinstance(shown, list) else [shown or ""])


def _tidied(values: Iterable[Any]) -> Sent:
    return sorted(text for value in values if (text := str(value).replace("\r\n", "\n").strip()))


def _merged_lines(before: Sent, ours: Sent, theirs: Sent) -> str:
    """Their list, without the lines that we removed and with those that we added."""
    old, our, their = ([line.strip() for text in side for line in text.splitlines()] for side in (before, ours, theirs))
    kept = [line for line in their if line in our or line not in old]
    return "\n".join(dict.fromkeys(filter(None, [*kept, *(line for line in our if line not in old)])))


def _in_words(field: forms.BoundField, values: Sent) -> str:
    if isinstance(field.field, forms.ModelChoiceField):  # whose choices may be a whole table
        return ", ".join(map(str, cast(Any, field.field.queryset).filter(pk__in=values)))
    labels = {str(value): str(label) for value, label in getattr(field.field, "choices", ())}
    return ", ".join(labels.get(value, value) for value in values)
