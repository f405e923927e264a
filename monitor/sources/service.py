"""Registering, editing and archiving sources."""

import base64
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from audit import log
from audit.locks import advisory_lock
from ingestion.db.rows import insert_rows
from ingestion.models import Context, Source
from ingestion.models.sources import tidy_name
from ingestion.reading import RulesError, check_rules
from ingestion.versions.identity import check_revision_pattern
from ingestion.versions.silencing import dismiss_silenced
from monitor.accounts.memberships import move_source
from monitor.collectors import collector_for
from monitor.collectors.browser import check_rendering
from monitor.collectors.logins import check_login_url
from monitor.collectors.protocol import CollectorError
from monitor.collectors.site.ledger import FORMER_ROOTS
from monitor.common.clients import address_guard
from monitor.engine.runs.scheduling import reschedule
from monitor.engine.runs.starting import start
from monitor.models import Connection, Monitoring, Run, Target
from monitor.net.errors import FetchError
from monitor.net.guard import AddressGuard
from monitor.net.messages import HEADER_NAME, SET_BY_THE_CLIENT
from monitor.net.tls import check_extra_ca
from monitor.net.urls import host_of, normalise_url
from monitor.sources.identity import fingerprint_of, has_bare_fingerprint, registered, settle_fingerprint, twin_of
from monitor.sources.monitoring import check_monitoring, settings_of

# What a curator may set. The SECRETS are accepted too, and never read back.
FIELDS = (
    *("type", "name", "url", "context", "strategy", "connector", "options", "max_depth", "max_pages"),
    "max_list_pages",
    *("include_patterns", "exclude_patterns", "revision_pattern", "ignore_robots", "render_in_browser", "extra_ca"),
    *("allow_old_tls", "user_agent", "login_url"),
    *Source.RULE_FIELDS,
)
SECRETS = ("credential_headers", "login_fields")
# Changing one of these changes how the same bytes are read.
READING_FIELDS = (*Source.RULE_FIELDS, "url", "strategy", "revision_pattern", "render_in_browser")
COLLECTION_FIELDS = ("url", "strategy", "connector", "options")

_HEADER_VALUE = re.compile(r"[ -~]+")
_RESERVED_HEADERS = (*SET_BY_THE_CLIENT, "connection", "accept-encoding", "range")


def context_named(name: str, actor: User | None = None) -> Context:
    """The one with this name, whatever its case and accents, or a new one. Raises ValidationError."""
    context = Context(name=tidy_name(name))
    context.clean_fields()
    if found := Context.objects.named(name).first():
        return found
    with transaction.atomic():
        # A lock stands in for a unique constraint, since older installations may hold two spellings.
        advisory_lock("new context")
        if found := Context.objects.named(name).first():
            return found
        context, created = Context.objects.get_or_create(name__iexact=context.name, defaults={"name": context.name})
        if created:
            log.record_last("CONTEXT.CREATED", actor, context=context.pk, name=context.name)
    return context


def ensure_source(
    actor: User | None, *, monitoring: Mapping[str, Any] | None = None, **values: Any
) -> tuple[Connection, bool]:
    """Register a source and start its first sync, or return the one with its fingerprint. Raises ValidationError."""
    return ensure_sources(actor, [checked_source(values, monitoring or {})])[0]


def checked_source(
    values: Mapping[str, Any], monitoring: Mapping[str, Any], guard: AddressGuard | None = None
) -> Connection:
    """A validated, unsaved source with its monitoring. Raises ValidationError, naming every field at fault."""
    connection = Connection(**values)
    connection.monitoring = Monitoring(**monitoring)
    errors: dict[str, Any] = {}
    for check in (partial(check_source, connection, guard), partial(check_monitoring, connection.monitoring)):
        try:
            check()
        except ValidationError as error:
            errors |= error.message_dict
    if errors:
        raise ValidationError(errors)
    if "include_selector" in values:
        settle_fingerprint(connection)
    return connection


