"""To a non-member, every route and tool answers as it would if the restricted context had never existed.

The routes come from the URLconf, so a new one is walked without being listed. Comparing the two answers also finds what
no marker shows: a count, a date, a choice in a form, or a 403 in place of a 404.
"""

import asyncio
import difflib
import gzip
import io
import json
import re
import zipfile
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

import pytest
from django.core.cache import cache
from django.db import connection, transaction
from django.http import HttpResponse
from django.urls import URLResolver, get_resolver, path, resolve
from django.utils.regex_helper import normalize
from mcp.server.mcpserver.exceptions import ToolError

from datta.agents.api import Api
from datta.agents.tools import Tools, build_server
from monitor.api.unknown import accepted_by
from monitor.norms.service import norm_named
from tests.support.alerts import subscribe
from tests.support.api import API, api_as, browser_as, user_as
from tests.support.norm_pass import LAW
from tests.support.two_contexts import HIDDEN_ID, MARKER, OPEN_ID, SECRET_LAW, plant_open, plant_restricted

pytestmark = pytest.mark.slow

# What a non-member might ask, in the hope of meeting a hidden row. The API gets each parameter that it documents.
GUESSES = {"q": "pedido", "urn": "Lei 9.002/2026", "norm": LAW, "minor": "true", "archived": "true"}
GUESSES |= dict.fromkeys(("context", "connection", "document", "change", "incident"), HIDDEN_ID)
PAGE_GUESSES = {
    "changelist|search|csv": [{"q": "pedido"}],
    "ingestion_.*changelist|(sync|incident|auditevent)_changelist": [{"source": HIDDEN_ID}],
    "research-search": [{"q": each} for each in ("xyzzi", "zela", "Lei 9.002/2026", "Lei 7.777/2020 art. 1")],
    "norm_changelist": [{"q": "zela"}, {"q": "Lei 9.002/2026"}, {"show": "divergent"}],
    "subscription_add": [dict.fromkeys(("context", "connection", "document", "norm"), HIDDEN_ID)],
    "autocomplete": [
        {"app_label": "alerts", "model_name": "subscription", "field_name": name}
        for name in ("context", "connection", "document")
    ],
}
ARGUMENTS = {
    "query": ["pedido"],
    "provision": ["art. 1º"],
    "norm": [LAW, SECRET_LAW, "Lei 9.002/2026"],
    **dict.fromkeys(("document", "connection", "context"), (OPEN_ID, HIDDEN_ID)),
}
HOLDS_NO_DATA = ("admin:logout", "admin:jsi18n", "api-schema", "second-factor")
# Tokens, hashes and clocks differ between any two answers.
VARYING = re.compile(
    r"[A-Za-z0-9]{64}|p[0-9a-f]{12,}|[0-9a-f]{8}-[0-9a-f-]{27}|\d\d:\d\d(:\d\d(\.\d+)?)?|T\d{6}Z|_seconds\S* [\d.e-]+"
    r"|\d+\s(segundo|minuto)s?|\b\d+\s(s|min)\b"
)


def routes(pk, patterns=None, prefix="/"):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        template, names = normalize(entry.pattern.regex.pattern)[0]
        address = prefix + template % {name: "monitor" if name == "app_label" else pk for name in names}
        if isinstance(entry, URLResolver):
            yield from routes(pk, entry.url_patterns, address)
        elif resolve(address).view_name not in HOLDS_NO_DATA:
            yield address


def is_api(address):
    return hasattr(resolve(urlsplit(address).path).func, "cls")


def requests():
    of_open, of_hidden = set(routes(OPEN_ID)), set(routes(HIDDEN_ID))
    found = [("GET", address) for address in of_open | of_hidden]
    found += [("GET", f"{address}?{urlencode(query)}") for address in of_open for query in guesses(address)]
    for address in of_hidden - of_open:
        actions = getattr(resolve(address).func, "actions", ["post"])
        found += [(method.upper(), address) for method in actions if method not in ("get", "head")]
    return sorted(found)


def guesses(address):
    match = resolve(address)
    if not is_api(address):
        return [
            each for end, queries in PAGE_GUESSES.items() if re.search(f"({end})$", match.view_name) for each in queries
        ]
    if "get" not in (getattr(match.func, "actions", None) or dir(match.func.cls)):
        return []
    known = accepted_by(match.func, "GET").parameters & GUESSES.keys()
    return [{name: GUESSES[name] for name in sorted(known & {name, "q"})} for name in known]


