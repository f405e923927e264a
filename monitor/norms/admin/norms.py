"""The list of norms, and each norm's pages."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET

from ingestion import norms
from ingestion.models import Document
from ingestion.norms.citations import article_of
from ingestion.search.articles import address_named
from monitor.accounts.roles import MANAGE, VIEW
from monitor.models.norms import AmendmentState, DocumentNorm, Norm
from monitor.norms import calendar, registry, service, texts
from monitor.norms.admin import finding, listings, provisions
from monitor.norms.admin.wording import authority_of, toned
from monitor.ui.base import admin_page, page, paginate, user_of
from monitor.ui.detail import DetailAdmin, admin_url
from monitor.ui.filters import ChoiceFilter
from monitor.ui.forms import show_errors
from monitor.ui.templatetags.screens import titled

HELD = Exists(DocumentNorm.objects.filter(norm=OuterRef("pk")))
_AMENDED = texts.effective_amendments().filter(norm=OuterRef("pk"))
BEHIND = Exists(_AMENDED.filter(state=AmendmentState.ANNOUNCED))
DIVERGENT = Exists(_AMENDED.filter(state=AmendmentState.DIVERGENT))


class ShowFilter(ChoiceFilter):
    title = _("mostrar")
    parameter_name = "show"
    options = {
        "": (_("Todas"), Q()),
        "held": (_("Com texto no acervo"), Q(HELD)),
        "behind": (_("Alteradas, ainda não consolidadas"), Q(HELD, BEHIND)),
        "divergent": (_("Com divergência"), Q(DIVERGENT)),
    }


class NameForm(forms.Form):
    name = forms.CharField(label=_("Novo nome popular"), help_text=_("Passa a valer na busca e nas citações."))


@admin.register(Norm)
class NormAdmin(DetailAdmin):
    list_display = ("norm", "authority", "situation")
    list_filter = (ShowFilter,)
    search_fields = ("name",)
    search_help_text = _("Número ou nome: 8.078, CLT")
    sortable_by = ()
    change_list_template = "norms/list.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = Norm.objects.annotate(is_held=HELD, is_behind=BEHIND, is_divergent=DIVERGENT)
        return rows.prefetch_related("names").order_by("-is_held", "-pk")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        return queryset.filter(finding.matching(search_term)) if search_term.strip() else queryset, False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        typed = request.GET.get("q", "").strip()
        meant = norms.parse_norm(typed, registry.known_names()) if typed else None
        is_unknown = meant and meant.key and not Norm.objects.filter(key=meant.key).exists()
        context: dict[str, Any] = {
            "unsure": DocumentNorm.objects.filter(state=DocumentNorm.State.UNSURE).count(),
            "unknown": meant if is_unknown else None,
        }
        return super().changelist_view(request, context)

    def routes(self) -> list[URLPattern]:
        return [
            path("calendar/", admin_page()(require_GET(self.calendar)), name="norms_norm_calendar"),
            self.route("amendments", self.amendments, VIEW, "GET"),
            self.route("citations", self.citations, VIEW, "GET"),
            self.route("provision", self.provision, VIEW, "GET"),
            self.route("add-name", self.add_name, MANAGE),
            self.route("remove-name", self.remove_name, MANAGE),
        ]

    def detail(self, request: HttpRequest, instance: Norm, form: NameForm | None = None) -> HttpResponse:
        norm, rows = instance, listings.ROWS
        is_behind = Exists(texts.lacking(OuterRef("document")))
        identities = norm.identities.select_related("document__source").annotate(is_behind=is_behind)
        citing = paginate(request, norm.citing.order_by("-document_id"), rows, "citing")
        citing.object_list = list(citing.object_list.prefetch_related("document__source"))  # type: ignore[attr-defined]
        context = {
            "norm": norm,
            "situation": self.situation(norm),
            "authority": authority_of(norm),
            "given_names": {each.slug: each for each in norm.names.all() if each.document_id is None}.values(),
            "identities": paginate(request, identities.order_by("pk"), rows, "documents"),
            "amended_by": listings.grouped(request, texts.each_once(norm.amendments.all()), "amended_by"),
            "amends": listings.grouped(request, texts.each_once(norm.amendments_made.all()), "amends"),
            "citing": citing,
            "bills": paginate(request, norm.bills.all(), rows, "bills"),
            "form": form or NameForm(),
        }
        return page(request, "norms/norm.html", norm.name, context)

    def amendments(self, request: HttpRequest, norm: Norm) -> HttpResponse:
        act = _asked(request, "act", Norm)
        amendments = texts.each_once(norm.amendments.filter(act_norm=act) if act else norm.amendments.all())
        if only_divergent := request.GET.get("show") == "divergent":
            amendments = amendments.filter(state=AmendmentState.DIVERGENT)
        rows = paginate(request, listings.detailed(amendments).order_by("-act_norm_id", "position", "pk"))
        context = {"norm": norm, "act": act, "rows": rows, "only_divergent": only_divergent}
        return page(request, "norms/amendments.html", _("Alterações"), context, crumbs=[(norm, admin_url(norm))])

    def citations(self, request: HttpRequest, norm: Norm) -> HttpResponse:
        document, typed = _asked(request, "document", Document), request.GET.get("article", "").strip()
        citations = norm.citations.filter(is_internal=False)
        citations = citations.filter(document=document) if document else citations
        context: dict[str, Any] = {"norm": norm, "document": document, "typed": typed}
        try:
            if typed:
                citations = citations.filter(_of_provision(typed))
            context |= listings.citations_page(request, citations)
        except ValidationError as error:
            context["errors"] = error.messages
        return page(request, "norms/citations.html", _("Citações"), context, crumbs=[(norm, admin_url(norm))])

    def provision(self, request: HttpRequest, norm: Norm) -> HttpResponse:
        if target := request.GET.get("path", ""):
            for version in provisions.best_versions(norm):
                if url := provisions.text_url(version, target):
                    return redirect(url)
            note = _("O DATTA não tem texto em vigor deste dispositivo: %(target)s.")
            messages.info(request, note % {"target": Truncator(target).chars(120)})
        return redirect(admin_url(norm))

    def calendar(self, request: HttpRequest) -> HttpResponse:
        context = {"entries": paginate(request, calendar.upcoming())}
        return page(request, "norms/calendar.html", _("Entram em vigor"), context)

    def add_name(self, request: HttpRequest, norm: Norm) -> HttpResponse:
        form = NameForm(request.POST)
        try:
            if form.is_valid():
                service.add_name(norm, form.cleaned_data["name"], user_of(request))
                messages.success(request, _("Nome adicionado. Os textos guardados serão relidos à procura dele."))
                return redirect(admin_url(norm))
        except ValidationError as error:
            show_errors(form, ValidationError({"name": error}))
        return self.detail(request, norm, form)

    def remove_name(self, request: HttpRequest, norm: Norm) -> HttpResponse:
        for name in norm.names.filter(document=None, slug=request.POST.get("slug", "")):
            service.remove_name(name, user_of(request))
            messages.success(request, _("Nome removido."))
        return redirect(admin_url(norm))

    @admin.display(description=_("norma"))
    def norm(self, norm: Norm) -> str:
        return titled(" · ".join([norm.name, *norm.popular_names[:1]]), Truncator(norm.ementa).chars(160))

    @admin.display(description=_("quem a edita"))
    def authority(self, norm: Norm) -> str:
        return authority_of(norm)

    @admin.display(description=_("situação"))
    def situation(self, norm: Any) -> str:
        badges = [toned(norm.status)] if norm.is_held or norm.status != Norm.Status.UNKNOWN else []
        if not norm.is_held:
            badges.append(toned(_("Sem texto no acervo")))
        elif norm.is_behind:
            badges.append(toned(AmendmentState.ANNOUNCED, _("Alterada, ainda não consolidada")))
        if norm.is_divergent:
            badges.append(toned(AmendmentState.DIVERGENT))
        return format_html('<span class="dt-row">{}</span>', mark_safe(" ".join(badges)))


def _asked(request: HttpRequest, parameter: str, model: Any) -> Any:
    if not (value := request.GET.get(parameter)):
        return None
    if not value.isdecimal():
        raise Http404
    return get_object_or_404(model, pk=value[:30])


def _of_provision(typed: str) -> Q:
    """The whole article or item, with all that is inside it. Raises ValidationError."""
    address = address_named(typed)
    article = article_of(address)
    found = Q(article=article) if article else Q(pk__in=[])
    for name in filter(None, [address.item or (not article and ", ".join(address.parts))]):
        inside = Q(target=name) | Q(target__startswith=f"{name},") | Q(target__startswith=f"{name}.")
        found |= Q(inside, article="")
    return found
