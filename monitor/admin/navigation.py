"""The sidebar, and the trail that says where a page stands in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import resolve, reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from ingestion.models import Change
from monitor.accounts.roles import VIEW
from monitor.sources.admin.condition import open_incidents
from monitor.ui.base import Crumb, user_of
from monitor.ui.change_lists import TO_REVIEW

MOST_COUNTED = 999


class Entry(NamedTuple):
    title: Any
    icon: str
    url_name: str
    waiting: Callable[[], QuerySet[Any]] | None = None


class Group(NamedTuple):
    title: Any
    entries: list[Entry]
    folded: bool = False


GROUPS = [
    Group(
        "",
        [
            Entry(pgettext_lazy("menu", "Início"), "home", "admin:index"),
            Entry(
                _("Mudanças"),
                "difference",
                "admin:ingestion_change_changelist",
                lambda: Change.objects.filter(TO_REVIEW),
            ),
            Entry(_("Incidentes"), "warning", "admin:alerts_incident_changelist", open_incidents),
        ],
    ),
    Group(
        _("Acervo"),
        [
            Entry(_("Pesquisa"), "search", "research-search"),
            Entry(_("Normas"), "gavel", "admin:norms_norm_changelist"),
            Entry(_("Documentos"), "description", "admin:ingestion_document_changelist"),
            Entry(_("Versões"), "history", "admin:ingestion_version_changelist"),
            Entry(_("Contextos"), "folder", "admin:ingestion_context_changelist"),
        ],
    ),
    Group(
        _("Sistema"),
        [
            Entry(_("Conexões"), "lan", "admin:monitor_connection_changelist"),
            Entry(_("Verificações"), "sync", "admin:monitor_sync_changelist"),
            Entry(_("Reconciliações"), "fact_check", "admin:monitor_reconciliation_changelist"),
            Entry(_("Auditoria"), "verified_user", "admin:audit_auditevent_changelist"),
            Entry(_("Usuários"), "group", "admin:auth_user_changelist"),
            Entry(_("Tokens de API"), "key", "admin:monitor_apitoken_changelist"),
        ],
    ),
    Group(
        _("Alertas"),
        [
            Entry(_("Assinaturas"), "notifications", "admin:alerts_subscription_changelist"),
            Entry(_("Canais"), "campaign", "admin:alerts_channel_changelist"),
            Entry(_("Entregas"), "outbox", "admin:alerts_delivery_changelist"),
        ],
    ),
    Group(
        _("Legislativo"),
        [
            Entry(_("Parlamentares"), "person", "admin:legislative_legislator_changelist"),
            Entry(_("Partidos"), "flag", "admin:legislative_party_changelist"),
            Entry(_("Órgãos"), "account_balance", "admin:legislative_body_changelist"),
            Entry(_("Proposições"), "article", "admin:legislative_matter_changelist"),
            Entry(_("Votações"), "how_to_vote", "admin:legislative_vote_changelist"),
            Entry(_("Votos"), "ballot", "admin:legislative_ballot_changelist"),
        ],
        folded=True,
    ),
]


@dataclass
class Link:
    group: Group
    entry: Entry
    url: str
    current: bool = False

    @property
    def count(self) -> str:
        waiting = self.entry.waiting()[: MOST_COUNTED + 1].count() if self.entry.waiting else 0
        return f"{MOST_COUNTED}+" if waiting > MOST_COUNTED else str(waiting or "")


class Navigation:
    """The links that this user may follow. A page belongs under its first crumb, or else under its own address."""

    def __init__(self, request: HttpRequest, crumbs: Sequence[Crumb], title: object) -> None:
        self.request, self.crumbs, self.title = request, crumbs, title
        links = [Link(group, entry, reverse(entry.url_name)) for group in GROUPS for entry in group.entries]
        self.links = [link for link in links if self._may_open(link.url)]
        self.current = self._link_above(next((url for _title, url in crumbs if url), request.path))
        if self.current:
            self.current.current = True

    @property
    def groups(self) -> list[dict[str, Any]]:
        return [
            {"title": group.title, "links": links, "open": not group.folded or self.current in links}
            for group in GROUPS
            if (links := [link for link in self.links if link.group is group])
        ]

    @property
    def trail(self) -> list[Crumb]:
        if not (link := self.current):
            return [*self.crumbs, (self.title, "")]
        trail: list[Crumb] = [(link.group.title, "")] if link.group.title else []
        if self.request.path == link.url:
            return [*trail, (link.entry.title, "")]
        below = [crumb for crumb in self.crumbs if crumb[1] and crumb[1] != link.url]
        return [*trail, (link.entry.title, link.url), *below, (self.title, "")]

    def _link_above(self, path: str) -> Link | None:
        home = reverse("admin:index")
        above = [link for link in self.links if path == link.url or (link.url != home and path.startswith(link.url))]
        return max(above, key=lambda link: len(link.url), default=None)

    def _may_open(self, url: str) -> bool:
        model_admin: admin.ModelAdmin[Any] | None = getattr(resolve(url).func, "model_admin", None)
        return model_admin.has_view_permission(self.request) if model_admin else user_of(self.request).has_perm(VIEW)
