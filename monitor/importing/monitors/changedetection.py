"""A changedetection.io backup, in its present layout or in the single url-watches.json of older ones."""

import json
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from monitor.importing.entries import Destination, File, Table
from monitor.importing.monitors import settings as why
from monitor.importing.monitors.changedetection_schedules import timing_of
from monitor.importing.monitors.destinations import at_address
from monitor.importing.monitors.settings import Settings, by_name
from monitor.importing.monitors.watches import Watch, jq_as_json_path, table_of
from monitor.importing.sheets.grid import too_many_rows
from monitor.importing.sheets.tables import text_of

NAME = "changedetection.io"

_MEMBERS = ("changedetection.json", "url-watches.json", "watch.json", "tag.json")
_TELLING_KEY = re.compile(rb'\A(?:\xef\xbb\xbf)?\s*\{.*?"watching"\s*:\s*\{', re.DOTALL)
_REGEX = re.compile(r"/(.*?)/([a-z]*)", re.IGNORECASE)
_TEMPLATE = re.compile(r"\{[{%]")
# What it keeps of its own work. None of these is a setting.
_STATE = (
    "uuid check_count consecutive_filter_failures content-type content_type date_created fetch_time last_checked"
    " last_changed last_error last_notification_error last_viewed last_check_status notification_alert_count history"
    " previous_md5 previous_md5_before_filters remote_server_reply has_ldjson_price_data newest_history_key viewed"
    " browser_steps_last_error_step llm_evaluation_cache last_filter_config_hash restock page_title schema_version"
    " note app_guid build_sha version_tag api_access_token rss_access_token"
)
_REASONS = by_name(
    {
        "trigger_text text_should_not_be_present conditions extract_text extract_lines_containing": why.NARROWS,
        "filter_text_added filter_text_removed filter_text_replaced check_unique_lines llm_intent": why.NARROWS,
        "sort_text_alphabetically remove_duplicate_lines llm_prefilter track_ldjson_price_data": why.NARROWS,
        "webdriver_js_execute_code": why.EXECUTES,
        "browser_steps webdriver_delay extra_browsers": why.BROWSER,
        "notification_title notification_body notification_format notification_screenshot": why.WORDING,
        "link_to_open llm_change_summary": why.WORDING,
        "proxy extra_proxies timeout workers jitter_seconds base_url": why.INSTALLATION,
        "ignore_status_codes empty_pages_are_a_change filter_failure_notification_threshold_attempts": why.FAILURES,
        "processor": gettext_lazy("O DATTA compara o texto da página, e não preços, estoque ou imagens."),
        "default_ua": gettext_lazy("O DATTA se apresenta com o próprio nome. Cada fonte pode ter outro User-Agent."),
        "history_snapshot_max_length": gettext_lazy("O DATTA guarda todas as versões."),
        "password": gettext_lazy("No DATTA, cada pessoa tem a sua conta."),
        "tag_colour": why.DESCRIPTIVE,
    }
)
_USUAL: dict[str, Any] = {
    **dict.fromkeys(("filter_text_added", "filter_text_removed", "filter_text_replaced"), True),
    **{"processor": "text_json_diff", "notification_format": "System default", "conditions_match_logic": "ALL"},
    **{"llm_backend_profile": True, "llm_change_summary_mode": "replace", "method": "GET", "fetch_backend": "system"},
}
# These qualify settings that are listed themselves, or ask for what DATTA always does.
_WITHOUT_EFFECT = "follow_price_changes in_stock_only trim_text_whitespace strip_ignored_lines ignore_whitespace"


@dataclass
class _Rules:
    """What a watch, a group and the global settings may each hold."""

    title: str = ""
    included: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    destinations: list[Destination] = field(default_factory=list)
    has_addresses: bool = False
    url_pattern: str = ""

    @classmethod
    def of(cls, settings: Settings, prefix: str = "") -> "_Rules":
        rules = cls(settings.text("title"), settings.texts("include_filters") + settings.texts("css_filter"))
        rules.excluded = settings.texts(f"{prefix}subtractive_selectors")
        rules.ignored = settings.texts(f"{prefix}ignore_text")
        addresses = [url for url in settings.texts("notification_urls") if not url.startswith("#")]
        if not settings.peek("notification_muted"):
            rules.has_addresses = bool(addresses)
            rules.destinations = [d for url in addresses for d in at_address(settings, "notification_urls", NAME, url)]
        return rules

    def applies_to(self, url: str) -> bool:
        pattern = self.url_pattern.lower()
        return bool(pattern) and (
            fnmatch(url.lower(), pattern) if re.search(r"[*?\[]", pattern) else pattern in url.lower()
        )


