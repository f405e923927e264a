import re
import subprocess
import sys

import pytest
from django.test import Client

from audit.models import AuditEvent
from monitor.ui.middleware import ANONYMOUS_DENIALS_PER_MINUTE
from tests.support.api import API, browser_as
from tests.support.services import environment

pytestmark = pytest.mark.slow

BEHIND_TLS = """
import django
django.setup()
import datta.urls
from django.core.management import call_command
from django.test import Client
call_command("check", deploy=True, fail_level="WARNING")
client = Client(headers={"Host": "datta.example.org"})
print(client.get("/api/v1/")["Location"], client.get("/healthz").status_code)
print(client.get("/api/v1/", headers={"X-Forwarded-Proto": "https"})["Strict-Transport-Security"])
"""


def test_behind_tls_the_deployment_check_is_clean(tmp_path):
    env = environment(tmp_path, DATTA_BASE_URL="https://datta.example.org", DJANGO_SETTINGS_MODULE="datta.settings")
    result = subprocess.run([sys.executable, "-c", BEHIND_TLS], env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines()[-2:] == [
        "https://datta.example.org/api/v1/ 503",
        "max-age=31536000; includeSubDomains",
    ]


def test_pages_forbid_inline_scripts_and_need_none(db):
    for response in (Client().get("/admin/login/"), browser_as("admin").get(f"{API}docs/")):
        assert "script-src 'self' 'unsafe-eval';" in response["Content-Security-Policy"]
        assert all("src=" in tag or "application/json" in tag for tag in re.findall("<script[^>]*>", response.text))
        assets = re.findall(r'(?:src|href)="(/static/[^"?]+)', response.text)
        client = Client()
        assert assets
        assert [asset for asset in assets if client.head(asset).status_code != 200] == []


def test_english_is_only_by_choice(db):
    client = Client(headers={"Accept-Language": "en-US"})
    assert 'lang="pt-br"' in client.get("/admin/login/").text
    client.post("/language/", {"language": "en"})
    assert 'lang="en"' in client.get("/admin/login/").text
    client.cookies["django_language"] = "xx"
    assert 'lang="pt-br"' in client.get("/admin/login/").text


def test_a_stranger_cannot_fill_the_audit_log(db):
    client = Client(enforce_csrf_checks=True)
    assert {client.post("/admin/login/").status_code for _ in range(ANONYMOUS_DENIALS_PER_MINUTE + 5)} == {403}
    assert AuditEvent.objects.filter(action="ACCESS.DENIED").count() == ANONYMOUS_DENIALS_PER_MINUTE


def test_pages_refuse_what_none_could_take(db, settings):
    settings.MAX_UPLOAD_BYTES = 100
    assert Client().post("/admin/login/", {"username": "a" * 200}).status_code == 413
    assert browser_as("admin").get("/admin/?q=%00").status_code == 400


def test_error_pages_speak_portuguese(db):
    stranger = Client().get("/admin/login/", headers={"Host": "outro.example"})
    expired = Client(enforce_csrf_checks=True).post("/admin/login/")
    assert (stranger.status_code, expired.status_code) == (400, 403)
    assert "DATTA_ALLOWED_HOSTS" in stranger.text
    assert "O formulário expirou" in expired.text


def test_the_themes_search_address_is_our_search(db):
    assert "Como pesquisar" in browser_as("viewer").get("/admin/search/?s=x&page=x").text
