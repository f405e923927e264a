"""The job files of urlwatch and of webchanges, which grew out of it, and their files of settings."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from monitor.importing.entries import Destination, Table
from monitor.importing.monitors import settings as why
from monitor.importing.monitors.job_filters import take_filters
from monitor.importing.monitors.reporters import destinations_in
from monitor.importing.monitors.settings import Settings, by_name, is_set
from monitor.importing.monitors.watches import Watch, table_of
from monitor.importing.monitors.yaml_files import Document

_OF_A_JOB = ("url", "navigate", "command")
_OF_THE_SETTINGS = ("report", "job_defaults", "display")
_REASONS = by_name(
    {
        "diff_tool evaluate init_script initialization_js wait_for_function": why.EXECUTES,
        "diff_filter diff_filters additions_only deletions_only compared_versions": why.NARROWS,
        "differ contextlines monospace is_markdown markdown_padded_tables user_visible_url tz": why.WORDING,
        "display differ_defaults footnote": why.WORDING,
        "note": why.DESCRIPTIVE,
        "timeout http_proxy https_proxy proxy same_site_delay database": why.INSTALLATION,
        "max_tries retries ignore_connection_errors ignore_http_error_codes ignore_timeout_errors": why.FAILURES,
        "ignore_too_many_redirects ignore_incomplete_reads empty_as_transient suppress_errors": why.FAILURES,
        "suppress_repeated_errors suppress_error_ended": why.FAILURES,
        "browser wait_until wait_for wait_for_selector wait_for_timeout wait_for_url wait_for_navigation": why.BROWSER,
        "initialization_url switches block_elements user_data_dir ignore_default_args stealth": why.BROWSER,
        "ssl_no_verify ignore_https_errors ignore_dh_key_too_small": gettext_lazy(
            "O DATTA sempre verifica o certificado. Edite a fonte para aceitar outra autoridade, ou TLS antigo."
        ),
        "ignore_cached no_conditional_request": gettext_lazy(
            "O DATTA usa ETag e Last-Modified, e deixa de usá-los se a reconciliação mostrar que a fonte os erra."
        ),
        "treat_new_as_changed": gettext_lazy("A primeira verificação não avisa ninguém."),
    }
)


def read_jobs(documents: Sequence[Document]) -> Table:
    table, jobs = Table(), []
    defaults: dict[str, Any] = {}
    destinations: list[Destination] = []
    merges = False
    for document in documents:
        values = document.values
        if any(key in values for key in _OF_A_JOB) or not any(key in values for key in _OF_THE_SETTINGS):
            jobs.append(document)
            continue
        merges = "differ_defaults" in values or "database" in values  # webchanges, which merges headers and cookies
        settings = Settings(values, table.left_out)
        destinations += destinations_in(settings.inner("report"), "webchanges" if merges else "urlwatch")
        kinds = settings.inner("job_defaults")
        defaults |= {kind: kinds.take(kind) for kind in kinds.names() if isinstance(kinds.peek(kind), dict)}
        kinds.skip("_note")
        kinds.omit_rest()
        settings.omit_rest(_REASONS)
    if not jobs:
        table.destinations = destinations
        table.notes.append(_("Este arquivo não tem jobs. Importe-o junto com o de jobs, para que os canais avisem."))
    elif len(jobs) == len(documents):
        table.notes.append(_("Os avisos e job_defaults ficam em urlwatch.yaml ou config.yaml. Importe-o junto."))
    if jobs:
        table.notes.append(_("Os jobs não têm agenda. Vale a que você informar, ou a diária, às 06:00."))
    return table_of([_watch(job, _with_defaults(job.values, defaults, merges), destinations) for job in jobs], table)


def _with_defaults(job: dict[str, Any], defaults: dict[str, Any], merges: bool) -> dict[str, Any]:
    kind = "browser" if "navigate" in job or is_set(job.get("use_browser")) else "url"
    values: dict[str, Any] = {}
    for layer in (defaults.get("all", {}), defaults.get(kind, {}), job):
        for key, value in layer.items():
            name = "filter" if key == "filters" and "filter" in values else key
            name = "filters" if key == "filter" and "filters" in values else name
            if merges and isinstance(value, dict) and isinstance(values.get(name), dict):
                values[name] = values[name] | value
            elif value is not None and key != "_note":
                values[name] = value
    return values


def _watch(document: Document, values: dict[str, Any], destinations: list[Destination]) -> Watch:
    watch = Watch(document.file, document.line, document.place)
    job = Settings(values, watch.left_out)
    watch.describe(job.text("name"), job.texts("tags"))
    if "url" not in job and "navigate" not in job:
        watch.refuse(f"command: {why.EXECUTES}" if "command" in job else _("Falta o endereço: url ou navigate."))
        return watch
    if job.text("kind").lower() not in ("", "url", "browser"):
        job.omit("kind", why.EXECUTES)
    watch.values["enabled"] = job.flag("enabled", default=True)
    _take_request(watch, job)
    take_filters(watch, job, "filters" if "filters" in job else "filter")
    job.omit_rest(_REASONS)
    watch.tell(destinations)
    return watch


def _take_request(watch: Watch, job: Settings) -> None:
    in_browser = "navigate" if "navigate" in job else "use_browser" if is_set(job.take("use_browser")) else ""
    url = job.text("url") or job.text("navigate")
    watch.open_at(_with_parameters(url, job), in_browser=in_browser)
    watch.check_method(job.text("method"), has_body=bool(job.take("data")))
    watch.send("headers", job.pairs("headers"))
    if cookies := job.pairs("cookies"):
        sent = watch.values.get("credential_headers", {}).get("Cookie")
        watch.send("cookies", {"Cookie": "; ".join(filter(None, [sent, *map("=".join, cookies.items())]))})
    for key, header in (("useragent", "User-Agent"), ("referer", "Referer")):
        if value := job.text(key):
            watch.send(key, {header: value})
    if login := job.text("http_credentials"):
        watch.log_in("http_credentials", *login.partition(":")[::2])
    if charset := job.text("encoding"):
        watch.prefer("encoding", charset=charset)


def _with_parameters(url: str, job: Settings) -> str:
    if isinstance(job.peek("params"), dict):
        parameters = job.inner("params")
        query = urlencode({name: parameters.texts(name) for name in parameters.names()}, doseq=True)
    else:
        query = job.text("params")
    address = url.partition("#")[0]
    return f"{address}{'&' if '?' in address else '?'}{query}" if query else url
