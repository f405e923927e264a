"""Every environment variable that DATTA reads, declared once. Plain Python, so the supervisor can use it."""

import ipaddress
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import SplitResult, parse_qs, urlsplit

from datta import home as homes
from datta.errors import SetupError

DEFAULT_PORT = 8000
Network = ipaddress.IPv4Network | ipaddress.IPv6Network
Number = TypeVar("Number", int, float)


class ConfigError(SetupError):
    """An environment variable holds a value that DATTA cannot use."""


@dataclass(frozen=True)
class Kind:
    """How to read a value: `parse` raises ValueError on text that is not what `expected` describes."""

    expected: str
    parse: Callable[[str], Any]


@dataclass(frozen=True)
class Variable:
    name: str
    kind: Kind
    default: str
    secret: bool

    def read(self, environ: Mapping[str, str]) -> Any:
        text = environ.get(self.name, "").strip() or self.default
        try:
            return self.kind.parse(text)
        except (ValueError, RuntimeError):  # the latter for a path under an unknown ~user
            shown = self.name if self.secret else f"{self.name}={text!r}"
            raise ConfigError(f"Valor inválido em {shown}: use {self.kind.expected}.") from None


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _number(convert: Callable[[str], Number], expected: str, most: float = math.inf, unit: int = 1) -> Kind:
    def parse(text: str) -> Number:
        number = convert(text)
        _require(0 < number <= most and number != math.inf)
        return number * unit

    return Kind(expected, parse)


def _choice(*choices: str) -> Kind:
    folded = [choice.lower() for choice in choices]
    return Kind(" ou ".join(choices), lambda text: choices[folded.index(text.lower())])


def _text(expected: str, pattern: str) -> Kind:
    def parse(text: str) -> str:
        _require(not text or re.fullmatch(pattern, text))
        return text

    return Kind(expected, parse)


def _url(expected: str, schemes: str, valid: Callable[[SplitResult], object] = lambda url: url.hostname) -> Kind:
    def parse(text: str) -> str:
        url = urlsplit(text)
        _require(not text or (url.scheme in schemes.split() and url.port != 0 and valid(url)))
        return text

    return Kind(expected, parse)


def _list(expected: str, parse: Callable[[str], object]) -> Kind:
    return Kind(expected, lambda text: tuple(parse(item) for item in text.replace(",", " ").split()))


def _by_group(expected: str, parse: Callable[[str], str]) -> Kind:
    """Split at semicolons and at the last equals sign, since a group may be named `CN=Legal,DC=example`."""

    def pair(item: str) -> tuple[str, str]:
        group, _equals, value = (part.strip() for part in item.rpartition("="))
        _require(group and value)
        return group, parse(value)

    return Kind(expected, lambda text: tuple(pair(item) for item in text.split(";") if item.strip()))


_COUNT = _number(int, "um número inteiro maior que zero")
_MEGABYTES = _number(int, "um número inteiro de megabytes, maior que zero", unit=1024 * 1024)
_RATE = _number(float, "um número maior que zero, como 2 ou 0.5")
_SECONDS = _number(float, "um número de segundos maior que zero")
_LEASE = _number(float, "um número de segundos maior que zero, até 30", most=30)
_FOLDER = Kind("o caminho de uma pasta", lambda text: Path(text).expanduser().resolve())
_FILE = Kind("o caminho de um arquivo", lambda text: _FOLDER.parse(text) if text else None)
_NETWORKS = _list("redes separadas por vírgula, como 10.0.0.0/8", lambda text: ipaddress.ip_network(text, strict=False))
_HOSTS = _list("nomes separados por vírgula, sem esquema nem porta", _text("", r"[\w.-]+|\[[\da-fA-F:]+\]|\*").parse)
_SECRET = _text("ao menos 32 caracteres aleatórios", r".{32,}")
_CONTACT = _text("um e-mail ou endereço, sem acentos nem parênteses", r"[ -'*-~]+")
_SENDER = _text("um e-mail, como datta@example.org", r".+@.+")
_POSTGRES = _url("postgresql://usuário:senha@servidor/banco", "postgres postgresql", lambda url: url.path.strip("/"))
_REDIS = _url(
    "redis://servidor:6379/0, rediss://… ou unix:///caminho", "redis rediss unix", lambda u: u.netloc or u.path
)
_SMTP = _url("smtp://usuário:senha@servidor:porta, smtp+tls://… ou smtps://…", "smtp smtp+tls smtps")
_HTTP = _url("um endereço http(s)", "http https")
_SITE = _url(
    "um endereço sem caminho, como https://datta.example.org",
    "http https",
    lambda url: url.hostname and not (url.path.strip("/") or url.query or url.fragment or url.username),
)
_ISSUER = _url(
    "o endereço https do emissor, como https://login.example.org/realms/empresa",
    "http https",
    lambda url: url.hostname and (url.scheme == "https" or url.hostname in ("localhost", "127.0.0.1", "::1")),
)
_LINE = _text("uma linha de texto", r".+")
_DAYS = _number(float, "um número de dias maior que zero, até 365", most=365)
_ROLE = _choice("viewer", "checker", "editor", "curator", "admin")
_GROUP_ROLES = _by_group(f"pares grupo=papel separados por ponto e vírgula; o papel é {_ROLE.expected}", _ROLE.parse)
_GROUP_CONTEXTS = _by_group("pares grupo=contexto separados por ponto e vírgula", str)


def _variable(name: str, kind: Kind, default: object = "", *, secret: bool = False) -> Any:
    return field(repr=not secret, metadata={"variable": Variable(name, kind, str(default), secret)})


