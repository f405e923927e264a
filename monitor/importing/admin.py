"""The import page, and the export."""

from django import forms
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET

from monitor.accounts.roles import MANAGE, VIEW
from monitor.importing.service import Outcome, Result, import_sources
from monitor.importing.sheets.exporting import export_sources
from monitor.importing.sheets.grid import MAX_FILE_BYTES, MAX_ROWS_ONLINE
from monitor.sources.admin.source_form import ContextField
from monitor.ui.base import admin_page, page, user_of
from monitor.ui.forms import errors_shown_in

QUIET_ROWS_SHOWN = 100  # rows with an error or a warning are always shown


class ImportForm(forms.Form):
    file = forms.FileField(
        label=_("Arquivo"),
        widget=forms.FileInput({"accept": ".xlsx,.csv,.tsv,.txt"}),
        help_text=_("XLSX, CSV ou texto com um endereço por linha."),
    )
    context = ContextField()

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(*((request.POST, request.FILES) if request.method == "POST" else ()))
        self.fields["context"].required = False
        self.fields["context"].help_text = _("Para as linhas que não trazem um. Escolha um ou digite um novo.")


@admin_page(MANAGE)
def import_page(request: HttpRequest) -> HttpResponseBase:
    form, shown = ImportForm(request), {}
    if form.is_valid():
        data, context = form.cleaned_data["file"].read(MAX_FILE_BYTES + 1), form.cleaned_data["context"]
        dry_run = request.POST.get("mode") != "import"
        with errors_shown_in(form):
            result = import_sources(data, user_of(request), limit=MAX_ROWS_ONLINE, context=context, dry_run=dry_run)
            shown = _shown(result)
    limits = {"rows": MAX_ROWS_ONLINE, "mebibytes": MAX_FILE_BYTES // 2**20}
    crumbs = [(_("Conexões"), reverse("admin:monitor_connection_changelist"))]
    context = {"form": form, "limits": limits, **shown}
    return page(request, "importing/import.html", _("Importar fontes"), context, crumbs=crumbs)


@admin_page(VIEW)
@require_GET
def export(request: HttpRequest) -> HttpResponseBase:
    return export_sources(user_of(request))


def _shown(result: Result) -> dict[str, object]:
    loud = sorted((row for row in result.rows if row.errors or row.notes), key=lambda r: r.outcome != Outcome.FAILED)
    quiet = [row for row in result.rows if not row.errors and not row.notes]
    return {"result": result, "rows": loud + quiet[:QUIET_ROWS_SHOWN], "unlisted": len(quiet[QUIET_ROWS_SHOWN:])}
