"""SYNTHETIC mocks of the services that publish documents. No recording stands behind them, but for the DOU's index.

They refuse whatever the services are not known to accept. A document is named by any short word, and `days` is the
one figure in its text.
"""

from collections import Counter
from urllib.parse import parse_qs, unquote, urlsplit

from django.utils import timezone

from tests.monitor.collectors.connectors.contract import Service
from tests.support.engine import add_source
from tests.support.origin import Response

BLOCK_PAGE = Response(
    "<html><head><title>Portal</title></head><body><h1>Só um momento</h1>"
    "<p>Estamos conferindo o seu navegador antes de liberar o conteúdo pedido.</p></body></html>"
)
NOT_FOUND = Response("Not found", 404, "text/plain")


class RefusedError(Exception):
    pass


def require(condition, reason):
    if not condition:
        raise RefusedError(reason)


def today():
    return timezone.localdate()


class Publisher(Service):
    def __init__(self, origin):
        super().__init__(origin)
        self.downloads = Counter()  # by document
        self.list_fault = None  # a Response to send in the place of every list
        self.file_faults = {}  # and in the place of these documents

    @classmethod
    def with_two_documents(cls, origin):
        mock = cls(origin)
        mock.publish("a")
        mock.publish("b")
        return mock

    def add(self):
        self.publish("c")

    def amend(self):
        self.revise("a", days=77)
        return "77 dias"

    def add_source(self, url=None, **options):
        values = {"connector": self.connector, "options": options, "credential_headers": self.credentials}
        return add_source(url or self.url, strategy="API_CURSOR", **values)

    def download(self, name, body, content_type):
        self.downloads[name] += 1
        return self.file_faults.get(name) or (Response(body, 200, content_type) if body else NOT_FOUND)

    def answer(self, request):
        parts = urlsplit(request.path)
        try:
            require(request.method == "GET", "method")
            return self.route(unquote(parts.path), parse_qs(parts.query, keep_blank_values=True), request.headers)
        except (RefusedError, KeyError, ValueError) as error:
            return Response(str(error), 400, "text/plain")
