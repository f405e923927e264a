"""The company's OpenID provider, through Authlib. The operator named it, so the address guard does not apply."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

import orjson
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from monitor.common.secrets import decrypt, encrypt

if TYPE_CHECKING:
    from authlib.integrations.django_client import DjangoOAuth2App

logger = logging.getLogger(__name__)

TIMEOUT = 10
CLOCK_SKEW_SECONDS = 60
OFFLINE = "offline_access"
# Providers refuse a scope that they do not know, so the last two are asked for only where they are advertised.
SCOPES, SCOPES_IF_OFFERED = ("openid", "profile", "email"), ("groups", OFFLINE)
_MALFORMED = (
    ValueError,
    RuntimeError,
    LookupError,
    TypeError,
    AttributeError,
)  # from Authlib, on JSON of another shape


class SignInError(Exception):
    """Its text is for the person who tried to sign in."""

    status = HTTPStatus.BAD_REQUEST


class ProviderDownError(SignInError):
    status = HTTPStatus.BAD_GATEWAY


class GrantEndedError(SignInError):
    """The provider no longer honours a code or a refresh token."""


@dataclass(frozen=True)
class Grant:
    """What DATTA keeps in order to ask about someone who is not at the screen."""

    refresh_token: str = field(repr=False)
    original: dict[str, Any]  # the claims that a later ID token must repeat
    is_offline: bool  # it outlives the person's session at the provider, so it ends only when it is revoked
    groups_in_id_token: bool

    def sealed(self) -> str:
        return encrypt(orjson.dumps(asdict(self)).decode())

    @classmethod
    def unsealed(cls, sealed: str) -> "Grant":
        return cls(**orjson.loads(decrypt(sealed)))


@dataclass(frozen=True)
class Person:
    subject: str
    name: str
    email: str
    groups: list[str]


def sign_in_address(request: HttpRequest, destination: str) -> str:
    """The state, the nonce and the PKCE verifier wait in the session."""
    with _explained():
        client, back = _client(), settings.DATTA_BASE_URL + reverse("sso-return")
        asked = client.create_authorization_url(back, scope=_scope(client))
        client.save_authorize_data(request, redirect_uri=back, destination=destination, **asked)
        return str(asked["url"])


def finish_sign_in(request: HttpRequest) -> tuple[Person, Grant | None, str]:
    """Who came back from the provider, how to ask about them later, and the page that they wanted."""
    with _explained():
        client = _client()
        started = client.framework.get_state_data(request.session, request.GET.get("state"))
        if not started:
            raise SignInError(_("Esta entrada não começou neste navegador, expirou ou já foi usada. Tente de novo."))
        token = client.authorize_access_token(request, leeway=CLOCK_SKEW_SECONDS)
        if "id_token" not in token or not token["userinfo"]["sub"]:
            raise ProviderDownError(_("O provedor de identidade não disse quem você é: falta o token de identidade."))
        claims, grant = token["userinfo"], None
        if refresh_token := token.get("refresh_token"):
            original = {name: claims[name] for name in ("iss", "sub", "aud", "nonce", "auth_time") if name in claims}
            is_offline = OFFLINE in (token.get("scope") or _scope(client)).split()
            grant = Grant(refresh_token, original, is_offline, _groups_in(claims) is not None)
        return _person(_completed(client, token, claims)), grant, started["destination"]


class Renewal:
    """One use of a refresh token. Store `grant` before asking for the person: the old token may now be spent."""

    def __init__(self, grant: Grant) -> None:
        with _explained():
            self._client = _client()
            self._token = self._client.fetch_access_token(grant_type="refresh_token", refresh_token=grant.refresh_token)
        self.grant = replace(grant, refresh_token=self._token.get("refresh_token") or grant.refresh_token)

    def person(self) -> Person | None:
        """None if this answer cannot say what their groups are."""
        with _explained():
            original = self.grant.original
            fresh = self._client.parse_refreshed_id_token(self._token, original, leeway=CLOCK_SKEW_SECONDS)
            claims = _completed(self._client, self._token, fresh or original)
        # Some providers leave out an empty claim. That means "no groups" only in the place where they used to be.
        was_seen = fresh or not self.grant.groups_in_id_token
        return _person(claims) if was_seen or _groups_in(claims) is not None else None


def _client() -> "DjangoOAuth2App":
    """A new one each time, so that it never holds keys or addresses that the provider has replaced."""
    from authlib.integrations.django_client import OAuth

    registry: OAuth = OAuth()
    client = registry.register(
        "company",
        client_id=settings.DATTA_OIDC_CLIENT_ID,
        client_secret=settings.DATTA_OIDC_CLIENT_SECRET or None,
        server_metadata_url=f"{settings.DATTA_OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
        issuer=settings.DATTA_OIDC_ISSUER,
        client_kwargs={"code_challenge_method": "S256", "default_timeout": TIMEOUT},
    )
    client.load_server_metadata()
    return client


def _scope(client: "DjangoOAuth2App") -> str:
    offered = [scope for scope in SCOPES_IF_OFFERED if scope in client.server_metadata.get("scopes_supported", ())]
    return " ".join(dict.fromkeys(["openid", *(settings.DATTA_OIDC_SCOPES or [*SCOPES, *offered])]))


def _completed(client: "DjangoOAuth2App", token: Mapping[str, Any], claims: Mapping[str, Any]) -> Mapping[str, Any]:
    """Providers may keep the ID token small, and give the other claims only at the UserInfo endpoint."""
    if (_groups_in(claims) is not None and "email" in claims) or "userinfo_endpoint" not in client.server_metadata:
        return claims
    return {**client.userinfo(token={**token, "userinfo": claims}), **claims}


def _person(claims: Mapping[str, Any]) -> Person:
    groups = _groups_in(claims)
    if groups is None and settings.DATTA_OIDC_GROUPS_CLAIM in claims.get("_claim_names", ()):
        raise SignInError(
            _("Os seus grupos não couberam na resposta. Peça que o provedor envie só os que dizem respeito ao DATTA.")
        )
    email = _text(claims.get("email")) if str(claims.get("email_verified")).lower() != "false" else ""
    return Person(str(claims["sub"]), _text(claims.get("preferred_username")) or email, email, groups or [])


def _groups_in(claims: Mapping[str, Any]) -> list[str] | None:
    """The claim's name is tried whole, since it may be a URL, and then as a path such as `realm_access.roles`."""
    name = settings.DATTA_OIDC_GROUPS_CLAIM
    found: Any = claims
    for key in [name] if name in claims else name.split("."):
        found = found.get(key) if isinstance(found, Mapping) else None
    if found is None:
        return None
    return sorted(set(filter(None, map(_text, found if isinstance(found, list | dict) else [found]))))


