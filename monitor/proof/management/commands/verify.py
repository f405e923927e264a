import re
from itertools import chain
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from audit import log
from audit.models import AuditEvent
from ingestion.models import Original
from monitor.common.commands import UseCaseCommand
from monitor.proof.timestamps.authority import LARGEST_ANSWER
from monitor.proof.timestamps.verification import TimestampReview
from monitor.proof.verification import audit_faults, original_faults


class Command(UseCaseCommand):
    help = _("Confere a cadeia de hashes da auditoria, os carimbos do tempo dela e todos os originais guardados.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--head", metavar="HASH", help=_("exige na cadeia o hash do auditoria.txt de um pacote"))
        parser.add_argument("--timestamp", type=Path, metavar="ARQUIVO", help=_("confere o auditoria.tsr desse hash"))

    def handle(self, *, head: str | None, timestamp: Path | None, **options: Any) -> None:
        if head is not None and not re.fullmatch(r"[0-9a-f]{64}", head := head.strip().lower()):
            raise CommandError(_("--head pede um hash de 64 dígitos hexadecimais."), returncode=2)
        if timestamp and not head:
            raise CommandError(_("--timestamp pede também o --head que foi carimbado."), returncode=2)
        stamps = TimestampReview()
        copy_faults = stamps.faults_of_copy(head, _read(timestamp)) if head and timestamp else ()
        totals = {"events": AuditEvent.objects.count(), "originals": Original.objects.count(), "head": log.head()}
        faults = 0
        for fault in chain(audit_faults(head or ""), stamps.faults(), copy_faults, original_faults()):
            self.say(fault)
            faults += 1
        for remark in stamps.remarks():
            self.say(remark)
        if faults:
            raise CommandError(ngettext("%d problema encontrado.", "%d problemas encontrados.", faults) % faults)
        self.say(_("Tudo confere. Eventos de auditoria: %(events)d. Originais: %(originals)d.") % totals)
        self.say(_("Último hash da auditoria: %(head)s") % totals)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(LARGEST_ANSWER)
    except OSError:
        raise CommandError(_("Não foi possível ler %(name)s.") % {"name": path}, returncode=2) from None
