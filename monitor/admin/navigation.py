"""The sidebar, the tabs of the pages that share one of its entries, and the trail that says where a page stands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import resolve, reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from ingestion.models import Change
from monitor.accounts.roles import MANAGE, RUN, VIEW
from monitor.models.alerts.incidents import open_incidents
from monitor.triage.models import Triage
from monitor.ui.base import Crumb, user_of
from monitor.ui.change_lists import TO_REVIEW

MOST_COUNTED = 999


class Entry(NamedTuple):
    """`pages` maps each tab's title to its route. The entry opens the first that the user may see."""

    title: Any
    icon: str
    pages: dict[Any, str]
    waiting: Callable[[User], QuerySet[Any]] | None = None


class Group(NamedTuple):
    title: Any
    entries: list[Entry]


def _single(title: Any, icon: str, route: str, waiting: Callable[[User], QuerySet[Any]] | None = None) -> Entry:
    return Entry(title, icon, {title: route}, waiting)


def _list(model: str) -> str:
    return f"admin:{model}_changelist"


def _groups(user: User) -> list[Group]:
    """What the user does daily comes first. A reader is not shown the counts of work that is not theirs."""
    reviews, runs_sources = user.has_perm(MANAGE), user.has_perm(MANAGE) or user.has_perm(RUN)
    inbox, changes = {_("A revisar"): "triage-inbox"}, {_("Todas"): _list("ingestion_change")}
    incidents = _single(_("Incidentes"), "warning", _list("alerts_incident"), lambda _user: open_incidents())
    daily = [
        _single(pgettext_lazy("menu", "Início"), "home", "admin:index"),
        Entry(
            _("Minhas pendências"),
            "task_alt",
            {_("Minhas"): "triage-mine", _("Da equipe"): "triage-team"},
            lambda user: Triage.objects.filter(assignee=user).open(),
        ),
        Entry(_("Mudanças"), "difference", inbox | changes, lambda _user: Change.objects.filter(TO_REVIEW))
        if reviews
        else Entry(_("Mudanças"), "difference", changes | inbox),
        *([incidents] if runs_sources else []),
        Entry(_("Relatório"), "summarize", {_("Relatório"): "report", _("Por e-mail"): "report-schedules"}),
    ]
    return [
        Group("", daily),
        Group(_("Acervo"), _archive()),
        Group(_("Sistema"), _system(runs_sources=runs_sources)),
    ]


def _archive() -> list[Entry]:
    texts = {_("Normas"): "norms_norm", _("Documentos"): "ingestion_document", _("Versões"): "ingestion_version"}
    records = {
        _("Proposições"): "legislative_matter",
        _("Votações"): "legislative_vote",
        _("Votos"): "legislative_ballot",
        _("Parlamentares"): "legislative_legislator",
        _("Partidos"): "legislative_party",
        _("Órgãos"): "legislative_body",
    }
    return [
        _single(_("Pesquisa"), "search", "research-search"),
        _lists(_("Normas e documentos"), "gavel", texts),
        _lists(_("Legislativo"), "account_balance", records),
    ]


def _system(*, runs_sources: bool) -> list[Entry]:
    """Someone who only reads finds incidents and the audit log beside the sources that they are about."""
    sources = {
        _("Conexões"): "monitor_connection",
        _("Contextos"): "ingestion_context",
        _("Verificações"): "monitor_sync",
        _("Reconciliações"): "monitor_reconciliation",
    }
    alerts = {_("Assinaturas"): "alerts_subscription", _("Entregas"): "alerts_delivery", _("Canais"): "alerts_channel"}
    audit = {_("Auditoria"): "audit_auditevent"}
    if not runs_sources:
        sources |= {_("Incidentes"): "alerts_incident"} | audit
    return [
        _lists(_("Conexões"), "lan", sources),
        _lists(_("Alertas"), "notifications", alerts),
        *([_lists(_("Auditoria"), "verified_user", audit)] if runs_sources else []),
        _lists(_("Usuários"), "key", {_("Usuários"): "auth_user", _("Tokens de API"): "monitor_apitoken"}),
    ]


def _lists(title: Any, icon: str, models: dict[Any, str]) -> Entry:
    return Entry(title, icon, {name: _list(model) for name, model in models.items()})


class Tab(NamedTuple):
    title: Any
    url: str


@dataclass(eq=False)
class Link:
    group: Group
    entry: Entry
    tabs: list[Tab]
    user: User

    @property
    def url(self) -> str:
        return self.tabs[0].url

    @property
    def title(self) -> Any:
        """An entry of which the user may see one page takes that page's name."""
        return self.entry.title if len(self.tabs) > 1 else self.tabs[0].title

    @property
    def count(self) -> str:
        if not self.entry.waiting:
            return ""
        waiting = self.entry.waiting(self.user).order_by()[: MOST_COUNTED + 1].count()
        return f"{MOST_COUNTED}+" if waiting > MOST_COUNTED else str(waiting or "")


class Navigation:
    """The links that this user may follow. A page belongs under its first crumb, or else under its own address."""

    def __init__(self, request: HttpRequest, crumbs: Sequence[Crumb], title: object) -> None:
        self.request, self.crumbs, self.title = request, crumbs, title
        user = user_of(request)
        self._groups = _groups(user)
        links = [Link(group, entry, self._tabs_of(entry), user) for group in self._groups for entry in group.entries]
        self.links = [link for link in links if link.tabs]

    @property
    def current(self) -> Link | None:
        return self._place[0] if self._place else None

    @property
    def groups(self) -> list[dict[str, Any]]:
        return [
            {"title": group.title, "links": links}
            for group in self._groups
            if (links := [link for link in self.links if link.group is group])
        ]

    @property
    def tabs(self) -> list[Tab]:
        """Only on the tabs' own pages."""
        tabs = self.current.tabs if self.current else []
        return tabs if len(tabs) > 1 and any(tab.url == self.request.path for tab in tabs) else []

    @property
    def trail(self) -> list[Crumb]:
        if not self._place:
            return [*self.crumbs, (self.title, "")]
        link, tab = self._place
        trail: list[Crumb] = [(link.group.title, "")] if link.group.title else []
        trail.append((link.title, link.url))
        if tab.url != link.url:
            trail.append(tab)
        if self.request.path == tab.url:
            return [*trail[:-1], (trail[-1][0], "")]
        below = [crumb for crumb in self.crumbs if crumb[1] and crumb[1] not in (link.url, tab.url)]
        return [*trail, *below, (self.title, "")]

    @cached_property
    def _place(self) -> tuple[Link, Tab] | None:
        path, home = next((url for _title, url in self.crumbs if url), self.request.path), reverse("admin:index")
        above = [
            (link, tab)
            for link in self.links
            for tab in link.tabs
            if path == tab.url or (tab.url != home and path.startswith(tab.url))
        ]
        return max(above, key=lambda place: len(place[1].url), default=None)

    def _tabs_of(self, entry: Entry) -> list[Tab]:
        tabs = (Tab(title, reverse(route)) for title, route in entry.pages.items())
        return [tab for tab in tabs if self._may_open(tab.url)]

    def _may_open(self, url: str) -> bool:
        model_admin: admin.ModelAdmin[Any] | None = getattr(resolve(url).func, "model_admin", None)
        return model_admin.has_view_permission(self.request) if model_admin else user_of(self.request).has_perm(VIEW)
