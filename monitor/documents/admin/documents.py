"""The collection: documents and their versions."""

from typing import Any

from django.contrib import admin
from django.db.models import FilteredRelation, Q, QuerySet, Value
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import URLPattern
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy as _

from ingestion.models import Change, Document, Version
from ingestion.models.documents import RevocationCause
from monitor.accounts.roles import VIEW
from monitor.api.downloads import original_response
from monitor.documents.service.finding import documents_called
from monitor.documents.templatetags.imported import marked_moment
from monitor.ui.base import page, paginate
from monitor.ui.change_lists import CURRENT_VERSION, listed_changes, listed_versions
from monitor.ui.detail import DetailAdmin, admin_url
from monitor.ui.filters import ChoiceFilter, source_filter
from monitor.ui.templatetags.screens import badge, moment, titled


class StateFilter(ChoiceFilter):
    title = _("situação")
    parameter_name = "state"
    options = {
        "": (_("Todos"), Q()),
        "unlisted": (_("Não listado mais"), Q(listed=False)),
        "unreadable": (_("Texto ilegível"), Q(current__snapshot__unreadable__gt="")),
        "revoked": (_("Norma revogada ou sem vigência"), Q(current__snapshot__revocation__gt="")),
        "gone": (_("Sem versão atual"), Q(current__isnull=True)),
    }


@admin.register(Document)
class DocumentAdmin(DetailAdmin):
    list_display = ("document", "origin", "state", "verified")
    list_filter = (source_filter("source"), StateFilter, "source__context")
    search_fields = ("title", "url")
    search_help_text = _("Título, endereço, fonte ou nome da norma")
    sortable_by = ("verified",)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        return documents_called(search_term, queryset), False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        # The filters use a join, since a subquery would check again, for each row, that a member may see it.
        documents = Document.objects.alias(current=FilteredRelation("versions", condition=Q(versions__in_force=True)))
        # `unreadable` is None when no version is in force, and empty when its text was read.
        return documents.select_related("source__context").annotate(
            unreadable=CURRENT_VERSION.values("snapshot__unreadable"),
            revocation_cause=CURRENT_VERSION.values("snapshot__revocation_cause"),
        )

    def detail(self, request: HttpRequest, instance: Document) -> HttpResponse:
        document = instance
        # A change that made a version is listed in that version's entry.
        versions = document.versions.order_by().values_list("valid_from", "pk", Value(True))
        changes = document.changes.filter(new_version=None).order_by().values_list("detected_at", "pk", Value(False))
        events = paginate(request, versions.union(changes).order_by("-valid_from", "-pk"))
        context = {
            "document": document,
            "state": self.state(document),
            "current": listed_versions().filter(document=document, in_force=True).first(),
            "events": events,
            "timeline": _timeline(list(events)),
        }
        return page(request, "documents/document.html", str(document), context)

    @admin.display(description=_("documento"))
    def document(self, document: Document) -> str:
        return titled(document, document.url)

    @admin.display(description=_("fonte"))
    def origin(self, document: Document) -> str:
        return titled(document.source.name, document.source.context)

    @admin.display(description=_("situação"))
    def state(self, document: Any) -> str:
        if document.revocation_cause:
            badges = [badge(RevocationCause(document.revocation_cause).label, "bad")]
        else:
            badges = [badge(_("Sem versão atual"), "bad") if document.unreadable is None else badge(_("Capturado"))]
        if not document.listed:
            badges.append(badge(_("Não listado mais"), "warning"))
        if document.unreadable:
            badges.append(badge(_("Texto ilegível"), "warning"))
        return mark_safe(" ".join(badges))

    @admin.display(description=_("verificado em"), ordering="verified_at")
    def verified(self, document: Document) -> str:
        return moment(document.verified_at)


def _timeline(events: list[tuple[Any, int, bool]]) -> list[tuple[Version | None, Change | None]]:
    versions = listed_versions().in_bulk([pk for _at, pk, is_version in events if is_version])
    alone = [pk for _at, pk, is_version in events if not is_version]
    changes = listed_changes().filter(Q(pk__in=alone) | Q(new_version__in=list(versions))).in_bulk()
    made = {change.new_version_id: change for change in changes.values()}
    return [(versions[pk], made.get(pk)) if is_version else (None, changes[pk]) for _at, pk, is_version in events]


@admin.register(Version)
class VersionAdmin(DetailAdmin):
    list_display = ("version", "number", "situation", "since", "until")
    list_filter = (source_filter("document__source"), "in_force")
    search_fields = ("document__title",)
    search_help_text = _("Buscar por título")
    ordering = ("-id",)
    sortable_by = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Version]:
        return listed_versions().order_by("-id")

    def routes(self) -> list[URLPattern]:
        return [self.route("original", lambda request, version: original_response(version.snapshot), VIEW, "GET")]

    def detail(self, request: HttpRequest, instance: Version) -> HttpResponse:
        context = {
            "version": instance,
            "situation": self.situation(instance),
            "change": listed_changes().filter(new_version=instance).first(),
        }
        crumbs = [(instance.document, admin_url(instance.document))]
        return page(request, "documents/version.html", str(instance), context, crumbs=crumbs)

    @admin.display(description=_("documento"))
    def version(self, version: Version) -> str:
        return titled(version.document, version.document.source.name)

    @admin.display(description=_("situação"))
    def situation(self, version: Version) -> str:
        return render_to_string("documents/version_badges.html", {"version": version})

    @admin.display(description=_("vista desde"))
    def since(self, version: Version) -> str:
        return marked_moment(version.valid_from, version.document)

    @admin.display(description=_("substituída em"))
    def until(self, version: Version) -> str:
        return marked_moment(version.valid_to, version.document)
