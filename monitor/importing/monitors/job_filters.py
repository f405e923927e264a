"""The filters of a urlwatch or webchanges job, each of which works on the result of the one before."""

import json
import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from monitor.importing.monitors.settings import EXECUTES, MISSHAPEN, NARROWS, Settings, by_name
from monitor.importing.monitors.watches import Watch, as_xpath, jq_as_json_path

# They drop whole lines. A paragraph that is longer than this may have been several, and so is kept.
LONGEST_LINE = 120

# DATTA turns every format into text, and tidies its spaces, without being asked.
_TO_TEXT = "html2text pdf2text pypdf csv2text ical2text ocr".split()
_TIDYING = "beautify absolute_links format-json format-xml pretty-xml strip striplines".split()
_REORDERING = "sort reverse remove-duplicate-lines remove_repeated".split()
_REASONS = by_name({"shellpipe execute": EXECUTES})
_MAIN_OPTION = {"css": "selector", "xpath": "path", "jq": "query", "re.sub": "pattern", "grepi": "re"}
_MAIN_OPTION |= {f"element-by-{name}": name for name in ("id", "class", "style", "tag")}
_MAIN_OPTION |= {"delete_lines_containing": "text"}
_ANCHOR = re.compile(r"(?<![\[\\])\^|(?<!\\)\$|\\[AZz]")


def take_filters(watch: Watch, job: Settings, key: str) -> None:
    is_followed = True  # while DATTA's text is what the next filter would get
    for kind, options in _filters(job, key):
        name = f"{key}.{kind[:60]}"
        settings = Settings(options, watch.left_out, f"{name}.")
        if kind in _TO_TEXT:
            settings.skip("method")
            settings.omit_rest()
        elif kind in _TIDYING:
            settings.omit_rest({"chars": NARROWS})
        elif kind in _REORDERING:
            watch.omit(
                name, _("O DATTA compara o texto na ordem da página, e sabe quando uma lista só mudou de ordem.")
            )
        elif kind not in _MAIN_OPTION:
            watch.omit(name, _REASONS.get(kind, NARROWS))
            is_followed = False
        elif not is_followed:
            watch.omit(name, _("Agia sobre o resultado de um filtro que não foi importado. O DATTA lê mais."))
        elif kind in ("re.sub", "grepi", "delete_lines_containing"):
            is_followed = _erase(watch, kind, name, settings)
        else:
            is_followed = _select(watch, kind, name, settings)


def _filters(job: Settings, key: str) -> Iterator[tuple[str, dict[Any, Any]]]:
    chain = job.take(key) or []
    if isinstance(chain, str):  # the old form: name:argument,name
        chain = [{kind: value} for kind, _colon, value in (each.strip().partition(":") for each in chain.split(","))]
    for item in chain if isinstance(chain, list) else [chain]:
        if not isinstance(item, str | dict):
            job.omit(key, MISSHAPEN)
            return
        for kind, options in ({item: None} if isinstance(item, str) else item).items():
            main = _MAIN_OPTION.get(kind, "method")
            yield str(kind), options if isinstance(options, dict) else {main: options} if options else {}


def _select(watch: Watch, kind: str, name: str, settings: Settings) -> bool:
    selector = _selector(kind, settings.text(_MAIN_OPTION[kind]))
    if watch.values["include_selector"]:
        watch.omit(name, _("O DATTA usa só o primeiro seletor, que inclui o que este escolhia."))
    elif not selector or "namespaces" in settings:
        watch.omit(name, NARROWS)
    else:
        watch.read_only(name, [selector])
        if unwanted := settings.text("exclude"):
            watch.exclude(f"{name}.exclude", as_xpath(unwanted) if kind == "xpath" else unwanted)
        if settings.text("method") == "xml":
            watch.omit(f"{name}.method", _("Um feed é lido inteiro. Em outro XML, vale só XPath."))
        settings.omit_rest(otherwise=NARROWS)
    return bool(watch.values["include_selector"])


def _selector(kind: str, value: str) -> str:
    attribute = kind.removeprefix("element-by-")
    if not value or kind == "css" or attribute == "tag":
        return value
    if kind in ("xpath", "jq"):
        return as_xpath(value) if kind == "xpath" else jq_as_json_path(value)
    if attribute != "style" and re.fullmatch(r"[A-Za-z_][\w-]*", value):
        return f"#{value}" if attribute == "id" else f".{value}"
    return f"[{attribute}={json.dumps(value, ensure_ascii=False)}]"


def _erase(watch: Watch, kind: str, name: str, settings: Settings) -> bool:
    if kind == "re.sub":
        pattern, replacement = settings.take("pattern"), settings.take("repl")
        if replacement or not isinstance(pattern, str) or not _means_the_same_in_a_paragraph(pattern):
            watch.omit(name, NARROWS)
            return False
        watch.ignore(name, pattern)
    else:
        text, pattern = settings.take("text"), settings.take("re")
        pattern = re.escape(text) if isinstance(text, str) else pattern
        if pattern and isinstance(pattern, str):
            watch.ignore_lines(name, pattern, longest=LONGEST_LINE)
        else:
            watch.omit(name, MISSHAPEN)
    settings.omit_rest()
    return True


def _means_the_same_in_a_paragraph(pattern: str) -> bool:
    """^ and $ meant the ends of the whole text. Markup is gone by then, and erasing spaces would garble the text."""
    is_anchored = _ANCHOR.search(pattern) and not re.match(r"\(\?[a-z]*m", pattern)
    is_spacing = not re.sub(r"\(\?[a-z]+\)|\\[snrt]|[\s\[\]()+*|^$]", "", pattern)
    return not (is_anchored or is_spacing or re.search(r"(?<![?P])<", pattern))
