"""Ready sources, offered by "Adicionar fonte"."""

from dataclasses import dataclass
from typing import Any

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from monitor.collectors.connectors import CONNECTORS
from monitor.models import Connection

PLANALTO = "https://www.planalto.gov.br/ccivil_03/"
LEGISLATION, CONGRESS = "Legislação federal", "Congresso Nacional"


@dataclass(frozen=True, slots=True)
class Preset:
    slug: str
    name: str
    description: str | Promise
    context: str  # a suggestion
    values: dict[str, Any]  # for `ensure_source`, which also needs a context

    @property
    def needs_account(self) -> bool:
        connector = CONNECTORS.get(self.values.get("connector", ""))
        return bool(connector and connector.account_form)


def _law(slug: str, name: str, citation: str, path: str) -> Preset:
    values = {"name": name, "url": PLANALTO + path, "strategy": Connection.Strategy.SCRAPE_TEXT, "max_depth": 0}
    return Preset(slug, name, f"{citation} · Planalto", LEGISLATION, values)


def _api(connector: str, name: str, description: Promise, context: str) -> Preset:
    url = CONNECTORS[connector].default_url
    values = {"name": name, "url": url, "strategy": Connection.Strategy.API_CURSOR, "connector": connector}
    return Preset(connector, name, description, context, values)


PRESETS = (
    _law("constituicao", "Constituição Federal", "Constituição de 1988", "constituicao/constituicao.htm"),
    _law("codigo-civil", "Código Civil", "Lei nº 10.406, de 2002", "leis/2002/l10406.htm"),
    _law("cpc", "Código de Processo Civil", "Lei nº 13.105, de 2015", "_ato2015-2018/2015/lei/l13105.htm"),
    _law("codigo-penal", "Código Penal", "Decreto-Lei nº 2.848, de 1940", "decreto-lei/del2848.htm"),
    _law("cpp", "Código de Processo Penal", "Decreto-Lei nº 3.689, de 1941", "decreto-lei/del3689.htm"),
    _law("clt", "Consolidação das Leis do Trabalho", "Decreto-Lei nº 5.452, de 1943", "decreto-lei/del5452.htm"),
    _law("ctn", "Código Tributário Nacional", "Lei nº 5.172, de 1966", "leis/l5172.htm"),
    _law("cdc", "Código de Defesa do Consumidor", "Lei nº 8.078, de 1990", "leis/l8078.htm"),
    _api("camara", "Câmara dos Deputados", _("Deputados, proposições, tramitações e votações."), CONGRESS),
    _api("senado", "Senado Federal", _("Senadores, matérias, tramitações e votações."), CONGRESS),
    _api("ons", "ONS: Procedimentos de Rede", _("Os submódulos vigentes, revisão a revisão."), "Setor elétrico"),
    _api(
        "inlabs",
        "Diário Oficial da União, seção 1",
        _("Cada ato, com as edições extras, pelo INLABS. Pede uma conta gratuita, criada em inlabs.in.gov.br."),
        "Diários oficiais",
    ),
)
