"""A document as a norm: the question of which one it is, and its text with the amendments that it lacks."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, reverse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from ingestion.models import Document
from ingestion.reading.structure import passages
from monitor.accounts.roles import MANAGE, VIEW
from monitor.models.norms import DocumentNorm, PendingAnalysis
from monitor.norms import service, texts
from monitor.norms.admin import listings, provisions
from monitor.norms.admin.identity_form import IdentityForm
from monitor.ui.base import Crumb, page, paginate, user_of
from monitor.ui.detail import DetailAdmin, admin_url
from monitor.ui.filters import ChoiceFilter, source_filter
from monitor.ui.forms import show_errors
from monitor.ui.templatetags.screens import titled

PASSAGES_PER_PAGE = 200


class ShowFilter(ChoiceFilter):
    title = _("mostrar")
    parameter_name = "show"
    options = {
        "": (_("A confirmar"), Q(state=DocumentNorm.State.UNSURE)),
        "corrected": (_("Corrigidas por um curador"), Q(corrected_at__isnull=False)),
    }


@admin.register(DocumentNorm)
class IdentityAdmin(DetailAdmin):
    list_display = ("what", "presented")
    list_filter = (ShowFilter, source_filter("document__source"))
    sortable_by = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[DocumentNorm]:
        return DocumentNorm.objects.select_related("document__source", "norm").order_by("-pk")

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        """A document that the pass has yet to read has these pages too."""
        if identity := super().get_object(request, object_id, from_field):
            return identity
        document = Document.objects.filter(pk=object_id[:30]).first() if object_id.isdecimal() else None
        return document and DocumentNorm(document=document)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        context: dict[str, Any] = {
            "title": _("Identificações"),
            "crumbs": [(_("Normas"), reverse("admin:norms_norm_changelist"))],
        }
        return super().changelist_view(request, context)

    def routes(self) -> list[URLPattern]:
        return [
            self.route("correct", self.correct, MANAGE),
            self.route("deny", self.deny, MANAGE),
            self.route("undo", self.undo, MANAGE),
            self.route("projected", self.projected, VIEW, "GET"),
            self.route("provision", self.provision, VIEW, "GET"),
        ]

    def detail(self, request: HttpRequest, instance: DocumentNorm, form: IdentityForm | None = None) -> HttpResponse:
        document = instance.document
        context = {
            "identity": instance,
            "document": document,
            "is_waiting": PendingAnalysis.objects.filter(document=document).exists() or not instance.edition,
            "opening": [each.text for each in texts.provisions_of(document)[:6]],
            "form": form or IdentityForm(),
        }
        return page(request, "norms/identity.html", _("Identificação"), context, crumbs=_crumbs(document))

    def correct(self, request: HttpRequest, identity: DocumentNorm) -> HttpResponse:
        form = IdentityForm(request.POST)
        try:
            if form.is_valid():
                service.correct_identity(identity.document, form.cleaned_data["norm"], user_of(request))
                return _corrected(request, identity)
        except ValidationError as error:
            show_errors(form, ValidationError({"norm": error}))
        return self.detail(request, identity, form)

    def deny(self, request: HttpRequest, identity: DocumentNorm) -> HttpResponse:
        service.correct_identity(identity.document, "", user_of(request))
        return _corrected(request, identity)

    def undo(self, request: HttpRequest, identity: DocumentNorm) -> HttpResponse:
        service.undo_correction(identity.document, user_of(request))
        return _corrected(request, identity)

    def projected(self, request: HttpRequest, identity: DocumentNorm) -> HttpResponse:
        document = identity.document
        context: dict[str, Any] = {"document": document}
        if projection := texts.projected_text(document):
            lacking = texts.lacking(document)
            context |= {
                "groups": listings.grouped(request, lacking, "acts", "comparisons__state"),
                "is_provisional": lacking.filter(is_provisional=True).exists(),
                "unapplied": paginate(request, projection.unapplied, listings.ROWS, "unapplied"),
            }
            if request.GET.get("show") == "text":
                context["passages"] = paginate(request, passages(projection.provisions), PASSAGES_PER_PAGE)
            else:
                context["provisions"] = projection.difference.as_json()["provisions"]
        title = _("Texto projetado, não oficial")
        return page(request, "norms/projected.html", title, context, crumbs=_crumbs(document))

    def provision(self, request: HttpRequest, identity: DocumentNorm) -> HttpResponse:
        number, target = request.GET.get("version", ""), request.GET.get("path", "")
        if number and not number.isdecimal():
            raise Http404
        versions = identity.document.versions
        version = get_object_or_404(versions, number=number[:30]) if number else versions.filter(in_force=True).first()
        if version and (url := provisions.text_url(version, target)):
            return redirect(url)
        if target:
            note = _("Este dispositivo não está no texto em vigor do documento: %(target)s.")
            messages.info(request, note % {"target": Truncator(target).chars(120)})
        return redirect(provisions.whole_text_url(version) if version else admin_url(identity.document))

    @admin.display(description=_("documento"))
    def what(self, identity: DocumentNorm) -> str:
        return titled(identity.document, identity.document.source.name)

    @admin.display(description=_("como se apresenta"))
    def presented(self, identity: DocumentNorm) -> str:
        return titled(identity, Truncator(identity.issuer).chars(160))


def _corrected(request: HttpRequest, identity: DocumentNorm) -> HttpResponse:
    messages.success(request, _("Resposta registrada."))
    return redirect(admin_url(identity))


def _crumbs(document: Document) -> list[Crumb]:
    return [(_("Documentos"), reverse("admin:ingestion_document_changelist")), (document, admin_url(document))]
