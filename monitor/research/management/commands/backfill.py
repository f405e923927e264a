from collections import Counter
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from ingestion.models import Document
from ingestion.versions.backfill import Outcome, backfill
from monitor.common.commands import UseCaseCommand
from monitor.net.errors import InvalidUrlError
from monitor.net.urls import normalise_url
from monitor.research.captures import captures_in
from monitor.sources.monitoring import zone_of


class Command(UseCaseCommand):
    help = _("Carrega capturas antigas, de arquivos datados ou de um WARC, no histórico de um documento.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("document", metavar="DOCUMENTO", help=_("o número ou o endereço do documento"))
        parser.add_argument("files", metavar="ARQUIVO", nargs="+", type=Path, help=_("como lei_2024-03-31.htm"))
        parser.add_argument("--at", metavar="DATA", action="append", help=_("a data da captura, uma vez por arquivo"))
        parser.add_argument("--url", help=_("o endereço a procurar no WARC, se não for o do documento"))
        parser.add_argument("--dry-run", action="store_true", help=_("mostra o que faria, sem gravar"))
        parser.add_argument("--force", action="store_true", help=_("aceita um texto ilegível ou muito diferente"))

    def handle(self, *args: Any, **options: Any) -> None:
        document = _document(options["document"])
        zone = zone_of(document)
        captures = captures_in(options["files"], options["url"] or document.url, zone, options["at"] or ())
        results = backfill(document, captures, None, dry_run=options["dry_run"], force=options["force"])
        for result in results:
            at = result.at.astimezone(ZoneInfo(zone))
            self.say(f"{at:%d/%m/%Y %H:%M}  {result.name}: {result.outcome.label}. {result.reason}".rstrip())
        counts = Counter(result.outcome for result in results)
        if options["dry_run"]:
            self.say(_("Simulação: nada foi gravado."))
        else:
            self.say(_("Versões do documento: %(count)d.") % {"count": document.versions.count()})
        if refused := counts[Outcome.REFUSED]:
            message = _("Capturas recusadas: %(refused)d de %(total)d.")
            raise CommandError(message % {"refused": refused, "total": len(results)})


def _document(typed: str) -> Document:
    try:
        wanted = {"pk": int(typed)} if typed.isdecimal() else {"url__in": [typed, normalise_url(typed)]}
    except InvalidUrlError:
        raise ValidationError(_("Informe primeiro o número ou o endereço do documento, depois os arquivos.")) from None
    found = list(Document.objects.filter(**wanted).select_related("source")[:10])
    if not found:
        raise ValidationError(_("Não há documento “%(typed)s”.") % {"typed": typed})
    if len(found) > 1:
        choices = ", ".join(f"{document.pk} ({document.source.name})" for document in found)
        raise ValidationError(_("Há mais de um documento nesse endereço. Informe o número: %s.") % choices)
    return found[0]
