"""A watch of one page, as a source. A rule that cannot be carried over leaves it reading more, never less."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from ingestion.reading import Rules, RulesError, check_rules
from ingestion.reading.rules import MAX_PATTERNS
from ingestion.reading.selecting import Language, items_of
from monitor.importing.entries import UNTAGGED, Destination, Entry, Omission, Table, WantedSubscription
from monitor.importing.monitors.schedules import covering
from monitor.importing.monitors.settings import NARROWS, Reason
from monitor.importing.sheets.columns import fold
from monitor.net.urls import InvalidUrlError, normalise_url
from monitor.sources.service import credential_headers

_LOGIN = re.compile(r"(?<=://)([^/?#]*)@")
_JQ_PATH = re.compile(r"(?:\.[A-Za-z_]\w*|\.?\[\d*\])+")


class Watch:
    def __init__(self, sheet: str, line: int, place: str) -> None:
        values = {"max_depth": 0, "include_selector": "", "exclude_selector": "", "ignore_patterns": ""}
        self.entry = Entry(sheet, line, place=place, values=values)
        self.values, self.left_out = self.entry.values, self.entry.left_out

    def omit(self, setting: str, reason: Reason) -> None:
        self.left_out.append(Omission(setting, str(reason)))

    def refuse(self, reason: Reason) -> None:
        self.entry.fault = self.entry.fault or str(reason)

    def prefer(self, setting: str, **values: Any) -> None:
        """Values that are listed and left out, should DATTA refuse them."""
        self.values |= values
        self.entry.optional |= dict.fromkeys(values, setting)

    def open_at(self, url: str, *, in_browser: str = "") -> None:
        """`in_browser` is the setting that asks for one."""
        if login := _LOGIN.match(url, url.find("://") + 3):
            user, _colon, password = map(unquote, login[1].partition(":"))
            self.log_in("url", user, password)
            url = url[: login.start()] + url[login.end() :]
        self.values["url"] = url
        if in_browser:
            self.prefer(in_browser, render_in_browser=True)
            if re.search("#[/!]", url):
                self.refuse(_("O DATTA não abre rotas depois de # no endereço, e veria outra página."))

    def check_method(self, method: str, *, has_body: bool) -> None:
        if has_body or method.upper() not in ("", "GET"):
            self.refuse(_("O DATTA só faz pedidos GET, sem corpo (method, data, body), e veria outra página."))

    def describe(self, name: str, tags: Sequence[str]) -> None:
        if name:
            self.values["name"] = " ".join(re.sub(r"[\x00-\x1f]", " ", name).split())[:200]
        self.entry.take_tags(tags)

    def log_in(self, setting: str, user: str, password: str) -> None:
        try:
            self.send(setting, credential_headers(user, password))
        except ValidationError as error:
            self.omit(setting, " ".join(error.messages))

    def send(self, setting: str, headers: Mapping[str, str]) -> None:
        for name, value in headers.items():
            if name.lower() == "user-agent":
                self.prefer(f"{setting}.User-Agent", user_agent=value)
                continue
            try:
                self.values.setdefault("credential_headers", {}).update(
                    credential_headers(headers={name.title(): value})
                )
            except ValidationError:
                reason = _("O DATTA preenche este cabeçalho sozinho, ou o valor está vazio ou tem acentos.")
                self.omit(f"{setting}.{re.sub(r'[^A-Za-z0-9-].*', '', name)[:60]}", reason)

    def read_only(self, setting: str, selectors: Sequence[str]) -> None:
        """All or none, since reading only some of the parts would hide the others."""
        selector = ", ".join(" ".join(each.splitlines()) for each in selectors)
        if fault := _fault(Rules(include_selector=selector)):
            self.omit(setting, _("%(fault)s A página inteira é lida.") % {"fault": fault})
        else:
            self.values["include_selector"] = selector

    def exclude(self, setting: str, selector: str) -> None:
        joined = ", ".join(filter(None, (self.values["exclude_selector"], " ".join(selector.splitlines()))))
        if fault := _fault(Rules(exclude_selector=joined)):
            self.omit(setting, _("%(fault)s Essa parte também é lida.") % {"fault": fault})
        else:
            self.values["exclude_selector"] = joined

    def ignore(self, setting: str, pattern: str) -> None:
        pattern = pattern if pattern == pattern.strip() else f"(?:{pattern})"
        patterns = list(dict.fromkeys([*self.values["ignore_patterns"].splitlines(), pattern]))
        if len(pattern.splitlines()) > 1 or len(patterns) > MAX_PATTERNS:
            self.omit(setting, NARROWS)
        elif fault := _fault(Rules(ignore_patterns=(pattern,))):
            self.omit(setting, _("%(fault)s Esse texto também é lido.") % {"fault": fault})
        else:
            self.values["ignore_patterns"] = "\n".join(patterns)

    def ignore_lines(self, setting: str, pattern: str, flags: str = "", *, longest: int | None = None) -> None:
        """Paragraphs in which the pattern is found."""
        limit = f"(?=.{{0,{longest}}}$)" if longest else ""
        self.ignore(setting, f"(?{flags}:^{limit}.*?(?:{pattern}).*)")

    def tell(self, destinations: Sequence[Destination]) -> None:
        if destinations:
            self.entry.subscriptions.append(WantedSubscription({}, list(destinations)))


def as_xpath(expression: str) -> str:
    is_plain = [item.language for item in items_of(expression)] == [Language.XPATH]
    return expression if is_plain else f"xpath:{expression}"


def jq_as_json_path(program: str) -> str:
    """Only a plain path, such as .itens[].nome. "" for any other program."""
    if not _JQ_PATH.fullmatch(program.strip()):
        return ""
    return "$" + program.strip().replace(".[", "[").replace("[]", "[*]")


def table_of(watches: Sequence[Watch], table: Table) -> Table:
    table.entries, table.context = [watch.entry for watch in watches], UNTAGGED
    first: dict[tuple[str, ...], Entry] = {}
    for entry in table.entries:
        if not entry.given("name") and (selector := entry.given("include_selector")):
            entry.values["name"] = f"{entry.given('url').partition('://')[2][:130]} ({selector[:60]})"
        if not entry.fault and (earlier := first.setdefault(_identity(entry), entry)) is not entry:
            _merge(earlier, entry)
    if watches:
        table.notes += [
            _("O histórico não é importado: a primeira verificação é a linha de base, e não avisa ninguém."),
            _("O DATTA obedece ao robots.txt. Se ele proibir uma página, a verificação falha e diz isso."),
        ]
    if any(entry.given("ignore_patterns") for entry in table.entries):
        text = _(
            "Dentro de uma norma, os textos a ignorar só apagam contadores de visitas e carimbos de data."
            " Para calar outra coisa nesse lugar, exclua-a com um seletor."
        )
        table.notes.append(text)
    return table


def _fault(rules: Rules) -> str:
    try:
        check_rules(rules)
    except RulesError as error:
        return f"{str(error).partition(' Exemplo')[0].rstrip('.')}."
    return ""


def _identity(entry: Entry) -> tuple[str, ...]:
    try:
        url = normalise_url(entry.given("url"))
    except InvalidUrlError:
        url = entry.place
    return url, fold(entry.given("context")), entry.given("include_selector"), entry.given("exclude_selector")


def _merge(first: Entry, second: Entry) -> None:
    """Two watches that become one source: it must show all that either would."""
    one, other = first.values, second.values
    if any(one.get(name) != other.get(name) for name in ("credential_headers", "user_agent", "render_in_browser")):
        text = _("Repete a página de “%(place)s” com outros cabeçalhos ou outro navegador. Dê-lhe outra etiqueta.")
        second.fault = text % {"place": first.place}
        return
    patterns = one["ignore_patterns"].splitlines()
    one["ignore_patterns"] = "\n".join(each for each in patterns if each in other["ignore_patterns"].splitlines())
    for entry, before in ((first, patterns), (second, other["ignore_patterns"].splitlines())):
        if before != one["ignore_patterns"].splitlines():
            reason = _("Outro item vigia a mesma página sem ignorá-los, e os dois viram uma só fonte.")
            entry.left_out.append(Omission(_("trechos a ignorar"), reason))
    one["enabled"] = one.get("enabled", True) or other.get("enabled", True)
    if "cron" in one and "cron" in other:
        one["cron"] = covering(one["cron"], other["cron"])
    if any(one.get(name) != other.get(name) for name in ("window_start", "window_end", "timezone")):
        one["window_start"] = one["window_end"] = None
