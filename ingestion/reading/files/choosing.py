"""Cutting JSON and XML down to what a source's selectors choose."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ingestion.reading.files.limits import Job
from ingestion.reading.files.markup import Element
from ingestion.reading.model import SelectorMissedError
from ingestion.reading.selecting import Language, compile_json_path, compile_xpaths, expressions
from ingestion.reading.xpath_results import remove_result, results_of

LANGUAGES = {"json": Language.JSONPATH, "xml": Language.XPATH}

_EXCLUDED = object()


class _Number(float):
    """Compared as a float, and written back with all its digits."""

    def __init__(self, literal: str) -> None:
        self.literal = literal


def applies_to(format: str, job: Job) -> bool:
    selectors = job.include_selector, job.exclude_selector
    return format in LANGUAGES and any(expressions(selector, LANGUAGES[format]) for selector in selectors)


def chosen_json(text: str, job: Job) -> str:
    """One JSON value a line, each under the name that it had. Raises SelectorMissedError."""
    included, excluded = (
        list(map(compile_json_path, expressions(selector, Language.JSONPATH)))
        for selector in (job.include_selector, job.exclude_selector)
    )
    chosen = []
    for value in _values(text):
        for path in excluded:
            for match in _matches(path, value):
                if match.context is not None:
                    match.path.update(match.context.value, _EXCLUDED)
        chosen += [_named(match) for path in included for match in _matches(path, value)] if included else [value]
    if not chosen:
        raise SelectorMissedError(job.include_selector)
    return "\n".join(_written(value) for value in chosen if value is not _EXCLUDED)


def chosen_xml(root: Element, job: Job) -> list[Any]:
    """Elements and strings. With no match the file is read whole: the selector may be meant for the source's pages."""
    included, excluded = (
        results_of(compile_xpaths(expressions(selector, Language.XPATH)), root)
        for selector in (job.include_selector, job.exclude_selector)
    )
    for found in excluded:
        remove_result(found)
    return included or [root]


def _values(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(parse_float=_Number, strict=False), 0
    while position < len(text):
        if text[position].isspace():
            position += 1
        else:
            value, position = decoder.raw_decode(text, position)
            yield value


def _matches(path: Any, value: Any) -> list[Any]:
    with suppress(LookupError, TypeError):  # the path asks for an item of something that has none
        return list(path.find(value))
    return []


def _named(match: Any) -> Any:
    names = getattr(match.path, "fields", ())
    return {names[0]: match.value} if names else match.value


def _written(value: Any) -> str:
    if isinstance(value, dict):
        fields = (f"{json.dumps(key)}:{_written(each)}" for key, each in value.items() if each is not _EXCLUDED)
        return f"{{{','.join(fields)}}}"
    if isinstance(value, list):
        return f"[{','.join(_written(each) for each in value if each is not _EXCLUDED)}]"
    return value.literal if isinstance(value, _Number) else json.dumps(value)
