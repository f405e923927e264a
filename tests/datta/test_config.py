import re
import stat
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_network
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kombu import Connection
from psycopg.conninfo import conninfo_to_dict

from datta import config
from monitor.accounts.roles import Role


@pytest.fixture
def load(tmp_path):
    return lambda **environ: config.load({"DATTA_HOME": str(tmp_path / "home"), **environ})


def test_defaults_are_the_documented_ones_and_blank_means_unset(load):
    loaded = load(DATTA_HOST_RATE=" ", DATABASE_URL="")
    assert (loaded.host_rate, loaded.fetch_timeout, loaded.max_pages_limit) == (2, 120, 500)
    assert (loaded.manual_syncs_per_hour, loaded.allowed_networks) == (10, ())
    assert (loaded.embedded_database, loaded.embedded_redis) == (True, True)


def test_values_are_read_as_people_write_them(load):
    loaded = load(
        DATTA_ALLOWED_NETWORKS="10.1.2.3/8, ::1,",
        DATTA_BASE_URL="https://datta.example.org/",
        DATTA_LOG_LEVEL="debug",
        DATTA_MAX_DOWNLOAD_MB="3",
    )
    assert loaded.allowed_networks == (ip_network("10.0.0.0/8"), ip_network("::1/128"))
    assert (loaded.base_url, loaded.log_level) == ("https://datta.example.org", "DEBUG")
    assert loaded.max_download_bytes == 3 * 1024 * 1024


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATTA_HOST_RATE", "0"),
        ("DATTA_HOST_RATE", "nan"),
        ("DATTA_FETCH_TIMEOUT", "inf"),
        ("DATTA_MAX_PAGES_LIMIT", "2.5"),
        ("DATTA_LEASE_SECONDS", "31"),
        ("DATTA_ALLOWED_NETWORKS", "intranet"),
        ("DATTA_ALLOWED_HOSTS", "https://datta.example.org"),
        ("DATTA_BASE_URL", "datta.example.org"),
        ("DATTA_BASE_URL", "https://example.org/datta"),
        ("DATTA_CONTACT", "a@example.org\r\nX-Other: 1"),
        ("DATTA_LOG_FORMAT", "xml"),
        ("DATTA_SECRET_KEY", "hunter2"),
        ("DATABASE_URL", "mysql://user:hunter2@db/datta"),
        ("REDIS_URL", "redis://:hunter2@cache:port"),
        ("DATTA_EMAIL_URL", "imap://user:hunter2@mail"),
    ],
)
def test_a_bad_value_is_named_in_one_line_without_its_secret(load, name, value):
    with pytest.raises(config.ConfigError, match=name) as refusal:
        load(**{name: value})
    assert "\n" not in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(list(config.VARIABLES.values())), st.text("~:/@[].-,e19ahtp ç", max_size=12))
def test_any_text_is_accepted_or_refused_in_one_line(variable, text):
    try:
        variable.read({variable.name: text})
    except config.ConfigError as refusal:
        assert variable.name in str(refusal)  # noqa: PT017


def test_racing_first_starts_agree_on_one_private_secret(load):
    with ThreadPoolExecutor(8) as pool:
        keys = set(pool.map(lambda _: load().secret_key, range(8)))
    assert len(keys) == 1
    assert stat.S_IMODE((load().home / "secret_key").stat().st_mode) == 0o600
    assert keys.pop() not in repr(load())


def test_a_given_secret_leaves_the_home_untouched(load):
    assert not load(DATTA_SECRET_KEY="k" * 32).home.exists()


@pytest.mark.parametrize("name", ["h", "Meus Dados, ação", "x" * 200])
def test_socket_addresses_fit_whatever_the_home(load, tmp_path, name):
    loaded = load(DATTA_HOME=str(tmp_path / name))
    assert len(conninfo_to_dict(loaded.database_url)["host"].encode() + b"/.s.PGSQL.5432") <= 103
    assert loaded.database_url != load().database_url


@pytest.mark.parametrize(
    ("url", "broker"),
    [
        ("redis://cache:6379/2", "redis://cache:6379/2"),
        ("unix:///run/redis.sock?db=3", "redis+socket:///run/redis.sock?virtual_host=3"),
    ],
)
def test_an_outside_redis_is_the_broker_and_leaves_the_database_embedded(load, url, broker):
    loaded = load(REDIS_URL=url)
    assert (loaded.broker_url, loaded.embedded_redis, loaded.embedded_database) == (broker, False, True)


def test_groups_are_mapped_and_half_a_sign_on_is_refused(load):
    provider = {"DATTA_OIDC_ISSUER": "https://login.example.org", "DATTA_OIDC_CLIENT_ID": "datta"}
    loaded = load(**provider, DATTA_OIDC_ROLES="CN=Jurídico SP,DC=example = Curator; todos=viewer;")
    assert loaded.oidc_roles == (("CN=Jurídico SP,DC=example", "curator"), ("todos", "viewer"))
    assert load(DATTA_OIDC_ROLES=";".join(f"g={role}" for role in Role.values)).oidc_roles
    for roles in ("", "todos", "todos=chefe"):
        with pytest.raises(config.ConfigError, match="DATTA_OIDC_ROLES"):
            load(**provider, DATTA_OIDC_ROLES=roles)
    with pytest.raises(config.ConfigError, match="https"):
        load(DATTA_OIDC_ISSUER="http://login.example.org")


def test_the_broker_verifies_certificates(load):
    assert Connection(load(REDIS_URL="rediss://cache/0").broker_url).ssl["ssl_cert_reqs"].name == "CERT_REQUIRED"


def test_the_manual_lists_every_variable():
    page = (Path(__file__).parents[2] / "docs/reference/settings.md").read_text()
    assert set(re.findall(r"^\| `(\w+)`", page, re.M)) == {variable.name for variable in config.VARIABLES.values()}
