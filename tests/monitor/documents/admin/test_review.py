import lxml.html
import regex
from django.template import Context, Template
from django.test import RequestFactory
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.models import AuditEvent
from ingestion.models import Change, Version
from tests.support.engine import add_source, sync
from tests.support.origin import Response
from tests.support.pages import index, law, page
from tests.support.screens import at

CHANGES = "/admin/ingestion/change/"


def notices(queue, officer):
    return page(
        "<p>Avisos aos usuários do transporte coletivo sobre horários, tarifas e itinerários das linhas.</p>"
        f"<p>Fila de hoje: {queue} pedidos, plantão de {officer}</p><p>O atendimento é de segunda a sexta.</p>"
    )


def test_a_change_opens_as_a_redline_inline_or_side_by_side(viewer, pending):
    address = at("ingestion_change_change", pending)
    assert address in viewer.open("/admin/").links()
    inline = viewer.open(address)
    assert inline.texts(".dt-provision h3") == ["Art. 2º"]
    assert (inline.texts(".dt-wording del"), inline.texts(".dt-wording ins")) == (["30"], ["15"])
    assert "Estado anterior visto até" in inline.text
    before, after = viewer.open(address, view="side").texts(".dt-sides .dt-wording")
    assert (before, after) == (pending.provisions[0]["old"], pending.provisions[0]["new"])


def test_thousands_of_provisions_come_in_indexed_parts(viewer, pending):
    entry = {"kind": "ADDED", "old": "", "new": "Texto.", "amended_by": "Lei nº 9, de 2026"}
    pending.provisions = [entry | {"path": f"Art. {n}", "article": str(n)} for n in range(1, 3051)]
    pending.save()
    screen = viewer.open(at("ingestion_change_change", pending), part=31)
    assert screen.texts(".dt-provision h3") == [f"Art. {n}" for n in range(3001, 3051)]
    assert screen.texts(".dt-part")[::30] == ["Art. 1 – Art. 100", "Art. 3001 – Art. 3050"]
    assert "Norma alteradoraLei nº 9, de 2026" in screen.text


WORDINGS = st.lists(st.sampled_from(["dias", "úteis", ",", "(30)", " ", " ", "\n", "<b>", "§"])).map("".join)


def drawn(old, new, view="inline", links=()):
    entry = {"kind": "MODIFIED", "path": "Art. 1º", "old": old, "new": new}
    context = Context({"request": RequestFactory().get("/", {"view": view}), "rows": [entry], "links": links})
    return lxml.html.fromstring(Template("{% load redline %}{% redline rows links %}").render(context))


@settings(derandomize=True, deadline=None)
@given(WORDINGS, WORDINGS)
def test_each_side_quotes_its_own_wording_exactly(old, new):
    sides = [side.text_content().strip() for side in drawn(old, new, "side").cssselect(".dt-sides p")]
    assert sides == [old.strip() or "—", new.strip() or "—"]


def test_a_removed_word_is_not_glued_to_the_one_before():
    assert drawn("em 30 dias úteis.", "em 30 dias.").cssselect(".dt-wording")[0].text_content() == "em 30 dias úteis."


def test_many_links_are_folded_beside_a_changed_provision():
    link = {"text": "Anexo", "old": "https://example.org/1", "new": "https://example.org/2"}
    assert [len(drawn("a", "b", links=[link] * count).cssselect("details[open]")) for count in (2, 50)] == [1, 0]


def test_only_web_addresses_become_links_in_a_redline():
    links = [{"text": "Anexo", "old": "javascript:alert(1)", "new": "https://example.org/a.pdf"}]
    html = Template("{% load redline %}{% redline none links plain=True %}").render(
        Context({"none": [], "links": links})
    )
    assert regex.findall(r'href="(.*?)"', html) == ["https://example.org/a.pdf"]


def test_approving_makes_the_version_and_keeps_the_note(curator, pending):
    screen = curator.submit(at("ingestion_change_approve", pending), note="Afeta o nosso SAC.")
    pending.refresh_from_db()
    assert (pending.status, pending.review_note, pending.new_version.in_force) == (
        "APPLIED",
        "Afeta o nosso SAC.",
        True,
    )
    assert "Aplicada por carla" in screen.text

    late = curator.submit(at("ingestion_change_reject", pending), note="Discordo.")
    assert "não está mais pendente" in late.html
    assert late.texts("textarea") == ["Discordo."]
    assert Change.objects.get(pk=pending.pk).status == "APPLIED"


def test_a_reviewed_change_stays_in_the_queue_while_it_is_pending(curator, pending):
    def queue():
        return curator.open(CHANGES, show="to-review").texts("#result_list tbody tr")

    curator.submit(at("ingestion_change_review", pending), note="Ver com o jurídico.")
    assert AuditEvent.objects.get(action="CHANGE.REVIEWED").details["note"] == "Ver com o jurídico."
    assert len(queue()) == 1
    curator.submit(at("ingestion_change_reject", pending))
    assert queue() == []
    assert Version.objects.count() == 1