def is_member(file: File) -> bool:
    return posixpath.basename(file.name) in _MEMBERS or bool(_TELLING_KEY.match(file.data))


def read_backup(files: Sequence[File], limit: int) -> Table:
    folders: dict[str, dict[str, File]] = {}
    for file in files:
        folder, name = posixpath.split(file.name)
        kind = name if name in (*_MEMBERS, "headers.txt") else "url-watches.json" if is_member(file) else ""
        if not kind:
            raise ValidationError(_("Importe o backup do changedetection.io sem outros arquivos."))
        folders.setdefault(kind, {})[posixpath.basename(folder)] = file
    # After an upgrade the old file stays behind, with watches that may since have been deleted.
    main = next((file for kind in _MEMBERS[:2] for file in folders.get(kind, {}).values()), None)
    values = _parsed(main) if main else {}
    watches = {uuid: _parsed(file) for uuid, file in folders.get("watch.json", {}).items()}
    old_watches = values.pop("watching", None)
    watches = watches or (old_watches if isinstance(old_watches, dict) else {})
    if len(watches) > limit:
        raise too_many_rows(limit)
    if not watches:
        raise ValidationError(_("O arquivo não tem nenhuma página vigiada. Use o ZIP inteiro do backup."))
    backup = _Backup(values, {uuid: _parsed(file) for uuid, file in folders.get("tag.json", {}).items()})
    headers = folders.get("headers.txt", {})
    made = [backup.watch(n, each, headers.get(uuid)) for n, (uuid, each) in enumerate(watches.items(), 1)]
    return table_of(made, backup.table)


def _parsed(file: File) -> dict[str, Any]:
    try:
        if isinstance(values := json.loads(text_of(file.data)), dict):
            return values
    except (ValueError, RecursionError):
        pass
    raise ValidationError(_("%(name)s não é um JSON válido. Faça outro backup.") % {"name": file.name[-200:]})


