"""The pages that add, edit and preview a source."""

from copy import copy

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from audit import log
from monitor.collectors.presets import PRESETS
from monitor.collectors.site.links import Leads
from monitor.models import Connection
from monitor.net.urls import host_of
from monitor.sources.admin.source_form import AccountPresetForm, PresetForm, SourceForm
from monitor.sources.identity import twin_of
from monitor.sources.preview import PreviewError, preview_source
from monitor.sources.service import (
    check_source,
    context_named,
    credential_headers,
    ensure_source,
    keep_only_given_secrets,
    update_source,
)
from monitor.ui.base import page, user_of
from monitor.ui.detail import admin_url
from monitor.ui.forms import errors_shown_in

PROVISIONS_SHOWN = 40
LINKS_SHOWN = 200


def add_or_edit(request: HttpRequest, connection: Connection | None = None) -> HttpResponse:
    if "_preview" in request.POST:
        typed = request.POST.copy()
        typed["context"] = typed.get("context") or "?"  # a preview can do without one
        return render(request, "sources/preview.html", _preview(request, SourceForm(connection, typed)))
    with transaction.atomic():
        if connection and request.method == "POST":
            connection = Connection.objects.select_for_update(no_key=True).get(pk=connection.pk)
        form = SourceForm(connection, request.POST if request.method == "POST" else None)
        if form.is_valid():
            with errors_shown_in(form):
                return redirect(admin_url(_save(request, form)))
    form.ask_for_secrets_again()
    title = _("Editar fonte") if connection else _("Adicionar fonte")
    crumbs = [(connection, admin_url(connection))] if connection else []
    context = {"form": form, "source": connection, "presets": () if connection else PRESETS}
    return page(request, "sources/form.html", title, context, crumbs=crumbs)


def add_preset(request: HttpRequest, slug: str) -> HttpResponse:
    if not (preset := next((preset for preset in PRESETS if preset.slug == slug), None)):
        raise Http404
    form_class = AccountPresetForm if preset.needs_account else PresetForm
    form = form_class(request.POST if request.method == "POST" else None, initial={"context": preset.context})
    if form.is_valid():
        with errors_shown_in(form):
            with log.atomic():
                context = context_named(form.cleaned_data["context"], user_of(request))
                secret = credential_headers(
                    form.cleaned_data.get("username", ""), form.cleaned_data.get("password", "")
                )
                connection, created = ensure_source(
                    user_of(request), **preset.values, context=context, credential_headers=secret
                )
            _announce(request, created=created)
            return redirect(admin_url(connection))
    return page(request, "sources/preset.html", preset.name, {"form": form, "preset": preset})


def _announce(request: HttpRequest, *, created: bool) -> None:
    if created:
        messages.success(request, _("Fonte cadastrada. A primeira verificação já começou."))
    else:
        messages.info(request, _("Esta fonte já estava cadastrada, com a mesma URL, contexto e seletores: é esta."))


@log.atomic()
def _save(request: HttpRequest, form: SourceForm) -> Connection:
    if form.connection:
        connection = update_source(form.connection, user_of(request), **form.source_values(user_of(request)))
        messages.success(request, _("Fonte salva."))
    else:
        connection, created = ensure_source(user_of(request), **form.source_values(user_of(request)))
        _announce(request, created=created)
    return connection


def _preview(request: HttpRequest, form: SourceForm) -> dict[str, object]:
    candidate = None
    with errors_shown_in(form):
        candidate = _candidate(form) if form.is_valid() else None
    if candidate is None:
        by_field = [f"{capfirst(field.label)}: {error}" for field in form for error in field.errors]
        return {"errors": [*form.non_field_errors(), *by_field]}
    twin = twin_of(candidate)
    try:
        preview = preview_source(candidate, user_of(request))
    except PreviewError as error:
        return {"errors": [str(error)], "twin": twin}
    in_force = [provision for provision in preview.reading.provisions if provision.in_force]
    links = [(url, leads in (Leads.FILE, Leads.FILE_ELSEWHERE)) for url, leads in preview.links.items()]
    return {
        "twin": twin,
        "preview": preview,
        "moved": preview.final_url != candidate.url,
        "passage_count": len(in_force),
        "article_count": len({provision.article for provision in in_force} - {None}),
        "opening": in_force[:PROVISIONS_SHOWN],
        "ending": in_force[PROVISIONS_SHOWN:][-5:],
        "links": links[:LINKS_SHOWN],
    }


@log.atomic()
def _candidate(form: SourceForm) -> Connection:
    """The source as it would be saved; a context made for it is undone."""
    values = form.source_values(None)
    candidate = copy(form.connection) if form.connection else Connection()
    for name, value in values.items():
        setattr(candidate, name, value)
    check_source(candidate)
    if form.connection and host_of(candidate.url) != host_of(form.connection.url):
        keep_only_given_secrets(candidate, values)
    transaction.set_rollback(True)
    return candidate