@transaction.atomic
def ensure_sources(actor: User | None, wanted: Sequence[Connection]) -> list[tuple[Connection, bool]]:
    """Register distinct sources from `checked_source`. Returns each stored one, and whether it is new."""
    known = _create_missing(wanted)
    # Every row is locked before the first event takes the audit log's lock.
    list(Monitoring.objects.filter(connection__in=known.values()).order_by("pk").select_for_update(no_key=True))
    for connection in known.values():
        set_archived(connection, actor, archived=False)
    ensured = [(known.get(each.fingerprint, each), each.fingerprint not in known) for each in wanted]
    events = []
    for connection, created in ensured:
        state = {"source": _described(connection), "monitoring": settings_of(connection.monitoring)}
        events.append(log.draft("DISCOVERY.ENSURE_SOURCE", actor, connection.pk, created=created, **state))
    log.append(events)
    return ensured


@transaction.atomic
def update_source(connection: Connection, actor: User | None, **values: Any) -> Connection:
    """Raises ValidationError."""
    connection = Connection.objects.select_for_update(no_key=True).get(pk=connection.pk)
    before, former_roots = _described(connection), connection.cursor.get(FORMER_ROOTS, [])
    was_bare = has_bare_fingerprint(connection)
    former_context = connection.context
    for name, value in values.items():
        setattr(connection, name, value)
    check_source(connection)
    move_source(connection, former_context, actor)
    settle_fingerprint(connection, keep_bare=was_bare)
    if twin_of(connection):
        raise _already_registered()
    if host_of(connection.url) != host_of(before["url"]):
        _leave_the_old_host(connection, values)
    after = _described(connection)
    changed = [
        name for name in after if before[name] != after[name] or (name == "credentials" and _sets_secret(values))
    ]
    _forget_what_no_longer_holds(connection, changed)
    if any(name in changed for name in Source.RULE_FIELDS):
        transaction.on_commit(partial(dismiss_silenced, connection, actor))
    _remember_roots(connection, [*former_roots, before["url"]], is_new_root="url" in changed)
    try:
        connection.save()
    except IntegrityError:
        raise _already_registered() from None
    if changed:
        edit = {side: {name: state[name] for name in changed} for side, state in (("before", before), ("after", after))}
        log.record("SOURCE.UPDATED", actor, connection.pk, **edit)
    return connection


@transaction.atomic
def set_archived(connection: Connection, actor: User | None, *, archived: bool) -> None:
    """An archived source is no longer checked, and keeps its history."""
    monitoring = Monitoring.objects.select_for_update(no_key=True).get(pk=connection.pk)
    archived_at = timezone.now() if archived else None
    if Connection.objects.filter(pk=connection.pk, archived_at__isnull=archived).update(archived_at=archived_at):
        connection.archived_at, connection.monitoring = archived_at, monitoring
        reschedule(monitoring)
        monitoring.save()
        log.record("SOURCE.ARCHIVED" if archived else "SOURCE.UNARCHIVED", actor, connection.pk)


def check_source(connection: Connection, guard: AddressGuard | None = None) -> None:
    """Normalise a connection in place, or raise ValidationError naming each field at fault."""
    errors: dict[str, Any] = {}
    try:
        # A context that is at hand need not be looked for again.
        connection.clean_fields(exclude=["context"] if connection.context_id and connection.context else [])
    except ValidationError as error:
        errors = error.message_dict
    check_url: _Check = partial(_check_url, guard=guard or address_guard())
    for field, check in {"url": check_url, **_CHECKS}.items():
        try:
            if field not in errors:
                check(connection)
        except ValidationError as error:
            errors |= error.message_dict
        except RulesError as error:
            errors[error.field] = str(error)
        except (FetchError, CollectorError, ValueError) as error:
            errors[field] = str(error)
    if errors:
        raise ValidationError(errors)
    connection.name = connection.name or connection.url.partition("://")[2].rstrip("/")[:200]
    connection.fingerprint = fingerprint_of(connection)


