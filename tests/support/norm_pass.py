"""Small invented laws and acts, and the pass over them in the test's own process."""

from django.db import transaction
from django.utils import timezone

from ingestion.reading import read
from ingestion.versions import recording
from ingestion.versions.snapshots import new_original, new_snapshot
from monitor.norms import worker
from tests.support.pages import paragraphs

PRESIDENT = "O PRESIDENTE DA REPÚBLICA Faço saber que o Congresso Nacional decreta e eu sanciono a seguinte Lei:"
LAW = "Lei nº 7.001, de 3 de maio de 2010"
LAW_URN = "urn:lex:br:federal:lei:2010-05-03;7001"
AT_ONCE = "na data de sua publicação"


def wording(article, days):
    return f"Art. {article}º O pedido do tipo {article} será respondido no prazo de {days} dias."


def law(days=(10, 10, 10), *more, enacted=PRESIDENT):
    """`days` has each article's number of days; None leaves the article out."""
    articles = [wording(number, count) for number, count in enumerate(days, 1) if count]
    return paragraphs(LAW.upper(), "Dispõe sobre os prazos de resposta.", enacted, *articles, *more)


def act(days, number=9001, *, enacted=PRESIDENT, effect=AT_ONCE, kind="LEI", revokes=""):
    """It gives these days, by article, to the law. Its number's last digit is its day in March 2026."""
    quoted = [f"“{wording(article, count)}” (NR)" for article, count in days.items()]
    lead = [f"Art. 1º A {LAW}, passa a vigorar com as seguintes alterações:", *quoted]
    return paragraphs(
        f"{kind} Nº {number:,}, DE {number % 10} DE MARÇO DE 2026".replace(",", ".", 1),
        f"Altera a {LAW}.",
        enacted,
        *(lead if days else [f"Art. 1º Fica revogad{revokes} {LAW}."]),
        f"Art. 2º Esta Lei entra em vigor {effect}.",
    )


@transaction.atomic
def capture(source, key, html, *, at=None, metadata=None, url=None, **flags):
    """Record what a source showed, with a sighting's flags. Returns the change, if any."""
    url, at = url or f"http://127.0.0.1:9/{key}", at or timezone.now()
    sighting = recording.Sighting(recording.document_ids(source, {key: url})[key], url, at, **flags)
    if html is not None:
        sighting.reading = read(html.encode(), url)
        original = new_original(html.encode())
        sighting.snapshot = new_snapshot(original, sighting.reading, source.rules, url=url, captured_at=at)
        sighting.snapshot.metadata = metadata or {}
    recording.record(source, [sighting])
    return sighting.change


def run_pass():
    while worker.run_batch():
        pass


def analysed(source, key, html, **options):
    change = capture(source, key, html, **options)
    run_pass()
    change.refresh_from_db()
    return change
