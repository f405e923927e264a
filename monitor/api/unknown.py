"""Refuses the fields and query parameters that an endpoint does not know, so that a typo never widens a request.

An endpoint knows exactly what its OpenAPI operation lists, so the two cannot drift apart.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext as _
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.plumbing import ComponentRegistry
from rest_framework import exceptions, serializers

MOST_NAMED = 20

# Each field with the fields inside it. None stands for a value of any shape.
Fields = Mapping[str, "Fields | None"]


@dataclass(frozen=True)
class Accepted:
    parameters: frozenset[str]
    repeatable: frozenset[str]
    fields: Fields

    def check_query(self, query: QueryDict) -> None:
        problems = {}
        for name, values in query.lists():
            if name not in self.parameters:
                problems[name] = [_("Parâmetro desconhecido."), _choices(self.parameters)]
            elif len(values) > 1 and name not in self.repeatable:
                problems[name] = [_("Informe este parâmetro uma só vez.")]
        if problems:
            raise exceptions.ValidationError(dict(islice(problems.items(), MOST_NAMED)))

    def check_body(self, body: object) -> None:
        if problems := _unknown_fields(body, self.fields):
            raise exceptions.ValidationError(problems)


@cache
def accepted_by(endpoint: Callable[..., Any], method: str) -> Accepted:
    # The generator is held in a variable because the view's schema refers to it only weakly.
    generator: Any = SchemaGenerator()  # type: ignore[no-untyped-call]
    view = generator.create_view(endpoint, method)
    schema = view.schema.__class__()  # the view's own may be shared with other threads
    schema.view = view
    operation = schema.get_operation("/", "/", "", method, ComponentRegistry()) or {}
    query = [parameter for parameter in operation.get("parameters", ()) if parameter["in"] == "query"]
    bodies = [schema.get_request_serializer()] if "requestBody" in operation else []
    if bodies and method in ("PUT", "PATCH"):
        # An edit may send back all that was read.
        answers = schema.get_response_serializers()
        bodies = [*(answers.values() if isinstance(answers, dict) else [answers]), *bodies]
    return Accepted(
        parameters=frozenset(parameter["name"] for parameter in query),
        repeatable=frozenset(
            parameter["name"]
            for parameter in query
            if parameter["schema"].get("type") == "array" and parameter.get("explode", True)
        ),
        fields={name: inner for body in bodies for name, inner in (_fields_of(body) or {}).items()},
    )


def _fields_of(field: object) -> Fields | None:
    if isinstance(field, type) and issubclass(field, serializers.Serializer):
        return _fields_of(field())
    if isinstance(field, serializers.ListSerializer | serializers.ListField):
        return _fields_of(field.child)
    if isinstance(field, serializers.Serializer):
        return {name: None if inner.read_only else _fields_of(inner) for name, inner in field.fields.items()}
    return None


def _unknown_fields(value: object, known: Fields | None) -> dict[str, Any]:
    """Nested as the value is. A value of the wrong type is left for the serializer to refuse."""
    if known is None:
        return {}
    found: Iterable[tuple[str, Any]] = ()
    if isinstance(value, list):
        found = ((str(index), _unknown_fields(item, known)) for index, item in enumerate(value))
    elif isinstance(value, dict):
        found = (
            (name, _unknown_fields(item, known[name]) if name in known else [_("Campo desconhecido."), _choices(known)])
            for name, item in value.items()
        )
    return dict(islice(((name, problem) for name, problem in found if problem), MOST_NAMED))


def _choices(names: Iterable[str]) -> str:
    if listed := ", ".join(sorted(names)):
        return _("Os aceitos aqui são: %(names)s.") % {"names": listed}
    return _("Nenhum é aceito aqui.")
