from collections.abc import Iterable

from rest_framework import negotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request


class FirstRenderer(negotiation.DefaultContentNegotiation):
    """Each endpoint has one format, so no Accept header is a reason to refuse a call."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