class _Backup:
    def __init__(self, values: dict[str, Any], tag_files: dict[str, dict[str, Any]]) -> None:
        self.table = Table()
        top = Settings(values, self.table.left_out)
        settings = top.inner("settings")
        requests, application = settings.inner("requests"), settings.inner("application")
        self.headers, self.timing = settings.pairs("headers"), timing_of(requests)
        self.rules, self.backend = _Rules.of(application, "global_"), application.text("fetch_backend")
        self.is_paused, self.is_muted = application.flag("all_paused"), application.flag("all_muted")
        self.zone = application.text("scheduler_timezone_default") or application.text("timezone")
        listed = application.take("tags")
        tags = (listed if isinstance(listed, dict) else {}) | tag_files
        self.groups = {uuid: self._group(tag) for uuid, tag in tags.items() if isinstance(tag, dict)}
        for each in (top, settings, requests, application):
            each.skip(f"{_STATE} {_WITHOUT_EFFECT}")
            each.omit_rest(_REASONS)

    def watch(self, number: int, values: Any, headers_file: File | None) -> Watch:
        watch = Watch("", number, _("Página %(number)d") % {"number": number})
        settings = Settings(values if isinstance(values, dict) else {}, watch.left_out)
        url, own = settings.text("url"), _Rules.of(settings)
        groups = [self.groups[uuid] for uuid in settings.texts("tags") if uuid in self.groups]
        groups += [group for group in self.groups.values() if group.applies_to(url) and group not in groups]
        old_tags = [tag.strip() for tag in settings.text("tag").split(",")]
        tags = list(filter(None, [group.title for group in groups] or old_tags))
        watch.describe(own.title or settings.text("page_title"), tags)
        self._take_request(watch, settings, url, headers_file)
        self._take_schedule(watch, settings)
        _take_rules(watch, [own, *groups, self.rules])
        wants_failures = settings.flag("filter_failure_notification_send", default=True)
        if not (settings.flag("notification_muted") or self.is_muted):
            watch.tell(next((each.destinations for each in (own, *groups, self.rules) if each.has_addresses), []))
            if not wants_failures:
                settings.omit("filter_failure_notification_send", why.FAILURES)
        _omit_rest(settings)
        return watch

    def _group(self, values: dict[str, Any]) -> _Rules:
        title = Settings(values, []).text("title")[:60]
        settings = Settings(values, self.table.left_out, f"tags.{title}.")
        group = _Rules.of(settings)
        group.url_pattern = settings.text("url_match_pattern")
        # A group is stored with all the fields of a watch, and these are never read from it.
        settings.skip("time_between_check time_between_check_use_default time_schedule_limit")
        settings.skip("filter_failure_notification_send notification_muted")
        _omit_rest(settings)
        return group

    def _take_request(self, watch: Watch, settings: Settings, url: str, headers_file: File | None) -> None:
        if url.startswith("source:"):
            watch.omit("url (source:)", _("O DATTA compara o texto e os links da página, e não o seu código."))
        backend = settings.text("fetch_backend")
        in_browser = (self.backend if backend in ("", "system") else backend) not in ("", "html_requests")
        watch.open_at(url.removeprefix("source:"), in_browser="fetch_backend" if in_browser else "")
        if _TEMPLATE.search(url):
            watch.refuse(_("O endereço usa um modelo Jinja, que o DATTA não executa."))
        watch.check_method(settings.text("method"), has_body=bool(settings.take("body")))
        lines = text_of(headers_file.data).splitlines() if headers_file else []
        from_file = [line.partition(":") for line in lines if ":" in line and not line.startswith("#")]
        headers = (
            self.headers | settings.pairs("headers") | {name.strip(): value.strip() for name, _, value in from_file}
        )
        watch.send("headers", {name: value for name, value in headers.items() if not _TEMPLATE.search(value)})
        if any(map(_TEMPLATE.search, headers.values())):
            watch.omit("headers", _("Um cabeçalho usa um modelo Jinja, que o DATTA não executa."))

    def _take_schedule(self, watch: Watch, settings: Settings) -> None:
        if settings.flag("time_between_check_use_default"):
            settings.skip("time_between_check minutes_between_check time_schedule_limit")
            values = self.timing.values
        else:
            values = timing_of(settings, self.timing.interval).values
        watch.values |= values | {"enabled": not (settings.flag("paused") or self.is_paused)}
        if zone := values.get("timezone") or self.zone:
            watch.prefer("timezone", timezone=zone)


def _omit_rest(settings: Settings) -> None:
    settings.skip(f"{_STATE} {_WITHOUT_EFFECT}")
    for name, key in (("browser_steps", "operation"), ("conditions", "operator")):  # its forms save their blank rows
        rows = settings.peek(name)
        blank = (None, "", "None", "Choose one", "Goto site")
        if isinstance(rows, list) and all(isinstance(row, dict) and row.get(key) in blank for row in rows):
            settings.skip(name)
    settings.omit_rest(_REASONS, **_USUAL)


def _take_rules(watch: Watch, layers: list[_Rules]) -> None:
    included = list(dict.fromkeys(each for rules in layers for each in rules.included))
    selectors = [jq_as_json_path(each.partition(":")[2]) if re.match("jq(raw)?:", each) else each for each in included]
    if not all(selectors):
        watch.omit("include_filters", _("O DATTA não executa programas jq, e lê o JSON inteiro."))
    else:
        watch.read_only("include_filters", selectors)
    for selector in dict.fromkeys(each for rules in layers for each in rules.excluded):
        watch.exclude("subtractive_selectors", selector)
    for text in dict.fromkeys(each for rules in layers for each in rules.ignored):
        if regex := _REGEX.fullmatch(text):
            watch.ignore_lines("ignore_text", regex[1], regex[2] or "i")
        else:
            watch.ignore_lines("ignore_text", re.sub(r"[^\w\s]", r"\\\g<0>", text), "i")
