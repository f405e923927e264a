"""What a connector tells the curator about a whole run."""

from collections.abc import Iterable, Sequence

from django.db.models import TextField, Value
from django.db.models.functions import Concat, Trim
from django.utils.translation import gettext as _

from monitor.models import Finding, Run

LONGEST_HEADER = 40


def add_note(run: Run, note: str) -> None:
    """For use while planning, when the engine saves the run afterwards."""
    run.note = f"{run.note} {note}".strip()


def store_note_once(run: Run, note: str) -> None:
    """For use while storing a page, when other workers may add the same note."""
    lacking = Run.objects.filter(pk=run.pk).exclude(note__contains=note)
    lacking.update(note=Trim(Concat("note", Value(f" {note}"), output_field=TextField())))


def add_findings(run: Run, findings: Sequence[Finding]) -> None:
    for finding in findings:
        finding.run = run
    Finding.objects.bulk_create(findings)


def deprecation_warning(headers: Iterable[tuple[str, str]]) -> str:
    """Empty unless the service announces its end."""
    stated = {name.lower(): value[:LONGEST_HEADER] for name, value in headers}
    if sunset := stated.get("sunset"):
        return _("A fonte avisa que um serviço usado por este conector será desativado em %s.") % sunset
    if stated.get("deprecation", "false") != "false":
        return _("A fonte avisa que um serviço usado por este conector será desativado.")
    return ""