@dataclass(frozen=True)
class Config:
    home: Path = _variable("DATTA_HOME", _FOLDER, homes.default_home())  # noqa: RUF009
    servers_dir: Path = _variable("DATTA_SERVERS_DIR", _FOLDER, homes.default_servers_dir())  # noqa: RUF009
    database_url: str = _variable("DATABASE_URL", _POSTGRES, secret=True)
    direct_database_url: str = _variable("DATTA_DIRECT_DATABASE_URL", _POSTGRES, secret=True)
    redis_url: str = _variable("REDIS_URL", _REDIS, secret=True)
    secret_key: str = _variable("DATTA_SECRET_KEY", _SECRET, secret=True)
    base_url: str = _variable("DATTA_BASE_URL", _SITE, f"http://127.0.0.1:{DEFAULT_PORT}")
    token: str = _variable("DATTA_TOKEN", _text("um token de `datta token`", r"[!-~]+"), secret=True)
    allowed_hosts: tuple[str, ...] = _variable("DATTA_ALLOWED_HOSTS", _HOSTS)

    oidc_issuer: str = _variable("DATTA_OIDC_ISSUER", _ISSUER)
    oidc_client_id: str = _variable("DATTA_OIDC_CLIENT_ID", _LINE)
    oidc_client_secret: str = _variable("DATTA_OIDC_CLIENT_SECRET", _LINE, secret=True)
    oidc_scopes: tuple[str, ...] = _variable("DATTA_OIDC_SCOPES", _list("escopos separados por espaço", str))
    oidc_groups_claim: str = _variable("DATTA_OIDC_GROUPS_CLAIM", _LINE, "groups")
    oidc_roles: tuple[tuple[str, str], ...] = _variable("DATTA_OIDC_ROLES", _GROUP_ROLES)
    oidc_contexts: tuple[tuple[str, str], ...] = _variable("DATTA_OIDC_CONTEXTS", _GROUP_CONTEXTS)
    oidc_grace_days: float = _variable("DATTA_OIDC_GRACE_DAYS", _DAYS, 14)

    allowed_networks: tuple[Network, ...] = _variable("DATTA_ALLOWED_NETWORKS", _NETWORKS)
    host_rate: float = _variable("DATTA_HOST_RATE", _RATE, 2)
    fetch_timeout: float = _variable("DATTA_FETCH_TIMEOUT", _SECONDS, 120)
    max_download_bytes: int = _variable("DATTA_MAX_DOWNLOAD_MB", _MEGABYTES, 250)
    max_pages_limit: int = _variable("DATTA_MAX_PAGES_LIMIT", _COUNT, 500)
    manual_syncs_per_hour: int = _variable("DATTA_MANUAL_SYNCS_PER_HOUR", _COUNT, 10)
    contact: str = _variable("DATTA_CONTACT", _CONTACT)
    retry_delay: float = _variable("DATTA_RETRY_DELAY", _SECONDS, 2)
    lease_seconds: float = _variable("DATTA_LEASE_SECONDS", _LEASE, 20)

    email_url: str = _variable("DATTA_EMAIL_URL", _SMTP, secret=True)
    email_from: str = _variable("DATTA_EMAIL_FROM", _SENDER, "datta@localhost")
    ping_url: str = _variable("DATTA_PING_URL", _HTTP, secret=True)
    timestamp_url: str = _variable("DATTA_TIMESTAMP_URL", _HTTP, secret=True)
    timestamp_ca: Path | None = _variable("DATTA_TIMESTAMP_CA", _FILE)  # noqa: RUF009
    heartbeat_timeout: float = _variable("DATTA_HEARTBEAT_TIMEOUT", _SECONDS, 60)
    log_level: str = _variable("DATTA_LOG_LEVEL", _choice("DEBUG", "INFO", "WARNING", "ERROR"), "INFO")
    log_format: str = _variable("DATTA_LOG_FORMAT", _choice("text", "json"), "text")

    @property
    def embedded_database(self) -> bool:
        return self.database_url == homes.database_url(self.home)

    @property
    def embedded_redis(self) -> bool:
        return self.redis_url == homes.redis_url(self.home)

    @property
    def broker_url(self) -> str:
        """`redis_url` as kombu spells it."""
        url = urlsplit(self.redis_url)
        options = parse_qs(url.query)
        if url.scheme == "unix":
            return f"redis+socket://{url.netloc}{url.path}?virtual_host={options.get('db', ['0'])[0]}"
        if url.scheme == "rediss" and "ssl_cert_reqs" not in options:
            # Unlike redis-py, kombu accepts any certificate unless told otherwise.
            return f"{self.redis_url}{'&' if url.query else '?'}ssl_cert_reqs=required"
        return self.redis_url


VARIABLES: dict[str, Variable] = {item.name: item.metadata["variable"] for item in fields(Config)}
_NEEDS = [
    ("oidc_issuer", "oidc_client_id"),
    ("oidc_issuer", "oidc_roles"),
    ("oidc_client_id", "oidc_issuer"),
    ("timestamp_url", "timestamp_ca"),
]


def load(environ: Mapping[str, str] = os.environ) -> Config:
    """Read the environment. What is unset comes from the home, whose secret is generated on first use."""
    values = {attribute: variable.read(environ) for attribute, variable in VARIABLES.items()}
    for given, needed in _NEEDS:
        if values[given] and not values[needed]:
            raise ConfigError(f"Falta {VARIABLES[needed].name}, que {VARIABLES[given].name} exige.")
    home = values["home"]
    values["base_url"] = values["base_url"].rstrip("/")
    values["secret_key"] = values["secret_key"] or homes.secret_key(home)
    values["database_url"] = values["database_url"] or homes.database_url(home)
    values["redis_url"] = values["redis_url"] or homes.redis_url(home)
    return Config(**values)
