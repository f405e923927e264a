"""A source's addresses: the state of each, waiving those that fail, and what was served in their place."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from monitor.api.downloads import block_page_response
from monitor.collectors.site.ledger import State
from monitor.common.typed_values import is_id
from monitor.engine.runs.waivers import LONGEST_REASON, waive, withdraw_waiver
from monitor.models import BlockPage, Connection, Target
from monitor.sources.link_report import LinkReport, with_details
from monitor.ui.base import page, paginate, user_of
from monitor.ui.detail import admin_url

ROWS_PER_PAGE = 50
BLOCK_PAGES_SHOWN = 10


def show(request: HttpRequest, source: Connection) -> HttpResponse:
    """On a POST, the waiver was refused, and the page keeps what was typed and ticked."""
    report = LinkReport(source)
    state, words = request.GET.get("state", ""), request.GET.get("q", "").replace("\0", "").strip()
    state = state if state in State.values else ""
    rows = paginate(request, report.rows(state, words), ROWS_PER_PAGE)
    shown = with_details(list(rows))
    context = {
        "source": source,
        "report": report,
        "rows": rows,
        "state": state,
        "words": words,
        "why_unknown": report.why_unknown(words) if words and not shown and not state else "",
        "can_waive": any(row.can_be_waived for row in shown),
        "ticked": _ids(request.POST.getlist("link")),
        "reason": request.POST.get("reason", ""),
        "longest_reason": LONGEST_REASON,
        "block_pages": BlockPage.objects.filter(target__connection=source).select_related("target")[:BLOCK_PAGES_SHOWN],
    }
    return page(request, "sources/links.html", _("Endereços"), context, crumbs=[(source.name, admin_url(source))])


def waive_links(request: HttpRequest, source: Connection) -> HttpResponse:
    if withdrawn := _targets(source, request.POST.getlist("withdraw")):
        withdraw_waiver(withdrawn[0], user_of(request))
        messages.success(request, _("Dispensa desfeita. O endereço volta a contar na próxima verificação."))
        return redirect(admin_url(source, "links"))
    targets = _targets(source, request.POST.getlist("link"))
    try:
        waive(targets, user_of(request), request.POST.get("reason", ""))
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return show(request, source)
    done = ngettext(
        "%d endereço dispensado. Isso vale a partir da próxima verificação.",
        "%d endereços dispensados. Isso vale a partir da próxima verificação.",
        len(targets),
    )
    messages.success(request, done % len(targets))
    return redirect(admin_url(source, "links"))


def download_block_page(request: HttpRequest, source: Connection) -> HttpResponse:
    if not (ids := _ids(request.GET.getlist("id"))):
        raise Http404
    return block_page_response(get_object_or_404(BlockPage, pk=ids[0], target__connection=source))


def _targets(source: Connection, typed: list[str]) -> list[Target]:
    return list(source.targets.filter(pk__in=_ids(typed)).defer("links", "packed_reading"))


def _ids(typed: list[str]) -> list[int]:
    return [int(text) for text in typed if is_id(text)]
