import io
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from audit.models import AuditEvent
from ingestion.models import Change
from monitor.accounts.memberships import set_access
from monitor.common.errors import EditConflictError
from monitor.proof.evidence import write_package
from monitor.proof.service import report_for
from monitor.triage import service
from monitor.triage.models import Triage
from tests.support.api import API, api_as, user_as
from tests.support.screens import Visitor, at
from tests.support.triage import changed, source_in

pytestmark = pytest.mark.slow

FIELDS = ("verdict", "assignee", "due_on", "done")


def patch(client, change, **values):
    return client.patch(f"{API}changes/{change.pk}/", values)


def shown(answer):
    return tuple(answer.json()[name] for name in FIELDS)


def listed(client, **query):
    return [each["id"] for each in client.get(f"{API}changes/", query).json()["results"]]


def opened(visitor, change):
    return visitor.open(at("ingestion_change_change", change))


def test_from_verdict_to_closing_in_the_api(portal, change):
    lead, ana, rui = api_as("curator"), api_as("viewer", "ana"), api_as("viewer", "rui")
    other = changed(portal, "outra", days=5)
    assert shown(lead.get(f"{API}changes/{change.pk}/")) == (None, None, None, False)
    answer = patch(lead, change, verdict="AFFECTS", assignee="ana", due_on="2020-05-04")
    assert (shown(answer), answer.json()["reviewed_by"]) == (("AFFECTS", "ana", "2020-05-04", False), "curator")
    assert listed(ana, assignee="ana") == listed(ana, overdue="true") == listed(ana, verdict="AFFECTS") == [change.pk]
    assert (listed(ana, assignee="rui"), listed(ana, open="false", baseline="false")) == ([], [other.pk])

    refused = [patch(rui, change, done=True), patch(ana, other, done=True), patch(ana, change, due_on="2030-01-01")]
    refused += [patch(ana, change, assignee="rui"), patch(ana, change, verdict="NO_EFFECT", done=True)]
    assert [each.status_code for each in refused] == [403] * 5
    assert AuditEvent.objects.filter(action="ACCESS.DENIED").count() == 5

    assert ana.post(f"{API}changes/{change.pk}/notes/", {"text": "Tabela trocada."}).status_code == 201
    closed = patch(ana, change, **answer.json() | {"done": True})
    assert (closed.json()["done_by"], listed(ana, open="true"), listed(ana, done="true")) == ("ana", [], [change.pk])
    assert shown(patch(lead, change, verdict=None, assignee=None, due_on=None, done=False)) == (None, None, None, False)

    events = AuditEvent.objects.filter(details__has_key="after", details__change=change.pk, source_id=portal.pk)
    assert [(each.action, each.actor) for each in events.reverse()] == [
        ("CHANGE.TRIAGED", "curator"),
        ("CHANGE.CLOSED", "ana"),
        ("CHANGE.REOPENED", "curator"),
    ]
    assert events.last().details["after"] == {"verdict": "AFFECTS", "assignee": "ana", "due_on": "2020-05-04"}
    steps = ana.get(f"{API}changes/{change.pk}/triage-steps/").json()["results"]
    assert [each["edited"] for each in steps] == [list(FIELDS), ["done"], list(FIELDS[:3])]


def test_bad_values_and_people_who_cannot_see_it_are_refused(portal, change):
    lead, gone = api_as("curator"), user_as("viewer", "saiu")
    gone.is_active = False
    gone.save()
    user_as("viewer", "fora")
    set_access(portal.context, None, members=[user_as("curator"), gone])
    bad = [("assignee", name) for name in ("fora", "saiu", "ninguem")]
    bad += [("verdict", "MAYBE"), ("due_on", "9999-12-31"), ("due_on", "ontem"), ("done", None), ("triage_revision", 7)]
    for name, value in bad:
        answer = patch(lead, change, **{name: value})
        assert (answer.status_code, list(answer.json())) == (400, [name])
    assert patch(api_as("curator", "outra"), change, done=True).status_code == 404
    assert not Triage.objects.exists()


def test_a_stale_copy_sent_back_undoes_nothing(change):
    lead, other = api_as("curator"), api_as("curator", "bia")
    stale = lead.get(f"{API}changes/{change.pk}/").json()
    patch(other, change, verdict="AFFECTS")
    answer = patch(lead, change, **stale | {"due_on": "2030-01-01"})
    assert (answer.status_code, "Afeta (bia)" in answer.json()["detail"]) == (409, True)
    answer = patch(lead, change, due_on="2030-01-01", triage_revision=0)
    assert shown(answer) == ("AFFECTS", None, "2030-01-01", False)


def test_no_accepted_edit_overwrites_one_that_its_author_had_not_seen(portal):
    rng, people = random.Random(18), [user_as("curator", name) for name in "abc"]
    options = {
        "verdict": ["", "AFFECTS", "NO_EFFECT"],
        "assignee": [None, *people],
        "due_on": [None, date(2030, 1, 1), date(2030, 2, 2)],
        "done": [False, True],
    }
    change, seen, refused = changed(portal, fee=1), dict.fromkeys(people, 0), 0
    history = [service.triage_of(change).values]
    for _ in range(80):
        person = rng.choice(people)
        wanted = {name: rng.choice(options[name]) for name in rng.sample(FIELDS, rng.randint(1, 2))}
        try:
            service.edit(change, person, wanted, seen[person])
        except EditConflictError:
            refused += 1
            assert seen[person] < len(history) - 1
            assert service.triage_of(change).values == history[-1]
        else:
            now = service.triage_of(change).values
            assert now == history[-1] | wanted
            for name in [name for name in FIELDS if now[name] != history[-1][name]]:
                assert len({each[name] for each in history[seen[person] :]}) == 1
            history += [now] if now != history[-1] else []
        seen[person] = len(history) - 1
    assert 10 < refused < 70
    assert [step.values for step in change.triage_steps.all()] == history[1:]


