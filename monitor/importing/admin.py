"""The import page, and the export."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET

from monitor.accounts.roles import MANAGE, VIEW
from monitor.importing.formats import uploaded
from monitor.importing.results import Outcome, Result
from monitor.importing.service import import_sources
from monitor.importing.sheets.exporting import export_sources
from monitor.importing.sheets.grid import MAX_FILE_BYTES, MAX_ROWS_ONLINE
from monitor.sources.admin.source_form import ContextField
from monitor.ui.base import admin_page, page, user_of
from monitor.ui.forms import errors_shown_in

QUIET_ROWS_SHOWN = 100  # rows with an error or a warning are always shown


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(each, initial) for each in data or [None]]


class ImportForm(forms.Form):
    file = _FilesField(
        label=_("Arquivo"),
        widget=_FilesInput({"accept": ".xlsx,.csv,.tsv,.txt,.yaml,.yml,.zip,.json"}),
        help_text=_("XLSX, CSV, texto com um endereço por linha, ou a configuração de outro monitor."),
    )
    context = ContextField()
    cron = forms.CharField(
        label=_("Agenda"),
        required=False,
        help_text=_("Para as linhas que não trazem uma: Diário, Semanal ou um cron, como 0 8 * * MON-FRI."),
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(*((request.POST, request.FILES) if request.method == "POST" else ()))
        self.fields["context"].required = False
        self.fields["context"].help_text = _("Para as linhas que não trazem um. Escolha um ou digite um novo.")


@admin_page(MANAGE)
def import_page(request: HttpRequest) -> HttpResponseBase:
    form, shown = ImportForm(request), {}
    if form.is_valid():
        given = {name: form.cleaned_data[name] for name in ("context", "cron")}
        dry_run = request.POST.get("mode") != "import"
        with errors_shown_in(form):
            files = uploaded(form.cleaned_data["file"])
            shown = _shown(import_sources(files, user_of(request), limit=MAX_ROWS_ONLINE, dry_run=dry_run, **given))
    limits = {"rows": MAX_ROWS_ONLINE, "mebibytes": MAX_FILE_BYTES // 2**20}
    crumbs = [(_("Conexões"), reverse("admin:monitor_connection_changelist"))]
    context = {"form": form, "limits": limits, **shown}
    return page(request, "importing/import.html", _("Importar fontes"), context, crumbs=crumbs)


@admin_page(VIEW)
@require_GET
def export(request: HttpRequest) -> HttpResponseBase:
    return export_sources(user_of(request))


def _shown(result: Result) -> dict[str, object]:
    loud = sorted((row for row in result.rows if row.messages), key=lambda r: r.outcome != Outcome.FAILED)
    quiet = [row for row in result.rows if not row.messages]
    return {"result": result, "rows": loud + quiet[:QUIET_ROWS_SHOWN], "unlisted": len(quiet[QUIET_ROWS_SHOWN:])}