def test_bulk_decisions_touch_only_what_waits_for_them(curator, pending):
    def act(action):
        ids = list(Change.objects.values_list("pk", flat=True))
        return curator.submit(f"{CHANGES}?show=all", action=action, _selected_action=ids, index=0).html

    curator.submit(at("ingestion_change_review", pending), note="Minha nota.")
    assert "1 mudança revisada" in act("review_selected")
    html = act("approve_selected")
    assert "1 mudança aprovada" in html
    assert "1 mudança ficou como estava" in html
    assert "2 mudanças ficaram como estavam" in act("reject_selected")
    assert Change.objects.values_list("status", "review_note").get(pk=pending.pk) == ("APPLIED", "Minha nota.")


def test_ignoring_a_passage_is_previewed_then_silences_it_and_nothing_else(transactional_db, curator, origin):
    source = add_source(origin.serve("/", notices(12, "Compras")))
    origin.serve("/", notices(31, "Finanças"))
    sync(source)
    change = Change.objects.get(baseline=False)
    [address] = [link for link in curator.open(at("ingestion_change_change", change)).links() if "/ignore/" in link]

    screen = curator.open(address)
    assert "não haveria nova versão nem alerta" in screen.text
    assert "Fila de hoje: 31 pedidos, plantão de Finanças" in screen.texts(".dt-list del")
    values = screen.values("Criar a regra") | {"_save": ""}
    curator.submit(address, **values | {"pattern": "Fila"})  # edited, so not yet previewed
    source.refresh_from_db()
    assert source.ignore_patterns == ""

    curator.submit(address, **values)
    assert AuditEvent.objects.get(action="SOURCE.UPDATED").details["after"] == {"ignore_patterns": values["pattern"][0]}
    origin.serve("/", notices("1.204", "Recursos Humanos"))
    assert sync(source).status == "NO_CHANGES"
    origin.serve("/", notices(7, "Obras").replace("sexta", "sábado"))
    assert sync(source).status == "COMPLETED"


def test_a_rule_that_would_erase_part_of_an_article_or_nothing_is_refused(curator, source, pending):
    address = at("ingestion_change_ignore", pending)
    for pattern, why in ((r"\d+ dias", "Art. 2º"), ("inexistente", "não encontra"), ("(", "inválida")):
        screen = curator.submit(address, pattern=pattern, tried=pattern, _save="")
        assert why in screen.texts(".dt-error")[0]
    source.refresh_from_db()
    assert source.ignore_patterns == ""


def test_a_documents_timeline_holds_versions_and_unapplied_changes(curator, source, pending, origin):
    curator.submit(at("ingestion_change_approve", pending))
    origin.serve("/lei", law(days=5))
    sync(source)
    waiting, second, first = curator.open(at("ingestion_document_change", pending.document)).texts(".dt-timeline li")
    assert "Pendente" in waiting
    assert second.startswith("Versão 2Atual")
    assert "Captura inicial" in first

    download = curator.get(at("ingestion_version_original", Version.objects.get(number=1)))
    assert download.content == law().encode()
    assert download["Content-Disposition"].startswith("attachment")
    assert curator.get(at("ingestion_change_original", Change.objects.first())).content == law(days=5).encode()


def test_a_document_says_that_it_is_unlisted_or_unreadable(transactional_db, viewer, origin):
    origin.serve("/lei", law())
    origin.serve("/anexo.pdf", b"%PDF-1.4 danificado\n%%EOF", content_type="application/pdf")
    source = add_source(origin.serve("/", index("/lei", "/anexo.pdf")))
    origin.serve("/", index("/lei"))
    sync(source)
    version = Version.objects.get(snapshot__format="pdf")
    text = viewer.open(at("ingestion_document_change", version.document)).text
    assert "Não listado mais" in text
    assert version.snapshot.unreadable
    assert version.snapshot.unreadable in text
    for state in ("unlisted", "unreadable"):
        [row] = viewer.open(at("ingestion_document_changelist"), state=state).texts("#result_list tbody tr")
        assert "anexo.pdf" in row


def test_documents_are_filtered_by_their_current_version_alone(transactional_db, viewer, origin):
    origin.serve("/mantida", law())
    origin.serve("/retirada", law(days=40))
    origin.serve("/anexo", b"%PDF-1.4 danificado\n%%EOF", content_type="application/pdf")
    source = add_source(origin.serve("/", index("/mantida", "/retirada", "/anexo")))
    origin.serve("/mantida", law(days=15))
    origin.serve("/anexo", law(days=50))
    origin.handle("/retirada", lambda request: Response(status=404))
    for _ in range(3):
        sync(source)

    def listed(state):
        return viewer.open(at("ingestion_document_changelist"), state=state).texts("#result_list tbody tr")

    [row] = listed("gone")
    assert "/retirada" in row
    assert Version.objects.exclude(snapshot__unreadable="").count() == 1
    assert listed("unreadable") == []
    assert len(listed("")) == 4