def tool_calls():
    """Each tool of the MCP server, with what it requires and each other argument in turn."""
    calls = []
    for tool in asyncio.run(build_server(Api("", "")).list_tools()):
        required = {name: ARGUMENTS[name][0] for name in tool.input_schema.get("required", ())}
        optional = tool.input_schema["properties"].keys() & ARGUMENTS.keys() - required.keys()
        variants = [{}, *({name: value} for name in sorted(optional) for value in ARGUMENTS[name])]
        calls += [("TOOL", tool.name, json.dumps(required | each)) for each in variants]
    return calls


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def unpacked(body):
    """Without the digits, since an archive is full of hashes and sizes."""
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    texts = [name.encode() + (gzip.decompress(data) if name.endswith(".gz") else data) for name, data in files.items()]
    return re.sub(rb"sha\d+:\S+|[0-9a-f\s]", b"", b"".join(texts))


class Walker:
    """A curator with a session and a token."""

    def __init__(self, role="curator"):
        self.user, self.browser, self.api = user_as(role), browser_as(role), api_as(role)

    def answer(self, method, address):
        client = self.api if is_api(address) else self.browser
        client.raise_request_exception = False
        with undone():
            response = client.generic(method, address)
            body = response.getvalue()
        self.browser.cookies.pop("messages", None)
        if zipfile.is_zipfile(io.BytesIO(body)):
            body = unpacked(body)
        headers = [response.get(name, "") for name in ("Location", "Content-Disposition")]
        return VARYING.sub("", "\n".join([str(response.status_code), *headers, body.decode(errors="replace")]))

    def call(self, tool, arguments):
        api = Api("", "")
        api._request = lambda path, parameters: self.api.get(API + path, parameters)
        try:
            return VARYING.sub("", json.dumps(getattr(Tools(api), tool)(**json.loads(arguments))))
        except ToolError as error:
            return str(error)

    def walk(self, asked):
        return {each: self.call(*each[1:]) if each[0] == "TOOL" else self.answer(*each) for each in asked}


def leaks(asked, outsider, prepare=lambda: None):
    """For each request that shows something of the restricted context, what it shows."""
    member = user_as("curator", "membro")
    cache.clear()
    without = outsider.walk(asked)
    cache.clear()
    with undone():
        plant_restricted(member)
        prepare()
        beside = outsider.walk(asked)
    found = {}
    for request, answer in beside.items():
        if MARKER in answer.lower() or answer != without[request] or answer.startswith("500"):
            words = (re.findall(r"[^<>,\n]+", each) for each in (without[request], answer))
            found[request] = [answer[:3], *list(difflib.unified_diff(*words, n=0))[2:12]]
    return found


@pytest.fixture
def outsider(db):
    plant_open()
    return Walker()


def test_no_route_shows_a_restricted_context_to_a_non_member(outsider):
    admin = Walker("admin")
    feeds = [subscribe(owner=outsider.user, via="FEED", **filters) for filters in ({}, {"norm": norm_named(LAW)})]
    addresses = [urlsplit(url).path for each in feeds for url in (each.feed_url, each.calendar_url)]
    asked = requests() + tool_calls() + [("GET", address) for address in addresses]
    assert len(asked) > 400

    def see_it_as_an_admin():
        """This proves that there is something to find, and leaves it in any cache that is shared by mistake."""
        lists = ("contexts", "connections", "documents", "changes", "norms", "amendments", "matters", "incidents")
        shown = ["/admin/", "/api/v1/search/?q=pedido", *(f"/api/v1/{name}/" for name in lists)]
        shown += [f"/api/v1/{name}/{HIDDEN_ID}/" for name in ("connections", "documents", "changes", "syncs")]
        assert [address for address in shown if MARKER not in admin.answer("GET", address)] == []
        assert MARKER in admin.call("list_amendments", json.dumps({"norm": LAW}))

    found = leaks(asked, outsider, see_it_as_an_admin)
    assert not found, "\n".join(f"{request}: {str(shown)[:500]}" for request, shown in found.items())


def counted_by_hand(request):
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM ingestion_document")
        return HttpResponse(str(cursor.fetchone()))


def test_a_new_route_that_goes_around_the_check_is_found(outsider, monkeypatch):
    resolver = get_resolver()
    monkeypatch.setattr(resolver, "url_patterns", [path("novo/", counted_by_hand), *resolver.url_patterns])
    asked = [request for request in requests() if request[1] in ("/novo/", "/api/v1/documents/")]
    assert list(leaks(asked, outsider)) == [("GET", "/novo/")]