def test_of_two_first_verdicts_at_the_same_instant_one_is_refused(transactional_db):
    change, together = changed(source_in("Consumo"), fee=12), Barrier(2)

    def judge(user, verdict):
        together.wait()
        try:
            return service.edit(change, user, {"verdict": verdict}, 0).verdict
        except EditConflictError:
            return ""
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        saved = pool.map(judge, [user_as("curator", name) for name in "ab"], ["AFFECTS", "NO_EFFECT"])
    assert "".join(saved) == Triage.objects.get().verdict


def test_two_open_pages_merge_or_show_the_conflict(curator, viewer, change):
    other, address = Visitor("bruno", "curator"), at("ingestion_change_triage", change)
    stale = opened(other, change).values("Salvar")
    curator.submit(address, **opened(curator, change).values("Salvar") | {"verdict": "AFFECTS"})
    other.submit(address, **stale | {"assignee": viewer.user.pk})
    assert (Triage.objects.get().verdict, Triage.objects.get().assignee) == ("AFFECTS", viewer.user)

    screen = other.submit(address, **stale | {"verdict": "NO_EFFECT", "note": "Não vendemos isso."})
    assert "Parecer: Afeta (carla)" in screen.texts("[role=alert].dt-note")[0]
    assert (Triage.objects.get().verdict, change.notes.count()) == ("AFFECTS", 0)
    other.submit(address, **screen.values("Salvar"))
    assert (Triage.objects.get().verdict, Triage.objects.get().assignee) == ("NO_EFFECT", viewer.user)
    assert change.notes.get().text == "Não vendemos isso."


def test_a_viewer_closes_her_own_from_her_list(curator, viewer, portal, change):
    others = changed(portal, "outra", days=5)
    values = opened(curator, change).values("Salvar") | {"assignee": viewer.user.pk, "due_on": "2020-01-02"}
    assert "só verá isto em Minhas pendências" in curator.submit(at("ingestion_change_review", change), **values).html
    screen = viewer.open("/admin/work/")
    assert screen.texts("#open .dt-badge") == ["Atrasada"]
    assert "Minhas pendências 1" in screen.texts(".dt-groups a")
    assert viewer.post(at("ingestion_change_triage", others), {"revision": 0, "done": "true"}).status_code == 403
    assert viewer.post(at("ingestion_change_triage", change), {"revision": 1, "due_on": ""}).status_code == 403

    screen = viewer.submit(at("ingestion_change_triage", change), **screen.values("Concluir"), done="true")
    assert (screen.texts("#open li"), screen.texts("#closed .dt-badge")) == ([], ["Concluída"])


def test_work_whose_assignee_lost_access_is_flagged(curator, viewer, portal, change):
    service.edit(change, curator.user, {"assignee": viewer.user})
    set_access(portal.context, None, members=[curator.user])
    assert "Responsável sem acesso" in curator.open("/admin/work/team/").text
    assert "Você não tem pendências" in viewer.open("/admin/work/").text
    values = opened(curator, change).values("Salvar") | {"verdict": "AFFECTS"}
    curator.submit(at("ingestion_change_triage", change), **values)
    assert (Triage.objects.get().verdict, Triage.objects.get().assignee) == ("AFFECTS", viewer.user)


def test_many_at_once_fill_only_what_is_blank(curator, viewer, portal, change):
    other, address = changed(portal, "outra", days=5), at("ingestion_change_changelist")
    asking = curator.submit(address, action="triage_selected", _selected_action=[change.pk, other.pk], index=0)
    service.edit(change, user_as("curator"), {"verdict": "NO_EFFECT"})
    screen = curator.submit(address, **asking.values("Salvar") | {"verdict": "AFFECTS", "assignee": viewer.user.pk})
    assert "1 mudança ficou como estava" in screen.html
    stored = Triage.objects.order_by("pk").values_list("verdict", "assignee")
    assert list(stored) == [("NO_EFFECT", None), ("AFFECTS", viewer.user.pk)]


def test_the_evidence_has_every_step_even_of_an_older_change(portal, change):
    Change.objects.update(detected_at=timezone.now() - timedelta(90))
    ana = user_as("viewer", "ana")
    service.edit(change, user_as("curator"), {"verdict": "AFFECTS", "assignee": ana, "due_on": date(2030, 3, 9)})
    service.edit(change, ana, {"done": True})
    for start, names in (("", ()), ("2001-01-01", ("cobertura.csv", "cobertura.html"))):
        write_package(report_for(portal, start), None, file := io.BytesIO())
        with zipfile.ZipFile(file) as package:
            for name in (f"mudancas/{change.pk}.html", *names):
                text = package.read(name).decode()
                assert "Parecer: Afeta; Responsável: ana; Prazo: 09/03/2030" in text
                assert "Concluída" in text
