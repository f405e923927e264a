"""An open context and a restricted one, with rows in every table that has a rule. All of the second holds a marker."""

from datetime import timedelta

from django.apps import apps
from django.contrib.postgres.fields import ArrayField
from django.db import connection, models
from django.utils import timezone

from audit import log
from ingestion.legislative import records
from ingestion.legislative.storing import RecordStore
from ingestion.models import Change
from monitor.accounts.memberships import set_access
from monitor.accounts.scoped_db.rules import ruled_tables
from monitor.alerts.incidents.batch import incident_batch
from monitor.alerts.norms.incidents import report_divergences
from monitor.models import Run
from monitor.models.alerts import Channel, Delivery, DeliveryItem, FeedEntry, Incident, Subscription
from monitor.norms.service import norm_named
from monitor.sources.service import context_named, ensure_source
from tests.support.alerts import add_channel, subscribe
from tests.support.api import user_as
from tests.support.norm_pass import LAW, PRESIDENT, act, capture, law, run_pass, wording
from tests.support.pages import paragraphs
from tests.support.research import catch_up

MARKER = "xyzzy"
OPEN_ID, HIDDEN_ID = 1000, 7000  # of the first row that each context has in each table
SECRET_LAW = "Lei nº 7.777, de 7 de maio de 2020"
# Work in progress, which no page shows row by row.
NOT_PLANTED = {"monitor.Job", "monitor.RunCookie", "norms.PendingAnalysis", "norms.AnalysisClaim"}


def plant_open():
    """A law that cites another, and an act that amends it. The database must be empty."""
    _start_ids_at(OPEN_ID)
    source = _source("Aberto")
    capture(source, "lei", law((10, 10, 10), f"Art. 4º Aplica-se a {SECRET_LAW}."), at=_days_ago(9), baseline=True)
    capture(source, "ato", act({2: 20}, effect=_soon()), at=_days_ago(2))
    _finish(source, "aberto")
    subscribe(add_channel("WEBHOOK", "http://127.0.0.1:9/avisos"), user_as("curator"))


def plant_restricted(member):
    """Its documents cite, copy, amend and revoke the open context's norms, and have norms of their own."""
    _start_ids_at(HIDDEN_ID)
    source = _source(f"Contexto {MARKER}")
    set_access(source.context, None, members=[member])
    secret = (SECRET_LAW.upper(), f"Dispõe sobre {MARKER}.", PRESIDENT)
    for days, hold in ((9, False), (3, False), (1, True)):
        clauses = [f"Art. 1º O pedido {MARKER} cumpre o art. 1º da {LAW} em {days} dias."]
        clauses += [
            "Art. 2º Aplica-se a Lei nº 6.666, de 6 de maio de 1990.",
            f"Art. 3º Esta Lei entra em vigor {_soon()}.",
        ]
        capture(source, f"politica-{MARKER}", paragraphs(*secret, *clauses), at=_days_ago(days), hold=hold)
    copy = law().replace("Dispõe sobre", f"Zela por {MARKER} e")
    capture(source, f"copia-{MARKER}", copy, at=_days_ago(400))
    capture(source, f"mesmo-ato-{MARKER}", act({2: f"20 {MARKER}"}, effect=_soon()), at=_days_ago(2))
    capture(source, f"ato-{MARKER}", act({3: f"5 {MARKER}"}, 9002, effect=_soon()), at=_days_ago(2))
    capture(source, f"revoga-{MARKER}", act({}, 9003, revokes="a a", effect=_soon(40)), at=_days_ago(2))
    run_pass()
    diverging = copy.replace(wording(2, 10), wording(2, f"21 {MARKER}"))
    capture(source, f"copia-{MARKER}", diverging, at=_days_ago(1))
    matter = records.Matter("1", "PL 1/2026", MARKER, summary=f"Altera a {LAW}, sobre {MARKER}.")
    store = RecordStore(source, "camara", "matter")
    store.keep(store.capture([matter], f"http://127.0.0.1:9/{MARKER}", timezone.now(), ()), hold=False)
    _finish(source, MARKER)
    norm_named("Lei 6.666/1990").names.create(name=f"Lei {MARKER}", slug=f"lei.{MARKER}", context=source.context)
    subscribe(owner=member, via="FEED", norm=norm_named("Lei 9.002/2026"))
    subscribe(Channel.objects.get(), member, context=source.context, keywords=[MARKER])
    changes = Change.objects.filter(document__source=source)
    with incident_batch() as batch:
        report_divergences(batch, Change.objects.values_list("pk", flat=True))
    # As if they had been routed while the context was open.
    FeedEntry.objects.bulk_create(
        [FeedEntry(subscription=each, change=changes.first()) for each in Subscription.objects.all()]
    )
    for model in ruled_tables().values():
        if model._meta.label not in NOT_PLANTED:
            _row_of(model, HIDDEN_ID, MARKER)
    return source


def _source(name):
    url = f"http://127.0.0.1:9/{name.split()[-1]}"
    return ensure_source(None, url=url, name=f"Fonte {name}", context=context_named(name))[0]


def _finish(source, word):
    run_pass()
    catch_up()
    source.runs.update(status="PARTIAL", error=word, started_at=_days_ago(2), finished_at=_days_ago(2))
    source.runs.create(kind=Run.Kind.RECONCILIATION, status="DRIFTED", trigger="MANUAL", finished_at=timezone.now())
    source.runs.create(trigger="MANUAL", note=word)
    incident = Incident.objects.create(topic=word, kind="DRIFT", connection=source, title=word, advice=word)
    told = Delivery.objects.create(kind="CHANGES", recipient="Equipe", lane="equipe", error=word)
    DeliveryItem.objects.create(delivery=told, change=Change.objects.filter(document__source=source).first())
    Delivery.objects.create(kind="OPENED", recipient="Equipe", lane="equipe", incident=incident, error=word)
    log.record("SOURCE.SYNC_REQUESTED", None, source.pk, reason=word)


def _row_of(model, first_id, word):
    """The context's first row in a table. A table that has none, such as a new one, gets one made from its fields."""
    if found := model._base_manager.filter(pk__gte=first_id).order_by("pk").first():
        return found
    fields = [each for each in model._meta.concrete_fields if not (each.generated or each.auto_created)]
    return model._base_manager.create(**{each.name: _value_of(each, first_id, word) for each in fields})


def _value_of(field, first_id, word):
    if isinstance(field, ArrayField):
        return []
    if field.is_relation:
        if field.related_model._meta.db_table in ruled_tables() and field.related_model is not field.model:
            return _row_of(field.related_model, first_id, word)
        return None if field.null else field.related_model._base_manager.last()
    if field.has_default() or field.null:
        return field.get_default()
    if field.choices:
        return field.flatchoices[0][0]
    values = {
        (models.CharField, models.TextField): word,
        models.DateTimeField: timezone.now(),
        models.DateField: timezone.localdate(),
        models.JSONField: {},
        models.BinaryField: b"",
        models.BooleanField: False,
    }
    return next((value for kinds, value in values.items() if isinstance(field, kinds)), 1)


def _start_ids_at(number):
    ours = [each._meta.db_table for each in apps.get_models(include_auto_created=True)]
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT setval(pg_get_serial_sequence(table_name, 'id'), %s, false) FROM information_schema.columns"
            " WHERE column_name = 'id' AND table_name = ANY(%s) AND table_name !~ '^(auth|django)_'",
            [number, ours],
        )


def _days_ago(days):
    return timezone.now() - timedelta(days)


def _soon(days=20):
    return f"em {timezone.localdate() + timedelta(days):%d/%m/%Y}"