def credential_headers(
    username: str = "", password: str = "", headers: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Basic authentication and free headers, as `Connection.credential_headers` takes them."""
    found = dict(headers or {})
    for name, value in found.items():
        if not HEADER_NAME.fullmatch(name) or name.lower() in _RESERVED_HEADERS or not _HEADER_VALUE.fullmatch(value):
            raise ValidationError(_("Cabeçalho inválido: use um nome próprio e um valor sem acentos, em uma linha."))
    if ":" in username:
        raise ValidationError(_("O usuário da autenticação básica não pode conter dois-pontos."))
    if username or password:
        found["Authorization"] = "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()
    return found


def _already_registered() -> ValidationError:
    return ValidationError({"url": _("Já existe uma fonte com esta URL, estratégia, contexto e seletores.")})


def _check_url(connection: Connection, guard: AddressGuard) -> None:
    connection.url = normalise_url(connection.url.strip())
    guard.check_url(connection.url)


def _check_max_pages(connection: Connection) -> None:
    if connection.max_pages > settings.DATTA_MAX_PAGES_LIMIT:
        raise ValueError(_("O máximo é de %(limit)d páginas por sync.") % {"limit": settings.DATTA_MAX_PAGES_LIMIT})


_Check = Callable[[Connection], object]
_CHECKS: dict[str, _Check] = {
    "max_pages": _check_max_pages,
    "connector": lambda connection: collector_for(connection).validate(connection),
    "ignore_patterns": lambda connection: check_rules(connection.rules),
    "revision_pattern": lambda connection: check_revision_pattern(connection.revision_pattern),
    "render_in_browser": check_rendering,
    "login_url": check_login_url,
    "extra_ca": lambda connection: check_extra_ca(connection.extra_ca) if connection.extra_ca else None,
}


def _create_missing(wanted: Sequence[Connection]) -> dict[str, Connection]:
    """Returns those that were already registered."""
    known = registered(wanted)
    while missing := [each for each in wanted if each.fingerprint not in known]:
        try:
            _insert(missing)
        except IntegrityError:
            known, before = registered(wanted), known
            if known == before:  # otherwise, someone else has just registered some of them
                raise
        else:
            _set_to_work(missing)
            break
    return known


@transaction.atomic
def _insert(new: Sequence[Connection]) -> None:
    inherited = [field.attname for field in Source._meta.concrete_fields if not field.primary_key]
    sources = [Source(**{name: getattr(each, name) for name in inherited}) for each in new]
    insert_rows(sources)
    for connection, source in zip(new, sources, strict=True):
        connection.pk = connection.id = source.pk
        connection.created_at = timezone.now()
    insert_rows(sorted(new, key=lambda each: each.fingerprint))  # in this order, two batches cannot deadlock


def _set_to_work(new: Sequence[Connection]) -> None:
    for connection in new:
        connection.monitoring.connection = connection  # which has its id only now
        reschedule(connection.monitoring)
    insert_rows([connection.monitoring for connection in new])
    start([Run(connection=connection, trigger=Run.Trigger.ON_CREATE) for connection in new])


def keep_only_given_secrets(connection: Connection, values: Mapping[str, Any]) -> None:
    """A stored secret is for the host that it was given for."""
    for name in SECRETS:
        setattr(connection, name, values.get(name) or {})


def _leave_the_old_host(connection: Connection, values: Mapping[str, Any]) -> None:
    """The old host's documents stay, and are checked again only if the new root lists them."""
    if connection.strategy == Connection.Strategy.API_CURSOR:
        connection.targets.update(document=None, worked=False)
        connection.documents.update(listed=False)
    keep_only_given_secrets(connection, values)


def _remember_roots(connection: Connection, roots: list[str], *, is_new_root: bool) -> None:
    """Keep earlier roots, so that documents are found under the new one and only new ones are alerted."""
    former = [url for url in dict.fromkeys(roots) if url != connection.url]
    if not former or connection.strategy == Connection.Strategy.API_CURSOR:
        return
    connection.cursor = {FORMER_ROOTS: former}
    if is_new_root and (root := connection.targets.filter(url=connection.url, document=None).first()):
        root.start_afresh(baseline=not connection.documents.exists())


def _forget_what_no_longer_holds(connection: Connection, changed: list[str]) -> None:
    if any(name in changed for name in COLLECTION_FIELDS):
        if connection.runs.filter(status=Run.Status.RUNNING).exists():
            raise ValidationError(_("Há uma verificação em andamento. Aguarde ou cancele-a para mudar o que coletar."))
        connection.cursor, connection.trusts_validators = {}, True
    if any(name in changed for name in READING_FIELDS):
        connection.targets.update(**Target.NO_VALIDATORS)
    if any(name in changed for name in Source.RULE_FIELDS):
        connection.documents.update(indexed=False)


def _sets_secret(values: Mapping[str, Any]) -> bool:
    return any(map(values.get, SECRETS))


def _described(connection: Connection) -> dict[str, Any]:
    described = {name: connection.serializable_value(name) for name in FIELDS}
    return described | {"credentials": connection.has_credentials}
