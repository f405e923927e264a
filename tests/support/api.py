"""Clients for the API and the pages, in the test's own process."""

from datetime import UTC, datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client
from rest_framework.test import APIClient

from ingestion.reading import read
from ingestion.versions import recording
from ingestion.versions.snapshots import new_original, new_snapshot
from monitor.accounts.roles import change_role
from monitor.accounts.tokens import issue_token
from monitor.sources.service import context_named, ensure_source

API = "/api/v1/"


def user_as(role, name=None):
    """With no password, which would take a third of a second to hash."""
    user, _ = User.objects.get_or_create(username=name or role, is_staff=True)
    change_role(user, role, None)
    return user


def api_as(role, name=None):
    client = APIClient()
    client.credentials(HTTP_AUTHORIZATION=f"Token {issue_token(user_as(role, name))}")
    return client


def browser_as(role):
    client = Client()
    client.force_login(user_as(role))
    return client


def registered(path="/lei", **values):
    """A source that is never fetched: its first sync stays running."""
    return ensure_source(None, url=f"http://127.0.0.1:9{path}", context=context_named("Testes"), **values)[0]


def march(day, hour=12):
    return datetime(2026, 3, day, hour, tzinfo=UTC)


@transaction.atomic
def show(connection, html, at, *, key="lei", hold=False):
    """Record that the source showed a page (None: that it was gone). Returns the change, if any."""
    url = f"http://127.0.0.1:9/{key}"
    sighting = recording.Sighting(recording.document_ids(connection, {key: url})[key], url, at, hold=hold)
    if html is not None:
        sighting.reading = read(html.encode(), url, rules=connection.rules)
        original = new_original(html.encode())
        sighting.snapshot = new_snapshot(original, sighting.reading, connection.rules, url=url, captured_at=at)
    recording.record(connection, [sighting])
    return sighting.change
