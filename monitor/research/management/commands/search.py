from collections.abc import Mapping
from datetime import datetime
from textwrap import indent, shorten
from typing import Any

import orjson
from django.core.exceptions import ValidationError
from django.core.management.base import CommandParser
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from monitor.common.commands import UseCaseCommand, printable
from monitor.research.api import HitSerializer
from monitor.research.management.arguments import context_typed
from monitor.research.service import run_search

MOST_SHOWN = 100
LEAD_IN_SHOWN = 200


class Command(UseCaseCommand):
    help = _("Pesquisa no acervo: palavras, uma pergunta ou uma citação, como “CLT art. 477”.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("query", metavar="BUSCA", nargs="+", help=_("entre aspas, se excluir alguma -palavra"))
        parser.add_argument("--at", metavar="DATA", default="", help=_("o que as fontes exibiam nesse momento"))
        parser.add_argument("--context", metavar="CONTEXTO", help=_("o nome ou o número do contexto"))
        parser.add_argument("--connection", metavar="N", default="", help=_("só esta fonte"))
        parser.add_argument("--limit", metavar="N", type=int, default=10, help=_("quantos mostrar (padrão: 10)"))
        parser.add_argument("--strict", action="store_true", help=_("só os trechos que têm todas as palavras"))
        parser.add_argument("--json", action="store_true", help=_("responde em JSON, com os campos da API"))

    def run_from_argv(self, argv: list[str]) -> None:
        self.writes_data = "--json" in argv
        super().run_from_argv(argv)

    def handle(self, *args: Any, **options: Any) -> None:
        if not 1 <= options["limit"] <= MOST_SHOWN:
            raise ValidationError(_("--limit vai de 1 a %(most)d.") % {"most": MOST_SHOWN})
        context = str(context_typed(options["context"]).pk) if options["context"] else ""
        asked = {"q": " ".join(options["query"]), "context": context, "strict": str(options["strict"])}
        found = run_search(asked | {name: options[name] for name in ("at", "connection")})
        hits: Any = found.hits(found.results.ids[: options["limit"]])
        results = HitSerializer(hits, many=True).data
        answer = {"count": len(found.results.ids), "results": results, **found.notices}
        if options["json"]:
            self.stdout.write(orjson.dumps(answer).decode())
        else:
            self._show(answer)

    def _show(self, answer: Mapping[str, Any]) -> None:
        for hit in answer["results"]:
            place = [hit["norm_name"] or hit["title"], hit["path"], _("revogado") if hit["revoked"] else ""]
            self.stdout.write(self.style.MIGRATE_LABEL(printable(" · ".join(filter(None, place)))))
            if lead_in := hit["lead_in"].rpartition("\n")[2]:
                self.say(f"    {shorten(lead_in, LEAD_IN_SHOWN, placeholder=' […]')}")
            self.stdout.write(indent(self._marked(hit), "    "))
            self.say(f"    {hit['url']} · {_dates(hit)}\n\n")
        count = f"{answer['count']}{'+' if answer['truncated'] else ''}"
        shown = _("Trechos: %(shown)d de %(count)s.") % {"shown": len(answer["results"]), "count": count}
        self.say(shown if answer["results"] else _("Nenhum trecho encontrado."))
        notices = {
            "narrowed_to": _("Pesquisa restrita a: %(narrowed_to)s."),
            "approximate": _("Valem também trechos sem todas as palavras; --strict os omite."),
            "uncaptured": _("Documentos que ficaram de fora, sem captura tão antiga: %(uncaptured)d."),
            "unindexed": _("Documentos que ficaram de fora, à espera do índice: %(unindexed)d."),
        }
        for name, notice in notices.items():
            if answer[name]:
                self.say(notice % answer)

    def _marked(self, hit: Mapping[str, Any]) -> str:
        text, pieces, done = printable(hit["snippet"]), [], 0
        for start, end in hit["highlights"]:
            pieces += [text[done:start], self.style.WARNING(text[start:end])]
            done = end
        return "".join([*pieces, text[done:]])


def _dates(hit: Mapping[str, Any]) -> str:
    days = {
        name: date_format(datetime.fromisoformat(hit[name]), "SHORT_DATE_FORMAT")
        for name in ("valid_from", "valid_to")
        if hit[name]
    }
    return (_("visto de %(valid_from)s a %(valid_to)s") if hit["valid_to"] else _("visto desde %(valid_from)s")) % days