def _text(claim: object) -> str:
    return claim if isinstance(claim, str) and claim.isprintable() else ""


@contextmanager
def _explained() -> Iterator[None]:
    """Anyone can put an error's description in the return address, so it goes only to the log."""
    from authlib.common.errors import AuthlibBaseError
    from authlib.integrations.base_client.errors import InvalidIDTokenError, MismatchingIssuerError
    from joserfc.errors import JoseError
    from requests import RequestException

    try:
        yield
    except (AuthlibBaseError, JoseError, RequestException, *_MALFORMED) as error:
        logger.warning("The identity provider's answer was not accepted: %.500r", error)
        code = str(getattr(error, "error", ""))
        if code == "expired_token":
            raise SignInError(_("O token de identidade expirou. Tente de novo, ou confira os relógios.")) from error
        if code == "invalid_grant":
            raise GrantEndedError(_("O provedor de identidade não aceita mais esta entrada. Tente de novo.")) from error
        if isinstance(error, InvalidIDTokenError | JoseError):
            raise SignInError(_("O token de identidade não é válido. O motivo está no log do DATTA.")) from error
        if isinstance(error, MismatchingIssuerError):
            raise ProviderDownError(_("DATTA_OIDC_ISSUER difere do emissor que o provedor declara.")) from error
        if re.fullmatch(r"[a-z_]{1,40}", code):
            raise SignInError(_("O provedor de identidade recusou a entrada (%(code)s).") % {"code": code}) from error
        raise ProviderDownError(_("O provedor de identidade não respondeu como deveria. Tente mais tarde.")) from error
