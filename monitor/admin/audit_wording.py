"""An audit event's action and details, in words."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Field, Model
from django.http import HttpRequest
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy as _

from audit.models import AuditEvent
from ingestion.models import Change
from monitor.accounts.roles import Role
from monitor.admin.audit_links import named
from monitor.models import ApiToken, Connection, Monitoring
from monitor.models.alerts import Channel, Subscription
from monitor.sources.monitoring import schedule_in_words
from monitor.triage.models import Triage

LONGEST_VALUE = 600

ACTIONS = {
    "DISCOVERY.ENSURE_SOURCE": _("Fonte cadastrada"),
    "SOURCE.PREVIEWED": _("Prévia de fonte"),
    "SOURCE.UPDATED": _("Fonte editada"),
    "SOURCE.MONITORING_UPDATED": _("Monitoramento alterado"),
    "SOURCE.ARCHIVED": _("Fonte arquivada"),
    "SOURCE.UNARCHIVED": _("Fonte desarquivada"),
    "SOURCE.SYNC_REQUESTED": _("Verificação pedida"),
    "SOURCE.RECONCILIATION_REQUESTED": _("Reconciliação pedida"),
    "SOURCE.SYNC_CANCELLED": _("Verificação cancelada"),
    "SOURCE.CHANGE_DETECTED": _("Mudança detectada"),
    "SOURCE.CHANGE_HELD": _("Mudança retida para um curador"),
    "SOURCE.LINK_WAIVED": _("Endereço dispensado"),
    "SOURCE.WAIVER_ENDED": _("Fim da dispensa de um endereço"),
    "SOURCE.REGION_LEARNT": _("Região aprendida"),
    "SOURCE.REGION_MADE_CONTENT": _("Região lida como conteúdo"),
    "SOURCE.REGION_IGNORED": _("Região ignorada"),
    "SOURCE.REGION_RULE_UNDONE": _("Regra de região desfeita"),
    "CHANGE.SILENCED": _("Mudança dispensada por uma regra"),
    "SOURCE.EVIDENCE_EXPORTED": _("Pacote de evidências exportado"),
    "SOURCE.LIST_EXPORTED": _("Lista de fontes exportada"),
    "DOCUMENT.BACKFILLED": _("Capturas antigas carregadas"),
    "CHANGE.APPROVED": _("Mudança aprovada"),
    "CHANGE.REJECTED": _("Mudança rejeitada"),
    "CHANGE.TRIAGED": _("Mudança triada"),
    "CHANGE.CLOSED": _("Pendência concluída"),
    "CHANGE.REOPENED": _("Pendência reaberta"),
    "CHANGE.NOTED": _("Nota em uma mudança"),
    "CHANGE.REVIEWED": _("Mudança revisada"),
    "CONTEXT.CREATED": _("Contexto criado"),
    "CONTEXT.RENAMED": _("Contexto renomeado"),
    "CONTEXT.RESTRICTED": _("Contexto restrito a membros"),
    "CONTEXT.OPENED": _("Contexto aberto a todos"),
    "CONTEXT.MEMBER_ADDED": _("Membro incluído num contexto"),
    "CONTEXT.MEMBER_REMOVED": _("Membro retirado de um contexto"),
    "CONTEXT.EXPORTED": _("Trechos de um contexto exportados"),
    "ACCESS.DENIED": _("Acesso negado"),
    "USER.LOGGED_IN": _("Entrada no DATTA"),
    "USER.LOGGED_OUT": _("Saída do DATTA"),
    "USER.LOGIN_FAILED": _("Entrada recusada"),
    "USER.CREATED": _("Usuário criado"),
    "USER.UPDATED": _("Usuário editado"),
    "USER.ROLE_CHANGED": _("Papel alterado"),
    "USER.PASSWORD_RESET": _("Senha redefinida"),
    "USER.PASSWORD_CHANGED": _("Senha trocada pela própria pessoa"),
    "USER.PASSWORD_LINK_ASKED": _("Link de nova senha pedido"),
    "USER.PASSWORD_LINK_SENT": _("Envio de link de nova senha"),
    "USER.PASSWORD_RECOVERED": _("Senha trocada por link"),
    "USER.SIGN_IN_REFUSED": _("Entrada recusada por falta de grupo"),
    "USER.SUSPENDED": _("Usuário suspenso"),
    "USER.RESUMED": _("Fim da suspensão de um usuário"),
    "USER.SECOND_FACTOR_ENABLED": _("Segundo fator ligado"),
    "USER.SECOND_FACTOR_REMOVED": _("Segundo fator removido"),
    "USER.CODE_REFUSED": _("Código do segundo fator recusado"),
    "USER.RECOVERY_CODE_USED": _("Código de recuperação usado"),
    "USER.RECOVERY_CODES_RENEWED": _("Códigos de recuperação trocados"),
    "TOKEN.ISSUED": _("Token emitido"),
    "TOKEN.REVOKED": _("Token revogado"),
    "CHANNEL.CREATED": _("Canal criado"),
    "CHANNEL.UPDATED": _("Canal editado"),
    "CHANNEL.DELETED": _("Canal excluído"),
    "CHANNEL.DISABLED": _("Canal desativado"),
    "CHANNEL.TESTED": _("Canal testado"),
    "SUBSCRIPTION.CREATED": _("Assinatura criada"),
    "SUBSCRIPTION.UPDATED": _("Assinatura editada"),
    "SUBSCRIPTION.DELETED": _("Assinatura excluída"),
    "SUBSCRIPTION.FEED_ISSUED": _("Endereço de feed emitido"),
    "SUBSCRIPTION.FEED_REVOKED": _("Endereço de feed revogado"),
    "REPORT.EXPORTED": _("Relatório exportado"),
    "REPORT.SCHEDULED": _("Envio de relatório agendado"),
    "REPORT.UNSCHEDULED": _("Envio de relatório cancelado"),
    "DELIVERY.RETRIED": _("Entrega repetida"),
    "DELIVERY.CANCELLED": _("Entrega cancelada"),
    "NORM.IDENTITY_CORRECTED": _("Norma de um documento corrigida"),
    "NORM.CORRECTION_UNDONE": _("Correção de norma desfeita"),
    "NORM.NAME_ADDED": _("Nome popular acrescentado"),
    "NORM.NAME_REMOVED": _("Nome popular removido"),
    "AUDIT.TIMESTAMPED": _("Carimbo do tempo da auditoria"),
    "SYSTEM.BACKUP_TAKEN": _("Cópia de segurança feita"),
    "SYSTEM.BACKUP_RESTORED": _("Cópia de segurança restaurada"),
}
# A detail takes its label from here, or else from the model field of the same name.
LABELS = {
    "url": _("endereço"),
    "note": _("nota"),
    "undoes_rejection": _("desfaz uma rejeição"),
    "norm": _("norma"),
    "region": _("região"),
    "treatment": _("tratamento"),
    "user": _("usuário"),
    "role": _("papel"),
    "issuer": _("provedor de identidade"),
    "subject": _("identificador no provedor"),
    "credentials": _("tem credencial"),
    "method": _("método"),
    "path": _("página"),
    "address": _("endereço IP"),
    "run": _("execução"),
    "change": _("mudança"),
    "token": _("token"),
    "subscription": _("assinatura"),
    "delivery": _("entrega"),
    "reason": _("motivo"),
    "error": _("erro"),
    "command": _("comando"),
    "system_account": _("conta do sistema"),
    "recipient": _("destinatário"),
    "delivered": _("entregue"),
    "replaced": _("segredos trocados"),
    "start": _("início"),
    "end": _("fim"),
    "checksums": _("hash da lista de somas"),
    "head": _("hash do último evento de auditoria"),
    "sources": _("fontes"),
    "contexts": _("contextos"),
    "in_force": _("só os vigentes"),
    "at": _("na data"),
    "archived": _("com as fontes arquivadas"),
    "feed": _("pelo feed"),
    "versions_added": _("versões acrescentadas"),
    "captures": _("capturas"),
    "file": _("arquivo"),
    "stamped_at": _("carimbado em"),
    "taken_at": _("feita em"),
}
MODELS: tuple[type[Model], ...] = (Connection, Monitoring, Subscription, Channel, Change, User, ApiToken, Triage)
HIDDEN = ("created", "name_digest", "email_digest", "answer")  # of no use to a reader

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+[+-]\d\d:\d\d")
_FIELDS: list["Field[Any, Any]"] = [field for model in reversed(MODELS) for field in model._meta.fields]
_FIELD_LABELS = {field.name: field.verbose_name for field in _FIELDS}
_CHOICES: dict[tuple[str, Any], Any] = {
    **{(field.name, value): label for field in _FIELDS for value, label in field.flatchoices},
    **{("role", value): label for value, label in Role.choices},
}


def action_of(event: AuditEvent) -> object:
    if event.action == "DISCOVERY.ENSURE_SOURCE" and not event.details.get("created"):
        return _("Cadastro repetido de uma fonte")
    return ACTIONS.get(event.action, event.action)


def gist_of(event: AuditEvent) -> str:
    """One line, with no query: what was edited, or what the event is about."""
    details = event.details
    if isinstance(details.get("after"), dict):
        edited = ", ".join(str(_label(name)) for name in _edited(details))
        return f"{details['user']}: {edited}" if "user" in details else edited
    return next((str(details[name]) for name in ("note", "user", "name", "url", "path") if details.get(name)), "")


def edits_of(request: HttpRequest, event: AuditEvent) -> list[tuple[object, str, str]]:
    if "after" not in event.details:
        return []
    before, after = event.details.get("before"), event.details["after"]
    if not isinstance(after, dict):
        name = "role" if event.action == "USER.ROLE_CHANGED" else "name"
        return [(_label(name), _value(name, before), _value(name, after))]
    return [
        (_label(name), _shown(request, name, (before or {}).get(name)), _shown(request, name, after[name]))
        for name in _edited(event.details)
    ]


def facts_of(request: HttpRequest, details: Mapping[str, Any]) -> Iterator[tuple[object, str]]:
    for name, value in details.items():
        if name in ("before", "after", *HIDDEN) or value in (None, "", [], {}):
            continue
        if isinstance(value, dict) and name != "options":
            yield from facts_of(request, value)
        else:
            yield _label(name), _shown(request, name, value)


def _edited(details: Mapping[str, Any]) -> list[str]:
    """A replaced credential reads the same before and after."""
    before = details.get("before") or {}
    return [name for name, value in details["after"].items() if before.get(name) != value or name == "credentials"]


def _label(name: str) -> object:
    return LABELS.get(name) or _FIELD_LABELS.get(name) or name.replace("_", " ")


def _shown(request: HttpRequest, name: str, value: Any) -> str:
    return named(request, name, value) or _value(name, value)


def _value(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return str(_("Sim") if value else _("Não"))
    if value in (None, "", [], {}):
        return "—"
    if isinstance(value, dict):
        return "\n".join(f"{_label(key)}: {_value(key, item)}" for key, item in value.items())
    if isinstance(value, list):
        return "\n".join(_value(name, item) for item in value)
    if name.endswith(("_at", "start", "end")) and _MOMENT.fullmatch(str(value)):
        return date_format(timezone.localtime(datetime.fromisoformat(value)), "DATETIME_FORMAT")
    if name.endswith("cron"):
        return schedule_in_words(str(value))
    text = str(_CHOICES.get((name, value), value))
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"
