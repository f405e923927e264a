import re
from itertools import chain
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from audit import log
from audit.models import AuditEvent
from ingestion.models import Original
from monitor.common.commands import UseCaseCommand
from monitor.proof.verification import audit_faults, original_faults


class Command(UseCaseCommand):
    help = _("Confere a cadeia de hashes da auditoria e todos os originais guardados.")

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--head", metavar="HASH", help=_("exige na cadeia o hash do auditoria.txt de um pacote"))

    def handle(self, *, head: str | None, **options: Any) -> None:
        if head is not None and not re.fullmatch(r"[0-9a-f]{64}", head := head.strip().lower()):
            raise CommandError(_("--head pede um hash de 64 dígitos hexadecimais."), returncode=2)
        totals = {"events": AuditEvent.objects.count(), "originals": Original.objects.count(), "head": log.head()}
        faults = 0
        for fault in chain(audit_faults(head or ""), original_faults()):
            self.say(fault)
            faults += 1
        if faults:
            raise CommandError(ngettext("%d problema encontrado.", "%d problemas encontrados.", faults) % faults)
        self.say(_("Tudo confere. Eventos de auditoria: %(events)d. Originais: %(originals)d.") % totals)
        self.say(_("Último hash da auditoria: %(head)s") % totals)
