"""Ro-DOU's DAGs. Each search becomes subscriptions to a gazette, and each DAG one clipping."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ingestion.models import Context
from monitor.collectors.connectors import CONNECTORS
from monitor.collectors.connectors.dou_acts import DOU_CONNECTORS
from monitor.importing.entries import Destination, Entry, Omission, Table, WantedSubscription
from monitor.importing.monitors import destinations
from monitor.importing.monitors import settings as why
from monitor.importing.monitors.rodou_terms import filters_for
from monitor.importing.monitors.schedules import covering
from monitor.importing.monitors.settings import Settings, by_name
from monitor.importing.monitors.yaml_files import Document
from monitor.models import Connection
from monitor.models.alerts import Subscription
from monitor.schedule import Cron, ScheduleError

CONTEXT = "Diários oficiais"
DEFAULT_SCHEDULE = "0 5 * * *"
AFTER_INLABS = "0 8 * * *"
ALL_SECTIONS = ("do1", "do2", "do3")
LONGEST_QUERYSTRING = 500

_SECTION = re.compile(r"SECAO_([123])|EDICAO_EXTRA_([123])[A-Z]?|EDICAO_(?:EXTRA|SUPLEMENTAR)")
_COLLECTION = ("name", "url", "strategy", "connector", "options")
_FILTERS = {"department": "bodies", "department_ignore": "excluded_bodies", "pubtype": "kinds"}
_REASONS = by_name(
    {
        "description doc_md owner tags dag_tags": why.DESCRIPTIVE,
        "header header_text footer_text hide_filters no_results_found_text": why.WORDING,
        "full_text use_summary text_length excerpt_size number_of_excerpts show_relevancy": why.WORDING,
        "ignore_signature_match": why.NARROWS,
        "field": gettext_lazy("O DATTA procura no título e no texto do ato."),
        "date": gettext_lazy("Cada clipping traz tudo o que saiu desde o anterior."),
        "dataset": gettext_lazy("O DATTA baixa o INLABS sozinho, antes de cada clipping."),
        "ai_config ai_search_config ai_report_config use_ai_summary ai_pub_limit ai_custom_prompt": gettext_lazy(
            "O DATTA não resume atos com IA."
        ),
        "neural_search_config": gettext_lazy("O DATTA procura as palavras, e não as de sentido parecido."),
    }
)


@dataclass
class _Gazette:
    """What one DAG wants of the DOU, or of one selection of Querido Diário."""

    entry: Entry
    sections: set[str] = field(default_factory=set)  # empty for Querido Diário


def read_dags(documents: Sequence[Document], context: str) -> Table:
    gazettes = [gazette for document in documents for gazette in _Dag(document).gazettes()]
    table = Table([gazette.entry for gazette in gazettes], context=CONTEXT)
    # All the DAGs share one source, so that the DOU is downloaded once.
    known = _dou_sources(context or CONTEXT)
    uncovered = []
    for gazette in filter(lambda each: each.sections, gazettes):
        if source := next((each for each in known if gazette.sections <= set(each.options["sections"])), None):
            gazette.entry.values |= {name: getattr(source, name) for name in _COLLECTION}
        else:
            uncovered.append(gazette)
    sections = sorted({section for gazette in uncovered for section in gazette.sections})
    crons = [gazette.entry.values["cron"] for gazette in uncovered]
    for gazette in uncovered:
        gazette.entry.values["cron"] = reduce(covering, dict.fromkeys(crons))
        name = f"Diário Oficial da União ({', '.join(sections)})"
        gazette.entry.values |= _connector("inlabs", name, {"sections": sections})
    if uncovered:
        text = _("O DOU vem do INLABS, a via oficial, que pede uma conta gratuita. Edite a fonte e informe a sua.")
        table.notes.append(text)
    return table


def _dou_sources(context: str) -> list[Connection]:
    """Those that hold every act of their sections."""
    sources = Connection.objects.filter(
        context=Context.objects.named(context).first(), connector__in=DOU_CONNECTORS, archived_at=None
    )
    return [
        source
        for source in sources.defer("cursor").order_by("pk")
        if source.options.get("sections") and not (source.options.get("bodies") or source.options.get("kinds"))
    ]


def _connector(connector: str, name: str, options: dict[str, Any]) -> dict[str, Any]:
    url, strategy = CONNECTORS[connector].default_url, Connection.Strategy.API_CURSOR
    return {"name": name[:200], "url": url, "strategy": strategy, "connector": connector, "options": options}


class _Dag:
    def __init__(self, document: Document) -> None:
        self.document, self.left_out = document, list[Omission]()
        top = Settings(document.values, self.left_out)
        self.settings = top.inner("dag")
        top.omit_rest()
        self.name = " ".join(self.settings.text("id").split())[:100] or "Ro-DOU"
        self.cron = self._schedule()
        report = self.settings.inner("report")
        self.destinations = self._destinations(report)
        self.digest = {
            "frequency": Subscription.Frequency.CLIPPING,
            "digest_cron": self.cron,
            "digest_title": " ".join(report.text("subject").split())[:150] or self.name,
            "digest_csv": report.flag("attach_csv"),
            "digest_when_empty": not report.flag("skip_null", default=True),
        }
        report.omit_rest(_REASONS)
        self.found: dict[str, _Gazette] = {}

    def gazettes(self) -> list[_Gazette]:
        searches = self.settings.take("search")
        for number, values in enumerate(searches if isinstance(searches, list) else [searches], 1):
            prefix = f"dag.search[{number}]." if isinstance(searches, list) else "dag.search."
            self._take_search(Settings(values if isinstance(values, dict) else {}, self.left_out, prefix))
        if not self.found:
            self._refuse(_("A DAG não tem nenhuma busca."))
        callback = self.settings.inner("callback")
        if emails := callback.texts("on_failure_callback"):
            to = destinations.email(callback.full_name("on_failure_callback"), self.name, emails)
            for gazette in self.found.values():
                gazette.entry.subscriptions.append(WantedSubscription({"changes": False}, [to]))
        callback.omit_rest()
        self.settings.omit_rest(_REASONS)
        gazettes = list(self.found.values())
        next((each for each in gazettes if not each.entry.fault), gazettes[0]).entry.left_out = self.left_out
        return gazettes

    def _schedule(self) -> str:
        usual = AFTER_INLABS if "dataset" in self.settings else DEFAULT_SCHEDULE
        cron = self.settings.text("schedule") or usual
        try:
            Cron.parse(cron)
        except ScheduleError as error:
            self.settings.omit("schedule", _("%(error)s Vale “%(cron)s”.") % {"error": error, "cron": usual})
            return usual
        return cron

    def _destinations(self, report: Settings) -> list[Destination]:
        emails = report.texts("emails")
        found = [destinations.email(report.full_name("emails"), self.name, emails)] if emails else []
        addresses = []
        for name in ("slack", "discord", "teams"):
            service = report.inner(name)
            addresses += [(name, service.text("webhook")), (name, report.text(f"{name}_webhook"))]
            service.omit_rest()
        if isinstance(report.peek("notification"), dict):
            parts = report.inner("notification")
            scheme, *path = map(parts.text, ("serviceId", "webhookId", "webhookToken"))
            addresses.append(("notification", f"{scheme.removesuffix('://')}://{'/'.join(path)}"))
            parts.omit_rest()
        addresses += [("notification", url) for url in report.texts("notification")]
        return found + [
            d for name, url in addresses if url for d in destinations.at_address(report, name, self.name, url)
        ]

    def _take_search(self, search: Settings) -> None:
        if isinstance(terms := search.peek("terms"), dict):
            origin = "from_db_select" if "from_db_select" in terms else "from_airflow_variable"
            text = _("%(name)s: os termos vêm de um banco ou do Airflow, que o DATTA não consulta. Liste-os em terms.")
            self._refuse(text % {"name": search.full_name(f"terms.{origin}")})
            return
        terms, ignored = search.texts("terms"), search.texts("terms_ignore")
        acts = {name: values for key, name in _FILTERS.items() if (values := search.texts(key))}
        sections, territories = _sections(search), sorted(search.texts("territory_id"))
        is_exact = search.flag("is_exact_search", default=True)
        if not is_exact:
            search.omit(
                "is_exact_search", _("O DATTA acha as palavras em qualquer ordem e no plural, mas não com erros.")
            )
        if not (terms or acts or sections or territories):
            self._refuse(_("%(name)s: a busca não tem termos nem filtros.") % {"name": search.full_name("terms")})
            return
        for source in dict.fromkeys(each.upper() for each in search.texts("sources") or ["DOU"]):
            if source not in ("DOU", "INLABS", "QD"):
                text = _("%(name)s: o DATTA não tem conector para %(source)s.")
                self._refuse(text % {"name": search.full_name("sources"), "source": source[:40]})
                continue
            filters = filters_for(search, source, terms, ignored, is_exact=is_exact)
            if source == "QD":
                gazette, narrowing = self._querido_diario(territories, terms, is_exact=is_exact), {}
            else:
                gazette, narrowing = self._gazette("DOU"), acts | ({"sections": sections} if sections else {})
                gazette.sections |= (
                    {each[:3] for each in sections} if sections and "extra" not in sections else {*ALL_SECTIONS}
                )
            wanted = (self.digest | narrowing | each for each in filters)
            gazette.entry.subscriptions += [WantedSubscription(each, self.destinations, True) for each in wanted]
        search.skip("force_rematch")  # DATTA always looks for the terms in the text itself
        search.omit_rest(_REASONS, field="TUDO", date="DIA")

    def _querido_diario(self, territories: list[str], terms: list[str], *, is_exact: bool) -> _Gazette:
        """With no city, the service is asked for the terms, since all cities publish hundreds of gazettes a day."""
        asked = " | ".join(f"({term})" if not is_exact or re.search('["+|]', term) else f'"{term}"' for term in terms)
        is_asked = not territories and len(asked) <= LONGEST_QUERYSTRING and not re.search("[&!]", asked)
        options = {"querystring": asked} if is_asked and asked else {"territory_ids": territories}
        gazette = self._gazette(repr(options))
        name = f"Querido Diário ({', '.join(territories) or self.name})"
        gazette.entry.values |= _connector("querido-diario", name, options)
        return gazette

    def _gazette(self, key: str) -> _Gazette:
        if key not in self.found:
            file, line, _values = self.document
            place = f"{file} ({self.name})" if file else self.name
            entry = Entry(file, line, place=place, values={"cron": self.cron}, shares_source=True)
            self.found[key] = _Gazette(entry)
        return self.found[key]

    def _refuse(self, reason: str) -> None:
        entry = self._gazette(reason).entry
        entry.fault, entry.values["name"] = reason, self.name


def _sections(search: Settings) -> list[str]:
    """Nothing for all of them. A section comes with its extra editions."""
    sections = set()
    for name in map(str.upper, search.texts("dou_sections")):
        if not (match := _SECTION.fullmatch(name)):
            if name != "TODOS":
                search.omit(
                    "dou_sections", _("O DATTA não conhece %(name)s, e procura em todas.") % {"name": name[:40]}
                )
            return []
        sections.add(f"do{match[1]}" if match[1] else f"do{match[2]}e" if match[2] else "extra")
    return sorted(sections)
