"""Two people with the same form open: each saves only what they edited, and a clash is shown before it is saved."""

from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from unfold.admin import ModelAdmin


class EditedOnlyForm(forms.ModelForm):  # type: ignore[type-arg]
    """The page sends back what each field showed when it was opened. Call `keep_others_edits` last in `__init__`."""

    def keep_others_edits(self, *names: str) -> None:
        self._clashes: dict[str, str] = {}
        if not self.instance.pk:
            return
        data: Any = self.data.copy()  # type: ignore[attr-defined]
        for name in set(names) & set(self.fields):
            field, bound = self.fields[name], self[name]
            field.show_hidden_initial = True
            if bound.html_initial_name not in data:
                continue
            stored = _text(field, field.prepare_value(bound.initial))
            shown, typed = _text(field, data[bound.html_initial_name]), _text(field, bound.data)
            if typed == shown:
                data[name] = stored
            elif stored not in (shown, typed):
                self._clashes[name] = _label(field, stored)
            data[bound.html_initial_name] = stored
        self.data = data

    def clean(self) -> dict[str, Any] | None:
        for name, stored in self._clashes.items():
            text = _("Outra pessoa alterou este campo para “%(value)s”. Salve de novo para substituí-lo pelo seu.")
            self.add_error(name, text % {"value": stored})
        return super().clean()


class LockingAdmin(ModelAdmin):
    """Saves of one object take turns, so that each form is compared with what the one before it stored."""

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any) -> Any:
        with transaction.atomic():
            if request.method == "POST" and object_id and (found := self.get_object(request, object_id)):
                self.model._default_manager.select_for_update(no_key=True).filter(pk=found.pk).first()
            response: HttpResponse = super().changeform_view(request, object_id, *args, **kwargs)
            return response


def _text(field: forms.Field, value: Any) -> str:
    if isinstance(field, forms.BooleanField):
        return str(field.to_python(value))
    return "\n".join(str("" if value is None else value).strip().splitlines())


def _label(field: forms.Field, value: str) -> str:
    if isinstance(field, forms.ModelChoiceField):
        return str(field.to_python(value) or "")
    return str(dict(getattr(field, "choices", ())).get(value, value))
