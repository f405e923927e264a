from django.http import HttpRequest, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET

from ingestion.models import Context
from monitor.research.passages.export import Selection, download, export_passages
from monitor.ui.base import admin_page, user_of


@admin_page()
@require_GET
def export(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    context = get_object_or_404(Context, pk=pk)
    return download(context, export_passages(context, user_of(request), Selection()))
